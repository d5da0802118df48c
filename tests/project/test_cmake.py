"""Configures projects that enclose Pinion, without building them."""

import json
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
ENCLOSING = f"""
cmake_minimum_required(VERSION 3.21)
project(Enclosing LANGUAGES CXX)
include(FetchContent)
FetchContent_Declare(Pinion SOURCE_DIR "{ROOT}")
FetchContent_MakeAvailable(Pinion)
add_executable(heat "{ROOT}/examples/cpp/heat.cpp")
target_link_libraries(heat PRIVATE Pinion::pinion)
"""


class Enclosed(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "CMakeLists.txt").write_text(ENCLOSING)

    def configure(self, *flags, status=0):
        words = ["cmake", "-GNinja", "-Bbuild", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", *flags]
        result = subprocess.run(words, cwd=self.folder, capture_output=True, text=True)
        self.assertEqual(result.returncode, status, result.stderr)
        return " ".join((result.stdout + result.stderr).split())

    def levels(self, *flags):
        """Returns the first -O flag of the enclosing project's file, and of Pinion's files."""
        self.configure(*flags)
        levels = {True: set(), False: set()}
        for entry in json.loads((self.folder / "build/compile_commands.json").read_text()):
            # A file's own flag comes last.
            given = next((word for word in entry["command"].split() if word.startswith("-O")), "")
            levels[entry["file"].endswith("heat.cpp")].add(given)
        return levels[True], levels[False]

    def imitated_caf(self, name, header, text):
        prefix = self.folder / name
        for file in ["include/caf/actor_system.hpp", "lib/libcaf_core.so", f"include/caf/{header}"]:
            (prefix / file).parent.mkdir(parents=True, exist_ok=True)
            (prefix / file).write_text(text)
        return f"-DCAF_ROOT={prefix}"

    def test_pinion_alone_is_optimized_unless_the_project_has_chosen(self):
        self.assertEqual(self.levels("-DCMAKE_CXX_FLAGS="), ({""}, {"-O2"}))
        self.assertEqual(self.levels("-DCMAKE_CXX_FLAGS=-O1"), ({"-O1"}, {"-O1"}))
        debug = self.levels("-DCMAKE_CXX_FLAGS=", "-DCMAKE_BUILD_TYPE=Debug")
        self.assertEqual(debug, ({""}, {"", "-O0"}))

    def test_other_releases_of_caf_are_refused_by_name(self):
        def from_one_on(version):
            text = f'#define CAF_VERSION 0100\n#define CAF_VERSION_STR "{version}"\n'
            return self.imitated_caf(version, "detail/build_config.hpp", text)

        old = self.imitated_caf("old", "config.hpp", "#define CAF_VERSION 1807\n")
        for flag, version in [(old, "0.18.7"), *((from_one_on(v), v) for v in ["1.0.2", "1.10.0"])]:
            message = self.configure(flag, status=1)
            self.assertIn(f"needs CAF 0.17 or 1.1. CAF {version} was found", message)
        self.assertIn("Pinion uses CAF 1.1", self.configure(from_one_on("1.1.0")))
        # A changed root is searched again, and no other CAF stands in for a missing one.
        self.assertIn("No CAF was found in /absent", self.configure("-DCAF_ROOT=/absent", status=1))
