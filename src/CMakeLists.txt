# What everything in the tare process is built with. The runtime has rules of its own.
add_library(host INTERFACE)
target_include_directories(host INTERFACE ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(host INTERFACE PkgConfig::glib Threads::Threads m)
target_compile_definitions(host INTERFACE
    GLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_68 GLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_68
    TARE_VERSION="${PROJECT_VERSION}" TARE_COUNTING=$<BOOL:${TARE_COUNTING}>)
if(TARE_SANITIZE)
    set(sanitize -fsanitize=address,undefined -fno-sanitize-recover=all)
    target_compile_options(host INTERFACE ${sanitize} $<$<BOOL:${TARE_FUZZ}>:-fsanitize=fuzzer-no-link>)
    target_link_options(host INTERFACE ${sanitize})
endif()

# A layer is a folder: its C files, and those in its subfolder for this processor.
function(layer name)
    file(GLOB sources CONFIGURE_DEPENDS ${name}/*.c ${name}/${TARE_ARCH}/*.c)
    add_library(${name} STATIC ${sources})
    target_link_libraries(${name} PUBLIC host ${ARGN})
endfunction()

layer(base)
layer(binary base PkgConfig::elfutils PkgConfig::deflate ${IBERTY_LIBRARY})
layer(decode binary ${ZYDIS_LIBRARY})
layer(patch decode)
layer(unwind decode)
layer(profile base PkgConfig::sqlite PkgConfig::zstd)
layer(analysis profile)
layer(report analysis PkgConfig::jansson)
layer(formats analysis binary PkgConfig::jansson PkgConfig::zlib)
layer(channel)
layer(record channel patch unwind profile)

set(TARE_RUNTIME_NAME tare-before-libasan.so)
target_compile_definitions(record PRIVATE TARE_RUNTIME_NAME="${TARE_RUNTIME_NAME}")
add_subdirectory(runtime)
add_subdirectory(gpu)

file(GLOB cli CONFIGURE_DEPENDS cli/*.c)
add_executable(tare ${cli})
target_link_libraries(tare formats record report)
set_target_properties(tare PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(tare tare-runtime tare-gpu)
install(TARGETS tare DESTINATION bin)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ DESTINATION include)
