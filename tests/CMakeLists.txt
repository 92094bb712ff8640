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

# Each tests/run/NAME.c tests one topic from end to end, through the program.
file(GLOB run_tests CONFIGURE_DEPENDS run/*.c)
foreach(source ${run_tests})
    get_filename_component(name ${source} NAME_WE)
    add_executable(run-${name} ${source})
    target_link_libraries(run-${name} test-support)
    add_test(NAME run/${name} COMMAND run-${name})
    set_tests_properties(run/${name} PROPERTIES TIMEOUT 300)
endforeach()

# Every awkward case runs in each of these ways. The label marks all but the first.
add_executable(awkward awkward/awkward.c)
target_link_libraries(awkward test-support)
function(awkward name label)
    add_test(NAME awkward/${name} COMMAND awkward --keep-going ${ARGN})
    set_tests_properties(awkward/${name} PROPERTIES LABELS "${label}" COST 60 TIMEOUT 900)
endfunction()
awkward(gcc-O2 "")
awkward(gcc-O0-no-pie variant --level=0 --no-pie)
awkward(gcc-O3-all-modules variant --level=3 "--run-flags=--count-in '*'")
awkward(clang-O0 variant --compiler=clang --level=0)
awkward(clang-O1-no-pie-arcs variant --compiler=clang --level=1 --no-pie --run-flags=--arcs)
awkward(clang-O3-unprivileged variant --compiler=clang --level=3 --unprivileged)
# These two inspect their return addresses, where a timed function has a stub.
set(untimed -s /backtrace -s /return-address)
awkward(gcc-O2-timed variant "--run-flags=--time '*'" ${untimed})
awkward(clang-O2-timed-arcs variant --compiler=clang "--run-flags=--time '*' --arcs" ${untimed})
