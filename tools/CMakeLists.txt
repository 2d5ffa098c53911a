# All of the command but main(), so that tests can call it.
add_library(halfcheck_cli STATIC)
halfcheck_folder(halfcheck_cli cli)
target_link_libraries(halfcheck_cli PUBLIC halfcheck_commands PRIVATE halfcheck_properties CLI11::CLI11 ${halfcheck_fmt})

add_executable(halfcheck)
halfcheck_sources(halfcheck main.cpp)
target_link_libraries(halfcheck PRIVATE halfcheck_cli)
if(PROJECT_IS_TOP_LEVEL)
  install(TARGETS halfcheck)
endif()

if(HALFCHECK_BENCHMARK)
  find_package(benchmark REQUIRED CONFIG)
  add_executable(halfcheck_benchmark)
  halfcheck_folder(halfcheck_benchmark benchmark)
  set_target_properties(halfcheck_benchmark PROPERTIES UNITY_BUILD OFF)  # each file registers its own add_figures
  add_dependencies(halfcheck_benchmark halfcheck)
  set_source_files_properties(benchmark/own_code.cpp PROPERTIES COMPILE_DEFINITIONS
                              "HALFCHECK_EIGEN_INCLUDE=\"$<TARGET_PROPERTY:Eigen3::Eigen,INTERFACE_INCLUDE_DIRECTORIES>\"")
  target_link_libraries(halfcheck_benchmark PRIVATE halfcheck_commands benchmark::benchmark Eigen3::Eigen fmt::fmt)
endif()
