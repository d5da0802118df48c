"""The wheel of `scripts/wheel`, installed in a new environment outside the checkout."""

import os
import re
import subprocess
import sys
import tempfile
import unittest
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MODEL = ROOT / "examples/gray_scott.pin"

BESIDE_HDF5 = """
import sys
for name in sys.argv[2:]:
    __import__(name)
import h5py, netCDF4, numpy as np, pinion

sim = pinion.load(sys.argv[1], n=16)
sim.step(10)
v = sim["v"]
with netCDF4.Dataset("v.nc", "w") as dataset, h5py.File("open.h5", "w"):
    sim.checkpoint("run.h5")
    dataset.createDimension("x", 16)
    dataset.createVariable("v", "f4", ("x", "x"))[:] = v
with h5py.File("run.h5") as file:
    assert np.array_equal(file["states/v"], v)
sim.reset()
sim.restore("run.h5")
assert sim.time == 10
with open("copy.pin", "w") as model:
    model.write('state v = load("v.nc:v")')
assert np.array_equal(pinion.load("copy.pin")["v"], v)
"""


def build_environment():
    """Undoes ctest's own cache folder, so that ccache and pip find what they have kept."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    if "TEST_CACHE_HOME" in environment:
        environment["XDG_CACHE_HOME"] = environment["TEST_CACHE_HOME"] or str(
            Path.home() / ".cache"
        )
    return environment


def run(*command, **keywords):
    result = subprocess.run(command, capture_output=True, text=True, **keywords)
    if result.returncode != 0:
        raise AssertionError(f"{command} failed:\n{result.stdout}{result.stderr}")
    return result


class Wheel(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name)
        cls.bin = cls.folder / "environment/bin"
        environment = build_environment()
        cls.wheel = Path(run(ROOT / "scripts/wheel", cls.folder, env=environment).stdout.strip())
        run(sys.executable, "-m", "venv", cls.bin.parent, env=environment)
        install = [cls.bin / "pip", "install", "--only-binary=:all:", "--no-compile"]
        run(*install, cls.wheel, "h5py", "netCDF4", env=environment)

    def installed(self, program, *arguments, **variables):
        """Runs a program of the environment, which cannot see the checkout's package."""
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        return run(self.bin / program, *arguments, cwd=self.folder, env=environment | variables)

    def test_it_has_the_package_with_its_types_and_nothing_of_the_build(self):
        self.assertRegex(self.wheel.name, r"^pinion_sim-[\d.]+-cp310-abi3-manylinux")
        with zipfile.ZipFile(self.wheel) as archive:
            names = {name for name in archive.namelist() if not name.endswith("/")}
        sources = {
            str(path.relative_to(ROOT / "python"))
            for pattern in ["*.py", "*.pyi", "py.typed"]
            for path in (ROOT / "python/pinion").rglob(pattern)
        }
        self.assertEqual(
            {name for name in names if not re.match(r"pinion_sim(\.libs|-.*\.dist-info)/", name)},
            sources | {"pinion/_native.abi3.so", "pinion/bin/pinion"},
        )

    def test_it_needs_no_library_that_a_bare_system_lacks(self):
        (package,) = self.bin.parent.glob("lib/*/site-packages/pinion")
        for program in ["_native.abi3.so", "bin/pinion"]:
            found = re.findall(r"(\S+)\.so\S* => (\S+)", run("ldd", package / program).stdout)
            self.assertLessEqual(
                {name for name, path in found if "pinion_sim.libs" not in path},
                set("libc libexpat libgcc_s libm libpthread libresolv libstdc++ libz".split()),
            )

    def test_every_version_is_the_project_s(self):
        version = re.search(
            r"project\(Pinion VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text()
        )[1]
        self.assertIn(f"-{version}-", self.wheel.name)
        for command, printed in [
            (["python", "-c", "import pinion; print(pinion.__version__)"], f"{version}\n"),
            (["python", "-m", "pinion", "--version"], f"pinion {version}\n"),
            (["pinion", "--version"], f"pinion {version}\n"),
        ]:
            self.assertEqual(self.installed(*command).stdout, printed)

    def test_the_command_runs_a_model_and_gives_its_status(self):
        self.installed("pinion", "run", MODEL, "--set", "n=16", "--steps", "5", "--save", "v=v.png")
        self.assertEqual((self.folder / "v.png").read_bytes()[1:4], b"PNG")
        refused = subprocess.run([self.bin / "pinion", "run", "absent.pin"], capture_output=True)
        self.assertEqual(refused.returncode, 2)

    def test_checkpoints_work_beside_h5py_and_netcdf4_in_either_order(self):
        for order in [["pinion", "h5py", "netCDF4"], ["netCDF4", "h5py", "pinion"]]:
            with self.subTest(order):
                result = self.installed("python", "-c", BESIDE_HDF5, MODEL, *order)
                self.assertNotIn("no OpenCL driver", result.stderr)

    def test_it_runs_without_a_driver_or_any_compiler(self):
        (self.folder / "empty").mkdir()
        bare = {"OCL_ICD_VENDORS": str(self.folder / "empty"), "PATH": str(self.bin)}
        result = self.installed("python", "-c", BESIDE_HDF5, MODEL, **bare)
        self.assertEqual(result.stderr.count("no OpenCL driver"), 1)
