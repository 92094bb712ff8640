# The usual checks of a small C project.
AC_INIT([checks], [1])
AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_CHECK_HEADERS([dlfcn.h fcntl.h limits.h poll.h pthread.h sys/mman.h sys/socket.h sys/time.h])
AC_CHECK_FUNCS([clock_gettime fork getrandom memfd_create mmap posix_spawn strlcpy strndup])
AC_CHECK_SIZEOF([long])
AC_SEARCH_LIBS([cos], [m])
AC_OUTPUT
