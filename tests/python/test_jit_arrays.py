"""Views, masks, dtypes and the functions of NumPy and SciPy, against NumPy."""

import math
import unittest

import numpy as np
from comparing import agrees, grid, refused
from scipy import fft, ndimage, signal, special

U, V = grid(9, 11), grid(9, 11, seed=1)
SINGLE, CUBE, LINE = grid(9, 11, dtype=np.float32), grid(4, 5, 6), grid(70)
WAVE, MASK = grid(8, 12, dtype=complex), grid(9, 11, dtype=bool)
COUNT = int(MASK.sum())
INTEGERS = [np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32, np.int64]


class PickedCells(unittest.TestCase):
    @agrees(U)
    def test_add_at_the_cells_of_a_mask(u):
        np.add.at(u, np.nonzero(MASK), 1)
        np.subtract.at(u, np.where(MASK), V[MASK])
        rows, columns = np.nonzero(MASK)
        np.add.at(u, (rows, columns // 2), 0.5)
        np.add.at(u[0], MASK[1], 2)
        np.add.at(u, (MASK[:, 0], 3), 3)
        return u

    @agrees(U, steps=(300,))
    def test_add_at_a_mask_that_changes(steps, u):
        for _ in range(steps):
            np.subtract.at(u, np.nonzero(u > 0.5), 0.001)
        return u

    @agrees(U)
    def test_views_and_joins(u):
        return [
            (
                (x.reshape(-1, 1), np.ravel(x), np.flip(x), np.broadcast_to(x, (2, COUNT)))
                + (np.array(x, ndmin=2), np.append(x, 1), np.c_[x, x], np.take(x, [0, 1]))
                + (np.meshgrid(x, x), np.vdot(x, x), np.inner(x, x), np.cross(x[:3], x[1:4]))
                + (np.nanmean(x), np.nanmax(x), np.nanmin(x))
            )
            for x in (np.nonzero(MASK)[1], u[MASK])
        ]

    @agrees(U, steps=(300,))
    def test_the_host_computes_on_cells_that_the_run_picks(steps, u):
        for _ in range(steps):
            u = 0.999 * u
        x = u[u > 0.5]
        return np.median(x), np.zeros_like(x), np.nonzero(x), ndimage.laplace(x)

    @refused("number of cells depends on the run", 300, U)
    def test_a_view_of_cells_that_the_run_picks(steps, u):
        for _ in range(steps):
            u = 0.999 * u
        return u[u > 0.5].reshape(-1, 1)  # here

    @refused(r"cannot compile np\.maximum\.at.*only np\.add\.at and np\.subtract\.at compile", LINE)
    def test_other_at_methods(u):
        np.maximum.at(u, [0, 1], 0.5)  # here


class Views(unittest.TestCase):
    @agrees(U)
    def test_writes_through_views(u):
        row, columns = u[2], u.T[::-2]
        row *= 2
        columns[1:, None, 3] = row[:5, None]
        np.flipud(u)[0][1:3] = -1
        u.reshape(3, 33)[1, ::4] += 1
        u.ravel()[5] = 7
        u.T.reshape(-1)[0] = 99
        u.flatten()[1] = 99
        return u[1:], u[1:].copy(), u

    @agrees(U)
    def test_overlapping_slices(u):
        u[1:] += u[:-1]
        u[:, :-1] = u[:, 1:]
        u[::-1] = u
        u[0], u[1] = u[1], u[0]

    @agrees(U, V)
    def test_arguments_that_trade_values(u, v):
        u[:], v[:] = v.copy(), u.copy()

    @agrees(U, V)
    def test_out(u, v):
        np.multiply(u, v, out=v)
        np.add(u[1:], 1, u[:-1])
        np.divide(1, u, out=u, where=u > 1.5)
        np.clip(v, 0.1, 0.5, out=v)
        np.sum(u, axis=0, out=v[0])
        np.copyto(u, v, where=v > 0.3)
        return np.negative(v, out=np.empty_like(v))

    @agrees(WAVE)
    def test_parts_of_complex_arrays(z):
        z.real[0] = 0
        z.imag *= 2
        return z.real, abs(z), z.conj() * 1j, np.angle(z), np.exp(1j * z.imag)

    @agrees(np.asfortranarray(U), np.array(2.0), np.zeros((0, 3)))
    def test_unusual_arguments(u, scale, empty):
        u[1:-1] *= scale
        scale += 1
        u[3:3] = 5
        return u.ravel() + 1, empty * 2, scale

    @agrees(CUBE, np.array([3, -1, 0]))
    def test_index_arrays(u, picks):
        u[picks[:2], 1] += 1
        u[[0, 1], :, [2, 3]] = 4
        np.add.at(u, (picks, picks, [1, 1, 1]), 2.0)
        return (
            u[picks],
            u[:, picks, picks],
            u[picks[0], 2],
            np.take(u, picks, 2),
            u[np.ix_([0, 2], [1, 3])],
        )


class Masks(unittest.TestCase):
    @agrees(U, V, steps=(3,))
    def test_masks_that_change(steps, u, v):
        for _ in range(steps):
            high = u > 0.5
            u[high] -= 0.3 * v[high] ** 2
            v[u < 0.2] = np.sqrt(u[u < 0.2])
            v[1:][high[:-1] & ~high[1:]] *= 0.5
            u[np.where(v > 0.8)] += 0.25

    @agrees(U)
    def test_reductions_under_a_mask(u):
        picked = u[u > 0.5]
        return (
            picked.sum(),
            picked.mean(),
            picked.max(),
            np.min(picked),
            picked.std(),
            len(picked),
            picked.size,
        )

    @agrees(U)
    def test_picked_cells_as_a_result(u):
        return u[u > 0.5] * 2, np.nonzero(u > 0.9), np.sort(u[u < 0.1].tolist())

    @agrees(grid(9, 11, 3), grid(3, 9, 11), MASK, steps=(2,))
    def test_bounce_back(steps, f, g, solid):
        for _ in range(steps):
            inside = f[solid, :]
            f *= 0.9
            f[solid, :] = inside[:, [2, 0, 1]] * np.array([1, 2, 3])
            for i in range(3):
                g[i, solid] = g[2 - i, solid]
            g[:, solid] += 1

    @agrees(U, MASK, np.arange(MASK.sum()))
    def test_a_value_for_each_cell_of_a_fixed_mask(u, mask, values):
        u[mask] = values
        return u[mask] @ values


class Dtypes(unittest.TestCase):
    @agrees(SINGLE, 0.5, np.float32(2), tolerance=1e-6)
    def test_promotion(u, python, single):
        return (
            u * python,
            u * single,
            u + np.float64(1),
            u > 0.5,
            (u > 0.5) * 2,
            (u * 9).astype(int),
            u.sum(),
            python * 2,
        )

    @agrees([grid(9, 11, dtype=dtype) for dtype in INTEGERS])
    def test_integers_wrap(arrays):
        return [
            (a * 100 + 90, a // 2, (a + 1) % 3, a**3, a / 2, a.sum(), 7 // a, a << 5, a >> 1)
            for a in arrays
        ]

    @agrees([grid(9, 11, dtype=dtype) for dtype in INTEGERS])
    def test_bits(arrays):
        return [
            (a & 5, a | a.T[0, :, None], a ^ 3, a & 3, ~a, (a - 4) & (a[::-1] - 6)) for a in arrays
        ]

    @agrees(grid(9, 11, dtype=np.uint32), steps=(5,))
    def test_a_generator_of_32_bits(steps, state):
        for _ in range(steps):
            state *= 1664525
            state += 1013904223

    @agrees(grid(9, 11, dtype=np.uint8) % 2, steps=(4,))
    def test_life(steps, cells):
        for _ in range(steps):
            around = sum(
                np.roll(cells, (i, j), (0, 1)) for i in (-1, 0, 1) for j in (-1, 0, 1) if i or j
            )
            cells[:] = (around == 3) | (cells & (around == 2))

    @agrees(MASK, ~MASK[::-1])
    def test_booleans(a, b):
        a |= b[::-1] ^ a
        return a + b, a * b, ~a, a.sum(), a.mean(), np.diff(a), np.where(a, 1, 0), a.any(), a @ b.T

    @agrees(grid(9, 11, dtype=np.int32), U)
    def test_assignment_truncates(n, u):
        n[1:] = -9 * u[1:]
        n[0] = 2.7

    @agrees(grid(8, 12, dtype=np.complex64), steps=(3,))
    def test_split_steps_in_single_precision(steps, psi):
        for _ in range(steps):
            psi = np.fft.ifft2(np.fft.fft2(psi) * 0.9j) * np.exp(0.1j * abs(psi) ** 2)
        return psi

    @agrees(U, 0.3, 3)
    def test_math_on_scalars(u, x, n):
        level = float(u.mean())
        return (
            (math.sqrt(x) + math.pi * n, math.floor(9 * level), int(-9 * level), round(9 * level)),
            (
                max(x, level),
                min(x, 1.0),
                abs(-level),
                divmod(7 * x, 2),
                n // 2,
                2**-n,
                math.gamma(x),
            ),
        )


class Functions(unittest.TestCase):
    @agrees(0.5, 12)
    def test_making(length, n):
        x = np.linspace(0, length, n)
        xs, ys = np.meshgrid(x, np.arange(n - 1), indexing="ij")
        return (
            (xs * ys, np.full((n, n), length), np.eye(n), np.indices((n, 7)), np.mgrid[0:1:9j, :n]),
            (
                np.ogrid[:n, :9][1],
                np.r_[0, x, 1],
                np.c_[x, x],
                np.fromfunction(lambda i, j: i * j, (n, n)),
            ),
            (np.array([[length, 1], [2, n]]), np.fft.fftfreq(n, length), np.ones_like(xs, bool)),
        )

    @agrees(CUBE)
    def test_along_axes(u):
        return (
            (
                u.sum(1),
                u.mean((0, 2), keepdims=True),
                u.argmax(),
                u.argmin(1),
                u.var(ddof=1),
                u.cumsum(2),
            ),
            (np.gradient(u, 0.5), np.gradient(u, axis=1), np.diff(u, 2, 1), np.diff(u, prepend=0)),
            (np.linalg.norm(u[0]), np.trapezoid(u), np.add.reduce(u), np.average(u, 0, u[:, 0, 0])),
        )

    @agrees(U, V)
    def test_moving(u, v):
        return (
            (
                np.pad(u, 2, "reflect"),
                np.pad(u, ((0, 1), (2, 0)), constant_values=3),
                np.roll(u, -2),
            ),
            (np.concatenate([u, v], 1), np.stack((u, v), -1), np.array([u, v]), np.dstack([u, v])),
            (np.append(u, v), np.repeat(u, 2, 0), np.tile(u[0], (2, 2)), np.rot90(u) + 0),
            (
                np.moveaxis(u[None], 0, 2) + 0,
                u[:, None].squeeze() + 0,
                np.diag(u[0], 1),
                np.diag(u) + 0,
            ),
        )

    @agrees(U, V, LINE)
    def test_products(u, v, x):
        return (
            (
                u @ v.T,
                u.dot(v[0]),
                np.einsum("ij,kj->ik", u, v),
                np.outer(u[0], v[1]),
                np.vdot(u, v),
            ),
            (np.trace(u), np.cross(u[:, :3], v[:, :3]), np.interp(u, [0, 0.5, 1], [1, 3, 2])),
            (np.convolve(x, [1, 2, 3], "same"), np.convolve(x, x[:4]), np.polyval([1, 2, 3], u)),
        )

    @agrees(U)
    def test_pointwise(u):
        bad = np.where(u > 0.8, np.nan, u)
        return (
            (np.select([u < 0.2, u < 0.6], [u, 1], -1), np.nan_to_num(bad), np.sinc(u), u.round(2)),
            (
                np.nanmax(bad),
                np.nanmean(bad, axis=0),
                np.nanmin(bad, 1),
                np.isclose(u, 0.5, atol=0.1),
            ),
            (
                special.erf(u),
                np.hypot(u, 1),
                u.clip(max=0.5),
                np.allclose(u, u),
                u**-2,
                np.sign(u - 0.5),
            ),
        )

    @agrees(U)
    def test_transforms(u):
        return (
            np.fft.irfft2(np.fft.rfft2(u), u.shape),
            fft.fftn(u),
            np.fft.fftshift(u),
            fft.rfft(u, axis=0),
        )

    @agrees(U, grid(3, 3), grid(2, 4))
    def test_ndimage(u, odd, even):
        modes = ("reflect", "constant", "nearest", "mirror", "wrap")
        return [
            [
                f(u, weights, mode=mode, cval=2)
                for f in (ndimage.convolve, ndimage.correlate)
                for weights in (odd, even)
            ]
            + [ndimage.laplace(u, mode=mode), ndimage.gaussian_filter(u, 0.8, mode=mode)]
            for mode in modes
        ]

    @agrees(U, MASK)
    def test_more_of_ndimage(u, mask):
        return (
            (ndimage.uniform_filter(u, 4), ndimage.sobel(u, 0), ndimage.maximum_filter(u, (2, 3))),
            (ndimage.convolve1d(u, [1, -2, 1], 0), ndimage.binary_dilation(mask)),
            (
                ndimage.binary_erosion(mask, np.ones((1, 3))),
                ndimage.convolve(mask * 1, np.ones((3, 3), int)),
            ),
        )

    @agrees(U, grid(3, 3), grid(2, 4))
    def test_signal(u, odd, even):
        return [
            [f(u, weights, mode, "wrap") for f in (signal.convolve2d, signal.correlate2d)]
            + [f(u, weights, mode) for f in (signal.convolve, signal.correlate, signal.fftconvolve)]
            for mode in ("full", "same", "valid")
            for weights in (odd, even)
        ]

    @agrees(6, 0.5, steps=(2,))
    def test_set_up_may_call_anything(steps, n, rate):
        inverse = np.linalg.inv(np.eye(n) * (1 + rate) - np.eye(n, k=1) * rate)
        u = np.sort(np.cos(np.arange(n * n))).reshape(n, n)
        for _ in range(steps):
            u = inverse @ u
        return u

    @agrees(np.random.default_rng(3), steps=(2, 3))
    def test_set_up_may_draw_random_numbers(steps, given):
        u = np.random.rand(9, 11) + given.normal(size=(9, 11))
        np.random.seed(steps)
        u += np.random.default_rng(4).uniform(-1, 1, u.shape) * np.random.random()
        noise = np.random.randn(steps, 9, 11)
        for k in range(steps):
            u = 0.5 * u + noise[k]
        return u


FORTRAN = np.asfortranarray(grid(4, 6))


class MemoryOrder(unittest.TestCase):
    @agrees(FORTRAN, grid(4, 6))
    def test_ravel_gives_a_view_only_in_the_arrays_order(a, b):
        made, copied = np.zeros((4, 6), order="F"), b.T.copy()
        for u in a, b, made, copied:
            u.ravel()[1] += 1
            u.ravel(order="F")[2] += 10
            u.T.reshape(-1)[3] += 100
            u.flat[4] = 7
        return made, copied

    @agrees(FORTRAN)
    def test_an_unknown_order_does_not_matter_without_assignment(a):
        return (a * 2).ravel() + np.ones_like(a).reshape(-1)

    @refused("view or a copy.*flatten", grid(4, 6))
    def test_an_assignment_after_a_transpose(a):
        u = a.T * 2
        old = u.ravel()
        u += 1
        return old.sum()  # here

    @refused("view or a copy", FORTRAN)
    def test_an_assignment_into_an_array_like_an_argument(a):
        u = np.zeros_like(a)
        u.reshape(-1)[3] = 1
        return u.sum()  # here


class BesideSingles(unittest.TestCase):
    @agrees(grid(9, 11, dtype="f4") + 1e4, tolerance=1e-5)
    def test_a_conversion_to_doubles_widens_the_arithmetic(u):
        for _ in range(50):
            u[1:] = np.maximum(u[1:], u[:-1] - 0.5)
            wide = u.astype(np.float64)
            variance = (wide**2).mean() - wide.mean() ** 2
        return variance

    @agrees(grid(9, 11, dtype="f4"), 1e5, tolerance=1e-6)
    def test_a_clock_that_the_arrays_advance_neither_drifts_nor_stalls(u, t):
        for _ in range(3000):
            t += 1e-3 / (1 + float(u.max()))
            u[1:] = np.minimum(u[1:], u[:-1])
        return t


class FurtherFunctions(unittest.TestCase):
    @agrees(grid(9, 11), grid(9, 9) + 9 * np.eye(9), grid(9, 3, dtype=int))
    def test_solve_median_and_positions(u, matrix, columns):
        for _ in range(40):
            u = 9 * np.linalg.solve(matrix, u)
        peak = np.unravel_index(np.argmax(u), u.shape)
        return np.median(u), np.median(columns), peak, np.take_along_axis(u, columns, 1)

    @agrees(grid(9, 11), 30 * grid(2, 5, 7) - 10)
    def test_map_coordinates(u, points):
        modes = "constant grid-constant nearest wrap grid-wrap reflect mirror".split()
        return [ndimage.map_coordinates(u, points, order=1, mode=x, cval=2) for x in modes]

    @agrees(grid(5, 7))
    def test_noise_that_the_array_scales(u):
        rng = np.random.default_rng(3)
        for _ in range(40):
            u = rng.normal(u, 0.1) + np.random.normal(scale=0.1 * abs(u))
        return u
