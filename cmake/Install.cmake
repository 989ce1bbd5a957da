# What `cmake --install` gives C++ users: the headers, and the target kronspace::kronspace.
include(CMakePackageConfigHelpers)

set(config_dir share/cmake/kronspace)
write_basic_package_version_file(kronspaceConfigVersion.cmake
                                 COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)

install(DIRECTORY cpp/include/kronspace DESTINATION include)
install(TARGETS kronspace EXPORT kronspaceTargets INCLUDES DESTINATION include)
install(EXPORT kronspaceTargets NAMESPACE kronspace:: DESTINATION ${config_dir})
install(FILES cmake/kronspaceConfig.cmake ${PROJECT_BINARY_DIR}/kronspaceConfigVersion.cmake
        DESTINATION ${config_dir})
