# `cmake --install`: the command, and the three libraries with their public headers, for `find_package(hugrun)`.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/hugrun)
foreach(name IN ITEMS extension graph runtime)
    install(TARGETS hugrun_${name} EXPORT ${name} INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
    install(EXPORT ${name} NAMESPACE hugrun:: FILE hugrun-${name}.cmake DESTINATION ${package})
    install(DIRECTORY ${name}/include/hugrun TYPE INCLUDE)
endforeach()
install(TARGETS hugrun)
install(TARGETS hugrun_gpu OPTIONAL)

write_basic_package_version_file(hugrun-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/hugrun-config.cmake cmake/Plugin.cmake ${PROJECT_BINARY_DIR}/hugrun-config-version.cmake
    DESTINATION ${package})
