"""HDF5 files whose stored numbers are not the values, against netCDF4 and h5py."""

import warnings

import h5py
import netCDF4
import numpy as np
from harness import HOST, CommandTest

GRID = np.array([[1.5, 2, 3], [4, 5, -6.25]])


class Variables(CommandTest):
    def netcdf(self, data, fill=None, **attributes):
        """Stores the data as they are, and returns their values as netCDF4 decodes them."""
        with netCDF4.Dataset(self.folder / "a.nc", "w") as file:
            axes = [file.createDimension(f"d{i}", n).name for i, n in enumerate(data.shape)]
            u = file.createVariable("u", data.dtype, axes, fill_value=fill)
            u.set_auto_maskandscale(False)
            u.setncatts(attributes)
            u[:] = data
        with netCDF4.Dataset(self.folder / "a.nc") as file:
            return np.ma.filled(file["u"][:].astype(float), np.nan)

    def test_packing_fills_bounds_and_signs(self):
        shorts = np.array([0, 100, -200, -32767, 30000], "i2")
        floats = np.array([1, -999, 1e20, netCDF4.default_fillvals["f4"]], "f4")
        for data, attributes in [
            (shorts, dict(scale_factor=0.01, add_offset=273.15)),
            (shorts, dict(scale_factor=np.float32(0.01), add_offset=np.float32(273.15))),
            (shorts, dict(fill=100, scale_factor=2.0)),
            (shorts, dict(valid_range=np.array([0, 100], "i2"), add_offset=0.5)),
            (shorts, dict(valid_min=np.int16(0))),
            (shorts, dict(valid_max=np.int16(100))),
            (shorts, dict(fill=-200, _Unsigned="true", scale_factor=0.5)),
            (np.array([3, 130, 250], "u1").view("i1"), dict(_Unsigned="true")),
            (np.array([3, 2**32 - 1], "u4"), {}),
            (floats, {}),
            (floats, dict(fill=-999)),
            (floats, dict(missing_value=np.array([-999, 1e20], "f4"))),
            (floats[:2].astype("f8"), dict(scale_factor=3.0)),
        ]:
            with self.subTest(data.dtype.name, **attributes), warnings.catch_warnings():
                warnings.simplefilter("ignore", DeprecationWarning)
                expected = self.netcdf(data, **attributes)
                np.testing.assert_allclose(self.read_through_pinion("a.nc:u"), expected, 1e-14)
                np.testing.assert_allclose(self.frames_through_pinion("a.nc"), expected, 1e-14)

    def test_attributes_in_other_types_and_in_plain_hdf5(self):
        with h5py.File(self.folder / "a.h5", "w") as file:
            file["packed"] = np.array([1, 2, 30], "i2")
            file["packed"].attrs.update(scale_factor=0.5, valid_range=[0.0, 10.0])
            file["marked"] = np.array([1, 1e20], "f4")
            file["marked"].attrs["missing_value"] = 1e20
            file["density"] = [1.0, 9.969209968386869e36]
            file["density"].attrs["scale_factor"] = 0.5
        for name, expected in [
            ("packed", [0.5, 1, np.nan]),
            ("marked", [1, np.nan]),
            ("density", [1, 9.969209968386869e36]),
        ]:
            np.testing.assert_array_equal(self.read_through_pinion(f"a.h5:{name}"), expected)

    def test_dimensions_and_coordinates_are_not_the_variable(self):
        with netCDF4.Dataset(self.folder / "a.nc", "w") as file:
            file.createDimension("y", 2)
            file.createDimension("x", 3)
            file.createVariable("y", "f8", ["y"])[:] = [10, 20]
            file.createVariable("u", "f8", ["y", "x"])[:] = GRID
        np.testing.assert_array_equal(self.read_through_pinion("a.nc"), GRID)
        np.testing.assert_array_equal(self.read_through_pinion("a.nc:y"), [10, 20])
        self.refused_to_load("a.nc:x", "dimension without values")
        with netCDF4.Dataset(self.folder / "a.nc", "a") as file:
            file.createVariable("x", "f8", ["y", "x"])[:] = -GRID
        np.testing.assert_array_equal(self.read_through_pinion("a.nc:x"), -GRID)

    def test_matlab_has_its_axes_reversed(self):
        cube = np.arange(24.0).reshape(2, 3, 4)
        parts = np.empty((3, 2), [("real", "f8"), ("imag", "f8")])
        parts["real"], parts["imag"] = GRID.T, -GRID.T
        with h5py.File(self.folder / "a.mat", "w", userblock_size=512) as file:
            for name, data, kind in [
                ("cube", cube.T, "double"),
                ("row", GRID[:1].T, "double"),
                ("z", parts, "double"),
                ("word", np.array([[104], [105]], "u2"), "char"),
                ("none", np.zeros(2, "u8"), "double"),
            ]:
                file.create_dataset(name, data=data).attrs["MATLAB_class"] = np.bytes_(kind)
            file["none"].attrs["MATLAB_empty"] = 1
        np.testing.assert_array_equal(self.read_through_pinion("a.mat:cube"), cube)
        np.testing.assert_array_equal(self.frames_through_pinion("a.mat:cube", [3, 4]), cube)
        np.testing.assert_array_equal(self.read_through_pinion("a.mat:z"), GRID * (1 - 1j))
        np.testing.assert_array_equal(self.frames_through_pinion("a.mat:row"), GRID[0])
        model = self.model("state u = zeros([3])")
        self.pinion("run", model, "--steps=0", "--load=u=a.mat:row", "--save=u=u.npy", HOST)
        np.testing.assert_array_equal(self.load("u.npy"), GRID[0])
        self.refused_to_load("a.mat:word", "class 'char'")
        self.refused_to_load("a.mat:none", "empty")

    def test_a_virtual_dataset_needs_all_of_its_sources(self):
        (self.folder / "run").mkdir()
        layout = h5py.VirtualLayout((2, 3), "f8")
        for row in range(2):
            with h5py.File(self.folder / f"run/part{row}.h5", "w") as file:
                file["u"] = GRID[row]
            source = h5py.VirtualSource(f"part{row}.h5", "u", (3,))
            layout[row] = source[:3] if row else source
        with h5py.File(self.folder / "run/a.h5", "w") as file:
            file.create_virtual_dataset("u", layout)
        np.testing.assert_array_equal(self.read_through_pinion("run/a.h5"), GRID)
        with h5py.File(self.folder / "link.h5", "w") as file:
            file["u"] = h5py.ExternalLink("run/a.h5", "u")
        np.testing.assert_array_equal(self.read_through_pinion("link.h5:u"), GRID)
        for name, values, cause in ("v", GRID[1], "no dataset"), ("u", GRID[1, :2], "smaller"):
            with h5py.File(self.folder / "run/part1.h5", "w") as file:
                file[name] = values
            self.refused_to_load("run/a.h5", "part1.h5", cause)
        (self.folder / "run/part0.h5").unlink()
        self.refused_to_load("run/a.h5", "part0.h5", "gone")

    def test_lzf_is_read_and_a_missing_filter_is_named(self):
        data = np.tile(GRID, (40, 40))
        with h5py.File(self.folder / "a.h5", "w") as file:
            file.create_dataset("u", data=data, compression="lzf", shuffle=True, chunks=(16, 30))
            odd = file.create_dataset("odd", (4,), "f4", compression=999, allow_unknown_filter=True)
            odd.id.write_direct_chunk((0,), bytes(16))
        np.testing.assert_array_equal(self.read_through_pinion("a.h5:u"), data)
        self.refused_to_load("a.h5:odd", "filter 999")

    def test_a_dataset_of_a_later_library_is_named_with_the_remedies(self):
        with h5py.File(self.folder / "a.h5", "w") as file:
            file["u"] = GRID
            place = file["u"].id.get_offset()
        stored = (self.folder / "a.h5").read_bytes()
        # The layout message starts with its version, 3, and its class, and has the data's address.
        layout = b"\3\1" + place.to_bytes(8, "little")
        self.assertEqual(stored.count(layout), 1)
        (self.folder / "a.h5").write_bytes(stored.replace(layout, b"\x63" + layout[1:]))
        self.refused_to_load("a.h5", "/u cannot be opened", "newer HDF5", "older format")
