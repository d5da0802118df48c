"""Gray-Scott and wave3d in Taichi, on the CPU."""

import contextlib
import sys
from typing import Any

import taichi as ti
from arrays import State
from peers import median_us
from stencils import gray_scott, wave3d
from workloads import Size, Workload

Grid: Any = ti.template()


@ti.func
def torus_laplacian(a: Grid, i: int, j: int) -> float:
    n = a.shape[0]
    rows = a[(i - 1) % n, j] + a[(i + 1) % n, j]
    return rows + a[i, (j - 1) % n] + a[i, (j + 1) % n] - 4 * a[i, j]


@ti.kernel
def gray_scott_step(u: Grid, v: Grid, u_next: Grid, v_next: Grid):
    for i, j in u:
        reaction = u[i, j] * v[i, j] * v[i, j]
        u_next[i, j] = u[i, j] + 0.16 * torus_laplacian(u, i, j) - reaction + 0.035 * (1 - u[i, j])
        v_next[i, j] = v[i, j] + 0.08 * torus_laplacian(v, i, j) + reaction - 0.095 * v[i, j]


@ti.kernel
def wave_step(p: Grid, previous: Grid):
    """The grids have a rim of zeros. The next value replaces the previous one in place."""
    n = p.shape[0] - 1
    for i, j in ti.ndrange((1, n), (1, n)):
        for k in range(1, n):
            around = p[i - 1, j, k] + p[i + 1, j, k] + p[i, j - 1, k] + p[i, j + 1, k]
            around += p[i, j, k - 1] + p[i, j, k + 1]
            previous[i, j, k] = 2 * p[i, j, k] - previous[i, j, k] + 0.1 * (around - 6 * p[i, j, k])


def time_taichi(work: Workload, size: Size, start: State) -> float | None:
    """Nothing for a workload that has no Taichi version."""
    import numpy as np

    if work.build not in (gray_scott, wave3d):
        return None
    with contextlib.redirect_stdout(sys.stderr):
        ti.init(arch=ti.cpu, fast_math=False, log_level=ti.ERROR)
    planes = start * 2 if work.build is gray_scott else tuple(np.pad(a, 1) for a in start)
    grids = [ti.field(ti.f32, plane.shape) for plane in planes]
    for grid, plane in zip(grids, planes, strict=True):
        grid.from_numpy(plane)
    step, half = gray_scott_step if work.build is gray_scott else wave_step, len(grids) // 2

    def loop() -> None:
        for _ in range(size.steps // 2):
            step(*grids)
            step(*grids[half:], *grids[:half])
        ti.sync()

    return median_us(loop, size.steps)
