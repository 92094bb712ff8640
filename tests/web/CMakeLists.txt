if(NOT TARE_COUNTING)
    add_test(NAME web/page COMMAND echo "SKIP its profile needs counting, and that needs x86-64")
    set_tests_properties(web/page PROPERTIES SKIP_REGULAR_EXPRESSION SKIP)
    return()
endif()

# One test, because starting the browser costs more than most of its cases.
add_test(NAME web/page COMMAND python3 -B -m unittest discover -v -s tests/web -t .
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(web/page PROPERTIES TIMEOUT 900 COST 60
    ENVIRONMENT "TARE=$<TARGET_FILE:tare>;TARE_OPENCL=$<BOOL:${TARE_OPENCL}>")
