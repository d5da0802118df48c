"""The ways to call `grad`, `value_and_grad` and `vjp`, and what they refuse."""

import pickle
import unittest

import numpy as np
from comparing import ON_DEVICE, ON_HOST, assert_same, grid
from scipy import ndimage

import pinion

U = grid(12, 10)


def on_host(function):
    return pinion.jit(function, config=ON_HOST)


def decay(u, rate, steps=30):
    for _ in range(steps):
        u = u - rate * u
    return u


def energy(u, rate, steps=30):
    return np.sum(decay(u, rate, steps) ** 2)


def energy_gradients(u, rate, steps=30):
    kept = (1 - rate) ** (2 * steps)
    return 2 * kept * u, np.float64(-2 * steps * kept / (1 - rate) * np.sum(u**2))


def logistic(u, rate, steps):
    for _ in range(steps):
        u = u + rate * u * (1 - np.roll(u, 1, 0))
    return np.sum(u**2)


class Calls(unittest.TestCase):
    def test_one_function_takes_other_values_and_counts(self):
        gradient = pinion.grad(on_host(energy), (0, 1))
        for u, rate, steps in [(U, 0.01, 30), (2 * U, 0.02, 7), (U[:5], 0.01, 50)]:
            assert_same(gradient(u, rate, steps), energy_gradients(u, rate, steps))

    def test_a_gradient_has_the_type_of_its_argument(self):
        u = U.astype(np.float32)
        by_u, by_rate = pinion.grad(on_host(energy), (0, -1))(u, np.float32(0.01))
        want = energy_gradients(U, 0.01)
        assert_same((by_u, by_rate), (want[0].astype(np.float32), np.float32(want[1])))

    def test_an_argument_without_effect_gets_zeros(self):
        assert_same(pinion.grad(on_host(lambda u, v: v.sum()))(U, U), np.zeros_like(U))

    def test_other_results_come_with_has_aux(self):
        function = on_host(lambda u: (energy(u, 0.01), {"last": decay(u, 0.01)}))
        (value, aux), gradient = pinion.value_and_grad(function, has_aux=True)(U)
        assert_same((value, aux), (energy(U, 0.01), {"last": decay(U, 0.01)}))
        assert_same(gradient, energy_gradients(U, 0.01)[0])

    def test_vjp_goes_back_any_number_of_times(self):
        u = U.copy()
        result, pull = pinion.vjp(on_host(decay), u, 0.01)
        assert_same(result, decay(U, 0.01))
        u[:] = result[:] = 0
        for seed in (1, 2):
            weights = grid(12, 10, seed=seed)
            want = 0.99**30 * weights, np.sum(-30 * 0.99**29 * U * weights)
            assert_same(pull(weights), want)

    def test_arrays_on_the_device_get_gradients_there(self):
        found = pinion.grad(energy)(pinion.to_device(U), 0.01)
        self.assertIsInstance(found, pinion.DeviceArray)
        assert_same(np.asarray(found), energy_gradients(U, 0.01)[0])

    def test_vmap_gives_each_member_its_gradient(self):
        rates = np.array([0.01, 0.02, 0.03])
        found = pinion.vmap(pinion.grad(on_host(energy), 1), in_axes=(None, 0))(U, rates)
        assert_same(found, np.array([energy_gradients(U, rate)[1] for rate in rates]))

    def test_a_vmap_within_a_loss(self):
        each = pinion.vmap(energy, in_axes=(None, 0))
        rates = np.array([0.01, 0.02, 0.03])
        found = pinion.grad(on_host(lambda u: each(u, rates).sum()))(U)
        want = sum(energy_gradients(U, rate)[0] for rate in rates)
        assert_same(found, want)
        loss = on_host(lambda u: pinion.vmap(lambda rate: energy(u, rate))(rates).sum())
        assert_same(pinion.grad(loss)(U), want)
        assert_same(
            pinion.vjp(pinion.vmap(on_host(energy), (None, 0)), U, rates)[1](np.ones(3))[0], want
        )

    def test_jit_gives_a_gradient_its_options(self):
        gradient = pickle.loads(pickle.dumps(pinion.jit(pinion.grad(energy), config=ON_HOST)))
        assert_same(gradient(U, 0.01), energy_gradients(U, 0.01)[0])
        self.assertIn("the loop at", gradient.explain(U, 0.01))

    def test_stop_gradient(self):
        assert_same(pinion.grad(on_host(lambda u: np.sum(u * pinion.stop_gradient(u))))(U), U)

    def test_stop_gradient_frees_settings_and_calls_of_the_host(self):
        def loss(k):
            fixed = pinion.stop_gradient({"k": k})["k"]
            return k * np.linalg.det(fixed * np.eye(2)) * ndimage.gaussian_filter(U, fixed).sum()

        assert_same(pinion.grad(on_host(loss))(0.7), 0.49 * ndimage.gaussian_filter(U, 0.7).sum())

    def test_ties_and_kinks_are_those_of_jax(self):
        x = np.array([[0.0, 1.0, 1.0, -1.0]])
        for function, want in [
            (lambda x: np.abs(x).sum(), [1, 1, 1, -1]),
            (lambda x: np.maximum(x, 0).sum(), [0.5, 1, 1, 0]),
            (lambda x: np.clip(x, 0, 1).sum(), [0.5, 0.5, 0.5, 0]),
            (lambda x: x.max(), [0, 0.5, 0.5, 0]),
            (lambda x: np.prod(x), [-1, 0, 0, 0]),
            (lambda x: (x**2).sum(), [0, 2, 2, -2]),
        ]:
            assert_same(pinion.grad(on_host(function))(x), np.array([want], float))


class Memory(unittest.TestCase):
    def test_any_budget_and_launch_give_the_same_bits(self):
        u, results, recomputed = grid(64, 32, dtype=np.float32), [], []
        for memory, most in [(None, 1), (None, 4), ("64KiB", 4)]:
            jitted = pinion.jit(logistic, config={**ON_DEVICE, "steps-per-launch": most})
            gradient = pinion.grad(jitted, (0, 1), memory=memory)
            results.append(gradient(u, 0.01, 101))
            recomputed.append(gradient.reports[0].recomputed_steps)
        self.assertLessEqual(gradient.reports[0].snapshot_bytes, 64 << 10)
        self.assertGreater(gradient.reports[0].steps_per_block, 1)
        self.assertEqual([steps > 0 for steps in recomputed], [False, False, True])
        for other in results[1:]:
            np.testing.assert_equal(other, results[0])

    def test_a_budget_that_is_too_small_is_refused_before_the_run(self):
        with self.assertRaisesRegex(pinion.Error, "needs at least"):
            pinion.grad(on_host(logistic), memory=1000)(U, 0.01, 10**9)


class Refusals(unittest.TestCase):
    def test_bad_calls(self):
        for pattern, call in [
            ("use pinion.vjp", lambda: pinion.grad(on_host(decay))(U, 0.01)),
            ("has_aux=True", lambda: pinion.grad(on_host(lambda u: (u.sum(), u)))(U)),
            ("argnums is", lambda: pinion.grad(energy, "rate")),
            ("argument 2 has int", lambda: pinion.grad(on_host(energy), 2)(U, 0.01, 3)),
            ("has 2 positional", lambda: pinion.grad(on_host(energy), 2)(U, 0.01)),
            ("none of them twice", lambda: pinion.grad(on_host(energy), (0, 0))(U, 0.01)),
            ("must return a pair", lambda: pinion.grad(on_host(energy), has_aux=True)(U, 0.01)),
            (r"shape \(12, 10\)", lambda: pinion.vjp(on_host(decay), U, 0.01)[1](U[0])),
            ("of another gradient", lambda: pinion.grad(pinion.grad(energy))),
        ]:
            with self.subTest(pattern), self.assertRaisesRegex((TypeError, pinion.Error), pattern):
                call()

    def test_a_function_without_a_derivative_is_named(self):
        with self.assertRaisesRegex(pinion.UnsupportedError, "det"):
            pinion.grad(on_host(lambda u: np.linalg.det(u[:10])))(U)

    def test_a_gradient_within_a_loss_is_refused(self):
        inner = pinion.grad(energy)
        with self.assertRaisesRegex(pinion.UnsupportedError, "cannot compile a call"):
            pinion.grad(on_host(lambda u: inner(u, 0.01).sum()))(U)
