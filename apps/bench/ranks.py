"""Measures runs on MPI ranks, projects them to many GPUs, and prints Markdown tables."""

import argparse
import json
import os
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

MODELS = Path(__file__).resolve().parent / "models"

# Each step, each of two devices sends the other all that it has.
TRADE = """const n = 1
state u = uniform([2, n], seed=1)
u <== shift(u, [1, 0], "cyclic")
"""
HEAT = """const n = 1
state u = uniform([n, n], seed=1)
u <== u + 0.1 * laplacian(u, border="cyclic")
"""
# Runs a command, and writes its peak memory in bytes to a file.
MEASURE = """import resource, subprocess, sys
status = subprocess.call(sys.argv[2:], close_fds=False)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024, file=open(sys.argv[1], "w"))
sys.exit(status)
"""

# For each model on a GPU: its axes, its bytes for a cell, a size and the steps to time, and the
# sizes to project to.
ON_GPU = {
    "gray_scott": (2, 8, 16384, 4000, (32768, 131072)),
    "wave3d": (3, 8, 1024, 400, (1024, 2048)),
    "lbm3d": (3, 76, 384, 400, (512, 1024)),
}
UNITS = {"B": 1, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30}

Words = list[str]


@dataclass(frozen=True)
class Pinion:
    program: Path
    launcher: Words
    folder: Path
    runs: int

    def command(self, prefixes: list[Words], words: Words, mpi: bool = True) -> Words:
        """Returns the command that starts a process after each of the prefixes."""
        if not mpi:
            return [*prefixes[0], str(self.program), *words]
        ranks = [[":", "-n", "1", *one, str(self.program), *words, "--mpi"] for one in prefixes]
        return self.launcher + [word for rank in ranks for word in rank][1:]

    def output(self, command: Words) -> str:
        return subprocess.check_output(command, cwd=self.folder, text=True)

    def seconds_per_step(self, prefixes: list[Words], words: Words, mpi: bool = True) -> float:
        """Returns the median of several runs."""
        command = self.command(prefixes, ["run", *words, "--tune=off", "--report=r.json"], mpi)
        times = []
        for _ in range(self.runs):
            self.output(command)
            times.append(self.report("us_per_step"))
        return float(statistics.median(times)) / 1e6

    def report(self, name: str) -> float:
        """Returns a number of the latest run's report."""
        return float(json.loads((self.folder / "r.json").read_text())[name])

    def first_device(self, mode: str) -> str:
        """Returns the number of the first device of a kind."""
        words = ["check", self.model(TRADE), "--partition=slabs", f"--execution-mode={mode}"]
        return str(re.findall(r"device (\d+) \(", self.output(self.command([[]], words)))[0])

    def model(self, text: str) -> str:
        (self.folder / "model.pin").write_text(text)
        return "model.pin"


def on_cores(first: int, count: int) -> Words:
    """Returns the prefix that gives a process so many cores, and PoCL as many threads."""
    cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[first : first + count]))
    threads = [f"POCL_MAX_PTHREAD_COUNT={count}", f"POCL_CPU_MAX_CU_COUNT={count}"]
    return ["env", *threads, "taskset", "-c", cores]


def sized(model: str, n: int, steps: int, mode: str) -> Words:
    return [
        str(MODELS / f"{model}.pin"),
        f"--set=n={n}",
        f"--steps={steps}",
        f"--execution-mode={mode}",
    ]


def trade(pinion: Pinion, size: int, steps: int, mode: str) -> Words:
    """Returns the words for a run in which each of two devices sends `size` bytes at each step."""
    words = [pinion.model(TRADE), f"--set=n={size // 4}", f"--steps={steps}", "--partition=slabs"]
    return [*words, "--steps-per-launch=1", f"--execution-mode={mode}"]


def print_halos(pinion: Pinion, mode: str) -> None:
    """Times steps that do nothing but trade halos, including all copies to and from the devices."""
    half = len(os.sched_getaffinity(0)) // 2
    prefixes = [on_cores(0, half), on_cores(half, half)]
    pinion.output([str(pinion.program), "certificates", f"keys-{mode}"])
    keys = f"--certificates=keys-{mode}"
    listen = pinion.command(
        prefixes[1:], ["worker", "--listen=0", f"--execution-mode={mode}", keys], mpi=False
    )
    print("| Transport | Bytes each way | µs a step | GB/s, both ways |\n|---|---|---|---|")
    with subprocess.Popen(listen, cwd=pinion.folder, stderr=subprocess.PIPE, text=True) as worker:
        try:
            assert worker.stderr
            address = re.findall(r"[\d.]+:\d+", worker.stderr.readline())[0]
            device = pinion.first_device(mode)
            for name, more in (
                ("MPI", []),
                ("TLS", [f"--workers={address}", f"--devices={device}", keys]),
            ):
                for size, steps in (64, 2000), (1 << 20, 500), (16 << 20, 100):
                    words = trade(pinion, size, steps, mode) + more
                    seconds = pinion.seconds_per_step(prefixes, words, mpi=not more)
                    rate = 2e-9 * size / seconds
                    print(f"| {name} | {size:,} | {1e6 * seconds:,.0f} | {rate:.2f} |")
        finally:
            worker.terminate()


def print_cores(pinion: Pinion, ranks: int, cores: int, together: int) -> None:
    """Compares ranks with one process that has `together` cores."""
    print(f"| Model | One process on {together} | {ranks} ranks on {cores} each | Ratio |")
    print("|---|---|---|---|")
    scale = 2 if ranks * cores >= 16 else 1
    for model, n, steps in ("gray_scott", 4096 * scale, 480), ("wave3d", 256 * scale, 240):
        words = sized(model, n, steps, "cpu")
        one = pinion.seconds_per_step([on_cores(0, together)], words, mpi=False)
        many = pinion.seconds_per_step([on_cores(k * cores, cores) for k in range(ranks)], words)
        print(
            f"| {model}, n = {n} | {1e6 * one:,.0f} µs | {1e6 * many:,.0f} µs | {one / many:.2f} |"
        )


def print_gpu(pinion: Pinion) -> None:
    device = pinion.first_device("gpu")
    print("| Model | One device | Two slabs | Two ranks |\n|---|---|---|---|")
    for model, (_, _, n, steps, _) in ON_GPU.items():
        words = sized(model, n, steps, "gpu")
        one = pinion.seconds_per_step([[]], words, mpi=False)
        twice = [f"--devices={device},{device}", "--partition=slabs"]
        slabs = pinion.seconds_per_step([[]], words + twice, mpi=False)
        ranks = pinion.seconds_per_step([[], []], words)
        cells = [f"{1e6 * time:,.0f} µs ({one / time:.0%})" for time in (one, slabs, ranks)]
        print(f"| {model}, n = {n} | {' | '.join(cells)} |")


def planned_halos(pinion: Pinion, model: str, n: int, gpus: int) -> tuple[str, float, int]:
    """Returns the partition, the most bytes that a GPU receives, and for how many steps."""
    devices = ",".join([pinion.first_device("gpu")] * (gpus // 8))
    words = ["check", str(MODELS / f"{model}.pin"), f"--set=n={n}", f"--devices={devices}"]
    plan = pinion.output(pinion.command([[]] * 8, words))
    halos = re.findall(r"receives ([\d.]+) (\w+) every (\d+)", plan)
    most = max(float(number) * UNITS[unit] for number, unit, _ in halos)
    return re.findall(r"partition: (\w+)", plan)[0], most, int(halos[0][2])


def print_projection(pinion: Pinion) -> None:
    """Applies the formula of docs/reference/scaling-performance.md to what one GPU shows."""
    size = 16 << 20
    latency = pinion.seconds_per_step([[], []], trade(pinion, 64, 2000, "gpu"))
    bandwidth = size / (
        pinion.seconds_per_step([[], []], trade(pinion, size, 100, "gpu")) - latency
    )
    print(f"L = {1e6 * latency:.0f} µs, B = {bandwidth / 1e9:.1f} GB/s\n")
    print("| Model | τ | n | 8 GPUs | 64 GPUs |\n|---|---|---|---|---|")
    for model, (axes, cell_bytes, timed, steps, sizes) in ON_GPU.items():
        tau = (
            pinion.seconds_per_step([[]], sized(model, timed, steps, "gpu"), mpi=False)
            / timed**axes
        )
        for n in sizes:
            cells = []
            for gpus in 8, 64:
                partition, halo, block = planned_halos(pinion, model, n, gpus)
                computing = block * tau * (n**axes / gpus + halo / cell_bytes)
                speed = block * tau * n**axes / (max(computing, halo / bandwidth) + latency)
                halos = f"{halo / 2**20:.0f} MiB, hidden at {halo / computing / 1e9:.0f} GB/s"
                cells.append(f"{speed:.1f}x ({partition}, T = {block}, {halos})")
            print(f"| {model} | {1e12 * tau:.2f} ps | {n} | {' | '.join(cells)} |")


def print_memory(pinion: Pinion, mode: str) -> None:
    """Runs a field of 4 GiB on two ranks, each of whose devices has two buffers of 2 GiB."""
    prefixes = [[sys.executable, "-c", MEASURE, f"peak{rank}"] for rank in range(2)]
    on_device = 4 << 30 if mode == "cpu" else 0
    words = ["run", pinion.model(HEAT), "--set=n=32768", "--steps-per-launch=1", "--check-finite"]
    print("| Run | Rank 0 | Rank 1 |\n|---|---|---|")
    for name, more in (
        ("Steps alone", ["--steps=2"]),
        ("A series and a checkpoint", ["--steps=2", "--save=u@4=u.npy", "--checkpoint=c.h5"]),
        ("Resuming both", ["--steps=4", "--save=u@4=u.npy", "--resume=c.h5"]),
        ("Loading, and a final save", ["--steps=2", "--load=u=u.npy:[1]", "--save=u=last.h5"]),
    ):
        pinion.output(pinion.command(prefixes, [*words, f"--execution-mode={mode}", *more]))
        peaks = [int((pinion.folder / f"peak{rank}").read_text()) - on_device for rank in range(2)]
        print(f"| {name} | {peaks[0] >> 20} MiB | {peaks[1] >> 20} MiB |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    tables = ["halos", "two-cores", "sixteen-cores", "gpu", "projection", "memory"]
    parser.add_argument("tables", nargs="+", choices=tables)
    parser.add_argument("--pinion", type=Path, default=MODELS.parents[2] / "build/bin/pinion")
    parser.add_argument("--launcher", default="mpirun --oversubscribe --bind-to none")
    parser.add_argument(
        "--mode", choices=["cpu", "gpu"], default="cpu", help="for halos and memory"
    )
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        launcher = shlex.split(arguments.launcher)
        pinion = Pinion(arguments.pinion.resolve(), launcher, Path(folder), arguments.runs)
        for table in arguments.tables:
            match table:
                case "halos":
                    print_halos(pinion, arguments.mode)
                case "two-cores":
                    print_cores(pinion, 2, 1, 1)
                case "sixteen-cores":
                    print_cores(pinion, 8, 2, 16)
                case "gpu":
                    print_gpu(pinion)
                case "projection":
                    print_projection(pinion)
                case "memory":
                    print_memory(pinion, arguments.mode)
            print(flush=True)


if __name__ == "__main__":
    main()
