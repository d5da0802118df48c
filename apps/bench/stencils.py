"""The benchmark's stencils and filters again, as array code for the peers and for the check."""

import math
from collections.abc import Sequence

import numpy as np
from arrays import Array, Arrays, State, Step

D2Q9 = [(0, 0), (1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)]
WEIGHTS = [4 / 9] + [1 / 9] * 4 + [1 / 36] * 4
OPPOSITE = [0, 3, 4, 1, 2, 7, 8, 5, 6]


def gray_scott(ar: Arrays, _n: int) -> Step:
    def step(s: State) -> State:
        u, v = s
        reaction = u * v * v
        return (
            u + 0.16 * ar.laplacian(u, "cyclic") - reaction + 0.035 * (1 - u),
            v + 0.08 * ar.laplacian(v, "cyclic") + reaction - 0.095 * v,
        )

    return step


def wave3d(ar: Arrays, _n: int) -> Step:
    def step(s: State) -> State:
        p, previous = s
        return 2 * p - previous + 0.1 * ar.laplacian(p, "zero"), p

    return step


def equilibria(rho: Array, ux: Array, uy: Array) -> list[Array]:
    base = 1 - 1.5 * (ux * ux + uy * uy)
    along = [sum(c * u for c, u in ((cx, ux), (cy, uy)) if c) for cx, cy in D2Q9]
    return [w * rho * (base + cu * (3 + 4.5 * cu)) for w, cu in zip(WEIGHTS, along, strict=True)]


def collide(f: Sequence[Array], omega: float) -> list[Array]:
    rho = sum(f)
    ux = sum(cx * a for a, (cx, _) in zip(f, D2Q9, strict=True) if cx) / rho
    uy = sum(cy * a for a, (_, cy) in zip(f, D2Q9, strict=True) if cy) / rho
    return [a + omega * (eq - a) for a, eq in zip(f, equilibria(rho, ux, uy), strict=True)]


def lbm(ar: Arrays, _n: int) -> Step:
    def step(s: State) -> State:
        moved = [ar.xp.roll(a, (cy, cx), (0, 1)) for a, (cx, cy) in zip(s, D2Q9, strict=True)]
        return tuple(collide(moved, 1.2))

    return step


def poisson_cg(ar: Arrays, _n: int) -> Step:
    def step(s: State) -> State:
        x, r, p, rr = s
        ap = -ar.laplacian(p, "zero")
        alpha = rr / (p * ap).sum()
        r = r - alpha * ap
        rr_next = (r * r).sum()
        return x + alpha * p, r, r + (rr_next / rr) * p, rr_next

    return step


def grid(ar: Arrays, rows: int, columns: int) -> tuple[Array, Array]:
    """A column and a row of coordinates. Masks made from them cost no memory traffic."""
    return ar.put(np.arange(rows)[:, None]), ar.put(np.arange(columns)[None, :])


def cylinder(ar: Arrays, n: int) -> Step:
    y, x = grid(ar, n, 4 * n)
    inlet = equilibria(1.0, 0.1, 0.0)

    def step(s: State) -> State:
        solid = (x - 3 * n // 4) ** 2 + (y - n // 2) ** 2 < (n // 12) ** 2
        moved = [
            ar.shift(ar.shift(a, 0, cy, "cyclic"), 1, cx, "clamp")
            for a, (cx, cy) in zip(s, D2Q9, strict=True)
        ]
        relaxed = collide(moved, 1.85)
        return tuple(
            ar.xp.where(x == 0, inlet[i], ar.xp.where(solid, moved[OPPOSITE[i]], relaxed[i]))
            for i in range(9)
        )

    return step


def seismic(ar: Arrays, n: int) -> Step:
    y, x = grid(ar, n, n)
    from_edge = np.minimum(np.arange(n), np.arange(n)[::-1])
    depth = np.maximum(40 - np.minimum.outer(from_edge, from_edge), 0)
    damping = ar.put(np.exp(-((0.008 * depth) ** 2)))
    stiffness = ar.put(np.where(np.arange(n)[:, None] < n // 2, 0.16, 0.36))

    def step(s: State) -> State:
        p, vy, vx, time = s
        phase = (math.pi * (time / 50 - 1.2)) ** 2
        shot = ((y == 80) & (x == n // 2)) * ((1 - 2 * phase) * ar.xp.exp(-phase))
        vy = damping * (vy + ar.shift(p, 0, -1, "zero") - p)
        vx = damping * (vx + ar.shift(p, 1, -1, "zero") - p)
        divergence = vy - ar.shift(vy, 0, 1, "zero") + vx - ar.shift(vx, 1, 1, "zero")
        return damping * (p + stiffness * divergence) + shot, vy, vx, time + 1

    return step


def spiral(ar: Arrays, _n: int) -> Step:
    def step(s: State) -> State:
        u, v = s
        firing = 50 * u * (1 - u) * (u - (v + 0.06) * (1 / 0.75))
        spread = 0.16 * ar.laplacian(u, "clamp")
        return ar.xp.clip(u + 0.02 * firing + spread, 1e-6, 0.9999), v + 0.02 * (u - v)

    return step


def cahn_hilliard(ar: Arrays, _n: int) -> Step:
    def step(s: State) -> State:
        (c,) = s
        potential = c * c * c - c - 0.5 * ar.laplacian(c, "cyclic")
        return (c + 0.02 * ar.laplacian(potential, "cyclic"),)

    return step


def lenia(ar: Arrays, n: int) -> Step:
    distance = np.hypot(*np.mgrid[-13:14, -13:14]) / 13
    ring = np.where(distance < 0.9999, np.exp(-(((distance - 0.5) / 0.15) ** 2) / 2), 0)
    kernel = np.roll(np.pad(ring / ring.sum(), (0, n - 27)), (-13, -13), (0, 1))
    spectrum = ar.xp.fft.rfft2(ar.put(kernel))

    def step(s: State) -> State:
        (a,) = s
        potential = ar.xp.fft.irfft2(ar.xp.fft.rfft2(a) * spectrum, (n, n))
        growth = 2 * ar.xp.exp(-(((potential - 0.15) / 0.015) ** 2) / 2) - 1
        return (ar.xp.clip(a + 0.1 * growth, 0, 1),)

    return step


def conv_layer(ar: Arrays, _n: int) -> Step:
    return lambda s: (ar.conv_layer(*s), s[1])
