# What every target of the project shares.
set(halfcheck_warnings -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 raises these on "literal" + std::string, and on aggregates of standard containers.
  list(APPEND halfcheck_warnings -Wno-restrict -Wno-stringop-overflow -Wno-array-bounds -Wno-maybe-uninitialized)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND HALFCHECK_UNITY)
  list(APPEND halfcheck_warnings -Wno-subobject-linkage)  # it takes an included source file for a header
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  list(APPEND halfcheck_warnings -Wno-deprecated-declarations)  # raised within std::stable_sort of libstdc++ 12
endif()
# Host arithmetic must round where the source says, whatever the processor can fuse.
set(halfcheck_host_flags -ffp-contract=off)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND halfcheck_host_flags -mprefer-vector-width=512)
endif()
if(HALFCHECK_WERROR)
  list(APPEND halfcheck_warnings -Werror)
endif()
if(HALFCHECK_SANITIZE)
  set(sanitize -fsanitize=${HALFCHECK_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${sanitize}>")
  add_link_options(${sanitize})
endif()

# A wheel goes to machines that have no libfmt.
set(halfcheck_fmt fmt::fmt)
if(SKBUILD)
  set(halfcheck_fmt fmt::fmt-header-only)
endif()

# A project that fetches ours may have no build type, and an unoptimised sweep takes minutes.
add_compile_options("$<$<CONFIG:>:-O3>")

# halfcheck_sources(TARGET FILE...): adds sources, with the project's flags. Without CUDA, a .cu file is compiled as
# C++, so it must keep its device code behind HALFCHECK_WITH_CUDA.
function(halfcheck_sources target)
  target_sources(${target} PRIVATE ${ARGN})
  set(cuda_files ${ARGN})
  list(FILTER cuda_files INCLUDE REGEX "\\.cu$")
  if(cuda_files AND NOT HALFCHECK_WITH_CUDA)
    set_source_files_properties(${cuda_files} TARGET_DIRECTORY ${target} PROPERTIES LANGUAGE CXX)
  endif()

  # The C++ files of a folder share most of their headers and templates, so they are compiled as one.
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${HALFCHECK_UNITY} UNITY_BUILD_MODE GROUP)
  set(cpp_files ${ARGN})
  list(FILTER cpp_files INCLUDE REGEX "\\.cpp$")
  foreach(file IN LISTS cpp_files)
    cmake_path(ABSOLUTE_PATH file)
    cmake_path(GET file PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${file} TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP ${group})
  endforeach()

  set(flags ${halfcheck_warnings} ${halfcheck_host_flags})
  list(JOIN flags "," nvcc_host_flags)
  target_compile_options(${target} PRIVATE
    "$<$<OR:$<COMPILE_LANGUAGE:CXX>,$<COMPILE_LANG_AND_ID:CUDA,Clang>>:${flags}>"
    "$<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:--extended-lambda;-Xcompiler=${nvcc_host_flags}>"
    "$<$<AND:$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>,$<BOOL:${HALFCHECK_WERROR}>>:-Werror=all-warnings>")
endfunction()

# halfcheck_folder(TARGET FOLDER...): adds every source file under the folders.
function(halfcheck_folder target)
  foreach(folder IN LISTS ARGN)
    file(GLOB_RECURSE found CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/*.cu)
    list(APPEND files ${found})
  endforeach()
  halfcheck_sources(${target} ${files})
endfunction()

# halfcheck_precompile(TARGET [HEADER...]): the standard headers are most of what a small file takes to compile.
function(halfcheck_precompile target)
  set(headers algorithm array chrono cmath filesystem functional map memory mutex optional span sstream string vector ${ARGN})
  list(TRANSFORM headers REPLACE ".+" "$<$<COMPILE_LANGUAGE:CXX>:<\\0$<ANGLE-R>>")
  target_precompile_headers(${target} PRIVATE ${headers})
endfunction()

# halfcheck_public(NAME): makes halfcheck_NAME the target halfcheck::NAME, and installs it with the folder's headers.
function(halfcheck_public name)
  add_library(halfcheck::${name} ALIAS halfcheck_${name})
  set_target_properties(halfcheck_${name} PROPERTIES EXPORT_NAME ${name})
  get_target_property(type halfcheck_${name} TYPE)
  set(scope PUBLIC)
  if(type STREQUAL "INTERFACE_LIBRARY")
    set(scope INTERFACE)
  endif()
  target_include_directories(halfcheck_${name} ${scope} $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                             $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  if(NOT PROJECT_IS_TOP_LEVEL)
    return()
  endif()
  # Only the properties need RapidCheck, so they are loaded apart.
  set(export halfcheck-targets)
  if(name STREQUAL "properties")
    set(export halfcheck-properties)
  endif()
  install(TARGETS halfcheck_${name} EXPORT ${export})
  install(DIRECTORY include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
endfunction()
