# Each tests/unit/LAYER/NAME.c is one GLib test program, linked with that layer.
file(GLOB unit_tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/unit unit/*/*.c)
foreach(source ${unit_tests})
    get_filename_component(layer ${source} DIRECTORY)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${layer}-${name} unit/${source})
    target_link_libraries(${layer}-${name} ${layer} test-support)
    add_test(NAME ${layer}/${name} COMMAND ${layer}-${name})
endforeach()

file(GLOB support CONFIGURE_DEPENDS support/*.c)
add_library(test-support STATIC ${support})
target_include_directories(test-support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test-support PUBLIC host PkgConfig::jansson)
target_compile_definitions(test-support PUBLIC
    TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}" TARE_PATH="${PROJECT_BINARY_DIR}/tare")
