"""`pinion.load`: overrides, switches, fields, recordings and checkpoints."""

import copy
import json
import os
import unittest.mock
from pathlib import Path

import h5py
import numpy as np
from model_case import COUNTER, POLICIES, ROOT, ModelCase
from numpy.testing import assert_array_equal

import pinion

DESCRIBED = """
const n = 3
param dt = 1.0
param rate = 3.0
axis y = [10, 20], "km"
axis x = np.linspace(0, 1, n), "m"
clock t = time() * dt, "s"
state u = y[:, None] * x
u <== u + rate
probe edge = u[0]
describe(u, units="K", long_name="temperature")
"""
KINDS = """
param gains = [1, 2]
state z = zeros([2, 3]) * 1j
state v = zeros([2, 5], [2])
z <== z + 1j
v <== v + gains
"""


class Loading(ModelCase):
    def test_the_bits_are_those_of_the_command_under_both_thread_policies(self):
        model = ROOT / "examples/gray_scott.pin"
        flags = ["--set", "n=32", "--set", "feed=0.04", "--steps", "50", "--save", "v=v.npy"]
        self.python("-m", "pinion", "run", str(model), *flags)
        for config in POLICIES:
            with pinion.load(model, n=32, feed=0.04, config=config) as sim:
                self.assertEqual(sim.step(50), 50)
                assert_array_equal(sim["v"], np.load(self.folder / "v.npy"), strict=True)

    def test_overrides_take_python_and_numpy_values(self):
        model = """
            precision "f64"
            const x = 0
            const table = [0]
            probe number = x
            probe items = np.array(table)
            """
        for x, table in [
            (np.int32(-3), np.arange(6).reshape(2, 3)),
            (0.1 + 0.2, (1e-300, np.float32(0.1))),
            (-np.inf, [np.nan, 2]),
            (1 - 2j, np.array([-1j, 2.5])),
            (True, range(3)),
            (np.array(1e22), [np.array([True, False]), [2, 3]]),
        ]:
            with self.subTest(x=x):
                sim = self.load(model, x=x, table=table, config={"execution_mode": "seq"})
                self.assertEqual(sim["number"], x)
                assert_array_equal(sim["items"], np.array(table))

    def test_text_stays_text(self):
        model = """
            const text = ""
            const texts = []
            const length = 0
            assert len(text) == length and texts[0] == text
            state u = 0
            """
        for text in ["1 + 2", "'quoted'", '"', "a\\nb\\", "two\nlines\t{x}", "", np.str_("pi")]:
            with self.subTest(text=text):
                self.load(model, text=text, texts=[text], length=len(text))
        with self.refuses("'n' is the number 4, so it cannot be set to the string"):
            self.load(COUNTER, n="2 + 3")

    def test_a_path_is_relative_to_the_working_folder(self):
        np.save(self.folder / "start.npy", [1.0, 2.0])
        start = Path(os.path.relpath(self.folder / "start.npy"))
        sim = self.load('const file = ""\nstate u = load(file)', file=start)
        assert_array_equal(sim["u"], [1, 2])

    def test_a_dict_sets_names_that_the_function_uses_itself(self):
        sim = self.load(
            "const config = 1\nconst path = 1\nstate u = config * path", {"config": 2}, path=3
        )
        self.assertEqual(sim["u"], 6)

    def test_config_overrides_the_environment(self):
        with unittest.mock.patch.dict(os.environ, PINION_PRECISION="f64"):
            self.assertEqual(self.load(COUNTER)["u"].dtype, np.float64)
            self.assertEqual(self.load(COUNTER, config={"precision": "f32"})["u"].dtype, np.float32)

    def test_a_listed_device_can_be_chosen(self):
        device = pinion.devices()[-1]
        self.assertIn(device.name, self.python("-m", "pinion", "devices").stdout)
        self.assertEqual(
            self.load(COUNTER, config={"devices": [device.number]}).device, device.name
        )

    def test_mistakes_are_named(self):
        for message, keywords in {
            "no const or param of that name.*'rate'": {"rates": 2},
            "'rate' cannot be set to None": {"rate": None},
            "not valid Unicode": {"rate": "\udc80"},
            "cannot be set to a list": {"rate": [1, 2]},
            "thread-sharing": {"config": {"thread-sharng": True}},
            "config must be a dict": {"config": "fast"},
        }.items():
            with self.subTest(message), self.refuses(message):
                self.load(COUNTER, **keywords)
        with self.refuses("model.pin:2"):
            self.load("state u = 0\nu <== w")
        with self.refuses("absent.pin"):
            pinion.load(self.folder / "absent.pin")
        with self.refuses("a path is needed"):
            pinion.load(None)


class Fields(ModelCase):
    def test_steps_assignments_and_resets(self):
        sim = self.load(COUNTER, n=2)
        self.assertEqual(list(sim), ["rate", "u", "total"])
        self.assertEqual((sim.step(), sim.step(2.0), sim.step(np.int64(0)), sim.time), (1, 3, 3, 3))
        self.assertIsInstance(sim["total"], np.float32)
        self.assertEqual(sim["total"], 18)
        sim["rate"] = 10
        sim["u"] = np.arange(6).reshape(3, 2).T
        sim["u"] += 1
        sim.step()
        assert_array_equal(sim["u"], [[11, 13, 15], [12, 14, 16]])
        sim["u"] = [1, 2, 3]
        assert_array_equal(sim["u"], [[1, 2, 3], [1, 2, 3]])
        sim.reset()
        self.assertEqual((sim.time, sim["total"], sim["rate"]), (0, 0, 10))

    def test_complex_and_vector_fields(self):
        sim = self.load(KINDS)
        sim["z"] = 2
        sim["gains"] = np.float32([3, 4])
        sim.step()
        assert_array_equal(sim["z"], np.full((2, 3), 2 + 1j, np.complex64), strict=True)
        assert_array_equal(sim["v"], np.broadcast_to([3, 4], (2, 5, 2)))

    def test_a_refused_call_changes_nothing(self):
        sim = self.load(COUNTER)
        for message, name, value in [
            ("is a probe", "total", 1),
            ("is a const", "n", 1),
            ("'rate'", "rat", 1),
            ("named by a string", 0, 1),
            (r"shape \(4, 3\).* has \(4,\)", "u", np.ones(4)),
            ("real numbers", "u", 1j),
            ("must have numbers", "rate", "2"),
            ("must have numbers", "u", None),
            ("array of numbers", "u", [[1], [1, 2]]),
        ]:
            with self.subTest(message), self.refuses(message):
                sim[name] = value
        for count in [-1, 1.5, "3", np.nan, np.inf, 2**63, None]:
            with self.subTest(count), self.refuses("whole number"):
                sim.step(count)
        with self.assertRaisesRegex(TypeError, "checkpoint"):
            copy.copy(sim)
        self.assertEqual((sim.step(), sim["total"]), (1, 12))

    def test_a_closed_simulation_says_so(self):
        with self.load(COUNTER) as sim:
            sim.step()
        for use in [sim.step, sim.serve, lambda: sim.time, lambda: sim["u"]]:
            with self.assertRaisesRegex(pinion.Error, "has been closed"):
                use()


class Recordings(ModelCase):
    def test_samples_are_at_the_multiples_that_the_steps_reach(self):
        sim = self.load(COUNTER)
        sim.step(10)
        recording = sim.record(35, ["u", "total"], every=10)
        self.assertEqual(sim.time, 45)
        assert_array_equal(recording.steps, [20, 30, 40])
        assert_array_equal(recording["total"], np.float32([240, 360, 480]), strict=True)
        assert_array_equal(recording["u"], np.ones((3, 4, 3)) * recording.steps[:, None, None])
        self.assertEqual(sim.record(4, "u", every=10)["u"].shape, (0, 4, 3))
        assert_array_equal(sim.record(1, "total", every=10).steps, [50])

    def test_a_recording_of_many_replies(self):
        sim = self.load(COUNTER, n=100_000)
        sim.step()
        recording = sim.record(201, "u", every=2)
        assert_array_equal(recording.steps, np.arange(2, 203, 2))
        assert_array_equal(recording["u"][:, -1, -1], recording.steps)

    def test_xarray_gets_fields_of_different_shapes(self):
        dataset = self.load(KINDS).record(6, ["z", "v"], every=2).to_xarray()
        self.assertEqual(dataset["z"].dims, ("step", "dim_0", "dim_1_3"))
        self.assertEqual(dataset["v"].dims, ("step", "dim_0", "dim_1_5", "dim_2"))
        assert_array_equal(dataset["z"].sel(step=4), np.full((2, 3), 4j))
        named_alike = self.load("state step = 0\nstep <== step + 2").record(2, "step").to_xarray()
        assert_array_equal(named_alike["step"].sel(step_=2), 4)

    def test_xarray_gets_axes_the_clock_and_units(self):
        sim = self.load(DESCRIBED, dt=0.25)
        recording = sim.record(6, ["u", "edge", "x"], every=2)
        self.assertEqual(list(recording), ["u", "edge", "x"])
        assert_array_equal(recording.times, [0.5, 1, 1.5])
        dataset = recording.to_xarray()
        self.assertEqual((dataset.u.dims, dataset.edge.dims), (("t", "y", "x"), ("t", "dim_0")))
        self.assertEqual(dataset.u.sel(t=1, y=20, x=0.5), 20 * 0.5 + 4 * 3)
        assert_array_equal(dataset.step, [2, 4, 6])
        self.assertEqual(dataset.u.attrs, {"units": "K", "long_name": "temperature"})
        self.assertEqual([dataset[name].units for name in "tyx"], ["s", "km", "m"])
        self.assertEqual(dataset.source, f"Pinion {pinion.__version__}")
        self.assertEqual(json.loads(dataset.pinion_params), {"dt": 0.25, "rate": 3})
        self.assertEqual(json.loads(dataset.pinion_consts), {"n": 3})

    def test_xarray_gets_the_values_of_a_sweep(self):
        dataset = self.load(DESCRIBED, sweep={"rate": [1, 5]}).record(2, "u").to_xarray()
        self.assertEqual(dataset.u.dims, ("t", "member", "y", "x"))
        assert_array_equal(dataset.u.swap_dims(member="rate").sel(rate=5, x=0, y=10), [5, 10])
        dataset = self.load(DESCRIBED, sweep={"dt": np.array([1, 2])}).record(2, "u").to_xarray()
        self.assertEqual(dataset.t.dims, ("step", "member"))
        assert_array_equal(dataset.t, [[1, 2], [2, 4]])
        self.assertEqual(self.load("param sweep = 1", sweep=4)["sweep"], 4)
        for sweep, cause in ({"rate": 1}, "list of numbers"), ({"n": [1]}, "no param"):
            with self.assertRaisesRegex(pinion.InputError, cause):
                self.load(DESCRIBED, sweep=sweep)

    def test_mistakes_take_no_step(self):
        sim = self.load(COUNTER)
        for message, arguments in {
            "at least one field": (5, []),
            "'total'": (5, ["u", "totl"]),
            "every must be": (5, "u", 0),
            "named by a string": (5, 3),
        }.items():
            with self.subTest(message), self.refuses(message):
                sim.record(*arguments)
        with self.assertRaises(MemoryError):
            sim.record(2**52, "u")
        self.assertEqual(sim.time, 0)


class Checkpoints(ModelCase):
    def test_python_and_the_command_continue_each_other(self):
        sim = self.load(COUNTER, rate=2)
        sim.step(3)
        sim.checkpoint(self.folder / "a.h5")
        with h5py.File(self.folder / "a.h5") as file:
            self.assertIn("const n", file["notes"].attrs)
        flags = ["--resume", "a.h5", "--steps", "5", "--checkpoint", "b.h5"]
        self.python("-m", "pinion", "run", "model.pin", *flags)
        other = self.load(COUNTER)
        other.restore(self.folder / "b.h5")
        self.assertEqual((other.time, other["rate"], other["total"]), (5, 2, 120))

    def test_a_changed_const_is_warned_of(self):
        model = "const k = 1\nstate u = 0\nu <== u + k"
        self.load(model).checkpoint(self.folder / "a.h5")
        with self.assertWarnsRegex(RuntimeWarning, "the const k was 1 .* is 2 now"):
            self.load(model, k=2).restore(self.folder / "a.h5")

    def test_bad_files_leave_the_simulation_as_it_was(self):
        self.load(COUNTER, n=5).checkpoint(self.folder / "other.h5")
        sim = self.load(COUNTER)
        sim.step(2)
        for name, message in [
            ("other.h5", "another model"),
            ("no.h5", "no.h5"),
            ("model.pin", "pin"),
        ]:
            with self.subTest(name), self.refuses(message):
                sim.restore(self.folder / name)
        with self.assertRaisesRegex(pinion.Error, "absent"):
            sim.checkpoint(self.folder / "absent/a.h5")
        self.assertEqual((sim.time, sim["total"]), (2, 24))
