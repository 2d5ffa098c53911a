# shellcheck shell=bash
# What tools/dev needs from the system, by its name on Debian and Ubuntu, and how it gets it.
# The CUDA Toolkit is not among them: it is used if it is there.

command_packages=(g++ cmake ninja-build libboost-dev libeigen3-dev libcli11-dev libfmt-dev nlohmann-json3-dev
  librapidcheck-dev)
# The command needs these too, but an older release may not offer them. CMake then wants the user's own copy.
recent_packages=(libtomlplusplus-dev libjs-chart.js)
test_packages=(pkg-config libgtest-dev libgmock-dev libmpfr-dev python3 git openmpi-bin libglm-dev)
# Without these some tests are skipped.
test_extras=(python3-jsonschema chromium clang-22 hipcc)
benchmark_packages=(libbenchmark-dev)
# From PyPI, to build the Python package and to test it.
python_modules=(nanobind numpy pytest pytest-xdist ml_dtypes)

is_installed() {
  case $1 in
    g++ | cmake | pkg-config | python3 | git | shellcheck) command -v "$1" >/dev/null && return ;;
    ninja-build) command -v ninja >/dev/null || command -v make >/dev/null && return ;;
  esac
  [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>/dev/null) == installed ]]
}

install_packages() {
  local package
  local -a missing=() as_root=()
  if ! command -v apt-get >/dev/null; then
    say "this is not Debian or Ubuntu, so nothing is installed; it needs its own builds of: $*"
    return
  fi
  for package in "$@"; do is_installed "$package" || missing+=("$package"); done
  [[ ${#missing[@]} -ne 0 ]] || return 0

  say "installing ${missing[*]}"
  if [[ $EUID -ne 0 ]]; then
    command -v sudo >/dev/null || give_up "as root, run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  # One unreachable source need not stop the installation.
  "${as_root[@]}" apt-get update -qq >&2 || say "apt-get update failed; trying with the old package lists"
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2 ||
    give_up "could not install ${missing[*]}"
}

install_extras() {
  local package
  (install_packages "$@") && return
  for package in "$@"; do (install_packages "$package") || say "going on without $package"; done
}

# install_for_command [PACKAGE...]: what every build needs, and these.
install_for_command() {
  install_packages "${command_packages[@]}" "$@"
  install_extras "${recent_packages[@]}"
}

cuda_toolkit() {
  local nvcc
  nvcc=$(PATH=$PATH:/usr/local/cuda/bin command -v "${CUDACXX:-nvcc}") && dirname "$(dirname "$(readlink -f "$nvcc")")"
}

install_python() {
  install_packages python3
  python3 -m pip --version >/dev/null 2>&1 || install_packages python3-pip
  python3 -c 'import os, sysconfig; os.stat(sysconfig.get_path("include") + "/Python.h")' 2>/dev/null ||
    install_packages python3-dev
}

# make_venv FOLDER REQUIREMENT...
make_venv() {
  python3 -c 'import ensurepip' 2>/dev/null || install_packages python3-venv
  python3 -m venv "$1" || give_up "could not make $1"
  "$1/bin/pip" install --quiet --disable-pip-version-check "${@:2}" || give_up "could not install ${*:2}"
}

# install_modules FOLDER: puts there the modules that python3 lacks, and leaves its own environment as it is.
install_modules() {
  local module
  local -a missing=()
  install_python
  for module in "${python_modules[@]}"; do
    PYTHONPATH=$1:${PYTHONPATH:-} python3 -c "import ${module#pytest-}" 2>/dev/null || missing+=("$module")
  done
  [[ ${#missing[@]} -ne 0 ]] || return 0
  say "installing ${missing[*]} in $1"
  python3 -m pip install --quiet --disable-pip-version-check --upgrade --target "$1" "${missing[@]}" >&2 ||
    give_up "could not install ${missing[*]}"
}
