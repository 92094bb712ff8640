cmake_minimum_required(VERSION 3.20)
project(tare VERSION 0.1.0 LANGUAGES C ASM)

include(GNUInstallDirs)
include(cmake/options.cmake)
include(cmake/dependencies.cmake)
include(cmake/gpu.cmake)

add_subdirectory(src)

include(CTest)
if(BUILD_TESTING)
    add_subdirectory(tests)
endif()
