cmake_minimum_required(VERSION 3.22)
project(halfcheck_examples CXX)

option(EXAMPLES_WITH_CUDA "Build the device example too" OFF)
if(EXAMPLES_WITH_CUDA)
  enable_language(CUDA)
endif()

if(HALFCHECK_URL)
  include(FetchContent)
  FetchContent_Declare(halfcheck GIT_REPOSITORY ${HALFCHECK_URL} GIT_TAG main)
  FetchContent_MakeAvailable(halfcheck)
elseif(NOT TARGET halfcheck::gtest)
  find_package(halfcheck REQUIRED)
endif()
find_package(Eigen3 REQUIRED CONFIG)
find_package(GTest REQUIRED CONFIG)

add_executable(scalars_test scalars_test.cpp)
target_link_libraries(scalars_test PRIVATE halfcheck::gtest GTest::gtest_main Eigen3::Eigen)

add_executable(kernels_test kernels_test.cpp formula_test.cpp)
target_link_libraries(kernels_test PRIVATE halfcheck::gtest halfcheck::properties GTest::gtest_main)

if(EXAMPLES_WITH_CUDA)
  add_executable(device_test device_test.cu)
  target_link_libraries(device_test PRIVATE halfcheck::gtest GTest::gtest_main)
  target_compile_options(device_test PRIVATE $<$<CUDA_COMPILER_ID:NVIDIA>:--extended-lambda>)
endif()
