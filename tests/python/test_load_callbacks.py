"""Python functions as the sensors and CPU kernels of a model."""

import gc
import itertools
import threading
import traceback
import weakref

import numpy as np
from model_case import POLICIES, SUM_OF_FRAMES, WITH_KERNEL, ModelCase
from numpy.testing import assert_array_equal

import pinion


class Sensors(ModelCase):
    def test_a_frame_is_read_for_each_time_and_no_earlier(self):
        for config in POLICIES:
            times = []

            def read(time, times=times):
                times.append(time)
                return [time, 1, 0]

            sim = self.load(SUM_OF_FRAMES, sensors={"frame": read}, config=config)
            sim.step(4)
            assert_array_equal(sim["u"], [6, 4, 0])
            sim.checkpoint(self.folder / "a.h5")
            sim.reset()
            sim.restore(self.folder / "a.h5")
            sim.step(1)
            assert_array_equal(sim["u"], [10, 5, 0])
            self.assertEqual(times, [0, 1, 2, 3, 4, 0, 5])

    def test_none_ends_the_frames(self):
        sim = self.load(SUM_OF_FRAMES, sensors={"frame": lambda time: time if time < 5 else None})
        assert_array_equal(sim.record(100, "frame", every=2)["frame"][:, 0], [2, 4])
        self.assertEqual(sim.step(100), 4)

    def test_mistakes_are_named(self):
        for message, sensors in {
            "no sensor called 'frames'": {"frames": float},
            "'u' is a state": {"u": float},
            "the sensor 'frame' must be a function": {"frame": np.ones(3)},
            r"the frame of the sensor 'frame' must have the shape \(3,\)": {"frame": np.eye},
            "sensors must be a dict": float,
        }.items():
            with self.subTest(message), self.refuses(message):
                self.load(SUM_OF_FRAMES, sensors=sensors)


class Kernels(ModelCase):
    def test_a_function_may_change_and_keep_its_arguments(self):
        for config in POLICIES:
            kept = []

            def change(u, kept=kept):
                kept.append(u)
                u.sort()
                return u + 1

            sim = self.load(WITH_KERNEL, kernels={"change": change}, config=config)
            sim.step(3)
            assert_array_equal(sim["u"], [4, 5, 6])
            assert_array_equal(kept, [[1, 2, 3], [2, 3, 4], [3, 4, 5]])

    def test_declared_results_and_several_arguments(self):
        model = """
            precision "f64"
            param bins = 2
            state u = np.array([0.1, 0.2, 0.9])
            counts, middle = summarise(u, bins)
            probe histogram = counts
            probe median = middle
            probe spectrum = transform(u)
            """
        kernels = {
            "summarise": pinion.CpuKernel(
                lambda u, bins: (np.histogram(u, int(bins))[0], np.median(u)), (2,), ()
            ),
            "transform": pinion.CpuKernel(np.fft.rfft, (2,), dtype=complex),
        }
        sim = self.load(model, kernels=kernels)
        assert_array_equal(sim["histogram"], [2, 1])
        self.assertEqual(sim["median"], 0.2)
        assert_array_equal(sim["spectrum"], np.fft.rfft([0.1, 0.2, 0.9]), strict=True)

    def test_a_function_that_is_applied_twice_hides_the_built_in(self):
        model = "state u = np.array([1.0, 2.0])\nu <== exp(u) + exp(10 * u)"
        sim = self.load(model, kernels={"exp": np.flip})
        sim.step(2)
        assert_array_equal(sim["u"], [121, 242])

    def test_mistakes_are_named(self):
        for message, call, kernel in [
            (
                "the result of the CPU kernel 'f' must have numbers, but is None",
                "f(u)",
                lambda u: None,
            ),
            ("must have real numbers", "f(u)", lambda u: 1j * u),
            ("a tuple of 2 results", "f(u)[0]", pinion.CpuKernel(abs, (2,), (2,))),
            ("f takes no keyword arguments", "f(x=u)", abs),
            ("needs at least one argument", "f()", abs),
            ("more than 1000 times", "sum([f(u + k) for k in range(1001)])", abs),
            ("must be a function", "f(u)", 3),
        ]:
            with self.subTest(message), self.refuses(message):
                self.load(f"state u = zeros([2])\nu <== {call}", kernels={"f": kernel}).step()
        with self.refuses("cannot name a function"):
            self.load("state u = 0", kernels={"np": abs})
        with self.refuses("as a tuple"):
            pinion.CpuKernel(abs, 64)
        with self.refuses("float or complex"):
            pinion.CpuKernel(abs, (64,), dtype=int)


class Failures(ModelCase):
    def load_both(self, function, **keywords):
        yield self.load(SUM_OF_FRAMES, sensors={"frame": function}, **keywords)
        yield self.load(WITH_KERNEL, kernels={"change": function}, **keywords)

    def test_an_exception_reaches_the_caller_as_itself(self):
        raised = []

        def fail_once(value):
            if raised:
                raise raised.pop()
            return 1

        errors = [KeyError("a \udc80 key"), SystemExit(3), StopIteration()]
        for config, error in itertools.product(POLICIES, errors):
            for sim in self.load_both(fail_once, config=config):
                raised.append(error)
                try:
                    sim.step(5)
                except BaseException as caught:
                    self.assertIs(caught, error)
                    self.assertIn("in fail_once", traceback.format_exc())
                else:
                    self.fail("nothing was raised")
                with self.assertRaisesRegex(pinion.Error, f"needs a reset.*{type(error).__name__}"):
                    sim.step()
                sim.reset()
                self.assertEqual(sim.step(5), 5)

    def test_an_exception_at_time_0_leaves_no_thread(self):
        with self.assertRaises(ZeroDivisionError):
            self.load(SUM_OF_FRAMES, sensors={"frame": lambda time: 1 / time})
        self.assert_callback_threads_end()

    def test_a_callback_cannot_wait_for_its_simulation(self):
        owner = []
        for sim in self.load_both(lambda _: owner[0]["u"] if owner else 0):
            owner.append(sim)
            with self.refuses("cannot use its own simulation"):
                sim.step()
            owner.clear()

    def test_closing_does_not_wait_for_a_blocked_function(self):
        owner, is_released = [], threading.Event()
        self.addCleanup(is_released.set)

        def block(_):
            if owner:
                threading.Thread(target=owner.pop().close).start()
                is_released.wait()
            return 0

        for sim in self.load_both(block):
            owner.append(sim)
            with self.assertRaisesRegex(pinion.Error, "closed|released"):
                sim.step()

    def test_a_simulation_that_its_sensor_refers_to_is_collected(self):
        class Controller:
            def read(self, time):
                return time

        controller = Controller()
        controller.sim = pinion.load(self.write(SUM_OF_FRAMES), sensors={"frame": controller.read})
        controller.sim.step(2)
        reference = weakref.ref(controller.sim)
        del controller
        gc.collect()
        self.assertIsNone(reference())
        self.assert_callback_threads_end()

    def assert_callback_threads_end(self):
        for thread in threading.enumerate():
            if thread.name.startswith("the sensor"):
                thread.join(30)
                self.assertFalse(thread.is_alive())
