"""Coordinates, units and provenance in NetCDF, Zarr, HDF5, CSV and PNG, through outside readers."""

import json

import h5py
import netCDF4
import numpy as np
import pandas as pd
import xarray as xr
from numpy.testing import assert_array_equal
from PIL import Image
from saved_files import PLATE, SavedFilesTest, X, Y, arrays_of, plate
from vtkmodules.vtkIONetCDF import vtkNetCDFCFReader

CF = "run.nc", "run.zarr"


def to_both(*fields):
    return " ".join(f"--save={field}={name}" for field in fields for name in CF)


class NetcdfAndZarr(SavedFilesTest):
    def both(self):
        netcdf, store = map(self.dataset, CF)
        xr.testing.assert_identical(netcdf, store)
        self.assertEqual(self.hidden(), [])
        return netcdf

    def test_series_and_single_times_share_a_file(self):
        self.model(PLATE)
        self.go(f"--steps=4 --set=rate=0.25 {to_both('u@2', 'mass@1', 'flow@2', 'depth')}")
        run = self.both()
        dimensions = {name: one.dims for name, one in run.data_vars.items()}
        self.assertEqual(
            dimensions,
            {
                "u": ("t", "y", "x"),
                "mass": ("t_2",),
                "flow": ("t", "y", "x", "dim_2"),
                "depth": ("y", "x"),
            },
        )
        assert_array_equal(run.u, plate([0, 2, 4], 0.25))
        assert_array_equal(run.mass, plate(range(5), 0.25).sum((1, 2)))
        assert_array_equal(run.depth, Y[:, None] - X)
        for name, values in {"t": [0, 0.5, 1], "step": [0, 2, 4], "y": Y, "x": X}.items():
            assert_array_equal(run.u.coords[name], values)
        assert_array_equal(run.mass.step_2, range(5))
        self.assertEqual(run.t.attrs, {"units": "s", "axis": "T"})
        self.assertEqual(run.y.attrs, {"units": "km"})
        self.assertEqual(run.u.attrs, {"units": "°C", "long_name": 'heat <"&>'})
        self.assertEqual(run.depth.attrs, {"step": 4, "t": 1, "t_units": "s"})
        self.assertRegex(run.source, r"^Pinion \d")
        self.assertEqual((run.pinion_model, run.pinion_model_text), ("model.pin", PLATE))
        self.assertEqual(json.loads(run.pinion_consts), {"rows": 3})
        self.assertEqual(json.loads(run.pinion_params), {"rate": 0.25})

    def test_the_same_run_gives_the_same_bytes(self):
        self.model(PLATE)
        found = []
        for _ in range(2):
            self.go("--steps=2 --save=u@1=a.nc --save=u@1=a.vtkhdf --save=u@1=a.h5")
            found.append([path.read_bytes() for path in sorted(self.folder.glob("a.*"))])
            with h5py.File(self.folder / "a.nc") as file:
                self.assertEqual(h5py.h5g.get_objinfo(file["u"].id).mtime, 0)
        self.assertEqual(*found)

    def test_one_time_has_scalar_coordinates(self):
        self.model(PLATE)
        self.go(
            f"--steps=3 {to_both('u', 'mass')} --save=u@3=f{{step}}.nc --save=line@3=f{{step}}.nc"
        )
        for run in self.both(), self.dataset("f3.nc"):
            self.assertEqual((run.u.t.item(), run.u.step.item()), (1.5, 3))
            assert_array_equal(run.u, plate(3))
        self.assertEqual(self.dataset("f0.nc").line.dims, ("x",))

    def test_a_plain_model_gets_steps_and_numbered_dimensions(self):
        self.model(
            "precision 'f64'\nstate a = [[1, nan, 9.969209968386869e36]]\nstate step = [1, 2]\n"
            "state dim_1 = 7"
        )
        self.go(f"--steps=1 {to_both('a@1', 'step@1', 'dim_1@1')}")
        run = self.both()
        self.assertEqual(run.a.dims, ("step_", "dim_0_1", "dim_1_"))
        self.assertEqual(run.step.dims, ("step_", "dim_0_2"))
        assert_array_equal(run.a[1], [[1, np.nan, 9.969209968386869e36]])
        for name in CF:
            assert_array_equal(self.read_through_pinion(f"{name}:a"), run.a)

    def test_complex_fields(self):
        self.model("state z = [1 + 2j, -3j]\nz <== z * 1j")
        self.go(f"--steps=1 {to_both('z@1')}")
        expected = [[1 + 2j, -3j], [1j - 2, 3]]
        assert_array_equal(self.dataset("run.nc", auto_complex=True).z, expected)
        assert_array_equal(self.dataset("run.nc").z.values["i"], np.imag(expected))
        assert_array_equal(self.dataset("run.zarr").z, expected)
        for name in CF:
            assert_array_equal(self.read_through_pinion(name), expected)

    def test_saving_a_coordinate_does_not_displace_it(self):
        self.model(PLATE)
        self.go(f"--steps=2 {to_both('t@1', 'u@1', 'x', 'y@1')} --save=mass@1=run.nc:step")
        run = self.dataset("run.nc")
        self.assertEqual(set(run.data_vars), {"u", "y_", "step"})
        self.assertEqual(run.u.dims, ("t", "y", "x"))
        assert_array_equal(run.y_, [Y] * 3)
        assert_array_equal(run.step_, [0, 1, 2])
        self.assertEqual(set(self.dataset("run.zarr").data_vars), {"u", "y_"})

    def test_members_have_their_swept_values_and_clocks(self):
        self.model(PLATE)
        self.go(f"--steps=2 --sweep=rate=0.5,2 {to_both('u@1', 'depth', 'rate')}")
        run = self.both()
        self.assertEqual(run.u.dims, ("step", "member", "y", "x"))
        assert_array_equal(run.u.rate, [0.5, 2])
        assert_array_equal(run.u.t, [[0, 0], [0.5, 2], [1, 4]])
        assert_array_equal(run.u.sel(member=1), plate(range(3), 2))
        assert_array_equal(run.depth.t, [1, 4])

    def test_large_frames_and_long_series_are_chunked_and_compressed(self):
        self.model("state u = coordinates([3, 1101, 1000], 1)\nstate n = 0\nn <== n + 1")
        self.go(f"--steps=0 --compress=1 {to_both('u@1')}")
        assert_array_equal(self.both().u[0], np.indices((3, 1101, 1000))[1])
        for name in CF:
            files = [self.folder / name, *(self.folder / name).rglob("*")]
            self.assertLess(sum(path.stat().st_size for path in files), 1 << 20)
        self.model("state n = zeros([40])\nn <== n + 1\nclock t = 2 * time()")
        self.go(f"--steps=9000 {to_both('n@1')}")
        run = self.both()
        assert_array_equal(run.n[:, -1], range(9001))
        assert_array_equal(run.t, 2 * np.arange(9001))

    def test_the_netcdf_library_appends_and_paraview_finds_the_times(self):
        self.model(PLATE)
        self.go("--steps=2 --save=u@1=run.nc")
        reader = vtkNetCDFCFReader()
        reader.SetFileName(str(self.folder / "run.nc"))
        reader.UpdateMetaData()
        reader.SetDimensions("(y, x)")
        images = self.images("run.nc", reader)
        self.assertEqual(list(images), [0, 0.5, 1])
        assert_array_equal(arrays_of(images[1].GetPointData())["u"], plate(2).ravel())
        self.assertEqual(images[1].GetBounds()[:4], (10, 10.75, 2, 4))
        with netCDF4.Dataset(self.folder / "run.nc", "a") as file:
            file["t"][3], file["u"][3] = 9, 1
            file.createDimension("k", 2)
            file.createVariable("extra", "f4", ["k", "x"])[:] = 5
        run = self.dataset("run.nc")
        self.assertEqual((run.u.sel(t=9).sum(), run.extra.dims), (12, ("k", "x")))

    def test_names_that_the_format_cannot_have_are_refused(self):
        run = ["run", self.model(PLATE), "--steps=0"]
        for name in "a.nc:/group/u", "a.zarr:..", "a.zarr:zarr.json", "a.vtkhdf:":
            self.refused([*run, f"--save=u={name}"], "cannot be a name")
        self.refused([*run, "--save=u=a.nc:v", "--save=mass=a.nc:/v"], "two outputs")


class OtherFormats(SavedFilesTest):
    def scales(self, dataset):
        return [
            {scale.name: scale[()].tolist() for scale in axis.values()} for axis in dataset.dims
        ]

    def test_hdf5_has_scales_that_later_runs_share_or_replace(self):
        self.model(PLATE)
        self.go("--steps=2 --save=u@1=run.h5 --compress=4")
        space = [{"/y": list(Y)}, {"/x": list(X)}]
        time = {"/t": [0, 0.5, 1], "/step": [0, 1, 2]}
        with h5py.File(self.folder / "run.h5") as file:
            self.assertEqual(self.scales(file["u"]), [time, *space])
            self.assertEqual((file["u"].compression, file["u"].attrs["units"]), ("gzip", "°C"))
            self.assertEqual(file.attrs["pinion_model_text"], PLATE)
        assert_array_equal(self.read_through_pinion("run.h5"), plate(range(3)))

        self.model(PLATE)
        for steps in 3, 1:
            self.go(f"--steps={steps} --set=rate=2 --save=u@1=run.h5:/again")
        self.go("--steps=1 --save=mass=run.h5:/x")
        space[1] = {"/x_": list(X)}
        with h5py.File(self.folder / "run.h5") as file:
            self.assertEqual(self.scales(file["u"]), [time, *space])
            self.assertEqual(
                self.scales(file["again"]), [{"/t_": [0, 2], "/step_": [0, 1]}, *space]
            )
            self.assertEqual(len(file), 9)
            self.assertEqual(json.loads(file.attrs["pinion_params"]), {"rate": 0.5})
            self.assertEqual(json.loads(file["again"].attrs["pinion_params"]), {"rate": 2})
            self.assertEqual(dict(file["x"].attrs), {"step": 1, "t": 0.5, "t_units": "s"})

    def test_tables_and_pictures_have_the_clock(self):
        self.model(PLATE)
        self.go("--steps=2 --save=mass@1=m.csv --save=t@1=t.csv --save=u=u.png")
        table = pd.read_csv(self.folder / "m.csv")
        self.assertEqual((list(table), list(table.t)), (["step", "t", "mass"], [0, 0.5, 1]))
        self.assertEqual(list(pd.read_csv(self.folder / "t.csv")), ["step", "t"])
        with Image.open(self.folder / "u.png") as picture:
            self.assertEqual([picture.text[key] for key in ("t", "units")], ["1", "°C"])
        self.go("--steps=1 --sweep=rate=1,3 --save=mass@1=m.csv")
        self.assertEqual(list(pd.read_csv(self.folder / "m.csv")["t[1]"]), [0, 3])
