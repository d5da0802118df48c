"""The files that the command writes, through outside readers."""

import os
import resource
import subprocess

import h5py
import numpy as np
from harness import HOST, CommandTest, limited
from PIL import Image

RAMP = """state u = coordinates([4, 6], 1) + 10 * coordinates([4, 6], 0)
u <== u + 0.1
probe z = complex(u, -u)
probe mean = field_reduce_sum(u) / 24"""


class Outputs(CommandTest):
    def test_png_output_stretches_grey_and_saturates_colour(self):
        model = self.model("state g = [[2, 4], [nan, 7]]\nstate c = full([1, 1], [-1, 0.5, 2])")
        self.pinion("run", model, "--steps=0", "--save=g=g.png", "--save=c=c.png", HOST)
        np.testing.assert_array_equal(Image.open(self.folder / "g.png"), [[0, 102], [0, 255]])
        np.testing.assert_array_equal(Image.open(self.folder / "c.png"), [[[0, 128, 255]]])

    def test_series_go_to_one_file_or_to_many(self):
        model = self.model("state u = zeros([2])\nu <== u + 1")
        np.save(self.folder / "start.npy", [10, 20])
        saves = ["--save=u=all.npy", "--save=u@4=u{step}.npy", "--save=u@5=p{step:03}.npy"]
        self.pinion("run", model, "--steps=7", "--every=3", "--load=u=start.npy", *saves)
        np.testing.assert_array_equal(
            np.load(self.folder / "all.npy"), [[10, 20], [13, 23], [16, 26]]
        )
        np.testing.assert_array_equal(np.load(self.folder / "u4.npy"), [14, 24])
        written = {path.name for path in self.folder.iterdir()} - {"model.pin", "start.npy"}
        self.assertEqual(written, {"all.npy", "u0.npy", "u4.npy", "p000.npy", "p005.npy"})

    def test_a_failed_write_is_an_error(self):
        (self.folder / "full.npy").symlink_to("/dev/full")
        result = self.pinion(
            "run", self.model("state u = 1"), "--steps=0", "--save=u=full.npy", HOST, status=1
        )
        self.assertIn("full.npy: No space left", result.stderr)

    def test_csv_and_hdf5_hold_what_npy_does(self):
        saves = [
            f"--save={name}@2={file}"
            for name in ("u", "z")
            for file in (f"{name}.npy", f"{name}.csv", "all.h5")
        ]
        ends = ["--save=u=end.CSV", "--save=mean=all.h5", "--save=u@4=u{step}.h5"]
        self.pinion("run", self.model(RAMP), "--steps=4", HOST, *saves, *ends)
        with h5py.File(self.folder / "all.h5") as file, h5py.File(self.folder / "u4.h5") as last:
            for name in "u", "z":
                expected = self.load(f"{name}.npy")
                np.testing.assert_array_equal(file[name], expected)
                self.assertEqual(dict(file[name].attrs), {"first_step": 0, "every": 2})
                rows = np.loadtxt(
                    self.folder / f"{name}.csv", expected.dtype, delimiter=",", skiprows=1
                )
                np.testing.assert_array_equal(rows, np.c_[[0, 2, 4], expected.reshape(3, -1)])
            self.assertAlmostEqual(file["mean"][()], 17.9, 4)
            np.testing.assert_array_equal(last["u"], file["u"][2])
        np.testing.assert_array_equal(
            np.loadtxt(self.folder / "end.CSV", "f4", delimiter=","), self.load("u.npy")[2]
        )

    def test_a_named_dataset_joins_the_file_that_is_there(self):
        with h5py.File(self.folder / "data.h5", "w") as file:
            file["input"], file["run/u"] = [1, 2], [0]
        self.pinion("run", self.model(RAMP), "--steps=0", HOST, "--save=u=data.h5:/run/u")
        with h5py.File(self.folder / "data.h5") as file:
            self.assertEqual((list(file["input"]), file["run/u"].shape), ([1, 2], (4, 6)))

    def picture(self, initial, *options):
        self.pinion(
            "run", self.model(f"state u = {initial}"), "--steps=0", HOST, "--save=u=u.png", *options
        )
        return np.asarray(Image.open(self.folder / "u.png")).tolist()

    def test_maps_ranges_slices_and_magnitudes(self):
        viridis = [[[68, 1, 84], [33, 145, 140], [253, 231, 37], [0, 0, 0]]]
        np.testing.assert_allclose(
            self.picture("[[1, 2, 3, nan]]", "--colormap=viridis"), viridis, atol=1
        )
        self.assertEqual(
            self.picture("[[-9, 0, 9]]", "--range=u=-1,4", "--range=0,1"), [[0, 51, 255]]
        )
        self.assertEqual(self.picture("[[-9, 0, 9]]", "--range", "-1,4"), [[0, 51, 255]])
        cube, scale = "[[[0, 1], [2, 3]], [[4, 5], [6, 7]]]", "--range=0,255"
        self.assertEqual(self.picture(cube, scale), [[4, 5], [6, 7]])
        self.assertEqual(self.picture(cube, scale, "--slice=1,0"), [[0, 1], [4, 5]])
        self.assertEqual(self.picture(cube, scale, "--slice=u.png=2,-1"), [[1, 3], [5, 7]])
        self.assertEqual(self.picture("full([1, 1], [3, -4])", scale), [[5]])
        self.assertEqual(self.picture("full([1, 1], 3 + 4j)", scale), [[5]])
        self.assertEqual(self.picture("full([1, 1], [1, 2, 2])", scale, "--magnitude=u"), [[3]])

        run = ["run", self.model(f"state u = {cube}"), HOST, "--save=u=u.png"]
        self.refused([*run, "--colormap=virdis"], "did you mean 'viridis'")
        self.refused([*run, "--range=1"], "LOW,HIGH")
        self.refused([*run, "--range=1,1"], "two different")
        self.refused([*run, "--slice=0,2"], "no slice 2")
        self.refused([*run, "--colormap=v=magma"], "no --save")
        self.refused([*run, "--save=u=u.mp4"], "interval")
        self.refused([*run, "--save=u@1=u.vti"], "{step}")

    def test_videos_have_a_frame_for_each_time(self):
        for rows, columns in (32, 48), (33, 47):
            model = self.model(f"state u = zeros([{rows}, {columns}])\nu <== u + 10")
            saves = ["--save=u=a b.mp4", "--save=u=a.GIF", "--every=2", "--range=0,255", "--fps=10"]
            self.pinion("run", model, "--steps=20", HOST, *saves)
            levels = self.read_video("a b.mp4", rows, columns).mean((1, 2, 3))
            np.testing.assert_allclose(levels, np.arange(11) * 20, atol=3)
            with Image.open(self.folder / "a.GIF") as gif:
                self.assertEqual(
                    (gif.n_frames, gif.size, gif.info["duration"]), (11, (columns, rows), 100)
                )
                gif.seek(5)
                self.assertEqual(gif.convert("L").getpixel((0, 0)), 100)

    def test_a_file_that_does_not_fit_the_disk_is_absent_and_costs_no_other(self):
        model = self.model(
            "state u = uniform([256, 256], 1)\nu <== uniform_noise([256, 256], 2)\n"
            "probe top = u[0, 0]"
        )
        for target in (
            "u@1=u.npy",
            "u@1=u.csv",
            "u@1=u.h5",
            "u@1=u.mp4",
            "u=u.h5",
            "u=u.vti",
            "u=u.png",
        ):
            with self.subTest(target):
                name = target.split("=")[1]
                (self.folder / name).write_text("the old one")
                words = [
                    "run",
                    model,
                    "--steps=30",
                    HOST,
                    "--save=top@1=top.csv",
                    f"--save={target}",
                ]
                result = self.pinion(*words, status=1, **limited(resource.RLIMIT_FSIZE, 30000))
                self.assertIn(f"cannot write {name}", result.stderr)
                self.assertEqual((self.folder / name).read_text(), "the old one")
                self.assertEqual(list(self.folder.glob(".*")), [])
                if name != "u.csv":  # Its header fails before the first step.
                    (self.folder / "top.csv").unlink()

    def test_a_stalled_writer_holds_the_run_back(self):
        os.mkfifo(self.folder / "slow.csv")
        model = self.model("state u = zeros([300, 300])\nu <== u + 1\nprobe top = u[0, 0]")
        process = self.start("run", model, HOST, "--save=u@1=slow.csv", "--report=r.json")
        with open(self.folder / "slow.csv", "rb") as pipe:
            pipe.readline()
            with self.assertRaises(subprocess.TimeoutExpired):
                process.wait(1)
            process.terminate()
            self.assertLess(len(pipe.readlines()), 10)
