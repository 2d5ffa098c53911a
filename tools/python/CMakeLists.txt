set(HALFCHECK_PYTHON_PATH "" CACHE PATH "Where else to look for nanobind, and for what the tests import")
set(HALFCHECK_NOTICES "" CACHE PATH "A folder with the notices of what a wheel bundles")
execute_process(COMMAND ${CMAKE_COMMAND} -E env "PYTHONPATH=${HALFCHECK_PYTHON_PATH}:$ENV{PYTHONPATH}"
                        ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(nanobind REQUIRED CONFIG)

# The stable ABI takes effect only in a wheel for Python 3.12 or later.
nanobind_add_module(halfcheck_python STABLE_ABI NB_STATIC NB_SUPPRESS_WARNINGS NOMINSIZE NB_DOMAIN halfcheck)
halfcheck_folder(halfcheck_python binding)
target_compile_definitions(halfcheck_python PRIVATE HALFCHECK_VERSION="${PROJECT_VERSION}")
target_link_libraries(halfcheck_python PRIVATE halfcheck_properties halfcheck_internal ${halfcheck_fmt})
# A framework in the same process has a CUDA runtime and an fmt of its own, which must not be mixed with ours.
target_link_options(halfcheck_python PRIVATE LINKER:--exclude-libs,ALL)
# Debian's RapidCheck is built for programs, so all that it refers to must lie within the module, and be private.
file(CONFIGURE OUTPUT exports.map CONTENT "{ global: PyInit_*; local: *; };")
target_link_options(halfcheck_python PRIVATE -static-libstdc++ LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map)

if(TARGET halfcheck_benchmark)
  add_dependencies(halfcheck_benchmark halfcheck_python)
endif()

# PYTHONPATH=BUILD/python imports the package as it is in the checkout.
set(package ${PROJECT_BINARY_DIR}/python/halfcheck)
set_target_properties(halfcheck_python PROPERTIES OUTPUT_NAME _engine LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB sources CONFIGURE_DEPENDS halfcheck/*.py halfcheck/*.pyi halfcheck/py.typed halfcheck/_recording)
foreach(source IN LISTS sources)
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()

if(SKBUILD)
  install(TARGETS halfcheck_python LIBRARY DESTINATION halfcheck COMPONENT python)
  install(TARGETS halfcheck RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
  if(HALFCHECK_NOTICES)
    # auditwheel would replace a command that needs a bundled library with a launcher, which works in a venv alone.
    target_link_options(halfcheck PRIVATE LINKER:--whole-archive,-l:libgomp.a,--no-whole-archive,--as-needed)
    install(DIRECTORY ${HALFCHECK_NOTICES}/ DESTINATION ${SKBUILD_METADATA_DIR}/licenses/bundled COMPONENT python)
  endif()
endif()
