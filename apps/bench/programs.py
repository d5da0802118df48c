"""Times the functions of numpy_programs.py under pinion.jit and its peers, as a Markdown table.

Pinion, JAX, torch.compile and NumPy run the functions unchanged. Numba and Devito run versions
that were written for them. Figures are microseconds a step, in float32, without compilation and
the copies to and from the device. Each contender is first checked against NumPy.
"""

from __future__ import annotations

import argparse
import operator
import os
import sys
import time
import types
from collections.abc import Callable, Collection
from functools import partial
from typing import Any
from unittest import mock

import numpy as np
import numpy_programs
from arrays import Array
from bench import TOLERANCE, figure, print_heads, print_row
from peers import as_cuda_graph, median_us
from workloads import Size

Program = Callable[..., None]
Outcome = tuple[list[Array], float]
"""The arrays after one run, and the microseconds of a step."""


def noise(shape: tuple[int, ...], seed: int) -> Array:
    return np.random.default_rng(seed).random(shape, dtype=np.float32)


INPUTS: dict[str, Callable[[int, int], list[Array]]] = {
    "plate": lambda n, _: [noise((n, n), 1)],
    "block": lambda n, _: [noise((n, n, n), 1), 0.1 + 0.05 * noise((n, n, n), 2)],
    "antenna": lambda n, steps: [
        noise((n, n), 1) - 0.5,
        noise((n - 1, n), 2) - 0.5,
        noise((n, n - 1), 3) - 0.5,
        noise((steps,), 4),
        noise((steps,), 5),
    ],
    "basin": lambda n, _: [
        1 + 0.1 * noise((n, n), 1),
        np.zeros((n, n + 1), np.float32),
        np.zeros((n + 1, n), np.float32),
    ],
    "lid": lambda n, _: [0.01 * noise((n, n), seed) for seed in range(3)],
}
SIZES = {
    "plate": {"gpu": Size(8192, 192), "cpu": Size(2048, 48)},
    "plate-small": {"gpu": Size(256, 960), "cpu": Size(256, 480)},
    "block": {"gpu": Size(512, 48), "cpu": Size(160, 12)},
    "antenna": {"gpu": Size(8192, 96), "cpu": Size(2048, 24)},
    "basin": {"gpu": Size(8192, 96), "cpu": Size(2048, 12)},
    "lid": {"gpu": Size(4096, 12), "cpu": Size(1024, 4)},
    "lid-small": {"gpu": Size(128, 96), "cpu": Size(128, 48)},
}
CHECKED = Size(33, 7)


def check(
    result: list[Array], answer: list[Array], subject: str, tolerance: float = TOLERANCE
) -> None:
    for found, wanted in zip(result, answer, strict=True):
        error = np.linalg.norm(found - wanted) / np.linalg.norm(wanted)
        if not error <= tolerance:
            sys.exit(f"{subject} is wrong, with a relative error of {error:.2e}")


class Mutable:
    """A JAX array that takes NumPy's assignments, as `.at[...].set`."""

    def __init__(self, value: Array) -> None:
        self.value, self.shape = value, value.shape

    def __getitem__(self, index: Any) -> Array:
        return self.value[index]

    def __setitem__(self, index: Any, value: Array) -> None:
        self.value = self.value.at[index].set(value)

    def apply(self, operation: Callable[[Array, Array], Array], other: Array) -> Mutable:
        self.value = operation(self.value, other)
        return self

    def __iadd__(self, other: Array) -> Mutable:
        return self.apply(operator.add, other)

    def __isub__(self, other: Array) -> Mutable:
        return self.apply(operator.sub, other)


def with_jax(program: Program, arrays: list[Array], steps: int) -> Outcome:
    """The whole loop is one program. The best of three unroll factors counts."""
    import jax

    xp = types.SimpleNamespace(
        where=jax.numpy.where, zeros_like=lambda a: Mutable(jax.numpy.zeros_like(a.value))
    )
    grids = [jax.numpy.asarray(a) for a in arrays if a.ndim > 1]
    # A call of one step uses entry 0 of a table, so each step gets a row with its own entry.
    tables = [jax.numpy.asarray(a[:, None]) for a in arrays if a.ndim == 1]

    def step(state: list[Array], rows: list[Array]) -> tuple[list[Array], list[Array]]:
        held = [Mutable(a) for a in state + rows]
        with mock.patch.object(numpy_programs, "np", xp):
            program(1, *held)
        return [a.value for a in held[: len(state)]], [a.value[0] for a in held[len(state) :]]

    def timed(unroll: int) -> Outcome:
        loop = jax.jit(lambda s, t: jax.lax.scan(step, s, t, steps, unroll=unroll))
        us = median_us(lambda: jax.block_until_ready(loop(grids, tables)), steps)
        return [np.asarray(a) for part in loop(grids, tables) for a in part], us

    return min(map(timed, (1, 2, 3)), key=operator.itemgetter(1))


def with_torch(program: Program, arrays: list[Array], steps: int) -> Outcome:
    """One step is compiled. On a GPU, the whole loop is replayed as a CUDA graph."""
    import torch

    torch.compiler.reset()
    device = "cuda" if torch.cuda.is_available() else "cpu"
    held = [torch.as_tensor(a.copy(), device=device) for a in arrays]
    rows = [[a if a.ndim > 1 else a[k : k + 1].clone() for a in held] for k in range(steps)]
    step = torch.compile(lambda *a: program(1, *a), fullgraph=True, dynamic=False)

    def loop() -> None:
        with mock.patch.object(numpy_programs, "np", torch):
            for row in rows:
                step(*row)

    loop()
    result = [
        (a if a.ndim > 1 else torch.cat([row[i] for row in rows])).cpu().numpy().copy()
        for i, a in enumerate(held)
    ]
    if device == "cpu":
        return result, median_us(loop, steps)
    return result, median_us(as_cuda_graph(loop), steps)


def with_numpy(program: Program, arrays: list[Array], steps: int) -> Outcome:
    held = [a.copy() for a in arrays]
    start = time.perf_counter()
    program(steps, *held)
    return held, (time.perf_counter() - start) / steps * 1e6


def with_pinion(program: Program, arrays: list[Array], steps: int) -> Outcome:
    """Every call copies its arrays, so the time is the difference of a long and a short call."""
    import pinion

    fast, longer = pinion.jit(program), 40 * steps

    def least_us(count: int) -> float:
        grown = [np.resize(a, count) if a.ndim == 1 else a for a in arrays]
        return min(with_numpy(fast, grown, count)[1] for _ in range(3)) * count

    result = with_numpy(fast, arrays, steps)[0]
    return result, (least_us(longer) - least_us(steps)) / (longer - steps)


def with_numba(program: Program, arrays: list[Array], steps: int) -> Outcome:
    import numba_programs

    held = [a.copy() for a in arrays]
    run = getattr(numba_programs, program.__name__)(steps, *held)
    run()
    return [a.copy() for a in held], median_us(run, steps)


def with_devito(program: Program, arrays: list[Array], steps: int) -> Outcome:
    """The better of Devito's default blocks and one other choice counts."""
    import devito_programs

    def timed(blocking: str) -> Outcome:
        problem = getattr(devito_programs, program.__name__)(steps, *arrays)
        run = problem.prepare(blocking)
        run()
        return [np.array(a) for a in problem.results], median_us(run, steps)

    default, other = map(timed, devito_programs.blockings(arrays[0].ndim))
    # The check against NumPy sees only the faster one.
    check(other[0], default[0], f"{program.__name__}: devito with other blocks")
    return min(default, other, key=operator.itemgetter(1))


CONTENDERS = {
    "pinion": with_pinion,
    "jax": with_jax,
    "torch": with_torch,
    "numpy": with_numpy,
    "numba": with_numba,
    "devito": with_devito,
}
DEFAULT_CONTENDERS = {"gpu": ["pinion", "jax", "torch"], "cpu": list(CONTENDERS)}


def measure(contender: str, name: str, size: Size) -> float:
    """The microseconds of a step, once the contender agrees with NumPy on a small grid."""
    kind = name.removesuffix("-small")

    def run(contender: str, size: Size) -> Outcome:
        arrays = INPUTS[kind](size.n, size.steps)
        return CONTENDERS[contender](getattr(numpy_programs, kind), arrays, size.steps)

    check(run(contender, CHECKED)[0], run("numpy", CHECKED)[0], f"{name}: {contender}")
    return run(contender, size)[1]


def cell(contender: str, us: dict[str, float]) -> str:
    if contender == "pinion" or "pinion" not in us:
        return figure(us[contender])
    return f"{figure(us[contender])} ({us[contender] / us['pinion']:.2f}×)"


def names_from(choices: Collection[str], text: str) -> list[str]:
    names = text.split(",")
    for name in names:
        if name not in choices:
            raise argparse.ArgumentTypeError(f"'{name}' is not one of {', '.join(choices)}")
    return names


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", choices=["gpu", "cpu"], required=True)
    parser.add_argument(
        "--with",
        dest="contenders",
        type=partial(names_from, CONTENDERS),
        metavar="NAME,...",
        help=f"of {', '.join(CONTENDERS)}; by default the first three on gpu, and all on cpu",
    )
    parser.add_argument(
        "--only", type=partial(names_from, SIZES), metavar="NAME,...", help=f"of {', '.join(SIZES)}"
    )
    args = parser.parse_args()
    # JAX would otherwise take most of the GPU's memory for good.
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    os.environ["PINION_EXECUTION_MODE"] = args.size
    if args.size == "cpu":
        os.environ.update(CUDA_VISIBLE_DEVICES="", JAX_PLATFORMS="cpu")

    contenders = args.contenders or DEFAULT_CONTENDERS[args.size]
    ratios = " In brackets: how many times as fast Pinion is." if "pinion" in contenders else ""
    print(f"NumPy programs, in µs a step.{ratios}")
    print_heads("Program", "n", *contenders)
    for name in args.only or SIZES:
        size = SIZES[name][args.size]
        us = {contender: measure(contender, name, size) for contender in contenders}
        print_row(name, str(size.n), *(cell(contender, us) for contender in contenders))


if __name__ == "__main__":
    main()
