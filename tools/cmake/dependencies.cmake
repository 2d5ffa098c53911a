# Finds all that the chosen parts need, and names whatever is missing in one line, before anything is compiled.

# The leading space keeps it on one line, and tools/dev shows that line alone.
function(halfcheck_refuse)
  message(FATAL_ERROR " halfcheck cannot be built: " ${ARGN})
endfunction()

# halfcheck_need(FOUND NAME DEBIAN_PACKAGE)
macro(halfcheck_need found name package)
  if(NOT ${found})
    list(APPEND missing_names "${name}")
    list(APPEND missing_packages ${package})
  endif()
endmacro()
set(missing_names "")
set(missing_packages "")

find_package(Boost 1.74 QUIET CONFIG)
halfcheck_need(Boost_FOUND "Boost 1.74" libboost-dev)
find_package(Eigen3 QUIET CONFIG)
halfcheck_need(Eigen3_FOUND Eigen libeigen3-dev)
find_package(fmt QUIET CONFIG)
halfcheck_need(fmt_FOUND fmt libfmt-dev)
find_package(nlohmann_json 3.10 QUIET CONFIG)
halfcheck_need(nlohmann_json_FOUND "nlohmann/json 3.10" nlohmann-json3-dev)
find_package(OpenMP QUIET COMPONENTS CXX)
halfcheck_need(OpenMP_CXX_FOUND OpenMP libomp-dev)
# A project that fetches ours may have fetched it too.
if(NOT TARGET rapidcheck)
  find_package(rapidcheck QUIET CONFIG)
  halfcheck_need(rapidcheck_FOUND RapidCheck librapidcheck-dev)
endif()
# Its headers alone: Debian's CMake target would bring a shared library.
find_path(HALFCHECK_TOML_INCLUDE toml++/toml.h DOC "The folder that holds toml++/toml.h")
halfcheck_need(HALFCHECK_TOML_INCLUDE toml++ libtomlplusplus-dev)
find_file(HALFCHECK_CHART_JS NAMES chart.umd.js chart.min.js PATH_SUFFIXES share/javascript/chart.js share/nodejs/chart.js/dist
          DOC "Chart.js 3 or later, as one script" NO_CMAKE_FIND_ROOT_PATH)
halfcheck_need(HALFCHECK_CHART_JS "Chart.js 3" libjs-chart.js)

if(HALFCHECK_COMMAND OR HALFCHECK_TESTS OR HALFCHECK_PYTHON)
  find_package(CLI11 QUIET CONFIG)
  halfcheck_need(CLI11_FOUND CLI11 libcli11-dev)
endif()
if(HALFCHECK_PYTHON)
  find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
  halfcheck_need(Python_FOUND "Python 3.10 with its headers" python3-dev)
endif()

if(missing_names)
  list(JOIN missing_names ", " missing_names)
  list(JOIN missing_packages " " missing_packages)
  halfcheck_refuse("it needs ${missing_names}. On Debian or Ubuntu: apt-get install ${missing_packages}")
endif()

# With an older one the build would pass, and every chart would be blank.
file(STRINGS ${HALFCHECK_CHART_JS} old_chart_js LIMIT_INPUT 200 REGEX "Chart\\.js v[12]\\.")
if(old_chart_js)
  halfcheck_refuse("it needs Chart.js 3 or later, and ${HALFCHECK_CHART_JS} is older. Name another in -DHALFCHECK_CHART_JS")
endif()
