"""Float16 in jitted functions. NumPy gives the bits, from float32 arithmetic and `astype`."""

import contextlib
import re
import unittest
from unittest import mock

import numpy as np
from comparing import ON_DEVICE, ON_HOST, assert_same, grid

import pinion
from pinion._device_array import Stored

H, S = np.float16, np.float32
U, V = grid(37, 41, dtype=H), grid(37, 41, dtype=H, seed=1)
CONFIGS = {"interpreter": ON_HOST, "device": ON_DEVICE}


def assert_bits(got, want):
    got, want = np.asarray(got), np.asarray(want)
    assert (got.dtype, got.shape) == (want.dtype, want.shape), f"{got!r} in place of {want!r}"
    np.testing.assert_array_equal(got, want)
    np.testing.assert_array_equal(np.signbit(got)[got == 0], np.signbit(want)[want == 0])


def on_host(function, **options):
    return pinion.jit(function, config=ON_HOST, **options)


def mixed(u):
    """Its factors are powers of two, so that a fused multiply-add changes no bit."""
    return 0.5 * u + 0.25 * (np.roll(u, 1, 0) + np.roll(u, -1, 1))


def mix(steps, u):
    for _ in range(steps):
        u = mixed(u)
    return u


def mix_with_numpy(steps, u):
    for _ in range(steps):
        u = mixed(u.astype(S)).astype(H)
    return u


class Rounding(unittest.TestCase):
    def test_an_expression_is_rounded_once(self):
        want = mixed(U.astype(S)).astype(H)
        self.assertFalse(np.array_equal(want, mixed(U)))
        for name, config in CONFIGS.items():
            with self.subTest(name):
                assert_bits(pinion.jit(mixed, config=config)(U), want)

    def test_a_temporary_does_not_overflow_but_a_result_does(self):
        def scale(u):
            large = u * 4096 * 4096
            return large / 4096 / 4096, u * 131072

        with np.errstate(over="ignore"):
            want = (U.astype(S) * 131072).astype(H)
        back, large = on_host(scale)(U)
        assert_bits(back, U)
        assert_bits(large, want)

    def test_astype_rounds_as_numpy_does(self):
        halves = np.arange(0x7C00, dtype=np.uint16).view(H).astype(float)
        ties = (halves + np.append(halves[1:], 65536)) / 2
        for dtype in (S, float):
            values = ties.astype(dtype)
            values = np.stack([values, np.nextafter(values, 0), -np.nextafter(values, 1e9)])
            values[0, :2] = np.nan, np.inf
            with np.errstate(over="ignore"):
                want = values.astype(H).astype(dtype)
            for name, config in CONFIGS.items():
                with self.subTest(name, dtype=dtype):
                    there_and_back = pinion.jit(
                        lambda x: x.astype(H).astype(x.dtype), config=config
                    )
                    assert_bits(there_and_back(values), want)

    def test_asking_for_float16_rounds_an_expression_of_float16(self):
        def ask(u):
            return [
                (u / 4 + 1).astype(H) - 1,
                (u / 8 + 1).astype(H, copy=False) - 1,
                np.asarray(u / 16 + 1, H) - 1,
                H(u / 32 + 1) - 1,
                (u / 64 + 1) - 1,
            ]

        *rounded, unrounded = on_host(ask)(U)
        for got, want in zip(rounded, ask(U), strict=False):
            assert_bits(got, want)
        assert_bits(unrounded, ((U.astype(S) / 64 + 1) - 1).astype(H))

    def test_an_assignment_into_an_array_rounds(self):
        def assign(u):
            u[1:] = u[:-1] + 1
            u -= 1
            u[u > 0.5] += 2
            np.add(u, 8, out=u)
            return u - 8

        got, want = U.copy(), U.copy()
        assert_bits(on_host(assign)(got), assign(want))
        assert_bits(got, want)

    def test_in_f64_only_the_arithmetic_is_wider(self):
        def cancel(u):
            return (u + 2.0**20) - 2.0**20

        assert_bits(on_host(cancel, precision="f64")(U), U)
        assert_bits(on_host(cancel)(U), cancel(U.astype(S)).astype(H))

    def test_a_comparison_takes_a_python_float_as_numpy_does(self):
        u = np.array([[0.1, 0.3], [0.7, 1]], H)
        for got, want in zip(
            on_host(lambda u, x: (u == 0.1, u > x))(u, 0.3), (u == 0.1, u > 0.3), strict=True
        ):
            np.testing.assert_array_equal(got, want)

    def test_picking_from_stored_values_gives_stored_values(self):
        def compare(u):
            picked = np.max(u), u.min(0), np.abs(u), abs(u), np.negative(-u), np.maximum(u, u.T)
            moved = np.concatenate([u, u]), np.pad(u, 1), np.pad(u, 1, "edge"), np.tile(u, 2)
            return [x == 0.1 for x in picked + moved], np.isclose(u, 0.1), np.allclose(0.1, u)

        def fill(u):
            steps = 0
            while u.max() < 0.1 and steps < 100:
                u, steps = np.minimum(u + 2**-6, 0.1), steps + 1
            return steps

        u = np.full((3, 3), 0.1, H)
        assert_same(on_host(compare)(u), compare(u))
        self.assertEqual(on_host(fill)(0 * u), fill(0 * u))

    def test_a_number_that_is_picked_with_stored_values_is_rounded_with_them(self):
        def padded(u):
            wide = np.pad(u, 1, constant_values=0.1), np.pad(u, 1, constant_values=2049)
            return [x.astype(H).astype(S) for x in (*wide, np.maximum(u, 0.1))]

        for got, want in zip(on_host(padded)(U), padded(U), strict=True):
            assert_bits(got, want)


class Dtypes(unittest.TestCase):
    def test_they_follow_numpy(self):
        def promote(u, single, double, small, wide):
            arrays = u + single, u * double, u + small, u + wide, u * 1j, u * 2.5, u * S(2)
            return *arrays, np.sqrt(small), u.sum(), u.mean(0), u.sum(dtype=S), u[3, 4], u @ u.T

        others = [grid(37, 41, dtype=dtype) for dtype in (S, float, np.int8, np.int32)]
        assert_same(on_host(promote)(U, *others), promote(U, *others), tolerance=2e-3)

    def test_operators_keep_float16(self):
        laplacian = on_host(lambda u: pinion.laplacian(u, border="cyclic"))
        assert_bits(laplacian(U), laplacian(U.astype(S)).astype(H))
        assert_bits(on_host(np.median)(U), np.median(U))

    def test_counts_and_limits_beyond_its_range(self):
        u = np.full((300, 300), 1.5, H)
        means = on_host(lambda u: (u.mean(), np.nanmean(u), u[u > 0].mean()))(u)
        assert_same(means, (H(1.5),) * 3)
        u = np.array([[np.inf, -np.inf], [np.nan, 1]], H)
        assert_bits(on_host(np.nan_to_num)(u), np.nan_to_num(u))

    def test_float16_is_computed_in_f32_unless_float64_is_kept(self):
        self.assertIn("precision: f32", on_host(lambda u: u * np.float16(2) + 0.1).explain(U))
        self.assertIn("precision: f64", on_host(lambda u: u.astype(float) + 0.1).explain(U))


class Loops(unittest.TestCase):
    def test_each_iteration_is_rounded_under_every_schedule(self):
        want = mix_with_numpy(9, U)
        self.assertFalse(np.array_equal(want, mix(9, U.astype(S)).astype(H)))
        assert_bits(on_host(mix)(9, U), want)
        for most in (1, 4):
            fast = pinion.jit(mix, config={**ON_DEVICE, "steps-per-launch": most})
            assert_bits(fast(9, U), want)
        self.assertIn("time blocking: 4 steps", fast.explain(9, U))

    def test_a_large_loop_is_blocked_in_half_the_memory(self):
        def memory(dtype):
            text = pinion.jit(mix).explain(99, np.zeros((2048, 2048), dtype))
            self.assertRegex(text, r"time blocking: \d+ steps a launch; chosen by the cost model")
            return float(re.search(r"memory: ([\d.]+) MiB", text)[1])

        self.assertAlmostEqual(memory(H) / memory(S), 0.5, 1)

    def test_every_kind_of_loop_gives_the_same_bits(self):
        def unrolled(steps, u):
            u = mixed(u)
            for _ in range(5):
                u = mixed(u)
            return u

        def nested(steps, u):
            for _ in range(steps // 3):
                u = mix(steps // 2, u)
            return u

        def around_a_record(steps, u):
            peaks = []
            for _ in range(steps // 3):
                for _ in range(steps // 2):
                    u = mixed(u)
                    peaks.append(u.max())
            return u

        def leaving(steps, u):
            for k in range(99 * steps):
                u = mixed(u)
                if k + 1 >= steps and u.max() > 0:
                    break
            return u

        def in_place(steps, u):
            u = u.copy()
            for _ in range(steps):
                u[...] = mixed(u)
            return u

        for function in (unrolled, nested, around_a_record, leaving, in_place):
            with self.subTest(function.__name__):
                assert_bits(on_host(function)(6, U), mix_with_numpy(6, U))

    def test_a_temporary_of_an_iteration_is_not_rounded(self):
        def run(count, u):
            for _ in range(count or 3):
                raised = u + 64
                u = np.roll(raised, 1, 0) - 64
            return u

        want = U
        for _ in range(3):
            want = np.roll((want.astype(S) + 64) - 64, 1, 0).astype(H)
        for count in (None, 3):
            assert_bits(on_host(run)(count, U), want)

    def test_a_loop_sees_that_its_array_has_stopped_changing(self):
        def settle(u):
            for count in range(1000):
                new = u + 0.25 * (1 - u)
                if np.abs(new - u).max() == 0:
                    return u, count
                u = new
            return u, -1

        u, count = U, 0
        while not np.array_equal(new := (u + 0.25 * (1 - u.astype(S))).astype(H), u):
            u, count = new, count + 1
        got, steps = on_host(settle)(U)
        assert_bits(got, u)
        self.assertEqual(steps, count)

    def test_components_sources_and_records(self):
        def run(steps, f, pulse):
            trace, frames, total = np.zeros(steps, H), [], H(0)
            for k in range(steps):
                f = np.stack([np.roll(f[1], 1, 0) + f[2], f[0] / 2, f[1] - f[0]])
                f[0, k, 3] += pulse[k]
                trace[k] = f[0, 2, 3] + f[1, 2, 3]
                total = total + f[2, 5, 5]
                if k % 3 == 0:
                    frames.append(f[0] + f[1])
            return f, trace, np.array(frames), total

        args = 7, grid(3, 37, 41, dtype=H), grid(7, dtype=H)
        for name, config in CONFIGS.items():
            with self.subTest(name):
                pairs = zip(pinion.jit(run, config=config)(*args), run(*args), strict=True)
                for got, want in pairs:
                    assert_bits(got, want)

    def test_a_moving_source_keeps_time_blocking(self):
        def run(steps, u, pulse):
            for k in range(steps):
                u = mixed(u)
                u[k, 3] += pulse[k]
            return u

        fast = pinion.jit(run, config={**ON_DEVICE, "steps-per-launch": 4})
        self.assertIn("time blocking: 4 steps", fast.explain(9, U, V[0]))


class DeviceArrays(unittest.TestCase):
    def assert_narrow(self, array):
        self.assertEqual(array.dtype, H)
        wide = pinion.to_device(np.zeros(array.shape, S), config=ON_DEVICE)
        ratio = array._values.reals.device_bytes / wide._values.reals.device_bytes
        self.assertAlmostEqual(ratio, 0.5, 1)

    @contextlib.contextmanager
    def assert_no_fetch(self):
        with mock.patch.object(Stored, "fetch", side_effect=AssertionError("a copy to the host")):
            yield

    def test_every_value_comes_back(self):
        values = np.arange(1 << 16, dtype=np.uint16).view(H).reshape(256, 256)
        for config in CONFIGS.values():
            assert_bits(pinion.to_device(values, config=config), values)
        assert_bits(
            pinion.to_device(values.astype(">f2").T, config=ON_HOST), values.T.astype(">f2")
        )
        self.assert_narrow(pinion.to_device(values, config=ON_DEVICE))

    def test_they_stay_narrow_between_calls(self):
        def split(u):
            u *= 2
            return u + 1, -u, u.astype(S) / 4

        host = grid(64, 256, dtype=H)
        fast = pinion.jit(mix, config=ON_DEVICE)
        with self.assert_no_fetch():
            u = fast(2, fast(3, pinion.to_device(host, config=ON_DEVICE)))
            results = pinion.jit(split, config=ON_DEVICE)(u)
        want = mix_with_numpy(5, host)
        for got, wanted in zip([*results, u], [*split(want), want], strict=True):
            assert_bits(got, wanted)
        for array in (u, *results[:2]):
            self.assert_narrow(array)

    def test_vmap(self):
        host = grid(3, 64, 256, dtype=H)
        want = np.stack([mix_with_numpy(4, member) for member in host])
        assert_bits(pinion.vmap(on_host(mix), (None, 0))(4, host), want)
        members = pinion.vmap(pinion.jit(mix, config=ON_DEVICE), (None, 0))
        with self.assert_no_fetch():
            got = members(4, pinion.to_device(host, config=ON_DEVICE))
        assert_bits(got, want)
        self.assert_narrow(got)
        assert_bits(pinion.vmap(on_host(lambda x: V + x))(U[0]), V + U[0, :, None, None])

    def test_a_gradient_is_narrow_too(self):
        host = grid(256, 256, dtype=H)
        gradient = pinion.grad(
            pinion.jit(lambda u: (mix(3, u).astype(S) ** 2).sum(), config=ON_DEVICE)
        )
        with self.assert_no_fetch():
            got = gradient(pinion.to_device(host, config=ON_DEVICE))
        self.assert_narrow(got)
        assert_bits(got, gradient(host))


def unmixed(steps, cotangent):
    for _ in range(steps):
        cotangent = 0.5 * cotangent + 0.25 * (np.roll(cotangent, -1, 0) + np.roll(cotangent, 1, 1))
    return cotangent


class Gradients(unittest.TestCase):
    def test_it_passes_through_astype_unchanged(self):
        weights = grid(37, 41, seed=2)
        gradient = pinion.grad(on_host(lambda x: np.sum(x.astype(H) * weights)))
        assert_bits(gradient(grid(37, 41)), weights)

    def test_a_loop_goes_back_from_its_rounded_values(self):
        def loss(u, steps):
            return np.sum(mix(steps, u).astype(S) ** 2)

        last = mix_with_numpy(6, U).astype(float)
        for name, config in CONFIGS.items():
            with self.subTest(name):
                value, gradient = pinion.value_and_grad(pinion.jit(loss, config=config))(U, 6)
                assert_same(value, S(np.sum(last**2)))
                self.assertEqual(gradient.dtype, H)
                np.testing.assert_allclose(gradient, unmixed(6, 2 * last), 1.01 * 2**-11)

    def test_cotangents_are_not_rounded_on_the_way(self):
        def loss(x, steps):
            u = mix(steps, x.astype(H))
            return np.sum(mix(steps + 1, u).astype(S)) * 2.0**-40

        for shape in (5, 6), (200, 200):
            gradient = pinion.grad(on_host(loss))(grid(*shape, dtype=S), 2)
            assert_bits(gradient, np.full(shape, 2.0**-40, S))

    def test_vjp_and_numbers(self):
        result, pull = pinion.vjp(on_host(lambda u, x: mixed(u) * x), U, H(2))
        assert_bits(result, (2 * mixed(U.astype(S))).astype(H))
        want = unmixed(1, 2 * V.astype(S)).astype(H), H(np.sum(V * mixed(U.astype(S))))
        for seed in (V, pinion.to_device(V, config=ON_HOST)):
            assert_same(pull(seed), want, tolerance=1e-3)
