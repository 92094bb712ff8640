if(NOT TARE_COUNTING)
    tare_test(web/page echo "1..0 # SKIP its profile needs counting, and that needs x86-64")
    return()
endif()

# One test, because starting the browser costs more than most of its cases.
tare_test(web/page python3 -B -m unittest discover -v -s tests/web -t .)
set_tests_properties(web/page PROPERTIES TIMEOUT 900 COST 60 LABELS "needs-browser;needs-opencl"
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    ENVIRONMENT "TARE=$<TARGET_FILE:tare>;TARE_OPENCL=$<BOOL:${TARE_OPENCL}>")
