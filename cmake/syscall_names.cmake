# Writes syscall_names.inc into the current build folder: a line `[SYS_read] = "read",` for each system
# call that the C library's headers know.
execute_process(COMMAND ${CMAKE_C_COMPILER} -E -dM -include sys/syscall.h -x c /dev/null
                OUTPUT_VARIABLE macros)
string(REGEX MATCHALL "#define SYS_[a-z0-9_]+" names "${macros}")
list(SORT names)
list(TRANSFORM names REPLACE "#define SYS_(.+)" "[SYS_\\1] = \"\\1\",\n")
list(JOIN names "" names)
file(GENERATE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/generated/syscall_names.inc CONTENT "${names}")
