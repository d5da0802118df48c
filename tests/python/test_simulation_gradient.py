"""`Simulation.gradient`, against closed forms."""

import os
import signal
import threading

import numpy as np
from model_case import POLICIES, ModelCase

import pinion

HOST = {"execution-mode": "seq", "precision": "f64"}
FIRST = np.array([0.5, 1.0, 1.5])

GROWTH = """
const n = 3
param rate = 1.25
param scale = 0.5
state u = scale * np.arange(1.0, n + 1)
u <== rate * u
probe loss = field_reduce_sum(u * u)
"""

FORCED = """
param gain = 2
sensor frame = zeros([2])
state u = gain + zeros([2])
u <== 0.5 * u + gain * frame
probe loss = field_reduce_sum(u + frame)
"""

WITH_CUBE = """
param gain = 1.01
state u = np.array([0.99, 1.0, 0.995]) / gain
x = gain * u
y = cube(x)
u <== {} / 2 + 0.25
probe loss = field_reduce_sum(u)
"""


def frame_at(time):
    return [time + 1.0, time * time]


class Gradients(ModelCase):
    def assert_close(self, found, expected, tolerance=1e-12):
        self.assertEqual(np.shape(found), np.shape(expected))
        np.testing.assert_allclose(found, expected, rtol=tolerance)

    def check_growth(self, sim, steps, first, rate=1.25, scale=None, tolerance=1e-12):
        """`scale` is given if the first state comes from it."""
        loss = np.sum(first**2) * rate ** (2 * steps)
        value, gradients = sim.gradient(steps, "loss", ["u", "rate", "scale"])
        self.assertEqual(list(gradients), ["u", "rate", "scale"])
        self.assert_close(value, loss, tolerance)
        self.assert_close(gradients["u"], 2 * first * rate ** (2 * steps), tolerance)
        self.assert_close(gradients["rate"], 2 * steps * loss / rate, tolerance)
        self.assert_close(gradients["scale"], 2 * loss / scale if scale else 0, tolerance)

    def test_it_starts_from_the_present_state_and_changes_nothing(self):
        for config, tolerance in (HOST, 1e-12), ({}, 1e-5):
            sim = self.load(GROWTH, config=config)
            self.check_growth(sim, 5, FIRST, scale=0.5, tolerance=tolerance)
            self.assertEqual((sim.time, list(sim["u"])), (0, list(FIRST)))
            sim.step(2)
            later = FIRST * 1.25**2
            for steps in 3, 0, 7:
                self.check_growth(sim, steps, later, tolerance=tolerance)
            self.assertEqual((sim.time, list(sim["u"])), (2, list(later)))
            self.assertEqual(sim.gradient(1, "loss", "u")[1]["u"].dtype, sim["u"].dtype)

    def test_at_time_0_the_params_give_the_states_that_were_not_assigned(self):
        sim = self.load(GROWTH, config=HOST)
        sim["scale"], sim["rate"] = 1, 0.75
        self.check_growth(sim, 30, 2 * FIRST, rate=0.75, scale=1)
        self.assert_close(sim["u"], FIRST)
        sim["u"] = [3, 1, 2]
        self.check_growth(sim, 30, np.array([3, 1, 2]), rate=0.75)
        sim.reset()
        self.check_growth(sim, 30, 2 * FIRST, rate=0.75, scale=1)

    def test_a_restored_simulation_starts_from_its_checkpoint(self):
        sim = self.load(GROWTH, config=HOST)
        sim.step(2)
        sim.checkpoint(self.folder / "at2.h5")
        sim.step(5)
        sim.restore(self.folder / "at2.h5")
        self.check_growth(sim, 4, FIRST * 1.25**2)

    def test_a_complex_gradient_follows_jax(self):
        text = "state z = 1 + 2j\nz <== 1j * z * z\nprobe loss = real_part(z)"
        value, gradients = self.load(text, config=HOST).gradient(1, "loss", "z")
        self.assertEqual((value, gradients["z"]), (-4, 2j * (1 + 2j)))

    def test_a_sensor_gives_the_frames_of_the_steps_ahead(self):
        for policy in POLICIES:
            sim = self.load(FORCED, config=HOST | policy, sensors={"frame": frame_at})
            for start in 0, 3:
                sim.step(start)
                u = sim["u"]
                frames = np.array([frame_at(start + k) for k in range(5)])
                weights = 0.5 ** np.arange(3, -1, -1)
                value, gradients = sim.gradient(4, "loss", ["gain", "frame"])
                forced = np.sum(weights @ frames[:4])
                self.assert_close(value, u.sum() / 16 + 2 * forced + frames[4].sum())
                self.assert_close(gradients["gain"], forced + (2 / 16 if start == 0 else 0))
                self.assert_close(gradients["frame"], np.outer([*2 * weights, 1], [1, 1]))
                self.assertEqual((sim.time, list(sim["frame"])), (start, frame_at(start)))
            sim.step(4)
            self.assert_close(sim["loss"], value)

    def test_a_sensor_that_ends_or_fails_leaves_the_simulation_as_it_is(self):
        def failing(time):
            return frame_at(time) if time < 3 else [1 / 0]

        for read, error in [
            (lambda time: frame_at(time) if time < 3 else None, pinion.InputError),
            (failing, ZeroDivisionError),
        ]:
            sim = self.load(FORCED, config=HOST, sensors={"frame": read})
            sim["gain"] = 5
            self.assertRaises(error, sim.gradient, 3, "loss", "gain")
            sim.gradient(2, "loss", "gain")
            self.assertEqual((sim.time, list(sim["u"])), (0, [2, 2]))
            self.assertEqual(sim.step(2), 2)

    def test_a_sensor_without_a_function_keeps_its_value(self):
        sim = self.load(FORCED, config=HOST)
        sim["frame"] = [1, 3]
        value, gradients = sim.gradient(2, "loss", "frame")
        self.assert_close(value, 1 + 3 * 4 + 4)
        self.assert_close(gradients["frame"], [4, 4])

    def test_a_cpu_kernel_needs_a_rule(self):
        kernels = {"cube": lambda x: x**3, "cube_back": lambda x, g: 3 * x * x * g}
        sim = self.load(WITH_CUBE.format("y"), config=HOST, kernels=kernels)
        with self.refuses("'cube'.*with_gradient"):
            sim.gradient(2, "loss", "gain")
        self.assertEqual(sim.step(2), 2)

        gain = 1.01 + 1e-30j
        u = np.array([0.99, 1.0, 0.995]) / gain
        for _ in range(26):
            u = (gain * u) ** 3 / 2 + 0.25
        for rule, config in [
            ("3 * x * x * g", HOST),
            ("cube_back(x, g)", HOST | POLICIES[1]),
            ("cube_back(x, g)", {"precision": "f64"}),
        ]:
            text = WITH_CUBE.format(f"with_gradient(y, x, lambda g: {rule})")
            sim = self.load(text, config=config, kernels=kernels)
            value, gradients = sim.gradient(26, "loss", "gain")
            self.assert_close(value, u.sum().real)
            self.assert_close(gradients["gain"], u.sum().imag / 1e-30)

    def test_a_cpu_kernel_off_the_path_needs_no_rule(self):
        text = WITH_CUBE.format("(x + stop_gradient(y))")
        sim = self.load(text, config=HOST, kernels={"cube": lambda x: x**3})
        self.assert_close(sim.gradient(3, "loss", "u")[1]["u"], np.full(3, (1.01 / 2) ** 3))

    def test_the_exception_of_a_cpu_kernel_is_raised_and_the_next_gradient_works(self):
        calls = []

        def cube(x):
            calls.append(x)
            if len(calls) == 6:
                raise KeyError("the sixth call")
            return x**3

        text = WITH_CUBE.format("with_gradient(y, x, lambda g: 3 * x * x * g)")
        sim = self.load(text, config=HOST, kernels={"cube": cube})
        self.assertRaisesRegex(KeyError, "sixth", sim.gradient, 100, "loss", "gain")
        value, _ = sim.gradient(8, "loss", "gain")
        sim.step(8)
        self.assertEqual(value, sim["loss"])

    def test_the_report_follows_the_budget(self):
        sim = self.load(GROWTH, config=HOST)
        self.assertIsNone(sim.gradient_report)
        ample = sim.gradient(20, "loss", "rate")
        report = sim.gradient_report
        self.assertEqual((report.snapshots, report.recomputed_steps), (20, 0))
        budget = 4 * report.snapshot_bytes // 20
        for memory in budget, f"{budget}B":
            self.assertEqual(sim.gradient(20, "loss", "rate", memory=memory), ample)
            report = sim.gradient_report
            self.assertEqual((report.snapshot_bytes, report.recomputed_steps), (budget, 26))
        with self.refuses(f"needs at least {3 * budget // 4}B"):
            sim.gradient(20, "loss", "rate", memory=1)

    def test_ctrl_c_stops_it_and_leaves_the_simulation_usable(self):
        has_begun = threading.Event()

        def cube(x):
            if not has_begun.is_set():
                has_begun.set()
                os.kill(os.getpid(), signal.SIGINT)
            return x**3

        text = WITH_CUBE.format("with_gradient(y, x, lambda g: 3 * x * x * g)")
        sim = self.load(text, config=HOST, kernels={"cube": cube})
        self.assertRaises(KeyboardInterrupt, sim.gradient, 10**9, "loss", "gain")
        value, _ = sim.gradient(3, "loss", "gain")
        self.assertEqual((sim.step(3), sim["loss"]), (3, value))

    def test_closing_stops_it_and_so_does_the_exit(self):
        self.write(GROWTH)
        script = """
            import threading, time, pinion
            sim = pinion.load("model.pin", config={"execution-mode": "seq"})

            def work():
                try:
                    sim.gradient(10**11, "loss", "rate")
                except pinion.Error as error:
                    print(error)

            thread = threading.Thread(target=work, daemon=True)
            thread.start()
            # The gradient runs on a third thread.
            while threading.active_count() < 3:
                time.sleep(0.01)
        """
        self.python("-c", script)
        closed = self.python("-c", script + "    sim.close(); thread.join()")
        self.assertRegex(closed.stdout, "stopped|closed")

    def test_mistakes_are_refused(self):
        sim = self.load(GROWTH, config=HOST)
        for arguments, message in [
            ((-1, "loss", "u"), "steps"),
            ((1, "u", "u"), "one real number"),
            ((1, "los", "u"), "'loss'"),
            ((1, "loss", []), "at least one"),
            ((1, "loss", "loss"), "is a probe"),
            ((1, "loss", "n"), "is a const"),
            ((1, "loss", 3), "string"),
        ]:
            with self.subTest(arguments), self.refuses(message):
                sim.gradient(*arguments)
        for memory in "lots", -1, 1.5:
            with self.subTest(memory), self.refuses("memory"):
                sim.gradient(1, "loss", "u", memory=memory)
        sim.close()
        self.assertRaises(pinion.Error, sim.gradient, 1, "loss", "u")
