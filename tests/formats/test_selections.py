"""Brackets after a part's name, which pick a time or a window."""

import h5py
import netCDF4
import numpy as np
import pandas as pd
import scipy.io
import tifffile
import xarray as xr
from array_inputs import InputTest, sample
from harness import HOST
from numpy.testing import assert_allclose, assert_array_equal

CUBE = sample("f8", (6, 5, 7))
AT = np.s_
SELECTIONS = {
    "[3]": AT[3],
    "[-1, 1:4, ::2]": AT[-1, 1:4, ::2],
    "[::-1]": AT[::-1],
    "[..., -2]": AT[..., -2],
    "[4:0:-3, ..., -99:99:3]": AT[4:0:-3, ..., -99:99:3],
    "[1,2,3]": AT[1, 2, 3],
}
DATA = xr.DataArray(
    CUBE,
    {
        "time": pd.date_range("2020-01-01 12:00", periods=6, freq="9h"),
        "lat": np.float32([30.1, 20.1, 10.1, 0.1, -9.9]),
        "lon": np.arange(7) * 10,
    },
    name="u",
)


class Selections(InputTest):
    def write_data(self):
        DATA.to_netcdf(self.folder / "3.nc", engine="scipy")
        DATA.to_netcdf(self.folder / "4.nc")
        DATA.to_zarr(self.folder / "a.zarr", consolidated=False)
        return ["3.nc:u", "4.nc:", "a.zarr:u", "a.zarr/u"]

    def test_positions_are_numpys_in_every_format(self):
        np.save(self.folder / "c.npy", CUBE)
        np.save(self.folder / "f.npy", np.asfortranarray(CUBE))
        np.savez(self.folder / "a.npz", u=CUBE)
        scipy.io.savemat(self.folder / "a.mat", {"u": CUBE})
        tifffile.imwrite(self.folder / "a.tif", CUBE)
        (self.folder / "frames").mkdir()
        for k, frame in enumerate(CUBE):
            tifffile.imwrite(self.folder / f"frames/{k}.tif", frame)
        names = ["c.npy:", "f.npy:", "a.npz:u", "a.mat:u", "a.tif:", "frames:", "frames/*.tif:"]
        names += self.write_data()
        self.check_loads({n + text: CUBE[at] for n in names for text, at in SELECTIONS.items()})

    def test_tables_and_videos(self):
        table = pd.DataFrame({"time": [0, 5, 9], "x": [1, 2, 3], "x[0]": [4, 5, 6]})
        table.to_csv(self.folder / "a.csv", index=False)
        video = sample("u1", (5, 4, 6, 3))
        self.write_video("a.mkv", video)
        self.check_loads(
            {
                "a.csv:x[1:]": [2, 3],
                "a.csv:x[0]": [4, 5, 6],
                "a.csv:x[0][::-1]": [6, 5, 4],
                "a.csv:x[time=5:]": [2, 3],
                "a.csv:[1:, :2]": table.to_numpy()[1:, :2],
                "a.mkv:[::-2, 1:, :, 0]": video[::-2, 1:, :, 0] / 255,
            },
            1e-12,
        )
        frames = self.frames_through_pinion("a.mkv:[1:4, :2]", [2, 6, 3])
        assert_allclose(frames, video[1:4, :2] / 255)

    def test_coordinates_and_dates_are_xarrays(self):
        rows = {
            "[lon=30]": DATA.sel(lon=30),
            "[lat=10.1]": DATA[:, 2],
            "[lat=0:20.1, lon=45:]": DATA[:, 1:4].sel(lon=slice(45, None)),
            "[lat~14, time~2020-01-02T08:00]": DATA[2, 2],
            "[lat=25:0]": DATA.sel(lat=slice(25, 0)),
            "[time=18, ::2]": DATA[2, ::2],
            "[time=2020-01-02T06:00]": DATA.sel(time="2020-01-02T06:00"),
            "[time=2020-01-02T08:00+02:00]": DATA.sel(time="2020-01-02T06:00"),
            "[time=2020-01-01T21:00:2020-01-02]": DATA.sel(
                time=slice("2020-01-01T21:00", "2020-01-02")
            ),
        }
        self.check_loads({n + text: row for n in self.write_data() for text, row in rows.items()})

    def test_a_first_row_that_holds_the_columns_number_is_data(self):
        (self.folder / "a.csv").write_text("site,v\nA,1\nB,5\nC,7\n")
        (self.folder / "b.csv").write_text("2020-01-01,1\n2020-01-02,5\n")
        self.check_loads({"a.csv:1": [1, 5, 7], "a.csv:1[:2]": [1, 5], "b.csv:1": [1, 5]})

    def test_coordinates_do_not_need_the_heap_that_has_no_checksum(self):
        DATA.to_netcdf(self.folder / "a.nc")
        whole = bytearray((self.folder / "a.nc").read_bytes())
        whole[whole.index(b"GCOL") + 27] = 255
        (self.folder / "a.nc").write_bytes(whole)
        self.check_loads({"a.nc:u[lon=30]": DATA.sel(lon=30)})

    def test_pinions_own_series(self):
        model = self.model(
            "clock t = time() * 0.5, 's'\naxis y = coordinates([3], 0)\n"
            "axis x = 2 * coordinates([4], 0)\n"
            "probe u = t + coordinates([3, 4], 1)\nprobe v = vector_field([u, -u])"
        )
        kinds = "nc", "zarr", "h5", "vtkhdf"
        saves = [f"--save={field}@1=a.{kind}" for field in "uv" for kind in kinds]
        self.pinion("run", model, "--steps=3", *saves, HOST)
        u = np.tile(np.arange(4) + 1, (3, 1))
        self.check_loads(
            {f"a.{kind}:u[t=1, x=2:]": u[:, 1:] for kind in kinds[:3]}
            | {"a.vtkhdf:u[time=1]": u}
            | {"a.vtkhdf:/VTKHDF/PointData/v[2, ..., 1::-1]": np.stack([u, -u], -1)}
        )
        with h5py.File(self.folder / "a.vtkhdf", "r+") as file:
            del file.attrs["pinion_manifest"]
        self.refused_to_load("a.vtkhdf:v", "(x, y, z)")

    def test_a_field_that_was_saved_as_vtkhdf_loads_as_it_was(self):
        fields = {
            "plane": (sample("f8", (3, 4, 2)), 1),
            "space": (sample("f8", (2, 3, 4, 3)), 1),
            "three": (sample("f8", (3, 4, 3)), 1),
            "matrix": (sample("f8", (3, 4, 2, 2)), 2),
            "wave": (sample("c16", (3, 4)), 0),
        }
        lines, saves, expected = ["precision 'f64'"], [], {}
        for name, (values, order) in fields.items():
            np.save(self.folder / f"{name}.npy", values)
            grid, tensor = values.shape[: values.ndim - order], values.shape[values.ndim - order :]
            zero = f"zeros({list(grid)}, {list(tensor)})" if order else f"0j * zeros({list(grid)})"
            lines.append(f"state {name} = {zero}")
            saves += [f"--load={name}={name}.npy", f"--save={name}={name}.vtkhdf"]
            saves.append(f"--save={name}@1={name}s.vtkhdf")
            expected[f"{name}.vtkhdf"] = values
            expected[f"{name}s.vtkhdf:{name}[1, ..., 1:]"] = values[..., 1:]
        self.pinion("run", self.model("\n".join(lines)), "--steps=1", *saves, HOST)
        self.check_loads({name: values for name, values in expected.items() if values.ndim < 4})
        self.check_loads({"space.vtkhdf:[1]": fields["space"][0][1]})
        self.check_loads({"matrix.vtkhdf:[1]": fields["matrix"][0][1]})

    def test_longitudes_wrap(self):
        def write(name, lon):
            values = np.outer([1, 2], np.mod(lon, 360))
            xr.DataArray(values, {"y": [0, 1], "lon": lon}, name="u").to_netcdf(self.folder / name)

        write("east.nc", np.arange(0, 360, 10))
        write("west.nc", np.arange(-180, 180, 10))
        write("part.nc", np.arange(0, 300, 10))
        ends = {
            "350:20": (-10, 20),
            "-20:10": (-20, 10),
            "170:-160": (-190, -160),
            "-50:-30": (-50, -30),
            "200:220": (200, 220),
            "30:10": (10, 30),
            "-180:179": (-180, 170),
        }
        expected = {"east.nc:u[lon=-10]": [350, 700]}
        for name in "east.nc", "west.nc":
            for text, (west, east) in ends.items():
                lon = np.arange(west, east + 1, 10)
                expected[f"{name}:u[::-1, lon={text}]"] = np.outer([2, 1], lon % 360)
                expected[f"{name}:lon[lon={text}]"] = lon
        self.check_loads(expected)
        for name in "part.nc:u[lon=280:20]", "east.nc:u[lon=-10:]":
            self.refused_to_load(name, "not one range")

    def test_a_tiffs_coordinates_and_labels(self):
        labels = sample("u1", (2, 5, 6))
        tifffile.imwrite(self.folder / "labels.tif", labels)
        tags = [(33550, "d", 3, (10, 10, 0)), (33922, "d", 6, (0, 0, 0, 100, 900, 0))]
        tifffile.imwrite(self.folder / "dem.tif", CUBE[0], extratags=tags)
        self.check_loads({"labels.tif:stored": labels, "dem.tif:x[x=110:130]": [115, 125]})

    def test_a_name_that_exists_as_written_wins(self):
        with h5py.File(self.folder / "a.h5", "w") as file:
            file["u"], file["u[0]"] = CUBE, -CUBE
        self.check_loads({"a.h5:u[0]": -CUBE, "a.h5:u[1]": CUBE[1], "a.h5:u[0][1]": -CUBE[1]})

    def test_a_sensor_and_a_state_take_a_window(self):
        self.write_data()
        frames = self.frames_through_pinion("4.nc:u[::2, 1:3, lon=20:]", [2, 5])
        assert_array_equal(frames, CUBE[::2, 1:3, 2:])
        self.check_fits([("3.nc:u[2:3]", "zeros([5, 7])", CUBE[2])])

    def test_only_the_window_of_a_huge_variable_is_read(self):
        n = 160_000
        window = sample("f4", (3, 4))
        with h5py.File(self.folder / "a.h5", "w") as file:
            file.create_dataset("u", (n, n), "f4", chunks=(64, 64))[-3:, -4:] = window
        with netCDF4.Dataset(self.folder / "a.nc", "w", format="NETCDF3_64BIT_DATA") as file:
            file.set_fill_off()
            file.createDimension("x", n)
            file.createVariable("u", "f4", ("x", "x"))[-3:, -4:] = window
        np.lib.format.open_memmap(self.folder / "a.npy", "w+", "f4", (n, n))[-3:, -4:] = window
        corners = np.pad(window[-1:, -1:], (0, 15))
        for name in "a.h5", "a.nc", "a.npy":
            self.check_loads(
                {f"{name}:[-3:, -4:]": window, f"{name}:[::-10000, ::-10000]": corners}
            )
            self.refused_cheaply(["check", self.model(f"state u = load('{name}')")], "memory")

    def test_mistakes_are_named(self):
        self.write_data()
        rows = {
            "u[6]": "outside axis 0",
            "u[3:1]": "takes nothing",
            "u[::0]": "step 0",
            "u[0, 0, 0, 0]": "too many axes",
            "u[1.5]": "no position",
            "u[lot=1]": "no coordinate 'lot'",
            "u[lon=12]": "the nearest is 10, at position 1, which lon~12 picks",
            "u[lon=70:]": "from 0 to 60",
            "u[lon=2020-01-01]": "no dates",
            "u[time=2020-01-02]": "fits 2 positions",
            "u[time=2020-02-30]": "no date 2020-02-30",
            "v[0]": "no variable 'v'",
        }
        model = self.model("state u = zeros([5, 7])")
        for part, cause in rows.items():
            self.refused(["check", model, f"--load=u=3.nc:{part}", HOST], cause)
