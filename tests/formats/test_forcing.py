"""Sensors that are interpolated, or held, at the model's clock."""

import json

import h5py
import numpy as np
import xarray as xr
from harness import DEVICE, HOST, CommandTest
from numpy.testing import assert_allclose, assert_array_equal

TIMES = np.array([0, 1, 1.25, 1.5, 4, 4.125, 4.25, 7, 8, 10])
LEVELS = np.array([3, -1, 4, 1, -5, 9, 2, 6, -5, 3.0])
MODEL = """
const n = 3
param dt = 0.5
param gain = 1.0
clock t = time() * dt, "s"
sensor wind = zeros([n, n])
state total = zeros([n, n])
total <== total + gain * wind
probe corner = wind[-1, -1]
probe sum = total[-1, -1]
"""
# Each frame of this size has half of the numbers that a window takes, so the frames are streamed.
LARGE = 1400


class Forcing(CommandTest):
    def write(self, n, levels=LEVELS):
        """Stores frames that are 0 but for their last cell."""
        frames = np.zeros((len(TIMES), n, n), np.float32)
        frames[:, -1, -1] = levels
        time = "time", TIMES * 1000, {"units": "ms"}
        data = xr.Dataset({"u": (("time", "y", "x"), frames)}, {"time": time})
        packing = {"zlib": True, "complevel": 1, "chunksizes": (1, n, n)}
        data.to_netcdf(self.folder / "in.nc", encoding={"u": packing})

    def columns(self, *options, text=MODEL, device=HOST, **more):
        words = "run", self.model(text), device, "--sensor=wind=in.nc", *options
        self.result = self.pinion(*words, **more)
        return np.loadtxt(self.result.stdout.splitlines()[1:], delimiter=",", ndmin=2).T

    def check(self, want, *options, **more):
        """`want` gives the sensor's value at some times."""
        _, t, corner, total = self.columns(*options, "--print=corner@1", "--print=sum@1", **more)
        assert_allclose(corner, want(t), atol=1e-5)
        assert_allclose(total, np.cumsum(want(t)) - want(t), atol=1e-4)
        return t

    def linear(self, t):
        return np.interp(t, TIMES, LEVELS)

    def held(self, t):
        return LEVELS[np.searchsorted(TIMES, t + 1e-5) - 1]

    def test_frames_are_interpolated_or_held_until_the_file_ends(self):
        self.write(3)
        self.assertEqual(self.check(self.linear, "--set=dt=0.3")[-1], 10.200001)
        self.assertEqual(self.check(self.held, "--set=dt=0.1", "--hold=wind")[-1], 12)

    def test_nearly_even_times_give_the_same_without_a_search(self):
        generator = np.random.default_rng(3)
        times = 3 * (np.arange(40) + generator.uniform(-0.06, 0.06, 40)) - 1
        levels = generator.normal(size=40)
        np.savetxt(self.folder / "in.csv", np.c_[times, levels], header="time v", comments="")
        model = self.model("clock t = time() * 0.11\nsensor v = 0.0")
        run = "run", model, HOST, "--sensor=v=in.csv", "--precision=f64", "--save=v@1=v.npy"
        self.pinion(*run)
        t = 0.11 * np.arange(len(self.load("v.npy")))
        self.assertGreater(t[-1], times[-1])
        assert_allclose(self.load("v.npy"), np.interp(t, times, levels), atol=1e-12)
        self.pinion(*run, "--hold=v", f"--steps={len(t) - 1}")
        assert_array_equal(self.load("v.npy"), levels[np.searchsorted(times, t) - 1])

    def test_streamed_frames_give_the_same_even_where_a_step_passes_several(self):
        self.write(LARGE)
        large = f"--set=n={LARGE}", "--end-time=9"
        self.check(self.linear, *large, "--set=dt=0.75", device=DEVICE)
        self.check(self.held, *large, "--set=dt=0.75", "--hold=wind", device=DEVICE)
        # Repeated steps must get the windows that they had.
        jumping = MODEL.replace("time() * dt", "time() * 0.01 + max(time() - 10, 0) * dt")
        self.check(
            self.linear, *large, "--check-finite", "--report=r.json", text=jumping, device=DEVICE
        )
        report = json.loads((self.folder / "r.json").read_text())
        self.assertGreater(report["steps"], report["time"])
        self.assertLess(report["device_bytes"], 9 * 4 * LARGE**2)

    def test_forcing_keeps_time_blocking(self):
        self.write(64)
        text = MODEL.replace("gain * wind", "0.1 * laplacian(total) + wind")
        self.columns(
            "--set=n=64",
            "--set=dt=0.01",
            "--print=sum",
            "--report=r.json",
            text=text,
            device=DEVICE,
        )
        self.assertLess(json.loads((self.folder / "r.json").read_text())["launches"], 400)

    def test_a_checkpoint_resumes_with_and_without_the_file(self):
        self.write(LARGE)
        common = f"--set=n={LARGE}", "--set=dt=0.75", "--print=corner", "--print=sum"
        self.columns(*common, "--steps=3", "--checkpoint=c.h5", device=DEVICE)
        with h5py.File(self.folder / "c.h5") as file:
            self.assertEqual(list(file["sensors"]), ["wind"])
        want = self.linear(0.75 * np.arange(9))
        got = self.columns(*common, "--steps=8", "--resume=c.h5", device=DEVICE)
        assert_allclose(got[2:, 0], [want[-1], want[:-1].sum()], atol=1e-5)
        result = self.pinion("run", "model.pin", DEVICE, *common, "--steps=4", "--resume=c.h5")
        self.assertIn("keeps its value of step 3", result.stderr)
        self.assertAlmostEqual(float(result.stdout.split(",")[-2]), want[3], places=5)

    def test_a_missing_value_does_not_reach_the_frames_beside_it(self):
        self.write(3, np.where(TIMES == 7, np.nan, LEVELS))
        _, t, corner = self.columns("--set=dt=0.25", "--print=corner@1")
        assert_array_equal(np.isnan(corner), (t > 4.25) & (t < 8))

    def test_vectors_and_complex_numbers_are_interpolated(self):
        (self.folder / "in.csv").write_text("time,a,b\n0,1,10\n2,3,30\n")
        (self.folder / "z.csv").write_text("time,z\n0,1+2j\n2,3-2j\n")
        text = "clock t = time()\nsensor v = vector_field([0, 0])\nsensor z = complex(0, 0)"
        sensors = "--sensor=v=in.csv", "--sensor=z=z.csv:z"
        self.pinion(
            "run", self.model(text), HOST, *sensors, "--every=1", "--save=v=v.npy", "--save=z=z.npy"
        )
        assert_array_equal(self.load("v.npy"), [[1, 10], [2, 20], [3, 30]])
        assert_array_equal(self.load("z.npy"), [1 + 2j, 2, 3 - 2j])

    def test_members_share_the_frames_and_a_gradient_passes_through_them(self):
        self.write(3)
        total = self.linear(0.5 * np.arange(6)).sum()
        got = self.columns("--sweep=gain=1,2", "--steps=6", "--print=sum")
        assert_allclose(got[2:, 0], [total, 2 * total], atol=1e-5)
        grad = "grad", "model.pin", HOST, "--sensor=wind=in.nc", "--steps=6", "--loss=sum"
        self.assertAlmostEqual(
            float(self.pinion(*grad, "--wrt=gain").stdout.split(",")[-1]), total, 5
        )
        self.assertIn(
            "interpolated by the clock", self.pinion(*grad, "--wrt=wind", status=2).stderr
        )

    def test_a_run_that_outlasts_the_file_keeps_its_outputs(self):
        self.write(3)
        self.assertEqual(self.columns("--end-time=11", "--print=sum", status=1)[1], 10)
        self.assertRegex(self.result.stderr, "ends at the time 10(.|\n)*before --end-time")

    def test_a_damaged_frame_ends_the_run_with_its_outputs(self):
        self.write(LARGE)
        with h5py.File(self.folder / "in.nc") as file:
            offset = file["u"].id.get_chunk_info(4).byte_offset
        with open(self.folder / "in.nc", "r+b") as file:
            file.seek(offset)
            file.write(b"damage")
        got = self.columns(
            f"--set=n={LARGE}", "--set=dt=0.75", "--print=corner", device=DEVICE, status=1
        )
        assert_array_equal(got[1:, 0], [1.5, 1])
        self.assertIn("ended at the time 1.5: ", self.result.stderr)

    def test_a_file_without_times_gets_a_warning_and_one_with_blurred_times_is_refused(self):
        model = self.model("clock t = 1.6e9 + 60 * time()\nsensor v = 0.0")
        run = "run", model, HOST, "--sensor=v=in.csv:v", "--steps=1", "--print=v"
        (self.folder / "in.csv").write_text("when,v\n1600000000,1\n1600000120,3\n")
        self.assertIn("one frame for each step", self.pinion(*run).stderr)
        (self.folder / "in.csv").write_text("time,v\n1600000000,1\n1600000120,3\n")
        self.assertIn("frames are 120 apart", self.pinion(*run, status=2).stderr)
        self.assertEqual(self.pinion(*run, "--precision=f64").stdout.split()[-1], "1,1600000060,2")

    def test_mistakes_are_named(self):
        self.write(3)
        np.save(self.folder / "in.npy", np.zeros((2, 3, 3)))
        for text, options, cause in [
            (MODEL.replace("time() * dt", "time() - 2"), "wind=in.nc", "clock 't' starts at -2"),
            (MODEL, "wind=in.nc --sweep=dt=1,2", "may differ between them"),
            (MODEL, "wind=in.nc --sensor=wind=in.npy", "another source too"),
            (MODEL, "wind=in.npy --hold=wind", "the file a time coordinate"),
            (MODEL, "wind=in.nc --hold=rain", "needs --sensor rain="),
            (
                "sensor w = zeros([3, 3])\nclock t = time() + w[0, 0]",
                "w=in.nc",
                "clock uses this sensor",
            ),
        ]:
            words = "run", self.model(text), HOST, "--steps=1", "--sensor", *options.split()
            self.assertIn(cause, self.pinion(*words, status=2).stderr)
