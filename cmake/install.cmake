# What is installed beside the program. No file names the prefix, so an installation can be moved.
include(CMakePackageConfigHelpers)

add_library(tare-headers INTERFACE)
set_target_properties(tare-headers PROPERTIES EXPORT_NAME tare)
install(TARGETS tare-headers EXPORT tare INCLUDES DESTINATION include)
install(EXPORT tare NAMESPACE tare:: FILE tare-config.cmake DESTINATION share/cmake/tare)
write_basic_package_version_file(tare-config-version.cmake
                                 COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(FILES ${PROJECT_BINARY_DIR}/tare-config-version.cmake DESTINATION share/cmake/tare)
configure_file(cmake/tare.pc.in tare.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/tare.pc DESTINATION share/pkgconfig)

install(FILES completion/tare.bash DESTINATION share/bash-completion/completions RENAME tare)
install(FILES completion/_tare DESTINATION share/zsh/site-functions)
install(FILES README.md CHANGELOG.md DESTINATION share/doc/tare)
install(DIRECTORY docs DESTINATION share/doc/tare)

# tare writes its own man pages, so a build for another processor has none.
if(NOT CMAKE_CROSSCOMPILING)
    add_custom_command(OUTPUT man1/tare.1 DEPENDS tare VERBATIM
        COMMAND ${CMAKE_COMMAND} -E rm -rf man1
        COMMAND ${CMAKE_COMMAND} -E make_directory man1
        COMMAND tare --write-manual man1)
    add_custom_target(manual ALL DEPENDS man1/tare.1)
    install(DIRECTORY ${PROJECT_BINARY_DIR}/man1 DESTINATION share/man)
endif()
