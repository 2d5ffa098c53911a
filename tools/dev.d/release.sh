# shellcheck shell=bash
# tools/dev release: an sdist, and a wheel for other people's machines.

release_architectures="80-real;89-real;90-real;100-real;120-real"
# The packages whose code the wheel holds. libgomp1 has the notice of all GCC's libraries. Boost asks for none in a binary.
bundled_packages=(libeigen3-dev libcli11-dev libfmt-dev nlohmann-json3-dev librapidcheck-dev libtomlplusplus-dev
  libjs-chart.js libgomp1)

# gather_notices FOLDER VENV
gather_notices() {
  local package eula
  eula=${HALFCHECK_CUDA_EULA:-$(cuda_toolkit)/EULA.txt}
  mkdir "$1"
  cp "$eula" "$1/cuda.txt" || give_up "the wheel holds CUDA's runtime; name the toolkit's licence in HALFCHECK_CUDA_EULA"
  for package in "${bundled_packages[@]}"; do
    cp "/usr/share/doc/$package/copyright" "$1/${package%-dev}.txt" || give_up "$package has no notice to bundle"
  done
  cp /usr/share/common-licenses/GPL-3 "$1/GPL-3.txt" # GCC's notice only refers to it
  cp "$2"/lib/*/site-packages/nanobind-*.dist-info/licenses/LICENSE "$1/nanobind.txt"
  sed '/\*\//q' "$2"/lib/*/site-packages/nanobind/ext/robin_map/include/tsl/robin_map.h >"$1/robin-map.txt"
}

# The objects in release/cmake are kept, so a wheel for another Python compiles only the binding.
release() {
  local folder=$build/release
  rm -rf "$folder"/{venv,notices,built,repaired}
  make_venv "$folder/venv" build auditwheel patchelf scikit-build-core nanobind
  gather_notices "$folder/notices" "$folder/venv"
  export PATH=$folder/venv/bin:$PATH
  CMAKE_ARGS=${HALFCHECK_CMAKE_ARGS:-} CMAKE_BUILD_PARALLEL_LEVEL=$(jobs) python -m build --no-isolation --sdist --wheel \
    --outdir "$folder/built" "-Cbuild-dir=$folder/cmake" -Ccmake.fresh=true -Ccmake.define.HALFCHECK_CUDA=ON \
    "-Ccmake.define.CMAKE_CUDA_ARCHITECTURES=$release_architectures" "-Ccmake.define.HALFCHECK_NOTICES=$folder/notices" \
    "$root/tools/python" || give_up "the build failed"
  auditwheel repair --wheel-dir "$folder/repaired" "$folder"/built/*.whl || give_up "auditwheel refused the wheel"
  pip install --quiet --disable-pip-version-check "$folder"/repaired/*.whl || give_up "the wheel does not install"
  python -I -c 'import halfcheck, numpy; assert halfcheck.sweep("f16_neg", numpy.negative)' || give_up "the wheel does not work"
  mkdir -p "$build/dist"
  mv "$folder"/built/*.tar.gz "$folder"/repaired/*.whl "$build/dist"
  say "the release is in $build/dist"
}
