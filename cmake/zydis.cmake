# Sets ZYDIS to a target for the decoder of x86 instructions. Each major version has another API, and
# not every distribution has version 4, so it can also be built from its source.
set(TARE_ZYDIS_SOURCE "" CACHE PATH "Build Zydis 4 from this folder, and link it statically")

if(TARE_ZYDIS_SOURCE)
    set(zydis_include_dir ${TARE_ZYDIS_SOURCE}/include)
else()
    find_path(ZYDIS_INCLUDE_DIR Zydis/Zydis.h)
    find_library(ZYDIS_LIBRARY Zydis)
    set(zydis_include_dir ${ZYDIS_INCLUDE_DIR})
endif()

set(zydis_found "none was found")
if(EXISTS ${zydis_include_dir}/Zydis/Zydis.h AND (TARE_ZYDIS_SOURCE OR ZYDIS_LIBRARY))
    file(READ ${zydis_include_dir}/Zydis/Zydis.h zydis_header)
    string(REGEX MATCH "define ZYDIS_VERSION[^\n]*0x000([0-9])" zydis_version "${zydis_header}")
    set(zydis_major ${CMAKE_MATCH_1})
    set(zydis_found "${zydis_include_dir} has version ${zydis_major}")
endif()
if(NOT zydis_major EQUAL 4)
    unset(ZYDIS_INCLUDE_DIR CACHE)
    unset(ZYDIS_LIBRARY CACHE)
    message(FATAL_ERROR "tare needs Zydis 4, and ${zydis_found}. If your system has no package of "
        "it, get its source and repeat your make command with one more argument:\n"
        "  git clone --recursive --branch v4.1.1 https://github.com/zyantific/zydis\n"
        "  make CMAKE_FLAGS=-DTARE_ZYDIS_SOURCE=$PWD/zydis")
endif()

if(TARE_ZYDIS_SOURCE)
    file(GLOB zydis_sources ${TARE_ZYDIS_SOURCE}/src/*.c)
    add_library(zydis STATIC ${zydis_sources})
    target_include_directories(zydis PRIVATE ${TARE_ZYDIS_SOURCE}/src)
    # Without libc, Zydis needs only the headers of its companion library, Zycore.
    target_compile_definitions(zydis PUBLIC ZYDIS_STATIC_BUILD ZYCORE_STATIC_BUILD PRIVATE ZYAN_NO_LIBC)
    target_compile_options(zydis PRIVATE -w)
    target_include_directories(zydis SYSTEM PUBLIC
        ${zydis_include_dir} ${TARE_ZYDIS_SOURCE}/dependencies/zycore/include)
else()
    add_library(zydis INTERFACE)
    target_include_directories(zydis SYSTEM INTERFACE ${zydis_include_dir})
    target_link_libraries(zydis INTERFACE ${ZYDIS_LIBRARY})
endif()
set(ZYDIS zydis)
