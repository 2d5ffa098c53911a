find_package(rapidcheck REQUIRED CONFIG)

add_library(halfcheck_properties STATIC)
halfcheck_folder(halfcheck_properties .)
target_link_libraries(halfcheck_properties PUBLIC halfcheck_verify rapidcheck)
