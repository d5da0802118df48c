"""What a jitted function takes from outside, and when it traces or compiles again."""

import dataclasses
import functools
import inspect
import linecache
import pickle
import tempfile
import threading
import types
import unittest
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np
from comparing import ON_HOST, agrees, assert_same, compare, grid
from IPython.core.interactiveshell import InteractiveShell

import pinion
from pinion._jit.stages import pool

U, V = grid(9, 11), grid(9, 11, seed=1)
RATE, WEIGHTS, STEPS_TAKEN, LOG = 0.5, np.ones(11), 0, []
on_host = functools.partial(pinion.jit, config=ON_HOST)


def damp(u):
    u *= RATE * WEIGHTS


def decay(steps, u, rate=0.9):
    for _ in range(steps):
        u[1:] = rate * u[:-1] + 0.1


decorated = on_host(decay)


class Medium(NamedTuple):
    speed: float
    loss: np.ndarray

    def scaled(self, u):
        return self.speed * u - self.loss


@dataclasses.dataclass
class Clock:
    dt: float
    t: float = 0.0
    ticks: list = dataclasses.field(default_factory=list)


class Field:
    order = 2

    def __init__(self, u):
        self.u, self.old = u, None

    @property
    def level(self):
        return self.u.mean() ** self.order

    @staticmethod
    def roll(u):
        return np.roll(u, 1, 0)

    def step(self):
        self.old, self.u = self.u, self.roll(self.u) * 0.9


class Wave(Field):
    def __init__(self, u):
        super().__init__(u)
        self.clock = Clock(0.1)

    def step(self):
        super().step()
        self.clock.t += self.clock.dt
        self.clock.ticks.append(self.level)

    @on_host
    def run(self, steps):
        for _ in range(steps):
            self.step()


class Functions(unittest.TestCase):
    @agrees(U, lambda x: x * 2, steps=(3,), scale=0.5)
    def test_helpers_closures_and_lambdas(steps, u, given, *rest, scale=1.0, **others):
        count = 0

        def bump(amount=scale):
            nonlocal count
            count += 1
            u[0] += amount

        first, second = (lambda x: x + 1), (lambda x: x - 2 * scale)
        for _ in range(steps):
            bump()
            u[1] = functools.reduce(lambda x, f: f(x), [first, second, given], u[0])
            functools.partial(decay, 2, rate=scale)(u)
            decorated(1, u)
        return count, rest, others

    @agrees(
        U,
        Medium(0.5, V),
        {"rate": 0.3, "sides": [0, -1]},
        types.SimpleNamespace(dt=0.1, t=0),
        steps=(4,),
    )
    def test_settings_in_containers(steps, u, medium, named, clock):
        for _ in range(steps):
            u += named["rate"] * medium.scaled(u) * named.get("other", 1)
            clock.t += clock.dt
            for side in named["sides"]:
                u[side] = clock.t
        named["last"] = u.sum()

    @agrees(Wave(U), steps=(1, 5))
    def test_an_object_as_an_argument(steps, wave):
        for _ in range(steps):
            wave.step()

    @agrees(U, steps=(0, 5))
    def test_an_object_made_inside(steps, u):
        wave = Wave(u)
        for _ in range(steps):
            wave.step()
        return wave

    def test_a_decorated_method(self):
        plain, fast = Wave(U.copy()), Wave(U.copy())
        for steps in (2, 3):
            Wave.run.__wrapped__(plain, steps)
            fast.run(steps)
        assert_same(fast, plain)
        self.assertIn("the loop at", fast.run.explain(4))

    def test_two_lambdas_on_one_line(self):
        for function in (lambda u: u + 1, lambda u: u * 1, lambda u: u + 2):
            compare(on_host(function), U)

    def test_a_function_in_a_notebook(self):
        shell = InteractiveShell(user_ns={"on_host": on_host, "u": U.copy()})
        for rate in (2, 3):
            shell.run_cell(f"@on_host\ndef scale(u):\n    for _ in range(2):\n        u *= {rate}")
            shell.run_cell("scale(u)").raise_error()
        assert_same(shell.user_ns["u"], 36 * U)

    def test_a_function_whose_source_is_missing_or_has_changed(self):
        names = {}
        exec("def f(u): return u + 1", names)
        with self.assertRaisesRegex(pinion.UnsupportedError, "source of f cannot be found"):
            on_host(names["f"])(U)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "edited.py")
            path.write_text("def f(u): return u - 1")
            exec(compile("def f(u): return u + 1", path, "exec"), names)
            with self.assertRaisesRegex(pinion.UnsupportedError, "file has changed"):
                on_host(names["f"])(U)
        linecache.clearcache()

    def test_it_looks_like_the_plain_function(self):
        self.assertEqual(decorated.__name__, "decay")
        self.assertEqual(inspect.signature(decorated), inspect.signature(decay))
        compare(pickle.loads(pickle.dumps(decorated)), 2, U)

    def test_operators_inside_and_outside(self):
        def heat(steps, u):
            for _ in range(steps):
                flux = pinion.forward_gradient(u, border="cyclic")
                u += 0.1 * pinion.backward_divergence(flux, border="cyclic")
                u += 0.1 * pinion.laplacian(u, border=pinion.neumann(0)) - 0.1 * pinion.shift(
                    u, [1, 0]
                )

        def laplacian(u, mode):
            wide = np.pad(u, 1, mode)
            return wide[2:, 1:-1] + wide[:-2, 1:-1] + wide[1:-1, 2:] + wide[1:-1, :-2] - 4 * u

        got, want = U.copy(), U + 0.1 * laplacian(U, "wrap")
        want += 0.1 * laplacian(want, "edge") - 0.1 * np.pad(want, ((1, 0), (0, 0)))[:-1]
        on_host(heat)(1, got)
        assert_same(got, want)
        assert_same(pinion.laplacian(U), laplacian(U, "constant"))

    def test_noise_differs_between_steps_but_not_between_calls(self):
        @on_host
        def walk(steps):
            u = np.zeros((64, 64))
            for _ in range(steps):
                u += pinion.noise(u.shape, seed=1)
            return u

        self.assertAlmostEqual(walk(25).std(), 5, delta=0.3)
        assert_same(walk(3), walk(3))


class Globals(unittest.TestCase):
    def test_changes_are_noticed(self):
        fast = on_host(lambda u: damp(u))
        compare(fast, U)
        for name, value in [("RATE", 0.25), ("RATE", 2), ("WEIGHTS", V), ("damp", lambda u: u + 1)]:
            with self.subTest(name), mock.patch.dict(globals(), {name: value}):
                compare(fast, U)
        with mock.patch.dict(globals(), WEIGHTS=np.ones(11)):
            compare(fast, U)
            WEIGHTS[3] = 7
            compare(fast, U)

    def test_a_changed_closure_is_noticed(self):
        width = 2
        fast = on_host(lambda u: u[width:] * width)
        for width in (2, 3, 2):  # noqa: B007
            compare(fast, U)

    def test_globals_can_be_assigned(self):
        @on_host
        def count(steps):
            global STEPS_TAKEN
            for _ in range(steps):
                STEPS_TAKEN += 1
                WEIGHTS[1:] += WEIGHTS[:-1]
                LOG.append(STEPS_TAKEN)

        with mock.patch.dict(globals(), WEIGHTS=np.ones(3), STEPS_TAKEN=0, LOG=[]):
            count(1)
            count(2)
            assert_same((STEPS_TAKEN, WEIGHTS, LOG), (3, np.array([1.0, 4, 7]), [1, 2, 3]))


class Arguments(unittest.TestCase):
    def test_strided_and_fortran_arguments_change_in_place(self):
        for view in (lambda x: x[::2, 1::3], lambda x: x.T, lambda x: x[::-1], lambda x: x[3]):
            got, want = grid(200, 210), grid(200, 210)
            decorated(3, view(got))
            decay(3, view(want))
            assert_same(got, want)

    def test_overlapping_arguments(self):
        def mix(a, b):
            for _ in range(3):
                a += 2 * b
                b *= 0.5

        fast = on_host(mix)
        for views in (
            lambda x: (x[:4], x[5:]),
            lambda x: (x, x),
            lambda x: (x[1:], x[:-1]),
            lambda x: (x[::-1], x),
            lambda x: (x[:4], x[3:7]),
        ):
            got, want = U.copy(), U.copy()
            fast(*views(got))
            mix(*views(want))
            assert_same(got, want)
        square = grid(9, 9)
        with self.assertRaisesRegex(
            pinion.UnsupportedError, "'a' is changed, but shares memory with 'b'"
        ):
            fast(square, square.T)

    def test_a_read_only_argument(self):
        locked = U.copy()
        compare(decorated, 1, U)
        locked.flags.writeable = False
        with self.assertRaisesRegex(ValueError, "read-only"):
            decorated(1, locked)


class Compiling(unittest.TestCase):
    def test_only_new_shapes_and_dtypes_compile_again(self):
        def antenna(steps, u, pulse, rate):
            trace = np.zeros(steps)
            for k in range(steps):
                u[1:-1, 1:-1] += rate * (u[2:, 1:-1] - u[1:-1, :-2])
                u[3, 3] += pulse[k]
                trace[k] = u[4, 4]
            return trace

        with mock.patch.object(
            pool.Launched,
            "__init__",
            autospec=True,
            side_effect=pool.Launched.__init__,
        ) as launch:
            fast = on_host(antenna)
            for steps, rate in [(3, 0.1), (1, 0.2), (500, 0.01), (77, 0.0)]:
                compare(fast, steps, grid(8, 13, seed=steps), grid(steps), rate)
            self.assertEqual(launch.call_count, 1)
            compare(fast, 3, grid(8, 14), grid(3), 0.1)
            compare(fast, 3, grid(8, 13, dtype=np.float32), grid(3), 0.1, tolerance=1e-5)
            compare(fast, 3, grid(8, 13), grid(3), 0.3)
            self.assertEqual(launch.call_count, 3)

    def test_no_step_count_builds_a_further_kernel(self):
        with tempfile.TemporaryDirectory() as folder:
            fast = pinion.jit(decay, config={"cache-dir": folder})
            compare(fast, 1, grid(64, 64))
            simulation = pool.pool()._idle[-1].simulation
            built = simulation.status().build_seconds
            for steps in (2, 7, 1001):
                compare(fast, steps, grid(64, 64))
            self.assertEqual(simulation.status().build_seconds, built)
            pool.pool().close()

    def test_everyday_lines_leave_many_steps_in_a_launch(self):
        def walls(steps, u, pulse, trace):
            errors = []
            for k in range(steps):
                old = u.copy()
                u[1:-1, 1:-1] = 0.25 * (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2])
                u[:, 0], u[-1] = u[:, 1], 1
                u[50, 50] += pulse[k]
                trace[k] = u[60, 70]
                if k % 100 == 0:
                    errors.append(np.abs(u - old).max())
                    if errors[-1] < 1e-6:
                        break

        text = pinion.jit(walls).explain(9, np.zeros((2048, 2048), "f"), grid(9), grid(9))
        self.assertRegex(text, r"time blocking: \d+ steps a launch; chosen by the cost model")
        self.assertIn("precision: f32", text)

    def test_explain_names_the_line_that_limits_a_launch(self):
        def normalise(steps, u):
            for _ in range(steps):
                u[1:] += u[:-1]
                u /= u.max()

        u = grid(2048, 2048)
        line = normalise.__code__.co_firstlineno + 3
        self.assertIn(f"test_jit_calls.py:{line}: a reduction", pinion.jit(normalise).explain(5, u))
        assert_same(u, grid(2048, 2048))

    def test_precision_changes_the_arithmetic_but_no_dtype(self):
        single = pinion.jit(lambda u: (u + 1e-9) - u, precision="f32", config=ON_HOST)(U + 1)
        assert_same(single, np.zeros_like(U))
        with self.assertRaisesRegex(pinion.InputError, "f16"):
            pinion.jit(decay, precision="f16")

    def test_threads_share_a_function(self):
        arrays = [grid(9, 11, seed=seed) for seed in range(4)]
        wanted = [array.copy() for array in arrays]
        fast = pinion.jit(decay)
        threads = [
            threading.Thread(target=lambda x=x: [fast(3, x) for _ in range(2)]) for x in arrays
        ]
        for thread, want in zip(threads, wanted, strict=True):
            thread.start()
            decay(6, want)
        for thread in threads:
            thread.join()
        assert_same(arrays, wanted)


class DeviceArrays(unittest.TestCase):
    def test_they_pass_between_functions_on_the_device(self):
        host = grid(37, 203, dtype=np.float32)
        u, double = pinion.to_device(host), pinion.jit(lambda x: (2 * x, x.sum()))
        before, fast = u.copy(), pinion.jit(decay)
        want = host.copy()
        for _ in range(2):
            fast(2, u)
            decay(2, want)
        doubled, total = double(u)
        self.assertTrue(all(x._values.reals.is_on_device for x in (u, doubled)))
        self.assertEqual((u.shape, u.dtype, len(u)), (want.shape, want.dtype, 37))
        assert_same(
            [np.asarray(u), np.asarray(doubled), total, np.asarray(before)],
            [want, 2 * want, want.sum(), host],
        )

    def test_every_dtype_comes_back(self):
        for dtype in (bool, np.uint8, np.int64, np.complex64, float):
            values = grid(5, 7, dtype=dtype)
            assert_same(np.asarray(pinion.to_device(values, config=ON_HOST)), values)
        with self.assertRaisesRegex(pinion.InputError, "<U1"):
            pinion.to_device(["a"])


class Vmap(unittest.TestCase):
    def check(self, function, in_axes, *args):
        members = [
            [
                x if axis is None else np.take(x, k, axis).copy()[()]
                for x, axis in zip(args, in_axes, strict=True)
            ]
            for k in range(3)
        ]
        results = [function(*member) for member in members]
        args = [x.copy() if isinstance(x, np.ndarray) else x for x in args]
        got = pinion.vmap(on_host(function), in_axes)(*args)
        for k, part in enumerate(got or ()):
            assert_same(part, np.array([result[k] for result in results]))
        for k, axis in enumerate(in_axes):
            if axis is not None:
                assert_same(args[k], np.stack([member[k] for member in members], axis))

    def test_changes_in_place_along_any_axis(self):
        self.check(decay, (None, 1, 0), 5, grid(6, 3, 7), grid(3))

    def test_results_gain_an_axis_of_members(self):
        def run(steps, start, rate, pulse):
            u, t, trace = start.copy(), 0.0, np.zeros(steps)
            for k in range(steps):
                t += rate
                u = np.roll(u, 1, 0) * np.cos(t) + pulse[k]
                trace[k] = u.max()
            return u, trace, t, start.sum(), steps

        self.check(run, (None, None, 0, None), 4, U, grid(3), grid(4))
        self.check(run, (None, 0, None, 0), 4, grid(3, 5, 6), 0.2, grid(3, 4))

    def test_members_stop_apart(self):
        def run(u):
            count = 0
            while u.max() > 0.1:
                u = u * 0.9
                count += 1
            return u, count

        self.check(run, (0,), grid(3, 5, 6) * np.array([0.01, 1, 50])[:, None, None])

    def test_one_axis_leaves_out_the_numbers(self):
        got, want = grid(3, 5, 6), grid(3, 5, 6)
        pinion.vmap(decorated)(2, got)
        for member in want:
            decay(2, member)
        assert_same(got, want)

    def test_mistakes(self):
        with self.assertRaisesRegex(pinion.InputError, r"lengths are \[3, 4\]"):
            pinion.vmap(decorated)(2, grid(3, 5), grid(4))
        with self.assertRaisesRegex(pinion.UnsupportedError, "members of vmap share 'u'"):
            pinion.vmap(decorated, (None, None, 0))(2, U.copy(), grid(3))
