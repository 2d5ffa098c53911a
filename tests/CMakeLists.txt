find_package(Boost 1.74 REQUIRED CONFIG)
find_package(Eigen3 REQUIRED CONFIG)
find_package(fmt REQUIRED CONFIG)
find_package(GTest REQUIRED CONFIG)
find_package(nlohmann_json REQUIRED CONFIG)
find_package(rapidcheck REQUIRED CONFIG)
find_package(PkgConfig REQUIRED)
pkg_check_modules(MPFR REQUIRED IMPORTED_TARGET mpfr)
include(GoogleTest)

# Each folder that holds a *_test file is one program, bin/FOLDER_tests.
file(GLOB_RECURSE folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp *_test.cu)
list(FILTER folders EXCLUDE REGEX "^data/")
list(TRANSFORM folders REPLACE "/[^/]*$" "")
list(REMOVE_DUPLICATES folders)
foreach(path IN LISTS folders)
  cmake_path(GET path FILENAME folder)
  add_executable(${folder}_tests)
  halfcheck_folder(${folder}_tests ${path})
  target_link_libraries(${folder}_tests PRIVATE halfcheck_cli halfcheck_properties Boost::headers Eigen3::Eigen fmt::fmt
                        nlohmann_json::nlohmann_json PkgConfig::MPFR GTest::gmock GTest::gtest_main)
  if(first_program)
    target_precompile_headers(${folder}_tests REUSE_FROM ${first_program})
  else()
    set(first_program ${folder}_tests)
    halfcheck_precompile(${first_program} fmt/format.h gmock/gmock.h)
  endif()
  # Tests find their data relative to the root, so a test program also works on another machine.
  gtest_discover_tests(${folder}_tests WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       NO_PRETTY_VALUES)
endforeach()

# Each *_test.py is one test, which runs the built command.
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
list(POP_FRONT CUDAToolkit_INCLUDE_DIRS cuda_include)
file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.py)
foreach(script IN LISTS scripts)
  cmake_path(GET script PARENT_PATH folder)
  cmake_path(GET script STEM module)
  add_test(NAME ${folder}.${module} COMMAND Python3::Interpreter -B -m unittest --verbose ${module}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/${folder})
  set_tests_properties(${folder}.${module} PROPERTIES
                       ENVIRONMENT "HALFCHECK=$<TARGET_FILE:halfcheck>;HALFCHECK_CUDA_INCLUDE=${cuda_include}"
                       SKIP_REGULAR_EXPRESSION "\n(OK|NO TESTS RAN) \\(skipped=")  # the second in Python 3.12.1
endforeach()
set_tests_properties(package.consumers_test PROPERTIES COST 1000)  # the longest, so it starts first

# Each test_*.py under python/ is one test of the Python package. One that lacks its framework or a GPU is skipped.
if(HALFCHECK_PYTHON)
  find_package(Python REQUIRED COMPONENTS Interpreter)
  set(python_path "${PROJECT_BINARY_DIR}/python:${HALFCHECK_PYTHON_PATH}:$ENV{PYTHONPATH}")
  file(GLOB_RECURSE scripts CONFIGURE_DEPENDS python/test_*.py)
  foreach(script IN LISTS scripts)
    cmake_path(GET script STEM module)
    add_test(NAME python.${module} COMMAND Python::Interpreter -B -m pytest -p no:cacheprovider -ra ${script})
    set_tests_properties(python.${module} PROPERTIES SKIP_RETURN_CODE 5
                         ENVIRONMENT "HALFCHECK=$<TARGET_FILE:halfcheck>;PYTHONPATH=${python_path}")
  endforeach()
else()
  add_test(NAME python COMMAND ${CMAKE_COMMAND} -E echo "HALFCHECK_PYTHON is off")
  set_tests_properties(python PROPERTIES SKIP_REGULAR_EXPRESSION off)
endif()

# package.consumers_test builds the examples. They are here too, so that the linters know their flags.
set(EXAMPLES_WITH_CUDA ${HALFCHECK_WITH_CUDA})
add_subdirectory(${PROJECT_SOURCE_DIR}/docs/examples examples EXCLUDE_FROM_ALL)
