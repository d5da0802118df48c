"""The programs of numpy_programs.py as parallel loops for Numba, in float32 and without fastmath.

Each takes the same arguments, allocates its scratch arrays, and returns a function that takes the
steps in place. A step, or a sweep for the pressure, is one pass over memory with its borders.

Inner loops count from 0 and only add to the index. Numba can then drop its test for a negative
index, which would keep the loop from using vectors.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import numba
import numpy as np
from arrays import Array
from numba import prange
from numpy import float32 as f32

Run = Callable[[], None]
Function = TypeVar("Function", bound=Callable[..., Any])


def serial(function: Function) -> Function:
    return cast(Function, numba.njit(function))


def inlined(function: Function) -> Function:
    return cast(Function, numba.njit(function, inline="always"))


def parallel(function: Function) -> Function:
    return cast(Function, numba.njit(function, parallel=True))


def band_edges(rows: int) -> Array:
    """Gives each thread a band of rows, which it can update in place from first to last."""
    return np.linspace(0, rows, min(numba.get_num_threads(), rows) + 1).astype(np.int64)


@inlined
def around(f: Array, i: int, j: int) -> Any:
    """The sum of the neighbours of the cell (i + 1, j + 1)."""
    return f[i + 2, j + 1] + f[i, j + 1] + f[i + 1, j + 2] + f[i + 1, j]


@inlined
def dx(f: Array, i: int, j: int) -> Any:
    return f32(0.5) * (f[i + 1, j + 2] - f[i + 1, j])


@inlined
def dy(f: Array, i: int, j: int) -> Any:
    return f32(0.5) * (f[i + 2, j + 1] - f[i, j + 1])


@inlined
def set_walls(f: Array, i: int, last_row: float) -> None:
    """Sets the cells on the walls that lie next to row i + 1."""
    f[i + 1, 0], f[i + 1, -1] = f[i + 1, 1], f[i + 1, -2]
    if i == 0:
        for j in range(f.shape[1]):
            f[0, j] = f[1, j]
    if i == f.shape[0] - 3:
        for j in range(f.shape[1]):
            f[i + 2, j] = last_row


@parallel
def plate_step(t: Array, new: Array) -> None:
    for row in prange(t.shape[0] - 2):
        # The index of a prange is unsigned, and its sum with a signed integer would be a float.
        i = numba.int64(row)
        for j in range(t.shape[1] - 2):
            here = t[i + 1, j + 1]
            new[i + 1, j + 1] = here + f32(0.2) * (around(t, i, j) - f32(4) * here)
        set_walls(new, i, 1.0)


@serial
def plate_steps(steps: int, t: Array, other: Array) -> None:
    for _ in range(steps):
        plate_step(t, other)
        t, other = other, t
    if steps % 2:
        other[:] = t


def plate(steps: int, t: Array) -> Run:
    return partial(plate_steps, steps, t, t.copy())


@parallel
def block_step(t: Array, c: Array, new: Array) -> None:
    for plane in prange(t.shape[0] - 2):
        i = numba.int64(plane) + 1
        for j in range(1, t.shape[1] - 1):
            for k in range(t.shape[2] - 2):
                here, own = t[i, j, k + 1], c[i, j, k + 1]
                new[i, j, k + 1] = here + (
                    c[i + 1, j, k + 1] * (t[i + 1, j, k + 1] - here)
                    - own * (here - t[i - 1, j, k + 1])
                    + c[i, j + 1, k + 1] * (t[i, j + 1, k + 1] - here)
                    - own * (here - t[i, j - 1, k + 1])
                    + c[i, j, k + 2] * (t[i, j, k + 2] - here)
                    - own * (here - t[i, j, k])
                )


@serial
def block_steps(steps: int, t: Array, conductivity: Array, other: Array) -> None:
    for _ in range(steps):
        block_step(t, conductivity, other)
        t, other = other, t
    if steps % 2:
        other[:] = t


def block(steps: int, t: Array, conductivity: Array) -> Run:
    return partial(block_steps, steps, t, conductivity, t.copy())


@inlined
def update_hx(ez: Array, hx: Array, i: int) -> None:
    for j in range(ez.shape[1]):
        hx[i, j] -= f32(0.5) * (ez[i + 1, j] - ez[i, j])


@parallel
def antenna_step(ez: Array, hx: Array, hy: Array, edges: Array) -> None:
    # A row of hx between two bands reads both, so it comes before either changes.
    for band in range(1, len(edges) - 1):
        update_hx(ez, hx, edges[band] - 1)
    for band in prange(len(edges) - 1):
        end = edges[band + 1]
        for i in range(edges[band], end):
            if i + 1 < end:
                update_hx(ez, hx, i)
            for j in range(ez.shape[1] - 1):
                hy[i, j] += f32(0.5) * (ez[i, j + 1] - ez[i, j])
            if 0 < i < ez.shape[0] - 1:
                for j in range(ez.shape[1] - 2):
                    curl = hy[i, j + 1] - hy[i, j] - hx[i, j + 1] + hx[i - 1, j + 1]
                    ez[i, j + 1] += f32(0.5) * curl


@serial
def antenna_steps(
    steps: int, ez: Array, hx: Array, hy: Array, pulse: Array, trace: Array, edges: Array
) -> None:
    middle = ez.shape[0] // 2
    for k in range(steps):
        antenna_step(ez, hx, hy, edges)
        ez[middle, middle] += pulse[k]
        trace[k] = ez[middle + 3, middle - 2]


def antenna(steps: int, ez: Array, hx: Array, hy: Array, pulse: Array, trace: Array) -> Run:
    return partial(antenna_steps, steps, ez, hx, hy, pulse, trace, band_edges(len(ez)))


@inlined
def update_faces(before: Array, after: Array, speed: Array, flux: Array) -> None:
    """Updates the speeds between two rows of depths, and finds the fluxes."""
    for j in range(len(speed)):
        a, b = before[j], after[j]
        speed[j] = new = speed[j] - f32(0.1) * (b - a)
        flux[j] = new * (a if new > f32(0) else b)


@parallel
def basin_step(h: Array, u: Array, v: Array, edges: Array, seams: Array, fluxes: Array) -> None:
    # A row of v between two bands reads both, so it comes before either changes.
    for band in range(1, len(edges) - 1):
        first = edges[band]
        update_faces(h[first - 1], h[first], v[first], seams[band])
    for band in prange(len(edges) - 1):
        start, end, across = edges[band], edges[band + 1], fluxes[band, 2]
        for i in range(start, end):
            above = seams[band] if i == start else fluxes[band, i % 2]
            below = seams[band + 1] if i + 1 == end else fluxes[band, (i + 1) % 2]
            if i + 1 < end:
                update_faces(h[i], h[i + 1], v[i + 1], below)
            update_faces(h[i], h[i, 1:], u[i, 1:-1], across[1:])
            for j in range(h.shape[1]):
                h[i, j] -= f32(0.1) * (across[j + 1] - across[j] + below[j] - above[j])


@serial
def basin_steps(
    steps: int, h: Array, u: Array, v: Array, edges: Array, seams: Array, fluxes: Array
) -> None:
    for _ in range(steps):
        basin_step(h, u, v, edges, seams, fluxes)


def basin(steps: int, h: Array, u: Array, v: Array) -> Run:
    edges = band_edges(len(h))
    seams = np.zeros((len(edges), h.shape[1]), f32)
    fluxes = np.zeros((len(edges) - 1, 3, h.shape[1] + 1), f32)
    return partial(basin_steps, steps, h, u, v, edges, seams, fluxes)


@inlined
def move_row(f: Array, u: Array, v: Array, new: Array, i: int) -> None:
    for j in range(f.shape[1] - 2):
        here = f[i + 1, j + 1]
        curvature = around(f, i, j) - f32(4) * here
        new[i + 1, j + 1] = here + (
            f32(0.05) * curvature - u[i + 1, j + 1] * dx(f, i, j) - v[i + 1, j + 1] * dy(f, i, j)
        )


@parallel
def move(u: Array, v: Array, moved_u: Array, moved_v: Array) -> None:
    for row in prange(u.shape[0] - 2):
        move_row(u, u, v, moved_u, numba.int64(row))
        move_row(v, u, v, moved_v, numba.int64(row))


@parallel
def relax(p: Array, new: Array, source: Array, u: Array, v: Array, is_first: bool) -> None:
    """The first sweep also finds the source."""
    for row in prange(p.shape[0] - 2):
        i = numba.int64(row)
        if is_first:
            for j in range(p.shape[1] - 2):
                source[i, j] = dx(u, i, j) + dy(v, i, j)
        for j in range(p.shape[1] - 2):
            new[i + 1, j + 1] = f32(0.25) * (around(p, i, j) - source[i, j])
        set_walls(new, i, 0.0)


@parallel
def project(moved_u: Array, moved_v: Array, p: Array, u: Array, v: Array) -> None:
    for row in prange(p.shape[0] - 2):
        i = numba.int64(row)
        for j in range(p.shape[1] - 2):
            u[i + 1, j + 1] = moved_u[i + 1, j + 1] - dx(p, i, j)
            v[i + 1, j + 1] = moved_v[i + 1, j + 1] - dy(p, i, j)


@serial
def lid_steps(steps: int, u: Array, v: Array, p: Array, scratch: tuple[Array, ...]) -> None:
    moved_u, moved_v, other, source = scratch
    for _ in range(steps):
        move(u, v, moved_u, moved_v)
        for pair in range(10):
            relax(p, other, source, moved_u, moved_v, pair == 0)
            relax(other, p, source, moved_u, moved_v, False)
        project(moved_u, moved_v, p, u, v)
        u[-1, :] = moved_u[-1, :] = f32(0.1)


def lid(steps: int, u: Array, v: Array, p: Array) -> Run:
    return partial(lid_steps, steps, u, v, p, (u.copy(), v.copy(), p.copy(), np.zeros_like(p)))
