"""Times the value and gradient of losses through a run, in Pinion and JAX, as a Markdown table.

Figures are microseconds a step of a whole call in float32, without compilation. The arguments and
the gradient stay on the device. Each contender runs in a process of its own, and Pinion is checked
against JAX at the size that is timed.
"""

from __future__ import annotations

import argparse
import multiprocessing
import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any, NamedTuple

import numpy as np
from arrays import Array
from bench import figure, print_heads, print_row
from peers import median_us
from programs import check, noise

# The side of the grid, and the square root of the number of steps.
SIZES = {"gpu": (4096, 32), "cpu": (512, 16)}
# The rounding of float32 adds up over a thousand steps.
TOLERANCE = 2e-3


def wave_step(xp: Any, courant2: Array, p: Array, previous: Array) -> tuple[Array, Array]:
    q = xp.pad(p, 1)
    laplacian = q[:-2, 1:-1] + q[2:, 1:-1] + q[1:-1, :-2] + q[1:-1, 2:] - 4 * p
    return 2 * p - previous + courant2 * laplacian, p


def gray_scott_step(xp: Any, rates: Array, u: Array, v: Array) -> tuple[Array, Array]:
    def laplacian(x: Array) -> Array:
        return xp.roll(x, 1, 0) + xp.roll(x, -1, 0) + xp.roll(x, 1, 1) + xp.roll(x, -1, 1) - 4 * x

    return (
        u + rates[0] * laplacian(u) - u * v * v + rates[2] * (1 - u),
        v + rates[1] * laplacian(v) + u * v * v - (rates[2] + rates[3]) * v,
    )


def inversion(courant2: Array, p: Array, previous: Array, steps: int) -> Any:
    """The misfit of a row of receivers, as a function of a velocity model."""
    misfit = 0.0
    for _ in range(steps):
        misfit += (p[len(p) // 4] ** 2).sum()
        p, previous = wave_step(np, courant2, p, previous)
    return misfit


def inversion_from_traces(courant2: Array, p: Array, previous: Array, steps: int) -> Any:
    """The same misfit, from an array of all that the receivers record."""
    traces = np.zeros((steps, p.shape[1]), p.dtype)
    for step in range(steps):
        traces[step] = p[len(p) // 4]
        p, previous = wave_step(np, courant2, p, previous)
    return (traces**2).sum()


def calibration(rates: Array, u: Array, v: Array, steps: int) -> Any:
    """A loss on the last state of Gray-Scott, as a function of its four rates."""
    for _ in range(steps):
        u, v = gray_scott_step(np, rates, u, v)
    return (v**2).mean()


PROBLEMS: dict[str, Callable[..., Any]] = {
    "inversion": inversion,
    "inversion-from-traces": inversion_from_traces,
    "calibration": calibration,
}


def arguments(name: str, n: int) -> list[Array]:
    first, second = noise((n, n), 1), noise((n, n), 2)
    if name != "calibration":
        return [0.1 + 0.1 * first, 0.01 * second, 0.01 * second]
    patches = (np.indices((n, n)) % 64 < 20).all(0).astype(np.float32)
    rates = np.array([0.16, 0.08, 0.035, 0.06], np.float32)
    return [rates, 1 - 0.5 * patches - 0.02 * first, 0.25 * patches + 0.02 * second]


class Outcome(NamedTuple):
    value_and_gradient: list[Array]
    forward_us: float
    gradient_us: float
    bytes: int


def with_jax(name: str, n: int, root: int) -> Outcome:
    """The run is a scan of scans with checkpoints. The faster way to keep a segment counts."""
    import jax
    import jax.numpy as jnp

    def loss_with(keep: Callable[[Any], Any]) -> Callable[..., Any]:
        def loss(x: Array, *start: Array) -> Any:
            def step(state: Any, _: None) -> Any:
                if name != "calibration":
                    return wave_step(jnp, x, *state), state[0][n // 4]
                return gray_scott_step(jnp, x, *state), None

            segment = jax.checkpoint(lambda s, _: jax.lax.scan(keep(step), s, None, root, unroll=2))
            last, traces = jax.lax.scan(segment, start, None, root)
            return (traces**2).sum() if name != "calibration" else (last[1] ** 2).mean()

        return loss

    held = [jnp.asarray(a) for a in arguments(name, n)]

    def timed(function: Any) -> tuple[float, Any]:
        compiled = jax.jit(function).lower(*held).compile()
        return median_us(lambda: jax.block_until_ready(compiled(*held)), root**2), compiled

    losses = [loss_with(keep) for keep in (lambda step: step, jax.checkpoint)]
    us, best = min((timed(jax.value_and_grad(loss)) for loss in losses), key=lambda x: x[0])
    memory = best.memory_analysis()
    used = memory.temp_size_in_bytes + memory.argument_size_in_bytes + memory.output_size_in_bytes
    return Outcome([np.asarray(x) for x in best(*held)], timed(losses[0])[0], us, used)


def with_pinion(name: str, n: int, root: int) -> Outcome:
    import pinion

    given = arguments(name, n)
    # These are as many snapshots as JAX's outer scan keeps.
    both = pinion.value_and_grad(PROBLEMS[name], memory=root * (given[1].nbytes + given[2].nbytes))
    forward = pinion.jit(PROBLEMS[name])
    held, steps = [pinion.to_device(a) if a.ndim > 1 else a for a in given], root**2
    results = [np.asarray(x) for x in both(*held, steps)]
    used = both.reports[0].device_bytes + sum(a.nbytes for a in given)
    forward_us = median_us(lambda: forward(*held, steps), steps)
    return Outcome(results, forward_us, median_us(lambda: both(*held, steps), steps), used)


def alone(contender: Callable[[str, int, int], Outcome], name: str, size: str) -> Outcome:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(contender, name, *SIZES[size]).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", choices=list(SIZES), required=True)
    size = parser.parse_args().size
    os.environ["PINION_EXECUTION_MODE"] = size
    if size == "cpu":
        os.environ.update(CUDA_VISIBLE_DEVICES="", JAX_PLATFORMS="cpu")

    n, root = SIZES[size]
    print(f"{root**2} steps of a {n}² grid, in µs a step.")
    print_heads("Problem", "Contender", "Forward", "Value and gradient", "Memory in MiB")
    for name in PROBLEMS:
        jax, ours = (alone(contender, name, size) for contender in (with_jax, with_pinion))
        check(ours.value_and_gradient, jax.value_and_gradient, f"{name}: pinion", TOLERANCE)
        ratio = f" ({jax.gradient_us / ours.gradient_us:.2f}×)"
        for contender, found, note in [("JAX", jax, ""), ("Pinion", ours, ratio)]:
            times = figure(found.forward_us), figure(found.gradient_us) + note
            print_row(name, contender, *times, f"{found.bytes / 2**20:,.0f}")


if __name__ == "__main__":
    main()
