if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()

set(TARE_ARCH ${CMAKE_SYSTEM_PROCESSOR})
if(NOT TARE_ARCH MATCHES "^(x86_64|aarch64)$")
    message(FATAL_ERROR "tare runs on x86_64 and aarch64, not on ${TARE_ARCH}")
endif()

include(CMakeDependentOption)
cmake_dependent_option(TARE_COUNTING "Build the patcher that counts calls" ON
                       "TARE_ARCH STREQUAL x86_64" OFF)
option(TARE_WERROR "Treat compiler warnings as errors" OFF)
option(TARE_SANITIZE "Build the tare process, not its runtime, with ASan and UBSan" OFF)
option(TARE_FUZZ "With clang and TARE_SANITIZE, build the fuzzer of the readers" OFF)

set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 $<$<BOOL:${TARE_WERROR}>:-Werror>
                    "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>")
