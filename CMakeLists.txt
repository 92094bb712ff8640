cmake_minimum_required(VERSION 3.20)

# Inside another project there are only the headers. Even project() would leave its marks there.
if(NOT CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
    if(NOT TARGET tare::tare)
        add_library(tare::tare INTERFACE IMPORTED GLOBAL)
        target_include_directories(tare::tare INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}/include")
    endif()
    return()
endif()

project(tare VERSION 0.1.0 LANGUAGES C ASM)

include(GNUInstallDirs)
include(cmake/options.cmake)
include(cmake/dependencies.cmake)
include(cmake/gpu.cmake)

add_subdirectory(src)
include(cmake/install.cmake)
include(cmake/left_out.cmake)

include(CTest)
if(BUILD_TESTING)
    add_subdirectory(tests)
endif()
