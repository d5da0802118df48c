"""Times whole runs that go by the model's clock beside the same runs by steps, as a Markdown table.

A figure is microseconds a step: the difference in wall time between a run and one of twice the
length, so it has the cost of reading and writing files, but not that of starting.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
from bench import ROOT, Programs, figure, print_heads, print_row

# The grid's side, and the steps of the shorter run.
SIZES = {"gpu": [(256, 1_000_000), (4096, 20_000)], "cpu": [(256, 10_000), (1024, 2_000)]}
# The steps between two outputs, and between two frames of forcing data.
INTERVAL = 1000
START = """
const n = 64
state u = uniform([n, n], seed=1)
probe mean = u.mean()
"""
STEADY = START + "clock t = time() * 0.25\n"
MODELS = {
    "steady": STEADY + "u <== u + 0.2 * laplacian(u)",
    "number": STEADY + "sensor heat = 0.0\nu <== u + 0.2 * laplacian(u) + heat",
    "grid": STEADY + "sensor heat = zeros([n, n])\nu <== u + 0.2 * laplacian(u) + heat",
    # The step is within a thousandth of the others', so the same times suit all models.
    "adaptive": START
    + "state t = 0.0\nclock t\ndt = 0.25 + 1e-4 * u.max()\nt <== t + dt\n"
    + "u <== u + 0.8 * dt * laplacian(u)",
    "frames": f"const n = 64\nclock t = time() * {INTERVAL / 4}\nprobe heat = noise([n, n], 1)",
}


def us_per_step(programs: Programs, steps: int, by_clock: bool, *arguments: str) -> float:
    def seconds(count: int) -> float:
        end = [f"--steps={count}", f"--every={INTERVAL}"]
        if by_clock:
            end = [f"--end-time={count / 4}", f"--every-time={INTERVAL / 4}"]
        start = time.perf_counter()
        programs.run("pinion", "run", *arguments, *end, "--print=mean", "--tune=off")
        return time.perf_counter() - start

    # The first run fills the cache of kernels, and is never the fastest.
    short, long = (min(seconds(count) for _ in range(3)) for count in (steps, 2 * steps))
    return 1e6 * (long - short) / steps


def print_rows(programs: Programs, folder: Path, n: int, steps: int) -> None:
    size, frames = f"--set=n={n}", 2 * steps // INTERVAL
    for name, text in MODELS.items():
        (folder / f"{name}.pin").write_text(text)
    saving = f"--save=heat@1={folder}/heat.nc"
    programs.run("pinion", "run", folder / "frames.pin", size, f"--steps={frames}", saving)
    times = np.linspace(0, steps / 2, frames + 1)
    table = np.stack([times, np.sin(times)], axis=1)
    np.savetxt(folder / "heat.csv", table, delimiter=",", header="time,heat", comments="")
    for title, model, forcing in [
        ("A fixed step", "steady", []),
        ("A step that adapts", "adaptive", []),
        ("Forcing by a number", "number", [f"--sensor=heat={folder}/heat.csv"]),
        ("Forcing by a grid", "grid", [f"--sensor=heat={folder}/heat.nc"]),
    ]:
        common = f"{folder}/{model}.pin", size
        plain = us_per_step(programs, steps, False, *common)
        clocked = us_per_step(programs, steps, True, *common, *forcing)
        print_row(title, f"{n}²", figure(plain), f"{figure(clocked)} ({clocked / plain:.2f})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", choices=list(SIZES), required=True)
    parser.add_argument("--bin", type=Path, default=ROOT / "build/bin", help="Pinion's programs")
    options = parser.parse_args()
    print_heads("Model", "Grid", "By steps", "By the clock")
    for n, steps in SIZES[options.size]:
        with tempfile.TemporaryDirectory() as folder:
            print_rows(Programs(options.bin, options.size), Path(folder), n, steps)


if __name__ == "__main__":
    main()
