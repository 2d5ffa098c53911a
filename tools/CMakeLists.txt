find_package(CLI11 REQUIRED CONFIG)
find_package(fmt REQUIRED CONFIG)

# All of the command but main(), so that tests can call it.
add_library(halfcheck_cli STATIC)
halfcheck_folder(halfcheck_cli cli)
target_link_libraries(halfcheck_cli PUBLIC halfcheck_verify PRIVATE CLI11::CLI11 fmt::fmt)

add_executable(halfcheck)
halfcheck_sources(halfcheck main.cpp)
target_link_libraries(halfcheck PRIVATE halfcheck_cli)
