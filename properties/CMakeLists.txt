# It only includes GoogleTest, so that users link the one that they have.
add_library(halfcheck_gtest INTERFACE)
target_link_libraries(halfcheck_gtest INTERFACE halfcheck::verify)
halfcheck_public(gtest)

add_library(halfcheck_properties STATIC)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
halfcheck_sources(halfcheck_properties ${sources})
halfcheck_public(properties)
target_include_directories(halfcheck_properties PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(halfcheck_properties PUBLIC halfcheck::verify rapidcheck)
