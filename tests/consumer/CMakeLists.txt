# Another project that uses the headers, from TARE_URL or else as installed.
cmake_minimum_required(VERSION 3.20)
project(consumer C)

if(TARE_URL)
    include(FetchContent)
    FetchContent_Declare(tare GIT_REPOSITORY ${TARE_URL} GIT_TAG ${TARE_TAG})
    FetchContent_MakeAvailable(tare)
else()
    find_package(tare ${TARE_VERSION} EXACT REQUIRED)
endif()

add_executable(consumer consumer.c)
target_link_libraries(consumer PRIVATE tare::tare)
