# What a report says about the build.
string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
set(build_cuda none)
set(build_compiler "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
string(JOIN " " build_flags ${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${build_type}} ${halfcheck_host_flags} ${sanitize})
if(HALFCHECK_WITH_CUDA OR HALFCHECK_WITH_CUDA_HEADERS)
  set(build_cuda ${CUDAToolkit_VERSION})
endif()
if(HALFCHECK_WITH_CUDA)
  string(APPEND build_compiler "; device: ${CMAKE_CUDA_COMPILER_ID} ${CMAKE_CUDA_COMPILER_VERSION}")
  string(JOIN " " device_flags ${CMAKE_CUDA_FLAGS} ${CMAKE_CUDA_FLAGS_${build_type}} for ${CMAKE_CUDA_ARCHITECTURES})
  string(APPEND build_flags "; device: ${device_flags}")
endif()
configure_file(build_info.hpp.in ${PROJECT_BINARY_DIR}/generated/verify/build_info.hpp @ONLY)

# What an HTML report carries within it.
file(READ ${HALFCHECK_CHART_JS} page_charts)
string(PREPEND page_charts "/* Chart.js, (c) the Chart.js contributors, under the MIT licence */\n")
foreach(file frame.html style.css script.js)
  cmake_path(GET file STEM part)
  file(READ report/render/page/${file} page_${part})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report/render/page/${file})
endforeach()
configure_file(report/render/page/files.hpp.in ${PROJECT_BINARY_DIR}/generated/verify/page_files.hpp @ONLY)

# What the source of a device expression carries within it.
file(READ include/halfcheck/detail/dense.hpp dense_text)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS include/halfcheck/detail/dense.hpp)
configure_file(subjects/code/dense_text.hpp.in ${PROJECT_BINARY_DIR}/generated/verify/dense_text.hpp @ONLY)

add_library(halfcheck_verify STATIC)
halfcheck_folder(halfcheck_verify system numbers report run scalar tensor files mma operations)
file(GLOB sources CONFIGURE_DEPENDS subjects/*.cpp api/*.cpp)
halfcheck_sources(halfcheck_verify ${sources})
# Balls are computed by the same code on the host and on the device, and it calls std::max.
set_source_files_properties(tensor/formula/device/kernels.cu tensor/formula/device/contract.cu PROPERTIES COMPILE_OPTIONS
                            $<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:--expt-relaxed-constexpr>)
# GCC vectorises a loop with branches only if it may raise an exception flag that the source would not.
set_source_files_properties(tensor/formula/evaluate.cpp PROPERTIES COMPILE_OPTIONS -fno-trapping-math SKIP_PRECOMPILE_HEADERS ON)
halfcheck_precompile(halfcheck_verify fmt/format.h)
halfcheck_public(verify)

# These take as long to compile as the rest, and only the command and the tests need them.
add_library(halfcheck_commands STATIC EXCLUDE_FROM_ALL)
halfcheck_folder(halfcheck_commands catalogue compilers subjects/code api/commands)
halfcheck_precompile(halfcheck_commands fmt/format.h)
if(HALFCHECK_WITH_CUDA_HEADERS)
  target_compile_definitions(halfcheck_commands PRIVATE HALFCHECK_WITH_CUDA_HEADERS=1)
  target_link_libraries(halfcheck_commands PRIVATE CUDA::toolkit)
endif()
# `double4` is deprecated, and has its conversions still.
set_source_files_properties(catalogue/small_formats/fp8.cu catalogue/small_formats/fp6_fp4.cu PROPERTIES
                            COMPILE_DEFINITIONS __NV_NO_VECTOR_DEPRECATION_DIAG)
# Only code for sm_90a has wgmma. The driver prefers it to that for sm_90.
set_source_files_properties(catalogue/tensor_cores.cu PROPERTIES COMPILE_OPTIONS
  "$<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:--expt-relaxed-constexpr;--generate-code=arch=compute_90a$<COMMA>code=sm_90a>;$<$<COMPILE_LANG_AND_ID:CUDA,Clang>:--cuda-gpu-arch=sm_90a>")

# Our own headers are no part of what a user of the library sees.
add_library(halfcheck_internal INTERFACE)
target_include_directories(halfcheck_internal INTERFACE ${PROJECT_SOURCE_DIR})
target_link_libraries(halfcheck_internal INTERFACE halfcheck_verify)

target_include_directories(halfcheck_verify PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/generated)
target_include_directories(halfcheck_commands PRIVATE ${PROJECT_BINARY_DIR}/generated)
target_include_directories(halfcheck_verify SYSTEM PRIVATE ${HALFCHECK_TOML_INCLUDE})
target_link_libraries(halfcheck_verify
  PUBLIC halfcheck::lib Boost::headers
  PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen> $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> ${halfcheck_fmt} OpenMP::OpenMP_CXX
          ${CMAKE_DL_LIBS})
target_link_libraries(halfcheck_commands PUBLIC halfcheck_internal PRIVATE Eigen3::Eigen nlohmann_json::nlohmann_json ${halfcheck_fmt})
