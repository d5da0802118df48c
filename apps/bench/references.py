"""Loops, sums and sweeps, each beside a reference that Pinion itself gives."""

import json
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from workloads import MODELS

Run = Callable[..., str]
SWEEPS = """const count = 10
state u = uniform([1024, 1024], seed=1)
x = u
for _ in range(count):
    x = x + 0.2 * laplacian(x)
u <== x
"""
COPY = "const n = 1\nstate u = uniform([n, n, n], seed=1)\nu <== -u"


@dataclass(frozen=True)
class Pair:
    reference: str
    """What the first figure is."""
    measure: Callable[[Run, Path, bool], tuple[float, float]]
    """Takes a scratch folder, and whether the device is a GPU."""


def reported(run: Run, folder: Path, key: str, *words: object) -> float:
    run("pinion", "run", *words, f"--report={folder}/report.json", "--tune=off")
    return float(json.loads((folder / "report.json").read_text())[key])


def step_us(run: Run, model: object, steps: int, *words: str) -> float:
    return float(run("pinion-time", model, steps, *words, "--tune=off").split()[0])


def iteration(
    loop: str, step: str, steps: int, sizes: tuple[int, int], run: Run, folder: Path, is_gpu: bool
) -> tuple[float, float]:
    n, model = sizes[not is_gpu], f"{MODELS}/{loop}.pin"
    run("pinion", "run", model, f"--set=n={n}", "--steps=8", f"--save=iterations@1={folder}/i.npy")
    each = step_us(run, model, 8, f"n={n}") / np.load(folder / "i.npy")[1:].mean()
    return step_us(run, f"{MODELS}/{step}.pin", steps, f"n={n}"), float(each)


def axis_sum(axis: int, run: Run, folder: Path, is_gpu: bool) -> tuple[float, float]:
    (folder / "copy.pin").write_text(COPY)
    n = f"n={512 if is_gpu else 384}"
    one_step = "--steps-per-launch=1"
    copy = step_us(run, folder / "copy.pin", 40, n, one_step)
    return copy / 2, step_us(run, f"{MODELS}/axis_sum.pin", 40, n, f"axis={axis}", one_step)


def long_loop(run: Run, folder: Path, _is_gpu: bool) -> tuple[float, float]:
    (folder / "sweeps.pin").write_text(SWEEPS)
    words = [folder / "sweeps.pin", "--steps=1", f"--cache-dir={folder}"]
    short, long = (
        1e6 * reported(run, folder, "build_seconds", *words, f"--set=count={count}")
        for count in (10, 10_000)
    )
    return short, long


def sweep(run: Run, folder: Path, is_gpu: bool) -> tuple[float, float]:
    n, steps = (4096, "--steps=48000") if is_gpu else (256, "--steps=960")
    return (
        reported(run, folder, "us_per_step", f"{MODELS}/ensemble.pin", f"--set=n={n}", steps),
        reported(
            run, folder, "us_per_step", f"{MODELS}/member.pin", f"--sweep=feed=0.02:0.05:{n}", steps
        ),
    )


AS_STEP = "An iteration as a whole step"
PAIRS = {
    "cg-iteration": Pair(AS_STEP, partial(iteration, "cg_loop", "poisson_cg", 200, (4096, 1024))),
    "cg-iteration-small": Pair(
        AS_STEP, partial(iteration, "cg_loop", "poisson_cg", 200, (256, 128))
    ),
    "v-cycle": Pair(AS_STEP, partial(iteration, "multigrid_loop", "v_cycle", 24, (4096, 1024))),
    "v-cycle-small": Pair(AS_STEP, partial(iteration, "multigrid_loop", "v_cycle", 24, (256, 128))),
    **{f"sum-axis-{k}": Pair("Half of a copy", partial(axis_sum, k)) for k in range(3)},
    "build-10000-sweeps": Pair("Building 10 sweeps", long_loop),
    "sweep": Pair("Members stacked by hand", sweep),
}


def measure_pair(run: Run, pair: Pair, is_gpu: bool) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        return pair.measure(run, Path(folder), is_gpu)
