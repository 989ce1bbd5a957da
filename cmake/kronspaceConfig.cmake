include(CMakeFindDependencyMacro)
find_dependency(Eigen3 3.4 CONFIG PATH_SUFFIXES cmeel.prefix/share/eigen3/cmake)
find_package(OpenMP QUIET COMPONENTS CXX)  # without it the kernels run on one thread
include(${CMAKE_CURRENT_LIST_DIR}/kronspaceTargets.cmake)
