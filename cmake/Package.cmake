# The CMake package, and the .deb and tarball that CPack makes.

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/bloomline)
install(EXPORT bloomline NAMESPACE bloomline:: FILE bloomline-targets.cmake
        DESTINATION ${package_folder})
write_basic_package_version_file(bloomline-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/bloomline-config.cmake ${PROJECT_BINARY_DIR}/bloomline-config-version.cmake
        DESTINATION ${package_folder})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})

if(PROJECT_IS_TOP_LEVEL)
    set(CPACK_GENERATOR TGZ DEB)
    set(CPACK_PACKAGE_CONTACT "The Bloomline authors")
    set(CPACK_STRIP_FILES ON)
    set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
    set(CPACK_DEBIAN_PACKAGE_SECTION libs)
    set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
    set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
    include(CPack)
endif()
