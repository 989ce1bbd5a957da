# Google Benchmark on the kernels, without Python. The yardstick is the OpenBLAS that NumPy uses,
# from the PyPI package scipy-openblas32: put its site-packages in CMAKE_PREFIX_PATH.
#   cmake -S bench/micro -B build/micro && cmake --build build/micro && build/micro/micro
cmake_minimum_required(VERSION 3.22)
project(kronspace_micro LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(MICRO_ARCH native CACHE STRING "The -march to measure, such as x86-64-v3")

add_subdirectory(../.. kronspace EXCLUDE_FROM_ALL)
find_package(benchmark REQUIRED)
find_library(OPENBLAS scipy_openblas PATH_SUFFIXES scipy_openblas32/lib REQUIRED)
cmake_path(GET OPENBLAS PARENT_PATH openblas_lib)

add_executable(micro micro.cpp)
target_link_libraries(micro PRIVATE kronspace::kronspace benchmark::benchmark ${OPENBLAS})
target_include_directories(micro SYSTEM PRIVATE ${openblas_lib}/../include)
include(CheckCXXCompilerFlag)
foreach(flag -march=${MICRO_ARCH} -mprefer-vector-width=512)
  string(MAKE_C_IDENTIFIER "has${flag}" supported)
  check_cxx_compiler_flag(${flag} ${supported})
  if(${supported})
    target_compile_options(micro PRIVATE ${flag})
  endif()
endforeach()
