"""What a run's files keep of its inputs, and of what users have put in them."""

import h5py
import netCDF4
import numpy as np
import xarray as xr
import zarr
from harness import HOST
from numpy.testing import assert_array_equal
from PIL import Image
from saved_files import PLATE, SavedFilesTest, arrays_of, plate

DATED = """clock t = time(), "days since 2024-02-27"
sensor a = 0
sensor b = 0
state u = zeros([2, 2])"""


class Calendars(SavedFilesTest):
    def forcing(self, calendar):
        days = np.arange(9.0)
        time = "time", days, {"units": "days since 2024-02-27", "calendar": calendar}
        xr.Dataset({"v": ("time", days)}, {"time": time}).to_netcdf(self.folder / f"{calendar}.nc")
        self.model(DATED)
        return f"{calendar}.nc"

    def days(self, name):
        return list(np.ravel(self.dataset(name).t.dt.strftime("%m-%d")))

    def test_every_format_has_the_calendar(self):
        series = " ".join(f"--save=u@2=s.{kind}" for kind in ("nc", "zarr", "h5", "vtkhdf"))
        singles = " ".join(f"--save=u=one.{kind}" for kind in ("nc", "h5", "vti", "png"))
        sources = f"--sensor=a={self.forcing('365_day')} --sensor=b={self.forcing('noleap')}"
        self.go(f"--steps=2 {sources} {series} {singles}")
        self.go("--steps=0 --save=u=s.nc:other --save=u=s.zarr:other --save=u@2=s.h5:other")
        for name in "s.nc", "s.zarr":
            self.assertEqual(self.days(name), ["02-27", "03-01"])
        self.assertEqual(self.days("one.nc"), ["03-01"])
        found = [arrays_of(self.image("one.vti").GetFieldData())["t_calendar"]]
        with Image.open(self.folder / "one.png") as picture:
            found.append(picture.text["t_calendar"])
        for name, array, attribute in [
            ("s.h5", "t", "calendar"),
            ("one.h5", "u", "t_calendar"),
            ("s.vtkhdf", "VTKHDF/Steps/Values", "calendar"),
        ]:
            with h5py.File(self.folder / name) as file:
                found.append(file[array].attrs[attribute])
        self.assertEqual(found, ["noleap"] * 5)

    def test_a_resumed_run_keeps_the_calendar(self):
        words = "--save=u@1=s.nc --checkpoint=k.h5"
        self.go(f"--steps=1 --sensor=a={self.forcing('360_day')} {words}")
        self.go(f"--steps=4 --resume=k.h5 {words}")
        self.assertEqual(self.days("s.nc"), ["02-27", "02-28", "02-29", "02-30", "03-01"])
        other = f"--sensor=a={self.forcing('standard')}"
        self.refused(["run", "model.pin", HOST, "--steps=5", "--resume=k.h5", other], "360_day")

    def test_calendars_must_agree(self):
        words = f"--steps=2 --save=u=one.nc --sensor=a={self.forcing('gregorian')}"
        self.go(f"{words} --sensor=b={self.forcing('proleptic_gregorian')}")
        self.assertEqual(self.days("one.nc"), ["02-29"])
        other = f"--sensor=b={self.forcing('noleap')}"
        self.refused(["run", "model.pin", HOST, *words.split(), other], "'noleap'", "'standard'")


class Selections(SavedFilesTest):
    def refused_without_loss(self, words):
        before = self.files()
        self.refused(["run", "model.pin", HOST, *words.split()], "selection")
        self.assertEqual(self.files(), before)

    def test_a_selected_variable_is_not_replaced(self):
        for name in "r.nc", "r.zarr", "r.h5", "r.vtkhdf":
            with self.subTest(name):
                self.model(PLATE + "\nsensor s = zeros([3, 4])")
                self.go(f"--steps=3 --save=u@1={name}")
                for words in [
                    f"--load=u={name}:u[-1] --save=u={name}",
                    f"--load=u={name}:u[0] --save=depth={name}:u",
                    f"--load=u={name}:[-1] --save=u@1={name}",
                    f"--sensor=s={name}:u[1:] --save=u={name}",
                ]:
                    self.refused_without_loss(f"--steps=1 {words}")
                self.go(f"--steps=1 --load=u={name}:u[-1] --save=u={name}:next")
                self.go(f"--steps=1 --load=u={name}:u[-1] --save=u={name}:next")
                self.model(f"state u = load('{name}:u[:, 1:]')")
                self.refused_without_loss(f"--steps=1 --save=u={name}")
                self.model(f"state u = load('{name}:u')")
                self.go("--steps=0 --save=u=all.npy")
                assert_array_equal(np.load(self.folder / "all.npy"), plate(range(4)))

    def test_coordinates_and_files_of_each_time(self):
        self.model(PLATE + "\nstate start = 0")
        self.go("--steps=4 --save=u@1=r.nc --save=u@2=f{step:03}.nc --save=u@2=g{step}.npy")
        for words in [
            "--load=start=r.nc:t[-1] --save=u=r.nc",
            "--load=start=f002.nc:u[0,0] --save=u@2=f{step:03}.nc",
            "--load=start=f004.nc:u[0,0] --save=u=f{step:03}.nc",
            "--load=u=g*.npy:[-1] --save=u@2=g{step}.npy",
        ]:
            self.refused_without_loss(f"--steps=4 {words}")
        self.go("--steps=0 --save=u@1=r.h5:/a/u")
        self.refused_without_loss("--steps=1 --load=u=r.h5:a/u[0] --save=u=r.h5:/a/u")
        self.go("--steps=5 --load=u=g*.npy:[-1] --save=u=g{step}.npy")
        self.go("--steps=4 --load=start=f002.nc:u[0,0] --save=u=f{step:03}.nc")

    def test_a_whole_variable_is_written_back(self):
        self.model(PLATE)
        self.go("--steps=1 --save=u=r.nc --save=u=r.h5")
        self.go("--steps=1 --load=u=r.h5:/u --save=u=r.h5")
        self.go("--steps=1 --load=u=r.nc:u --save=u=r.nc")
        with h5py.File(self.folder / "r.h5") as file:
            assert_array_equal([file["u"], self.dataset("r.nc").u], plate([2, 2]))


class Attributes(SavedFilesTest):
    def edit(self, name, changes):
        path = self.folder / name
        if name.endswith(".nc"):
            with netCDF4.Dataset(path, "a") as file:
                for array, attributes in changes.items():
                    (file[array] if array else file).setncatts(attributes)
            return
        group = zarr.open_group(path, use_consolidated=False)
        for array, attributes in changes.items():
            (group[array] if array else group).attrs.update(attributes)

    def test_added_and_edited_attributes_stay(self):
        changes = {
            "": {"history": "checked ✓", "source": "a survey", "trial": 7, "note": ""},
            "u": {"units": "K", "actual_range": [0.5, 9.0]},
            "depth": {"positive": "down"},
            "x": {"units": "cm"},
            "t": {"comment": "local"},
        }
        self.model(PLATE)
        for name in "r.nc", "r.zarr":
            words = f"--save=u@1={name} --checkpoint={name}.k"
            self.go(f"--steps=1 {words} --save=depth={name}")
            self.edit(name, changes)
            self.assertEqual(self.go(f"--steps=1 --save=mass={name}:mass").stderr, "")
            self.go(f"--steps=3 {words} --resume={name}.k")
            run = self.dataset(name)
            assert_array_equal(run.u, plate(range(4)))
            for array, attributes in changes.items():
                for key, value in attributes.items():
                    assert_array_equal((run[array] if array else run).attrs[key], value)
            self.edit(name, {"u": {"tags": ["a", "b"]}})
            self.assertIn("u:tags", self.go(f"--steps=0 --save=line={name}:depth").stderr)
            self.assertNotIn("positive", self.dataset(name).depth.attrs)

    def test_vtkhdf_keeps_them_too(self):
        self.model(PLATE)
        self.go("--steps=1 --save=u@1=r.vtkhdf")
        objects = "/", "VTKHDF/PointData/u", "Pinion/x"
        with h5py.File(self.folder / "r.vtkhdf", "a") as file:
            for name in objects:
                file[name].attrs["units"] = name
        self.go("--steps=1 --save=depth=r.vtkhdf:depth")
        with h5py.File(self.folder / "r.vtkhdf") as file:
            self.assertEqual(tuple(file[name].attrs["units"] for name in objects), objects)


class Names(SavedFilesTest):
    def test_other_places_for_the_time_get_a_warning(self):
        self.model(PLATE)
        for name in "f{t}.npy", "f{time:.2f}.npy", "f%04d.npy":
            self.assertIn("{step}", self.go(f"--steps=0 --save=u={name}").stderr)
            self.assertTrue((self.folder / name).exists())
        for name in "f{step:03}.npy", "50%.npy", "d.npy":
            self.assertEqual(self.go(f"--steps=0 --save=u={name}").stderr, "")
