# The files that find_package(halfcheck) reads, and the packages that CPack makes.
include(CMakePackageConfigHelpers)
set(destination ${CMAKE_INSTALL_LIBDIR}/cmake/halfcheck)

install(EXPORT halfcheck-targets NAMESPACE halfcheck:: DESTINATION ${destination})
install(EXPORT halfcheck-properties NAMESPACE halfcheck:: DESTINATION ${destination})
configure_package_config_file(tools/cmake/halfcheck-config.cmake.in halfcheck-config.cmake INSTALL_DESTINATION ${destination})
# Every release keeps what the earlier ones offered.
write_basic_package_version_file(halfcheck-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/halfcheck-config.cmake ${PROJECT_BINARY_DIR}/halfcheck-config-version.cmake
        DESTINATION ${destination})
install(FILES README.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})

set(CPACK_GENERATOR TGZ)
set(CPACK_STRIP_FILES ON)
include(CPack)
