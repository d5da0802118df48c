"""Gradients of functions written for NumPy, against central differences of the plain function."""

import copy
import unittest

import numpy as np
from comparing import assert_same, config_for, grid, relax, smooth
from scipy import ndimage, special

import pinion

STEP = 1e-6


def mapped(function, *trees):
    if isinstance(trees[0], dict):
        return {key: mapped(function, *(tree[key] for tree in trees)) for key in trees[0]}
    if isinstance(trees[0], list | tuple):
        return type(trees[0])(mapped(function, *items) for items in zip(*trees, strict=True))
    return function(*trees)


def dot(a, b):
    terms = []
    mapped(lambda x, y: terms.append(np.sum(x * y).real), a, b)
    return sum(terms)


def differentiates(*args, **fixed):
    """Makes a test of a function without `self`, along a random direction for each argument."""

    def make(function):
        def plain(*given):
            return function(*copy.deepcopy(given), **fixed)

        def test(self):
            rng = np.random.default_rng(1)

            def random_like(x):
                parts = rng.normal(size=(2, *np.shape(x)))
                return parts[0] + 1j * parts[1] if np.iscomplexobj(x) else parts[0]

            jitted = pinion.jit(function, config=config_for(function.__name__))
            given = copy.deepcopy(args)
            value, gradients = pinion.value_and_grad(jitted, range(len(args)))(*given, **fixed)
            assert_same(given, args, "arguments")
            np.testing.assert_allclose(value, plain(*args), 1e-10)
            for k, gradient in enumerate(gradients):
                way = mapped(random_like, args[k])
                mapped(lambda a, b: self.assertEqual(np.shape(a), np.shape(b)), gradient, way)
                ahead, behind = (
                    plain(
                        *args[:k], mapped(lambda x, w, h=h: x + h * w, args[k], way), *args[k + 1 :]
                    )
                    for h in (STEP, -STEP)
                )
                slope = (ahead - behind) / (2 * STEP)
                self.assertGreater(abs(slope), 1e-7, f"argument {k} has no effect")
                np.testing.assert_allclose(dot(gradient, way), slope, 2e-5, 1e-8, err_msg=f"{k}")

        return test

    return make


def laplacian(u):
    return np.roll(u, 1, 0) + np.roll(u, -1, 0) + np.roll(u, 1, 1) + np.roll(u, -1, 1) - 4 * u


U, V = grid(12, 10), grid(12, 10, seed=1)


class Arrays(unittest.TestCase):
    @differentiates(U, 0.3)
    def test_arithmetic(u, a):
        return np.sum(np.sin(a * u) ** 2 / (1 + u))

    @differentiates(0.7, 1.2)
    def test_numbers_alone(a, b):
        return a * np.exp(b) + a**b - max(a, b)

    @differentiates(U, V)
    def test_assignment_in_place(u, v):
        u[1:-1, 1:-1] += smooth(v)
        u[0] = u[1] * v[2]
        u[::2, 3] *= v[::2, 0]
        u[u > 1] = 0.5
        return (u**3).mean()

    @differentiates(U, grid(10), grid(12, 1))
    def test_broadcasting(u, row, column):
        return np.sum(np.tanh(u * row + column).max(axis=0)) + u.std()

    @differentiates(U)
    def test_padding(u):
        modes = ["edge", "wrap", "reflect", "symmetric", "constant"]
        return sum(np.sum(np.cos(smooth(np.pad(u, 2, mode)))) for mode in modes)

    @differentiates(grid(8, 16), 0.1)
    def test_transforms(u, nu):
        k = np.fft.fftfreq(8)[:, None] ** 2 + np.fft.rfftfreq(16) ** 2
        return np.sum(np.fft.irfft2(np.fft.rfft2(u) * np.exp(-nu * k)) ** 3)

    @differentiates(grid(6, 8, dtype=complex), 0.3 + 0.2j)
    def test_complex_numbers(psi, c):
        return np.sum(np.abs(np.exp(1j * c * psi) + np.conj(psi) ** 2))

    @differentiates(U, grid(10, 4))
    def test_matrix_products(u, w):
        return np.sum(np.tanh(u @ w) ** 2)

    @differentiates(U)
    def test_lookups(u):
        return np.sum(u[np.array([1, 1, 7]), np.array([2, 2, 9])] ** 2) + np.cumsum(u, 0)[5, 5] ** 2

    @differentiates(grid(5))
    def test_deposits_on_a_line(w):
        density = np.zeros(4)
        np.add.at(density, np.array([0, 0, 2, -1, 2]), w)
        np.subtract.at(density, [1, 1], w[0])
        return np.sum(np.arange(1, 5) * density**2)

    @differentiates(grid(9), 8 * grid(4, 3))
    def test_interpolation_on_a_line(u, x):
        return np.sum(x * ndimage.map_coordinates(u, [x], order=1) ** 2)

    @differentiates(np.array([[-900.0, -3.0, 0.0], [0.4, 30.0, 900.0]]))
    def test_a_sigmoid(x):
        return np.sum(special.expit(x) ** 2)

    @differentiates(U - 0.5)
    def test_the_other_branch_adds_no_nan(u):
        return np.sum(np.where(u > 0, np.sqrt(u), u**2))

    @differentiates({"u": U, "rates": [0.1, (0.2, V)]})
    def test_nested_arguments(p):
        return np.sum(p["u"] * p["rates"][0] * np.exp(p["rates"][1][0] * p["rates"][1][1]))

    @differentiates(U, 0.5)
    def test_python_numbers(u, a):
        return float(u.sum()) * a + (u**2).max().item()

    @differentiates(U, 0.5)
    def test_branches(u, a):
        if u.sum() > 3:
            u = u * a
        if u.sum() < 3:
            u = np.log(-u)
        return np.sum(u**2)

    @differentiates(U, V)
    def test_differences_and_joins(u, v):
        dy, dx = np.gradient(u)
        return np.sum(np.diff(np.concatenate([dy * v, dx.T.reshape(12, 10)]), axis=0) ** 2)


class Loops(unittest.TestCase):
    @differentiates(U, 0.2 * V, steps=29)
    def test_wave(p, courant2, steps):
        previous = p.copy()
        for _ in range(steps):
            p, previous = 2 * p - previous + courant2 * laplacian(p), p
        return np.sum(p**2)

    @differentiates(U, V, np.array([0.16, 0.08, 0.035, 0.06]), steps=31)
    def test_gray_scott(u, v, rates, steps):
        du, dv, feed, kill = rates
        for _ in range(steps):
            reaction = 0.5 * u * v * v
            u += du * laplacian(u) - reaction + feed * (1 - u)
            v += dv * laplacian(v) + reaction - (feed + kill) * v
        return np.mean(v**2)

    @differentiates(U, 0.2, steps=0)
    def test_no_steps(u, a, steps):
        for _ in range(steps):
            u = u + a * laplacian(u)
        return a * np.sum(u**2)

    @differentiates(U, 0.2, steps=27)
    def test_a_running_sum(u, a, steps):
        loss = 0.0
        for _ in range(steps):
            u = u + a * laplacian(u**2) / 2
            loss += np.sum(u[3] ** 2)
        return loss

    @differentiates(0.2 * V, grid(30), grid(30, 10))
    def test_a_source_and_a_history(courant2, wavelet, observed):
        p, previous = np.zeros((12, 10)), np.zeros((12, 10))
        traces = np.zeros((len(wavelet), 10))
        for t in range(len(wavelet)):
            p, previous = 2 * p - previous + courant2 * laplacian(p), p
            p[6, 5] += wavelet[t]
            traces[t] = p[2]
        return np.sum((traces - observed) ** 2)

    @differentiates(0.2 * V, grid(30, 10), grid(30))
    def test_a_misfit_at_each_step(c, observed, wavelet):
        u, misfit = U.copy(), 0.0
        for row, source in zip(observed, wavelet, strict=True):
            u += c * laplacian(u)
            u[4, 4] += source
            misfit += np.sum((u[2] - row) ** 2)
        return misfit

    @differentiates(U, 0.2)
    def test_a_list(u, a):
        means = []
        for t in range(40):
            u = u + a * laplacian(u) + 0.01 * np.sin(a * t)
            if t % 7 == 0:
                means.append((u**2).mean())
        return np.sum(np.array(means) ** 2) + means[-1] + sum(means)

    @differentiates(U, 0.2)
    def test_stacked_frames(u, a):
        frames = [u]
        for _ in range(12):
            u = u + a * laplacian(u)
            frames.append(u.copy())
        return np.sum(np.stack(frames) ** 3)

    @differentiates(grid(6), grid(6, 6))
    def test_implicit_steps(u, coupling):
        matrix = np.eye(6) + 0.05 * coupling
        for _ in range(10):
            u = np.linalg.solve(matrix, np.sin(u))
        return np.sum(u**2)

    @differentiates(U, V)
    def test_an_inner_loop(u, f):
        for _ in range(10):
            p = np.zeros_like(u)
            for _ in range(15):
                p = relax(p) + 0.1 * u
            u = u - 0.1 * np.sin(p) + 0.01 * f
        return np.sum(u**2)

    @differentiates(U, 0.5)
    def test_a_loop_to_a_tolerance(u, a):
        change = 1.0
        while change > 1e-3:
            new = relax(u) - 0.01 * a * u**2
            change = np.abs(new - u).max()
            u = new
        return np.sum(u**2)

    @differentiates(U, 0.2)
    def test_an_early_exit(u, a):
        for _ in range(1000):
            u = 0.9 * u + a * laplacian(u)
            if u.max() < 0.1:
                break
        return np.sum(u**2)

    @differentiates(U, 0.2)
    def test_a_step_size_from_the_state(u, courant):
        time = 0.0
        for _ in range(20):
            dt = courant / np.abs(u).max()
            u = u - dt * u * (u - np.roll(u, 1, 0))
            time += dt
        return time * np.sum(u**2)

    @differentiates(U, 0.1)
    def test_noise(u, strength):
        rng = np.random.default_rng(3)
        for _ in range(12):
            u = u + 0.2 * laplacian(u) + strength * u * rng.normal(size=u.shape)
        return np.sum(u**2)

    @differentiates(0.2 * V)
    def test_a_loop_over_shots(c):
        misfit = 0.0
        for row in np.array([2, 5, 9]):
            u = np.zeros_like(c)
            u[row, 4] = 1
            for _ in range(30):
                u = u + c * laplacian(u)
            misfit += np.sum(u[0] ** 2)
        return misfit

    @differentiates(U, 0.2)
    def test_loops_one_after_another(u, a):
        for _ in range(15):
            u = u + a * laplacian(u)
        u = np.sin(3 * u) / u.sum()
        for _ in range(15):
            u = relax(u) * (1 + a)
        return np.sum(u**2)

    @differentiates(grid(16, dtype=complex), grid(16), 0.01)
    def test_split_steps(psi, potential, dt):
        k2 = np.fft.fftfreq(16, 1 / 16) ** 2
        for _ in range(25):
            psi = np.fft.ifft(np.exp(-1j * dt * k2) * np.fft.fft(psi))
            psi *= np.exp(-1j * dt * (potential + np.abs(psi) ** 2))
        return np.sum(np.abs(psi[:5]) ** 2)

    @differentiates(U, 0.2)
    def test_printing_in_the_loop(u, a):
        for t in range(12):
            u = u + a * laplacian(u)
            if t == 50:
                print(t, u.max())
        return np.sum(u**2)

    @differentiates(U, [grid(3, 4) - 0.5, grid(4) - 0.5])
    def test_a_learned_closure(u, weights):
        for _ in range(10):
            features = np.stack([u, laplacian(u), u**2], axis=-1)
            u = u + 0.1 * laplacian(u) + 0.1 * np.tanh(features @ weights[0]) @ weights[1]
        return np.mean(u**2)
