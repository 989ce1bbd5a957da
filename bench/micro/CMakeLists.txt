# Google Benchmark on the kernels, without Python:
#   cmake -S bench/micro -B build/micro && cmake --build build/micro && build/micro/micro
cmake_minimum_required(VERSION 3.22)
project(kronspace_micro LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(MICRO_ARCH native CACHE STRING "The -march to measure, such as x86-64-v3")

add_subdirectory(../.. kronspace EXCLUDE_FROM_ALL)
find_package(benchmark REQUIRED)

add_executable(micro micro.cpp)
target_link_libraries(micro PRIVATE kronspace::kronspace benchmark::benchmark)
include(CheckCXXCompilerFlag)
foreach(flag -march=${MICRO_ARCH} -mprefer-vector-width=512)
  string(MAKE_C_IDENTIFIER "has${flag}" supported)
  check_cxx_compiler_flag(${flag} ${supported})
  if(${supported})
    target_compile_options(micro PRIVATE ${flag})
  endif()
endforeach()
