# shellcheck shell=bash
# tools/dev lint: clang-format and clang-tidy for C++ and CUDA, ruff and mypy for Python, shellcheck for scripts.

# clang-tidy reads CUDA only with the flags of a clang build, so it has a build folder of its own. Nothing is compiled.
configure_for_lint() {
  local toolkit
  local -a cuda=(-DHALFCHECK_CUDA=OFF)
  if toolkit=$(CUDACXX='' cuda_toolkit); then
    cuda=(-DHALFCHECK_CUDA=ON "-DCMAKE_CUDA_COMPILER=clang++-$llvm" -DCMAKE_CUDA_ARCHITECTURES=90
      "-DCUDAToolkit_ROOT=$toolkit" "-DCMAKE_CUDA_FLAGS=--cuda-gpu-arch=sm_90 -Wno-unknown-cuda-version")
  else
    say "no CUDA Toolkit, so device code is not linted"
  fi
  prepare_python
  configure "$build/lint" "-DCMAKE_CXX_COMPILER=clang++-$llvm" -DHALFCHECK_WERROR=ON \
    -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON -DHALFCHECK_UNITY=OFF "${cuda[@]}" "${python_options[@]}"
}

lint_cpp() {
  local file status=0
  local -a units=()
  install_for_command "${test_packages[@]}" "${benchmark_packages[@]}" \
    "clang-$llvm" "clang-format-$llvm" "clang-tidy-$llvm" "libomp-$llvm-dev"
  "clang-format-$llvm" --dry-run --Werror "$@" || status=1
  # A header is linted with each file that includes it.
  for file in "$@"; do [[ $file != *.cpp && $file != *.cu ]] || units+=("$file"); done
  for file in "$@"; do
    [[ $file != *.c ]] || "clang-tidy-$llvm" --quiet "$file" -- -std=c99 -Iverify/include || status=1
  done
  [[ ${#units[@]} -ne 0 ]] || return $status
  configure_for_lint
  printf '%s\0' "${units[@]}" | xargs -0 -n 1 -P "$(jobs)" "clang-tidy-$llvm" -p "$build/lint" --quiet || status=1
  return $status
}

lint_python() {
  local file status=0 venv=$build/lint-venv
  [[ -x $venv/bin/mypy ]] || make_venv "$venv" ruff==0.8.6 mypy==1.14.1 numpy==2.2.6 pytest==8.3.4
  "$venv/bin/ruff" check --quiet "$@" || status=1
  "$venv/bin/ruff" format --quiet --check "$@" || status=1
  local -a sources=()
  for file in "$@"; do [[ $file == tests/* ]] || sources+=("$file"); done
  [[ ${#sources[@]} -ne 0 ]] || return $status
  MYPYPATH=tools/python "$venv/bin/mypy" --strict --ignore-missing-imports "${sources[@]}" || status=1
  return $status
}

lint() {
  local file status=0
  local -a files=() cpp=() python=() scripts=()
  for file in "$@"; do files+=("$(realpath --relative-to="$root" "$file")"); done
  cd "$root" || give_up "cannot enter $root"
  [[ $# -ne 0 ]] || mapfile -t files < <(find lib verify properties tools tests docs/examples .ci -type f -not -path "tests/data/release_*" | sort)
  for file in "${files[@]}"; do
    case $file in
      *.c | *.cpp | *.hpp | *.h | *.cu | *.cuh) cpp+=("$file") ;;
      *.py | *.pyi) python+=("$file") ;;
      tools/dev | .ci/run) scripts+=("$file") ;;
    esac
  done
  if [[ ${#scripts[@]} -ne 0 ]]; then
    install_packages shellcheck
    shellcheck --external-sources --check-sourced "${scripts[@]}" || status=1
  fi
  [[ ${#python[@]} -eq 0 ]] || lint_python "${python[@]}" || status=1
  [[ ${#cpp[@]} -eq 0 ]] || lint_cpp "${cpp[@]}" || status=1
  [[ $status -ne 0 ]] || say "the linters found nothing"
  return $status
}
