#!/usr/bin/env bash
# Builds the .deb, checks its manual, and builds the C++ examples and the compatibility programs
# outside the checkout against what it holds.
#   package.sh BUILD_FOLDER
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
tests=$(cd "$(dirname "$0")" && pwd)
cpack --config "$1/CPackConfig.cmake" -B "$scratch" >/dev/null
cd "$scratch"
dpkg-deb --field ./*.deb Depends | grep libcaf
dpkg-deb --extract ./*.deb root
root/usr/bin/pinion --version
TEST_DOCS_ROOT=root/usr/share/doc/Pinion python3 -B -m unittest discover -s "$tests/project" -p test_docs.py

cmake -S root/usr/share/doc/Pinion/examples/cpp -B examples -G Ninja -DCMAKE_PREFIX_PATH="$PWD/root/usr"
cmake --build examples
[ "$(examples/heat)" = 61440 ]
examples/thermostat | grep '1999: 20 degrees'
# Each turn of ten steps halves the error of 20, so eleven bring it under 0.01.
examples/service | grep 'settled at time 110'
# Each step multiplies the wave by 1 - 0.4 (1 - cos(2 pi / 32)), so it is under 0.01 from step 597.
examples/cooling | grep 'even at step 600'
[ -s u.npy ]
[ -s u.png ]
examples/cooling | grep 'starting at step 600'

cmake -S "$tests/compatibility" -B compatibility -G Ninja -DCMAKE_PREFIX_PATH="$PWD/root/usr"
cmake --build compatibility
ctest --test-dir compatibility --output-on-failure --no-tests=error
