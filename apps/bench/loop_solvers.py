"""The models that loop to a tolerance or along an axis again, as array code."""

from collections.abc import Callable

import numpy as np
from arrays import Array, Arrays, State, Step


def jacobi_loop(ar: Arrays, _n: int) -> Step:
    def step(s: State) -> State:
        def residual(p: Array) -> Array:
            return s[0] + ar.laplacian(p, "zero") - 0.1 * p

        def sweeps(c: State) -> State:
            return (ar.repeat(10, lambda p: p + 0.23 * residual(p), c[0]),)

        return s[0], *ar.repeat_while(lambda c: abs(residual(c[0])).max() > 1e-4, sweeps, (-s[1],))

    return step


def cg_loop(ar: Arrays, _n: int) -> Step:
    def apply(p: Array) -> Array:
        return 0.01 * p - ar.laplacian(p, "zero")

    def iterate(c: State) -> State:
        x, r, p, rr = c
        image = apply(p)
        length = rr / (p * image).sum()
        r = r - length * image
        rr_next = (r * r).sum()
        return x + length * p, r, r + rr_next / rr * p, rr_next

    def step(s: State) -> State:
        r, goal = s[0] + apply(s[1]), 1e-10 * (s[0] * s[0]).sum()
        return s[0], ar.repeat_while(lambda c: c[3] > goal, iterate, (-s[1], r, r, (r * r).sum()))[
            0
        ]

    return step


def multigrid_loop(ar: Arrays, n: int) -> Step:
    def apply(x: Array) -> Array:
        return ar.laplacian(x, "cyclic") / (n / len(x)) ** 2 - 1e-3 * x

    def cycle(b: Array) -> Array:
        half, largest = len(b) // 2, 8 / (n / len(b)) ** 2 + 1e-3
        if half == 0:
            return -b / 1e-3
        first, second = (8 / (5 + side * 3 * 0.5**0.5) / largest for side in (1, -1))
        x = -first * b
        x = x + second * (apply(x) - b)
        error = cycle((b - apply(x)).reshape(half, 2, half, 2).mean((1, 3)))
        x = (x.reshape(half, 2, half, 2) + error[:, None, :, None]).reshape(b.shape)
        for weight in first, second:
            x = x + weight * (apply(x) - b)
        return x

    def iterate(c: State) -> State:
        correction = cycle(c[1])
        r = c[1] - apply(correction)
        return c[0] + correction, r, (r * r).sum()

    def step(s: State) -> State:
        r, goal = s[0] + apply(s[1]), 1e-10 * (s[0] * s[0]).sum()
        return s[0], ar.repeat_while(lambda c: c[2] > goal, iterate, (-s[1], r, (r * r).sum()))[0]

    return step


def adi_with(
    ar: Arrays, n: int, solver: Callable[[Array, float], Callable[[Array], Array]]
) -> Step:
    r, diagonal = 4.0, np.full(n, 9.0)
    diagonal[[0, -1]] += r
    along_columns = solver(diagonal, r)

    def half_step(t: Array) -> Array:
        padded = ar.xp.concatenate([-t[:1], t, -t[-1:]])
        return along_columns((t + r * (padded[2:] + padded[:-2] - 2 * t)).T)

    return lambda s: (half_step(half_step(s[0])),)


def adi_by_scan(ar: Arrays, n: int) -> Step:
    def solver(diagonal: Array, r: float) -> Callable[[Array], Array]:
        inverses = 1 / diagonal
        for j in range(1, n):
            inverses[j] = 1 / (diagonal[j] - r * r * inverses[j - 1])
        factors = ar.put(inverses)

        def solve(b: Array) -> Array:
            y = ar.scan(lambda last, row: (row[0] + r * last) * row[1], (b, factors))
            return ar.scan(lambda last, row: row[0] + r * row[1] * last, (y, factors), reverse=True)

        return solve

    return adi_with(ar, n, solver)


def adi_by_library(ar: Arrays, n: int) -> Step:
    from jax.lax.linalg import tridiagonal_solve

    def solver(diagonal: Array, r: float) -> Callable[[Array], Array]:
        lower = -r * (np.arange(n) > 0)
        bands = [ar.put(band) for band in (lower, diagonal, lower[::-1])]
        return lambda b: tridiagonal_solve(bands[0], bands[1], bands[2], b)

    return adi_with(ar, n, solver)
