"""Axes, units and the clock in a model, and runs that end and write by that clock."""

import json
import math
import shutil

import numpy as np
import xarray as xr
from harness import DEVICE, HOST, CommandTest
from numpy.testing import assert_allclose, assert_array_equal

STEADY = """
param dt = 0.1
clock t = time() * dt, "s"
state count = 0
count <== count + 1
"""
# The step jumps by a factor of 50 and back, so that estimates from its past fail in both ways.
JUMPING = """
precision "f64"
state t = 0.0
clock t, "s"
state count = 0
count <== count + 1
t <== t + where(count % 150 < 120, 0.002, 0.1)
probe is_late = count >= 200
"""


def jumping_times(steps):
    return np.cumsum([0, *np.where(np.arange(steps) % 150 < 120, 0.002, 0.1)])


def first_steps(times, interval, end):
    """The step at which each multiple is first reached, up to the step that reaches `end`."""
    last = np.searchsorted(times, end)
    steps = np.unique(np.searchsorted(times, np.arange(0, times[last], interval)))
    return steps[steps <= last]


class ClockTest(CommandTest):
    def table(self, text, *options, device=HOST, **more):
        rows = self.pinion("run", self.model(text), device, *options, **more).stdout.splitlines()
        columns = np.genfromtxt(rows[1:], delimiter=",", ndmin=2).T
        return dict(zip(rows[0].split(","), columns, strict=True))

    def refused(self, text, *options, status=2):
        return self.pinion("run", self.model(text), HOST, *options, status=status).stderr

    def dataset(self, text, *options):
        self.pinion("run", self.model(text), HOST, *options)
        return xr.load_dataset(self.folder / "a.nc")

    def report(self):
        return json.loads((self.folder / "r.json").read_text())


class Declarations(ClockTest):
    def test_each_field_gets_its_own_axes_even_if_their_values_are_equal(self):
        text = """
line = np.linspace(0, 1, 3)
axis y = line, "m"
axis x = line, "km"
state u = zeros([3, 3])
turned = u.T + 1
describe(turned, axes=[x, y], long_name="u, turned")
probe turned
probe alias = u
describe(alias, units="K")
probe row = u[0] + 2
probe stack = np.stack([u[0], u[1]])
describe(stack, axes=(None, x))
"""
        names = "u", "turned", "alias", "row", "stack"
        data = self.dataset(text, "--steps=0", *(f"--save={name}=a.nc" for name in names))
        self.assertEqual((data.u.dims, data.turned.dims), (("y", "x"), ("x", "y")))
        self.assertEqual((data.row.dims[0][:4], data["stack"].dims[1]), ("dim_", "x"))
        self.assertEqual((data.x.units, data.y.units, data.alias.units), ("km", "m", "K"))
        self.assertNotIn("units", data.u.attrs)
        self.assertEqual(data.turned.long_name, "u, turned")

    def test_a_file_that_is_mirrored_or_transposed_against_the_axes_is_refused(self):
        text = "axis y = [1, 2]\naxis x = [5, 7]\nstate u = zeros([2, 2])\nsensor s = zeros([2, 2])"
        values = np.arange(4.0).reshape(1, 2, 2)
        right = xr.DataArray(values, {"y": [1, 2], "x": [5, 7]}, ("k", "y", "x"), name="v")
        for wrong, cause in [
            (right.transpose("k", "x", "y"), "has the axis x where '[us]' has y"),
            (right[:, :, ::-1], r"goes from 7 to 5, but the model's x .* \[:, :, ::-1\]"),
        ]:
            wrong.to_netcdf(self.folder / "in.nc")
            for option in "--load=u=in.nc", "--sensor=s=in.nc":
                self.assertRegex(self.refused(text, "--steps=0", option), cause)
        data = self.dataset(text, "--steps=0", "--load=u=in.nc:v[:, :, ::-1]", "--save=u=a.nc")
        assert_array_equal(data.u, values[0])

    def test_doubtful_default_axes_get_a_warning(self):
        text = (
            'axis x = [[1, 2, 3]], units="m"\naxis y = np.arange({0})\nstate u = zeros([{0}, 3])\n'
        )
        for rows, doubt in (3, "'u' gets x before y"), (2, "'u' gets no coordinates"):
            options = "--steps=0", "--save=u=a.nc"
            self.assertIn(doubt, self.refused(text.format(rows), *options, status=0))
            described = text.format(rows) + "describe(u, axes=['y', 'x'])"
            self.assertEqual(self.refused(described, *options, status=0), "")
            self.assertEqual(xr.load_dataset(self.folder / "a.nc").u.x.units, "m")

    def test_the_new_words_are_still_free_as_names(self):
        text = """
def describe(axis, clock): return axis + clock
axis = 2
clock = axis if axis else 0
axis, clock = clock, 3
axis and clock
probe x = describe(axis, clock)
"""
        self.assertEqual(self.table(text, "--steps=0", "--print=x"), {"step": 0, "x": 5})

    def test_mistakes_are_named(self):
        grid = "axis x = [1, 2, 4]\nstate u = zeros([3, 2])\n"
        for text, cause in [
            ("axis x = zeros([2, 2])", "along one axis"),
            ("param a = 1\naxis x = a * np.arange(3)", "must be constant"),
            ("axis x = [1, nan]", "not finite"),
            ("axis x = [1, 2], 3", "units are a string"),
            ("clock t = 5", "never changes"),
            ("clock t = time() + zeros([2])", "one real number"),
            ("clock t = time()\nclock s = time()", "only one clock"),
            (grid + "x = 3", "is the axis of line 1"),
            (grid + "x[0] = 3", "cannot be assigned to"),
            (grid + "describe(u, axes=[x])", "takes 2 axes"),
            (grid + "describe(u, axes=[None, x])", "has 3 points, but axis 1 of the field has 2"),
            (grid + "describe(u, axes=[x + 0, None])", "an axis that was declared"),
            (grid + "describe(u, unit='m')", "units"),
            (grid + "describe(x, units='m')", "where it is declared"),
            ("const n = 3\ndescribe(n, units='m')", "takes a param, state"),
        ]:
            with self.subTest(text):
                self.assertRegex(self.refused(text, "--steps=0"), rf"model\.pin:\d+.*{cause}")
        unnamed = self.refused(grid + "describe(u + 1, units='m')", "--steps=0", status=0)
        self.assertIn("model.pin:3: describe has no effect", unnamed)


class ByTheClock(ClockTest):
    def test_rounding_does_not_delay_a_time(self):
        for precision in "f32", "f64":
            for dt, interval, every in (0.1, 0.7, 7), (0.01, 0.03, 3), (0.3, 0.9, 3):
                options = f"--precision={precision}", f"--set=dt={dt}", f"--every-time={interval}"
                table = self.table(STEADY, f"--end-time={interval * 40}", "--print=count", *options)
                assert_array_equal(table["count"], every * np.arange(41))
                assert_allclose(table["t"], interval * np.arange(41), rtol=1e-6)

    def test_a_steady_clock_keeps_time_blocking(self):
        for clock in "clock t = 3 + time() * 0.25", "state t = 3.0\nclock t\nt <== t + 0.25":
            text = f"{clock}\nstate u = uniform([64, 64], 1)\nu <== u + 0.1 * laplacian(u)"
            options = "--end-time=503", "--every-time=100", "--print=t", "--report=r.json"
            table = self.table(text, *options, device=DEVICE)
            assert_array_equal(table["step"], [0, 388, 788, 1188, 1588, 1988])
            report = self.report()
            self.assertEqual(
                (report["end"], report["steps"], report["clock"]), ("end_time", 2000, 503)
            )
            self.assertLess(report["launches"], 700)

    def test_a_clock_that_jumps_is_met_at_its_first_step(self):
        times = jumping_times(1000)
        for extra in [], ["--check-finite"], [DEVICE]:
            options = "--end-time=12.345", "--every-time=0.777", "--save=count=a.nc"
            table = self.table(JUMPING, *options, "--print=count@7", "--report=r.json", *extra)
            last = np.searchsorted(times, 12.345)
            assert_array_equal(table["step"], np.arange(0, last + 1, 7))
            assert_allclose(table["t"], times[: last + 1 : 7])
            data = xr.load_dataset(self.folder / "a.nc")
            assert_array_equal(data["count"], first_steps(times, 0.777, 12.345))
            assert_array_equal(data.step, data["count"])
            assert_allclose(data.t, times[data.step])
            # Steps were repeated, so the run did take a guess back.
            self.assertEqual(self.report()["time"], last)
            self.assertGreater(self.report()["steps"], last)

    def test_a_step_that_passes_several_multiples_is_written_once(self):
        table = self.table(STEADY, "--steps=3", "--every-time=0.01", "--print=count")
        assert_array_equal(table["step"], [0, 1, 2, 3])

    def test_the_first_of_the_conditions_ends_the_run(self):
        for options, step in [
            (["--steps=5", "--end-time=1"], 5),
            (["--steps=50", "--end-time=1"], 10),
            (["--end-time=-1"], 0),
        ]:
            self.assertEqual(self.table(STEADY, *options, "--print=count")["count"], step)
        table = self.table(JUMPING, "--until=is_late@1", "--every-time=1.111", "--print=count")
        assert_array_equal(table["step"], [*first_steps(jumping_times(200), 1.111, 3.339), 200])

    def test_outputs_of_one_time_share_a_row_and_a_file(self):
        options = "--end-time=1", "--every-time=0.5", "--print=count", "--print=dt@2"
        table = self.table(STEADY, *options, "--save=count=f{step}.nc", "--save=dt@2=f{step}.nc")
        assert_array_equal(table["step"], [0, 2, 4, 5, 6, 8, 10])
        assert_array_equal(table["count"], [0, np.nan, np.nan, 5, np.nan, np.nan, 10])
        for step, names in (0, {"count", "dt"}), (4, {"dt"}), (5, {"count"}), (10, {"count", "dt"}):
            self.assertEqual(set(xr.load_dataset(self.folder / f"f{step}.nc").data_vars), names)

    def test_an_ensemble_goes_by_its_slowest_member(self):
        options = "--sweep=dt=0.5,0.25", "--end-time=2", "--every-time=1", "--print=count"
        table = self.table(STEADY, *options)
        assert_array_equal(
            [table["step"], table["t[0]"], table["t[1]"]], [[0, 4, 8], [0, 2, 4], [0, 1, 2]]
        )
        table = self.table(STEADY, "--members=2", "--end-time=1", "--print=count")
        self.assertEqual(list(table), ["step", "t", "count[0]", "count[1]"])

    def test_a_resumed_run_writes_what_an_unbroken_one_does(self):
        model, times = self.model(JUMPING), jumping_times(1000)
        files = [f"--save=count=a.{kind}" for kind in ("nc", "npy", "csv", "zarr")]
        common = "run", model, HOST, "--every-time=0.777", "--checkpoint=c.h5", *files
        self.pinion(*common, "--steps=100")
        # The first of these ends at a step that is written, and the second at one that is not.
        for end in 1.554, 5, 12.345:
            self.pinion(*common, "--resume=c.h5", f"--end-time={end}")
        want = first_steps(times, 0.777, 12.345)
        assert_array_equal(self.load("a.npy"), want)
        for data in xr.load_dataset(self.folder / "a.nc"), xr.open_zarr(self.folder / "a.zarr"):
            assert_array_equal([data.step, data["count"]], [want, want])
            assert_allclose(data.t, times[want])
        table = np.loadtxt(self.folder / "a.csv", delimiter=",", skiprows=1)
        assert_allclose(table.T, [want, times[want], want])
        shutil.copy(self.folder / "c.h5", self.folder / "early.h5")
        self.assertEqual(self.pinion(*common, "--resume=c.h5", "--end-time=20").stderr, "")
        shortened = self.pinion(*common, "--resume=early.h5", "--end-time=15")
        self.assertIn("a.nc has frames after the end of this run", shortened.stderr)
        other = "run", model, HOST, "--resume=c.h5", "--end-time=20", files[0], "--every-time=1"
        self.assertIn(
            "it was the output count@time 0.777=a.nc", self.pinion(*other, status=2).stderr
        )

    def test_a_program_can_drive_the_run_through_pipes(self):
        text = "sensor dt = 0.0\nstate t = 0.0\nclock t\nt <== t + dt"
        options = HOST, "--sensor=dt=-", "--end-time=3", "--every-time=1", "--print=t"
        process = self.start("run", self.model(text), *options, bufsize=0)
        for row in b"step,t\n0,0\n", b"1,1\n", b"2,2\n", b"3,3\n":
            process.stdin.write(np.float32(1).tobytes())
            self.assertEqual(b"".join(process.stdout.readline() for _ in row.split()), row)
        self.assertEqual(process.wait(), 0)

    def test_a_clock_that_does_not_rise_ends_the_run_with_its_series(self):
        for clock, cause in [
            ("time() % 50", "must rise, but has fallen to 0 at step 50"),
            ("time() + log(60.5 - time()) * 0", "at step 61, the clock 't' is not finite"),
            ("min(time(), 45)", "has stood at 45 for 10000 steps"),
        ]:
            options = "--end-time=100", "--every-time=20", "--save=t=t.npy"
            self.assertIn(cause, self.refused(f"clock t = {clock}", *options, status=1))
            assert_array_equal(self.load("t.npy")[:3], [0, 20, 40])

    def test_the_finite_check_names_the_state_and_not_the_clock(self):
        text = "state u = 1.0\nu <== u * u + 1\nstate t = 0.0\nclock t\nt <== t + u / u"
        options = "--end-time=100", "--check-finite", "--every-time=2", "--save=t=t.npy"
        self.assertIn(
            "at step 8, the state 'u' is infinity", self.refused(text, *options, status=1)
        )
        assert_array_equal(self.load("t.npy"), [0, 2, 4, 6, 8])

    def test_a_clock_that_is_too_coarse_for_its_steps_gets_a_warning(self):
        text, end = "clock t = 1e6 + time() / 60", "--end-time=1000006"
        self.assertIn("only precise to about 0.1", self.refused(text, end, status=0))
        self.assertEqual(self.refused(text, end, "--precision=f64", status=0), "")

    def test_mistaken_options_are_named(self):
        for text, option, cause in [
            ("state count = 0", "--end-time=1", "--end-time needs a clock"),
            ("state count = 0", "--every-time=1", "--every-time needs a clock"),
            (STEADY, "--end-time=2s", "takes a number"),
            (STEADY, f"--end-time={math.inf}", "takes a number"),
            (STEADY, "--every-time=0", "above 0"),
            (STEADY, "--every-time=1 --every=2", "either --every or --every-time"),
            (STEADY, "--print=dt@0.5", "--every-time goes by the clock"),
            (STEADY, "--compress=10", "from 0 to 9"),
        ]:
            self.assertIn(cause, self.refused(text, "--steps=1", "--print=count", *option.split()))
