# Shared by the scripts. All that it prints goes to standard error.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/pinion-tools

# install_packages PURPOSE...: installs what scripts/packages.txt lists and the machine lacks.
install_packages() {
  local purpose package release wanted=() missing=()
  release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release 2>/dev/null || true)
  for purpose in "$@"; do
    wanted+=($(sed -nE "s/^$purpose(@([a-z]+,)*$release(,[a-z]+)*)? //p" "$root/scripts/packages.txt"))
  done
  if ! command -v apt-get >/dev/null; then
    [ -x "$root/build/bin/pinion" ] ||
      echo "This is not Debian. Install your system's equivalents of: ${wanted[*]}" >&2
    return
  fi
  for package in "${wanted[@]}"; do
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
      missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0

  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  if [ "$(id -u)" -ne 0 ]; then
    if ! command -v sudo >/dev/null; then
      echo "There is no sudo. As root, run: apt-get install ${missing[*]}" >&2
      exit 1
    fi
    apt=(sudo "${apt[@]}")
  fi
  echo "Installing ${missing[*]}" >&2
  "${apt[@]}" update >&2 </dev/null
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >&2 </dev/null
}

# build TARGET [CMAKE_OPTION...]: configures build/ if needed, and builds. Silent if up to date.
build() (
  local target=$1 options=("${@:2}")
  mkdir -p "$root/build"
  exec 9>"$root/build/.lock" </dev/null
  if command -v flock >/dev/null; then flock 9; fi
  if [ ! -f "$root/build/CMakeCache.txt" ]; then
    options=(-G Ninja -DPINION_BUILD_TESTS=OFF "${options[@]}")
    if command -v ccache >/dev/null; then options+=(-DCMAKE_CXX_COMPILER_LAUNCHER=ccache); fi
  fi
  if [ ${#options[@]} -gt 0 ] || [ ! -f "$root/build/cmake_install.cmake" ]; then
    cmake -S "$root" -B "$root/build" --log-level=WARNING "${options[@]}" >&2
  fi
  CCACHE_BASEDIR=$root cmake --build "$root/build" --target "$target" --parallel "$(nproc)" |
    sed -u '/^ninja: no work to do/d' >&2
)

# llvm_tool NAME: prints the path of release 16 of a tool, which CI uses, or else of the default one.
llvm_tool() { command -v "$1-16" || command -v "$1"; }

# python_tools NAME PACKAGE...: prints the folder of a virtual environment that has the packages.
python_tools() {
  local folder=$cache/$1
  if [ "$(cat "$folder/installed" 2>/dev/null)" != "${*:2}" ]; then
    python3 -m venv --clear "$folder" >&2 && "$folder/bin/pip" install -q "${@:2}" >&2 || exit 1
    echo "${*:2}" >"$folder/installed"
  fi
  echo "$folder/bin"
}

# use_peers: lets the tests compare gradients with JAX's, and run the example for PyTorch. That takes
# 5 GB, so scripts/test does not ask for it. Debian 12's smaller PyTorch cannot use NumPy 2.
use_peers() {
  TEST_PEERS_PYTHON=$(python_tools peers 'numpy>=2' nanobind-backend jax torch)/python
  export TEST_PEERS_PYTHON
}

# package_python: prints the path of a Python that can build, repair and test the Python package.
# One environment serves all three, so that ccache finds the same headers in each build. It also has
# the libraries that check Pinion's files, since Debian's VTK and zarr-python are too old for that.
package_python() {
  local tools
  tools=$(python_tools python nanobind==3.1.0 nanobind-backend scikit-build-core==1.2.1 auditwheel \
    patchelf 'numpy>=2' scipy ipython xarray h5py netCDF4 imagecodecs tifffile vtk==9.7.3 'zarr>=3') || exit 1
  echo "$tools/python"
}

# build_with_tests: builds everything in build/, as CI does.
build_with_tests() {
  local python
  python=$(package_python)
  build all -DPINION_BUILD_TESTS=ON -DPINION_WERROR=ON -DPINION_BUILD_PYTHON=ON \
    -DPython_EXECUTABLE="$python"
}
