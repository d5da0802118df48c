"""Checks Pinion's results, times it beside its peers, and prints the ratios as a Markdown table."""

import argparse
import functools
import importlib
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from arrays import State
from cliffs import CHANGES, time_model
from host_loops import HOST_LOOPS, STEPS, HostLoop
from peers import torch_arrays
from references import PAIRS, measure_pair
from workloads import WORKLOADS, Size, Workload

ROOT = Path(__file__).resolve().parents[2]
TOLERANCE = 2e-4
PEERS = {"jax": "peers", "torch": "peers", "taichi": "taichi_peer"}


@dataclass(frozen=True)
class Programs:
    """Pinion's programs, held to one kind of device."""

    folder: Path
    mode: str

    def run(self, name: str, *arguments: object) -> str:
        command = [str(self.folder / name), *map(str, arguments), f"--execution-mode={self.mode}"]
        return subprocess.check_output(command, cwd=ROOT, text=True)


def pinion_states(programs: Programs, work: Workload, size: Size, *switches: str) -> list[State]:
    """Pinion's planes at time 0, and after the checked steps."""
    with tempfile.TemporaryDirectory() as folder:
        saves = [f"--save={name}={folder}/{name}.npy" for name in work.states]
        options = [
            f"--set=n={size.n}",
            *(f"--{name}={work.checked_steps}" for name in ("steps", "every")),
        ]
        programs.run("pinion", "run", work.model, *options, *saves, *work.switches, *switches)
        series = [np.load(f"{folder}/{name}.npy") for name in work.states]
    return [tuple(plane for a in series for plane in work.arrange(a[k])) for k in (0, 1)]


def checked_start(programs: Programs, work: Workload, size: Size) -> State:
    """The initial state, once Pinion's steps from it agree with float64 array code."""
    start, end = pinion_states(programs, work, size, "--tune=off")
    end_of_single_steps = pinion_states(programs, work, size, "--steps-per-launch=1")[1]
    if not all(np.array_equal(a, b) for a, b in zip(end, end_of_single_steps, strict=True)):
        sys.exit(f"{work.model}: time blocking changed the result")

    start += (np.float32(0),) if work.has_clock else ()
    ar = torch_arrays("float64")
    state, step = tuple(map(ar.put, start)), work.build(ar, size.n)
    for _ in range(work.checked_steps):
        state = step(state)
    for found, wanted in zip(end, state, strict=False):
        error = float(
            ar.xp.linalg.vector_norm(ar.put(found) - wanted) / ar.xp.linalg.vector_norm(wanted)
        )
        if not error < TOLERANCE:
            sys.exit(f"{work.model}: a plane is wrong, with a relative error of {error:.2e}")
    return start


def time_pinion(programs: Programs, work: Workload, size: Size, *switches: str) -> float:
    recorded = [f"@{work.recorded[0]}"] if work.recorded else []
    arguments = [work.model, size.steps, f"n={size.n}", *recorded, *work.switches, *switches]
    return float(programs.run("pinion-time", *arguments).split()[0])


def figure(us: float | None) -> str:
    return "" if us is None else f"{us:,.0f}" if us >= 100 else f"{us:.3g}"


def measure(
    programs: Programs, work: Workload, size: Size, peers: list[str], tune: bool
) -> list[str]:
    start = checked_start(programs, work, size)
    timers = [getattr(importlib.import_module(PEERS[peer]), f"time_{peer}") for peer in peers]
    theirs = [timer(work, size, start) for timer in timers]
    fastest = min((us for us in theirs if us is not None), default=float("nan"))
    modes = [["--tune=off", "--steps-per-launch=1"], ["--tune=off"]] + [["--tune=full"]] * tune
    ours = [time_pinion(programs, work, size, *switches) for switches in modes]
    return [
        str(size.n),
        *map(figure, theirs),
        *(f"{figure(us)} ({fastest / us:.2f}×)" for us in ours),
    ]


def measure_host_loop(programs: Programs, loop: HostLoop, peers: list[str]) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        np.save(f"{folder}/{loop.given[0]}.npy", loop.given[1]())
        ours = float(
            programs.run("pinion-loops", loop.model, STEPS, f"folder={folder}", *loop.options)
        )
        error = np.abs(np.load(f"{folder}/result.npy") - loop.answer()).max()
    if not error < loop.tolerance:
        sys.exit(f"{loop.model}: the result is wrong, by up to {error:.2e}")
    theirs = [loop.peers[peer]() if peer in loop.peers else None for peer in peers]
    fastest = min((us for us in theirs if us is not None), default=float("nan"))
    return ["", *map(figure, theirs), "", f"{figure(ours)} ({fastest / ours:.2f}×)"]


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def print_heads(*heads: str) -> None:
    print("\n|", " | ".join(heads), "|\n|" + "---|" * len(heads), flush=True)


def print_comparison(programs: Programs, names: list[str], peers: list[str], tune: bool) -> None:
    ours = ["Pinion, one step a launch", "Pinion"] + ["Pinion, tuned"] * tune
    print_heads("Workload", "n", *peers, *ours)
    for name in names:
        if name in HOST_LOOPS:
            print_row(name, *measure_host_loop(programs, HOST_LOOPS[name], peers))
        else:
            work = WORKLOADS[name]
            print_row(name, *measure(programs, work, getattr(work, programs.mode), peers, tune))


def print_cliffs(programs: Programs, names: list[str]) -> None:
    print_heads("Change", "Plain", "Changed", "Cost")
    timed = functools.cache(functools.partial(time_model, programs.run, programs.mode))
    for name in names:
        change = CHANGES[name]
        plain, changed = timed(change.plain), timed(change.changed, change.options)
        print_row(name, figure(plain), figure(changed), f"{changed / plain:.2f}×")


def print_pairs(programs: Programs, names: list[str]) -> None:
    print_heads("Workload", "Reference", "Its time", "Time", "Ratio")
    for name in names:
        reference, own = measure_pair(programs.run, PAIRS[name], programs.mode == "gpu")
        ratio = f"{own / reference:.2f}"
        print_row(name, PAIRS[name].reference, figure(reference), figure(own), ratio)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", choices=["gpu", "cpu"], required=True)
    parser.add_argument("--only", nargs="+", choices=[*WORKLOADS, *HOST_LOOPS, *CHANGES, *PAIRS])
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=["jax", "torch"])
    parser.add_argument("--tune", action="store_true", help="also time --tune full")
    parser.add_argument("--bin", type=Path, default=ROOT / "build/bin", help="Pinion's programs")
    args = parser.parse_args()
    # JAX would otherwise take most of the GPU's memory for good.
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    os.environ["ENABLE_TAICHI_HEADER_PRINT"] = "false"
    if args.size == "cpu":
        os.environ.update(CUDA_VISIBLE_DEVICES="", JAX_PLATFORMS="cpu")
    programs = Programs(args.bin.resolve(), args.size)

    names = args.only or [*WORKLOADS, *(HOST_LOOPS if args.size == "gpu" else []), *CHANGES, *PAIRS]
    if compared := [name for name in names if name not in [*CHANGES, *PAIRS]]:
        print_comparison(programs, compared, args.peers, args.tune)
    if changes := [name for name in names if name in CHANGES]:
        print_cliffs(programs, changes)
    if pairs := [name for name in names if name in PAIRS]:
        print_pairs(programs, pairs)


if __name__ == "__main__":
    main()
