"""Classic NetCDF, MATLAB before version 7.3, and raw numbers."""

import socket
import struct
import zlib

import netCDF4
import numpy as np
import scipy.io
import scipy.sparse
import xarray as xr
from array_inputs import InputTest, sample
from harness import HOST
from numpy.testing import assert_array_equal

CUBE = sample("f8", (2, 3, 4))
GRID = CUBE[0]
CLASSIC = "NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA"


class ClassicNetcdf(InputTest):
    def write(self, name, kind, arrays, **attributes):
        """Stores arrays unchanged, as records, and returns them as netCDF4 decodes them."""
        with netCDF4.Dataset(self.folder / name, "w", format=kind) as file:
            for axis, length in zip("tyx", (None, 3, 5), strict=True):
                file.createDimension(axis, length)
            for key, array in arrays.items():
                variable = file.createVariable(key, array.dtype, tuple("tyx"))
                variable.set_auto_maskandscale(False)
                variable.setncatts(attributes)
                variable[:] = array
        with netCDF4.Dataset(self.folder / name) as file:
            return {f"{name}:{key}": file[key][:].astype("f8").filled(np.nan) for key in arrays}

    def test_each_version_and_type_gives_the_values_that_netcdf4_does(self):
        expected = {}
        for k, kind in enumerate(CLASSIC):
            types = ["i1", "i2", "i4", "f4", "f8"] + ["u1", "u2", "u4", "i8", "u8"] * (k == 2)
            expected |= self.write(f"{k}.nc", kind, {t: sample(t, (2, 3, 5)) for t in types})
        # The records of a file's only variable are not padded.
        packed = np.arange(-5, 25, dtype="i2").reshape(2, 3, 5)
        packing = {"scale_factor": 0.25, "add_offset": 7.0, "missing_value": np.int16(3)}
        expected |= self.write("packed.nc", CLASSIC[0], {"u": packed}, **packing)
        self.assertTrue(np.isnan(expected["packed.nc:u"]).any())
        self.check_loads(expected)
        assert_array_equal(self.frames_through_pinion("0.nc:f8", [3, 5]), expected["0.nc:f8"])

    def test_coordinates_load_and_do_not_count_as_variables(self):
        data = xr.Dataset(
            {"u": (("t", "y", "x"), CUBE[:1], {"grid_mapping": "crs"}), "crs": 0},
            {"x": [1.0, 2, 4, 8], "lat": (("y", "x"), GRID + 1)},
        )
        for name, engine in ("a.nc", "scipy"), ("b.nc", "netcdf4"):
            data.to_netcdf(self.folder / name, engine=engine)
            self.check_loads({name: CUBE[:1], f"{name}:x": data.x, f"{name}:lat": GRID + 1})
            self.check_fits([(name, "zeros([3, 4])", GRID)])
            self.refused_to_load(f"{name}:y", "dimension without values")

    def test_a_file_that_is_cut_short_or_damaged_is_refused(self):
        for kind in CLASSIC:
            self.write("a.nc", kind, {"u": sample("f4", (2, 3, 5)), "v": sample("f8", (2, 3, 5))})
            self.cut("a.nc", 1)
            self.refused_to_load("a.nc:v", "cut short")
        self.write("a.nc", CLASSIC[0], {"u": sample("f4", (2, 3, 5))})
        self.edit("a.nc", struct.pack(">ii", 10, 3), struct.pack(">ii", 10, 2**31 - 1))
        self.refused_cheaply(["check", self.model("state u = load('a.nc')")], "damaged")

    def test_a_name_is_never_a_url(self):
        listener = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        listener.setblocking(False)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/a.nc"
        model = self.model("sensor s = zeros([3, 5])")
        for name in url, f"[log]{url}#mode=bytes":
            self.refused(["run", model, f"--sensor=s={name}", HOST], "URL")
        self.refused_to_load(url, "URL")
        (expected,) = self.write("a.nc", CLASSIC[0], {"u": sample("f4", (2, 3, 5))}).values()
        names = url, f"{url}#mode=bytes", "back\\slash.nc"
        for name in names:
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).hardlink_to(self.folder / "a.nc")
            assert_array_equal(self.frames_through_pinion(name, [3, 5]), expected)
        self.assertRaises(BlockingIOError, listener.accept)


class Matlab(InputTest):
    def test_each_version_gives_the_arrays_with_their_indices(self):
        flat = {"u": GRID, "z": sample("c16", (3, 2)), "i": sample("i2", (2, 5))}
        types = "f4", "c8", "i1", "u1", "u2", "i4", "u4", "i8", "u8"
        rich = flat | {t: sample(t, (2, 3, 2)) for t in types} | {"b": GRID > 0, "one": [[2.5]]}
        others = {"text": "words", "cell": np.array([1, "a"], object), "none": np.zeros((0, 3))}
        struct_ = {"s": {"name": "abc", "grid": {"x": CUBE}, "e": []}}
        scipy.io.savemat(self.folder / "4.mat", {"text": "words"} | flat, format="4")
        expected = {f"4.mat:{key}": array for key, array in flat.items()}
        for name, packs in ("6.mat", False), ("7.mat", True):
            scipy.io.savemat(self.folder / name, others | struct_ | rich, do_compression=packs)
            expected |= {f"{name}:{key}": array for key, array in rich.items()}
            expected |= {f"{name}:s.grid.x": CUBE, f"{name}:s/grid/x[1, ::2]": CUBE[1, ::2]}
        scipy.io.savemat(self.folder / "only.mat", others | {"u": GRID})
        self.check_loads(expected | {"only.mat": GRID})

    def test_big_endian_doubles_that_are_stored_as_bytes(self):
        # MATLAB stores whole numbers in the smallest type that holds them.
        body = struct.pack(">4I4I", 6, 8, 6, 0, 5, 8, 2, 2) + b"\0\1\0\1u\0\0\0\0\4\0\2\1\2\3\4"
        head = b"MATLAB 5.0 MAT-file".ljust(124) + b"\1\0MI"
        (self.folder / "a.mat").write_bytes(head + struct.pack(">2I", 14, len(body)) + body)
        self.check_loads({"a.mat": scipy.io.loadmat(self.folder / "a.mat")["u"]})

    def test_vectors_fit_and_frames_follow_the_first_axis(self):
        scipy.io.savemat(self.folder / "a.mat", {"row": GRID[0], "cube": CUBE})
        self.check_fits([("a.mat:row", "zeros([4])", GRID[0])])
        assert_array_equal(self.frames_through_pinion("a.mat:row"), GRID[0])
        assert_array_equal(self.frames_through_pinion("a.mat:cube", [3, 4]), CUBE)

    def test_what_is_no_array_is_named(self):
        values = {
            "text": "words",
            "cell": np.array([1, "a"], object),
            "empty": np.zeros((0, 3)),
            "sparse": scipy.sparse.eye(3).tocsc(),
            "struct": {"u": GRID},
        }
        scipy.io.savemat(self.folder / "a.mat", {f"v{i}": v for i, v in enumerate(values.values())})
        for i, word in enumerate(values):
            self.refused_to_load(f"a.mat:v{i}", word)

    def test_damage_is_refused(self):
        path = self.folder / "a.mat"
        for options in {"format": "4"}, {}, {"do_compression": True}:
            scipy.io.savemat(path, {"u": GRID}, **options)
            self.cut("a.mat", 8)
            self.refused_to_load("a.mat", "cut short")
        scipy.io.savemat(path, {"u": GRID})
        whole = path.read_bytes()
        packed = bytearray(zlib.compress(whole[128:], 0))
        packed[-20] ^= 1
        path.write_bytes(whole[:128] + struct.pack("<2I", 15, len(packed)) + packed)
        self.refused_to_load("a.mat", "damaged")
        path.write_bytes(whole.replace(struct.pack("<2i", 3, 4), struct.pack("<2i", 9000, 9000), 1))
        self.refused_cheaply(["check", self.model("state u = load('a.mat')")], "damaged")


class RawNumbers(InputTest):
    def test_each_type_takes_the_shape_of_its_field(self):
        rows = []
        for kind, sizes in ("f", (2, 4, 8)), ("i", (1, 2, 4, 8)), ("u", (1, 2, 4, 8)):
            for size in sizes:
                array = sample(f"<{kind}{size}", (3, 4))
                array.tofile(self.folder / f"{kind}{size}.raw")
                rows.append((f"{kind}{size}.raw:{kind}{8 * size}", "zeros([3, 4])", array))
        # The bytes of this number are the text "333?".
        plain = np.full((3, 4), 0.7, "<f4")
        plain.tofile(self.folder / "plain.BIN")
        pairs = sample("<c8", (3, 4))
        pairs.tofile(self.folder / "pairs.bin")
        rows += [("plain.BIN", "zeros([3, 4])", plain), ("pairs.bin", "1j * zeros([3, 4])", pairs)]
        self.check_fits(rows)

    def test_frames_and_flat_numbers(self):
        CUBE.tofile(self.folder / "a.bin")
        assert_array_equal(self.frames_through_pinion("a.bin:f64", [3, 4]), CUBE)
        self.check_loads({"a.bin:f64": CUBE.ravel(), "a.bin:f64[2:9]": CUBE.ravel()[2:9]})
        self.check_fits([("a.bin:f64[-1]", "zeros([3, 4])", CUBE[-1])])

    def test_a_wrong_size_is_refused_with_both_sizes(self):
        GRID.tofile(self.folder / "a.bin")
        model = self.model("state u = zeros([3, 4])\nsensor s = zeros([5])")
        self.refused(["run", model, "--steps=0", "--load=u=a.bin", HOST], "96 bytes", "48 bytes")
        self.refused(["run", model, "--sensor=s=a.bin", HOST], "96 bytes", "20 bytes")
        self.refused_to_load("a.bin:float", "f64")

    def test_another_format_with_the_extension_is_read_by_its_contents(self):
        with (self.folder / "npy.bin").open("wb") as file:
            np.save(file, GRID)
        with (self.folder / "npz.bin").open("wb") as file:
            np.savez(file, f32=GRID)
        (self.folder / "text.raw").write_text("a,u8\n1,2\n3,4\n")
        (self.folder / "wide.raw").write_text("1,2\n3,4\n", "utf-16")
        table = np.array([[1, 2], [3, 4]])
        self.check_loads(
            {"npy.bin": GRID, "npz.bin:f32": GRID, "text.raw": table, "wide.raw": table}
            | {"text.raw:u8": table[:, 1]}
        )
        (self.folder / "typo.raw").write_text("1,2\n3,x\n")
        self.refused_to_load("typo.raw", "line 2")
