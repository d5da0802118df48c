"""Times everyday changes to a model beside the model without them."""

import json
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

HEAT = """const n = 64
size = [n, n]
state u = uniform(size, seed=1)
"""
WAVE = """const n = 64
size = [n, n]
state p = 0.01 * uniform(size, seed=1)
state previous = 0.01 * uniform(size, seed=1)
state courant2 = 0.1 + 0.1 * uniform(size, seed=2)
previous <== p
free = 2 * p - previous + courant2 * laplacian(p)
"""
PLAIN_HEAT = HEAT + "u <== u + 0.2 * laplacian(u)\n"
PLAIN_WAVE = WAVE + "p <== free\n"
SLICES = """g = pad(u, 1)
u <== u + 0.2 * (g[2:, 1:-1] + g[:-2, 1:-1] + g[1:-1, 2:] + g[1:-1, :-2] - 4 * u)
"""
SENSOR = "sensor power = 0\nu <== u + 0.2 * laplacian(u) + 1e-3 * power\n"
RECEIVERS = "sample(p, field([[n / 3 + 0.25, k * n / 33] for k in range(1, 33)], 1))"
SOURCE = """places = field([[n / 2 + 0.3, n / 2], [n / 4, n / 3]], 1)
p <== free + scatter(field([1, -1]) * sin(0.2 * time()), places, size)
"""


@dataclass(frozen=True)
class Change:
    plain: str
    changed: str
    options: tuple[str, ...] = ()


def recording(plain: str, value: str) -> Change:
    return Change(plain, f"{plain}probe kept = {value}\n", ("--save=kept@1={folder}/kept.npy",))


CHANGES = {
    "slices": Change(PLAIN_HEAT, HEAT + SLICES),
    "sensor": Change(PLAIN_HEAT, HEAT + SENSOR, ("--sensor=power={folder}/table.npy",)),
    "recorded-mean": recording(PLAIN_HEAT, "field_reduce_mean(u)"),
    "recorded-line": recording(PLAIN_WAVE, "p[n // 4, ::8]"),
    "off-grid-receivers": recording(PLAIN_WAVE, RECEIVERS),
    "off-grid-source": Change(PLAIN_WAVE, WAVE + SOURCE),
}
SIZES = {"gpu": (8192, 1920), "cpu": (4096, 96)}


def time_model(
    run: Callable[..., str], size: str, text: str, options: tuple[str, ...] = ()
) -> float:
    """The report's microseconds a step, from the better of two runs."""
    n, steps = SIZES[size]
    with tempfile.TemporaryDirectory() as folder:
        model, report = Path(folder, "model.pin"), Path(folder, "report.json")
        model.write_text(text)
        np.save(f"{folder}/table.npy", np.sin(np.arange(steps + 1, dtype=np.float32)))
        given = [option.format(folder=folder) for option in options]
        times = []
        for _ in range(2):
            run(
                "pinion",
                "run",
                model,
                f"--set=n={n}",
                f"--steps={steps}",
                f"--report={report}",
                *given,
            )
            times.append(float(json.loads(report.read_text())["us_per_step"]))
    return min(times)
