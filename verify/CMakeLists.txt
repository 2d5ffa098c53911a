find_package(Boost 1.74 REQUIRED CONFIG)
find_package(Eigen3 REQUIRED CONFIG)
find_package(fmt REQUIRED CONFIG)
find_package(nlohmann_json 3.10 REQUIRED CONFIG)
find_package(OpenMP REQUIRED COMPONENTS CXX)

# What a report says about the build.
string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
set(build_cuda none)
set(build_compiler "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
string(JOIN " " build_flags ${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${build_type}} ${halfcheck_host_flags} ${sanitize})
if(HALFCHECK_WITH_CUDA)
  set(build_cuda ${CUDAToolkit_VERSION})
  string(APPEND build_compiler "; device: ${CMAKE_CUDA_COMPILER_ID} ${CMAKE_CUDA_COMPILER_VERSION}")
  string(JOIN " " device_flags ${CMAKE_CUDA_FLAGS} ${CMAKE_CUDA_FLAGS_${build_type}} for ${CMAKE_CUDA_ARCHITECTURES})
  string(APPEND build_flags "; device: ${device_flags}")
endif()
configure_file(build_info.hpp.in ${PROJECT_BINARY_DIR}/generated/verify/build_info.hpp @ONLY)

add_library(halfcheck_verify STATIC)
halfcheck_folder(halfcheck_verify .)
target_include_directories(halfcheck_verify PUBLIC ${PROJECT_SOURCE_DIR} PRIVATE ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(halfcheck_verify
  PUBLIC halfcheck::lib
  PRIVATE Boost::headers Eigen3::Eigen fmt::fmt nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
