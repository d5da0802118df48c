"""The programs of numpy_programs.py for Devito, in float32, with OpenMP and default optimisations.

None is left out. Each takes the same arguments, and is one operator with the time loop inside.
Devito's defaults include fast math, which the other contenders do without.
"""

import math
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import devito
import numpy as np
import sympy
from arrays import Array
from devito import Eq

devito.configuration["language"] = "openmp"
devito.configuration["log-level"] = "ERROR"

Field = Any
Equation = Any


def blockings(axes: int) -> tuple[str, str]:
    """Devito gives a 2-D grid no blocks to tune, and deals its rows to the threads in turn.

    A band of rows for each thread can suit the caches better.
    """
    return "default", "tuned" if axes > 2 else "bands"


@dataclass(frozen=True)
class Problem:
    equations: list[Equation]
    iterations: int
    results: list[Array]
    """Views of Devito's memory, which hold the program's arrays after the first run."""

    def prepare(self, blocking: str) -> Callable[[], object]:
        """Compiles the operator, and returns a function that takes the steps."""
        has_bands = blocking == "bands"
        operator = devito.Operator(self.equations, opt=("advanced", {"blockinner": has_bands}))
        # Devito would count only physical cores, where the others use every CPU.
        threads = len(os.sched_getaffinity(0))
        rows, columns = self.results[0].shape[-2:]
        band = {"x": math.ceil(rows / threads), "y": columns}
        sizes = {
            d.step.name: band[d.root.name]
            for d in operator.dimensions
            if has_bands and d.is_Block and d.step != 1
        }
        values = operator.arguments(
            time_m=0,
            time_M=self.iterations - 1,
            nthreads=threads,
            # In preemptive mode, the tuner works on copies of the fields.
            autotune=("aggressive", "preemptive") if blocking == "tuned" else False,
            **sizes,
        )
        # `Operator.apply` would spend milliseconds of each call on its arguments, in Python.
        return partial(operator.cfunction, *(values[p.name] for p in operator.parameters))


def grid_like(a: Array) -> Any:
    return devito.Grid(shape=a.shape, dtype=np.float32)


def field(name: str, grid: Any, start: Array | None = None) -> Field:
    f = devito.Function(name=name, grid=grid, space_order=1)
    if start is not None:
        f.data[:] = start
    return f


def in_place(name: str, grid: Any, start: Array) -> Field:
    """A field with one buffer for all steps. A smaller array fills its first rows and columns."""
    f = devito.TimeFunction(name=name, grid=grid, space_order=1, save=devito.Buffer(1))
    f.data[0, : start.shape[0], : start.shape[1]] = start
    return f


def stepped(name: str, grid: Any, start: Array) -> Field:
    """A field with a buffer for this step and one for the next."""
    f = devito.TimeFunction(name=name, grid=grid, space_order=1)
    f.data[:] = start
    return f


def shifted(f: Field, axis: int, by: int) -> Field:
    dimension = f.grid.dimensions[axis]
    return f.subs(dimension, dimension + by * dimension.spacing)


def around(f: Field) -> Any:
    return sum(shifted(f, axis, by) for axis in (0, 1) for by in (1, -1))


def walls(f: Field, last_row: float) -> list[Equation]:
    """For the next step, sets the last row, and gives the other walls the values next to them."""
    (x, y), (rows, columns), after = f.grid.dimensions, f.grid.shape, f.grid.stepping_dim + 1
    return [
        Eq(f[after, 0, y], f[after, 1, y]),
        Eq(f[after, rows - 1, y], last_row),
        Eq(f[after, x, 0], f[after, x, 1]),
        Eq(f[after, x, columns - 1], f[after, x, columns - 2]),
    ]


def plate(steps: int, start: Array) -> Problem:
    grid = grid_like(start)
    t = stepped("heat", grid, start)
    inner = Eq(t.forward, t + 0.2 * (around(t) - 4 * t), subdomain=grid.interior)
    return Problem([inner, *walls(t, 1.0)], steps, [t.data[steps % 2]])


def block(steps: int, start: Array, conductivity: Array) -> Problem:
    grid = grid_like(start)
    t, c = stepped("heat", grid, start), field("c", grid, conductivity)
    change = sum(
        shifted(c, axis, 1) * (shifted(t, axis, 1) - t) - c * (t - shifted(t, axis, -1))
        for axis in range(3)
    )
    inner = Eq(t.forward, t + change, subdomain=grid.interior)
    return Problem([inner], steps, [t.data[steps % 2], c.data])


def antenna(steps: int, ez0: Array, hx0: Array, hy0: Array, pulse0: Array, _: Array) -> Problem:
    """With a spare row in hx and a spare column in hy, one loop updates both."""
    grid, middle = grid_like(ez0), len(ez0) // 2
    ez, hx, hy = in_place("ez", grid, ez0), in_place("hx", grid, hx0), in_place("hy", grid, hy0)
    pulse, trace = (
        devito.Function(name=name, dimensions=(grid.time_dim,), shape=(steps,), dtype=np.float32)
        for name in ("pulse", "trace")
    )
    pulse.data[:] = pulse0
    after = grid.stepping_dim + 1
    curl = hy.forward - shifted(hy.forward, 1, -1) - hx.forward + shifted(hx.forward, 0, -1)
    equations = [
        Eq(hx.forward, hx - 0.5 * (shifted(ez, 0, 1) - ez)),
        Eq(hy.forward, hy + 0.5 * (shifted(ez, 1, 1) - ez)),
        Eq(ez.forward, ez + 0.5 * curl, subdomain=grid.interior),
        Eq(ez[after, middle, middle], ez[after, middle, middle] + pulse),
        Eq(trace, ez[after, middle + 3, middle - 2]),
    ]
    results = [ez.data[0], hx.data[0, :-1], hy.data[0, :, :-1], pulse.data, trace.data]
    return Problem(equations, steps, results)


def basin(steps: int, h0: Array, u0: Array, v0: Array) -> Problem:
    """The speeds through the walls must start as 0. Those of the far walls lie in the halo."""
    grid = grid_like(h0)
    x, y = grid.dimensions
    h, u, v = stepped("h", grid, h0), field("u", grid, u0[:, :-1]), field("v", grid, v0[:-1])

    def outflow(speed: Field, axis: int) -> Any:
        def flux(face: int) -> Any:
            s, before, after = (
                shifted(f, axis, by) for f, by in ((speed, face), (h, face - 1), (h, face))
            )
            return devito.Max(s, 0) * before + devito.Min(s, 0) * after

        return flux(1) - flux(0)

    each_step = partial(Eq, implicit_dims=grid.time_dim)
    equations = [
        # To share a loop, both cover the whole grid, and the near walls are then closed again.
        Eq(u, u - 0.1 * (h - shifted(h, 1, -1))),
        Eq(v, v - 0.1 * (h - shifted(h, 0, -1))),
        each_step(u[x, 0], 0),
        each_step(v[0, y], 0),
        Eq(h.forward, h - 0.1 * (outflow(u, 1) + outflow(v, 0))),
    ]
    results = [h.data[steps % 2], u.data_with_halo[1:-1, 1:], v.data_with_halo[1:, 1:-1]]
    return Problem(equations, steps, results)


def lid(steps: int, u0: Array, v0: Array, p0: Array) -> Problem:
    """Devito's time counts the sweeps. The rest of a step goes with its first and last sweep."""
    grid, sweeps = grid_like(u0), 20
    u, moved_u = field("u", grid, u0), field("moved_u", grid, u0)
    v, moved_v = field("v", grid, v0), field("moved_v", grid, v0)
    p, source = stepped("p", grid, p0), field("source", grid)

    def in_sweep(number: int) -> Any:
        condition = sympy.Eq(grid.time_dim % sweeps, number)
        return devito.ConditionalDimension(f"sweep{number}", grid.time_dim, condition=condition)

    def inner(when: Any, f: Field, value: Any) -> Equation:
        # The axes are listed so that Devito keeps the time loop outside their loops.
        axes = grid.interior.dimensions
        return Eq(f, value, subdomain=grid.interior, implicit_dims=(grid.time_dim, when, *axes))

    def slope(f: Field, axis: int) -> Any:
        return 0.5 * (shifted(f, axis, 1) - shifted(f, axis, -1))

    def moved(f: Field) -> Any:
        return f + 0.05 * (around(f) - 4 * f) - u * slope(f, 1) - v * slope(f, 0)

    first, last, y = in_sweep(0), in_sweep(sweeps - 1), grid.dimensions[1]
    equations = [
        inner(first, moved_u, moved(u)),
        inner(first, moved_v, moved(v)),
        inner(first, source, slope(moved_u, 1) + slope(moved_v, 0)),
        Eq(p.forward, 0.25 * (around(p) - source), subdomain=grid.interior),
        *walls(p, 0.0),
        inner(last, u, moved_u - slope(p.forward, 1)),
        inner(last, v, moved_v - slope(p.forward, 0)),
        Eq(u[len(u0) - 1, y], 0.1, implicit_dims=(grid.time_dim, last, y)),
    ]
    return Problem(equations, steps * sweeps, [u.data, v.data, p.data[0]])
