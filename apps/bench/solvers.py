"""The benchmark's solvers again, as array code for the peers and for the check."""

import itertools

import numpy as np
from arrays import Array, Arrays, State, Step


def acoustic3d(ar: Arrays, n: int) -> Step:
    weights, i = [-205 / 72, 8 / 5, -1 / 5, 8 / 315, -1 / 560], np.arange(n)
    rim = ar.put(1e-4 * np.maximum(20 - np.minimum(i, n - 1 - i), 0) ** 2.0)
    z, y, x = (ar.put(1.0 * (i == k)) for k in (n // 4, n // 2, n // 2))

    def step(s: State) -> State:
        courant2, p, previous, time = s
        damping = ar.xp.maximum(ar.xp.maximum(rim[:, None, None], rim[:, None]), rim)
        padded = ar.pad(p, 4)

        def at(axis: int, k: int) -> Array:
            return padded[
                tuple(slice(4 + k * (a == axis), n + 4 + k * (a == axis)) for a in range(3))
            ]

        pairs = itertools.product(range(3), range(1, 5))
        curvature = 3 * weights[0] * p + sum(weights[k] * (at(a, k) + at(a, -k)) for a, k in pairs)
        shot = z[:, None, None] * y[:, None] * x * ar.xp.sin(0.2 * time)
        free = 2 * p - (1 - damping) * previous + courant2 * curvature
        return courant2, free / (1 + damping) + shot, p, time + 1

    return step


def fdtd3d(ar: Arrays, _n: int) -> Step:
    def ahead(f: Array, axis: int) -> Array:
        return ar.shift(f, axis, -1, "zero") - f

    def behind(f: Array, axis: int) -> Array:
        return f - ar.shift(f, axis, 1, "zero")

    def step(s: State) -> State:
        gain, ez, ey, ex, hz, hy, hx = s
        hx = hx - 0.5 * (ahead(ez, 1) - ahead(ey, 0))
        hy = hy - 0.5 * (ahead(ex, 0) - ahead(ez, 2))
        hz = hz - 0.5 * (ahead(ey, 2) - ahead(ex, 1))
        ez = ez + gain * (behind(hy, 2) - behind(hx, 1))
        ey = ey + gain * (behind(hx, 0) - behind(hz, 2))
        ex = ex + gain * (behind(hz, 1) - behind(hy, 0))
        return gain, ez, ey, ex, hz, hy, hx

    return step


def lbm3d(ar: Arrays, _n: int) -> Step:
    links = [c for c in itertools.product((-1, 0, 1), repeat=3) if np.dot(c, c) < 3]
    weights = [(1 / 3, 1 / 18, 1 / 36)[np.dot(c, c)] for c in links]

    def step(s: State) -> State:
        f = [ar.xp.roll(a, c, (0, 1, 2)) for a, c in zip(s, links, strict=True)]
        rho = sum(f)
        u = [
            sum(c[axis] * a for a, c in zip(f, links, strict=True) if c[axis]) / rho
            for axis in range(3)
        ]
        base = 1 - 1.5 * sum(v * v for v in u)
        along = [sum(k * v for k, v in zip(c, u, strict=True) if k) for c in links]
        return tuple(
            a + 1.2 * (w * rho * (base + cu * (3 + 4.5 * cu)) - a)
            for a, w, cu in zip(f, weights, along, strict=True)
        )

    return step


def weno(a: Array, b: Array, c: Array, d: Array, e: Array) -> Array:
    w0 = 0.1 / (1e-6 + 13 / 12 * (a - 2 * b + c) ** 2 + 0.25 * (a - 4 * b + 3 * c) ** 2) ** 2
    w1 = 0.6 / (1e-6 + 13 / 12 * (b - 2 * c + d) ** 2 + 0.25 * (b - d) ** 2) ** 2
    w2 = 0.3 / (1e-6 + 13 / 12 * (c - 2 * d + e) ** 2 + 0.25 * (3 * c - 4 * d + e) ** 2) ** 2
    total = w0 * (2 * a - 7 * b + 11 * c) + w1 * (5 * c - b + 2 * d) + w2 * (2 * c + 5 * d - e)
    return total / (6 * (w0 + w1 + w2))


def euler(ar: Arrays, _n: int) -> Step:
    xp = ar.xp

    def flux(q: State, axis: int) -> tuple[list[Array], Array]:
        volume = 1 / q[0]
        v, p = q[1 + axis] * volume, 0.4 * (q[3] - 0.5 * (q[1] ** 2 + q[2] ** 2) * volume)
        f = [q[1 + axis], q[1] * v, q[2] * v, (q[3] + p) * v]
        f[1 + axis] = f[1 + axis] + p
        return f, xp.abs(v) + xp.sqrt(1.4 * p * volume)

    def outflow(q: State, axis: int) -> list[Array]:
        left, right = (
            tuple(weno(*(xp.roll(c, -k, axis) for k in ks)) for c in q)
            for ks in ((-2, -1, 0, 1, 2), (3, 2, 1, 0, -1))
        )
        (fl, sl), (fr, sr) = flux(left, axis), flux(right, axis)
        faces = [
            0.5 * (fl[k] + fr[k] - xp.maximum(sl, sr) * (right[k] - left[k])) for k in range(4)
        ]
        return [f - xp.roll(f, 1, axis) for f in faces]

    def step(q0: State) -> State:
        dt, q = 0.4 / xp.maximum(flux(q0, 0)[1], flux(q0, 1)[1]).max(), q0
        for kept in (0, 3 / 4, 1 / 3):
            terms = zip(q0, q, outflow(q, 0), outflow(q, 1), strict=True)
            q = tuple(kept * old + (1 - kept) * (c - dt * (a + b)) for old, c, a, b in terms)
        return q

    return step


def projection(ar: Arrays, _n: int) -> Step:
    def slope(f: Array, axis: int, border: str = "zero") -> Array:
        return 0.5 * (ar.shift(f, axis, -1, border) - ar.shift(f, axis, 1, border))

    @ar.part
    def advect(v: Array, u: Array) -> State:
        v, u = (
            f - u * slope(f, 1) - v * slope(f, 0) + 0.05 * ar.laplacian(f, "zero") for f in (v, u)
        )
        return v, u, slope(v, 0) + slope(u, 1)

    @ar.part
    def sweep(p: Array, source: Array) -> Array:
        return p + 0.25 * (ar.laplacian(p, "clamp") - source)

    @ar.part
    def correct(v: Array, u: Array, p: Array) -> State:
        return v - slope(p, 0, "clamp"), u - slope(p, 1, "clamp"), p

    def step(s: State) -> State:
        v, u, source = advect(*s[:2])
        return tuple(correct(v, u, ar.repeat(50, lambda p: sweep(p, source), s[2])))

    return step


def multigrid(ar: Arrays, n: int) -> Step:
    def residual(x: Array, b: Array, mass: float) -> Array:
        return b + ar.laplacian(x, "cyclic") - mass * x

    def smooth(x: Array, b: Array, mass: float) -> Array:
        for _ in range(2):
            x = x + 0.8 / (4 + mass) * residual(x, b, mass)
        return x

    def cycle(x: Array, b: Array, mass: float, m: int) -> Array:
        x, h = smooth(x, b, mass), m // 2
        if m > 4:
            coarse = residual(x, b, mass).reshape(h, 2, h, 2).sum((1, 3))
            error = cycle(ar.xp.zeros_like(coarse), coarse, 4 * mass, h)
            x = (x.reshape(h, 2, h, 2) + error[:, None, :, None]).reshape(m, m)
        return smooth(x, b, mass)

    return lambda s: (s[0], cycle(s[1], s[0], 16 / n**2, n))


def ensemble(ar: Arrays, n: int) -> Step:
    feed = ar.put((0.02 + 0.03 * np.arange(n) / n)[:, None, None])

    def step(s: State) -> State:
        u, v = s
        cu, cv = (
            sum(ar.xp.roll(f, by, axis) for axis in (1, 2) for by in (1, -1)) - 4 * f for f in s
        )
        return u + 0.16 * cu - u * v * v + feed * (1 - u), v + 0.08 * cv + u * v * v - (
            feed + 0.06
        ) * v

    return step


def walls(ar: Arrays, n: int) -> Step:
    first, last = (ar.put(1.0 * (np.arange(n) == k)) > 0 for k in (0, n - 1))

    def step(s: State) -> State:
        inner, where = s[0] + 0.2 * ar.laplacian(s[0], "zero"), ar.xp.where
        rows = where(first[:, None], inner[1:2], where(last[:, None], 1, inner))
        return (where(first, rows[:, 1:2], where(last, rows[:, -2:-1], rows)),)

    return step
