add_library(halfcheck_lib STATIC)
halfcheck_folder(halfcheck_lib src)
halfcheck_public(lib)
target_compile_definitions(halfcheck_lib PUBLIC HALFCHECK_WITH_CUDA=$<BOOL:${HALFCHECK_WITH_CUDA}>)
target_compile_features(halfcheck_lib PUBLIC cxx_std_20)
if(HALFCHECK_WITH_CUDA)
  target_link_libraries(halfcheck_lib PUBLIC CUDA::cudart_static)
  # CMake before 3.25.2 does not know that nvcc has C++20.
  target_compile_options(halfcheck_lib INTERFACE
    "$<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<VERSION_LESS:${CMAKE_VERSION},3.25.2>>:-std=c++20>")
endif()
