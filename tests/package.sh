#!/usr/bin/env bash
# Builds the .deb, checks its manual, and builds the C++ examples and the compatibility programs
# outside the checkout against what it holds.
#   package.sh BUILD_FOLDER CAF_RELEASE CAF_PREFIX
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
tests=$(cd "$(dirname "$0")" && pwd)
cpack --config "$1/CPackConfig.cmake" -B "$scratch" >/dev/null
cd "$scratch"
[ "$2" != 0.17 ] || dpkg-deb --field ./*.deb Depends | grep libcaf
dpkg-deb --extract ./*.deb root
root/usr/bin/pinion --version
TEST_DOCS_ROOT=root/usr/share/doc/Pinion python3 -B -m unittest discover -s "$tests/project" -p test_docs.py

options=(-G Ninja -DCMAKE_PREFIX_PATH="$PWD/root/usr" -DCAF_ROOT="$3")

# Another release of CAF is refused by name.
mkdir -p other/include/caf/detail other/lib
touch other/include/caf/actor_system.hpp other/lib/libcaf_core.so
echo '#define CAF_VERSION_STR "1.0.2"' >other/include/caf/detail/build_config.hpp
refusal=$(! cmake -S root/usr/share/doc/Pinion/examples/cpp -B refused "${options[@]}" -DCAF_ROOT="$PWD/other" 2>&1)
echo $refusal | grep "needs CAF $2, which this Pinion was built with. CAF 1.0.2 was found"

cmake -S root/usr/share/doc/Pinion/examples/cpp -B examples "${options[@]}"
cmake --build examples
[ "$(examples/heat)" = 61440 ]
examples/thermostat | grep '1999: 20 degrees'
echo 'submit warm 100 1' | examples/service | grep 'warm is done at time 100'
# Each step multiplies the wave by 1 - 0.4 (1 - cos(2 pi / 32)), so it is under 0.01 from step 597.
examples/cooling | grep 'even at step 600'
[ -s u.npy ]
[ -s u.png ]
examples/cooling | grep 'starting at step 600'

cmake -S "$tests/compatibility" -B compatibility "${options[@]}"
# The service is a program for CAF 0.17.
for program in program $([ "$2" != 0.17 ] || echo service); do
  cmake --build compatibility --target "$program"
  ctest --test-dir compatibility --output-on-failure --no-tests=error -R "$program"
done
