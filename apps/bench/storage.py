"""Measures the speed, memory and error of narrow storage, and prints them as Markdown tables."""

import argparse
import json
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
MODELS = ROOT / "apps/bench/models"
STOCHASTIC = ', rounding="stochastic"'
SHIFTED = "offset=weight, scale=2**14"


@dataclass(frozen=True)
class Timed:
    """A model at its size on a GPU and on a CPU, and the arguments of `storage` to try."""

    model: Path
    sizes: dict[str, int]
    choices: tuple[str, ...]


TIMED = {
    "lbm3d": Timed(
        MODELS / "lbm3d.pin",
        {"gpu": 256, "cpu": 96},
        ('f, "f16"', f'f, "f16", {SHIFTED}', 'f, "bf16"', f'f, "f16", {SHIFTED}{STOCHASTIC}'),
    ),
    "acoustic3d": Timed(
        MODELS / "acoustic3d.pin",
        {"gpu": 512, "cpu": 160},
        ('courant2, "f16"', 'courant2, "u16", scale=2**18', 'courant2, "u8", scale=1024'),
    ),
}


@dataclass(frozen=True)
class Compared:
    """A model whose field `result` is compared, while `narrow` are stored in each format."""

    text: str
    steps: int
    narrow: tuple[str, ...]
    result: str
    span: tuple[float, float]
    """The values that the integer formats are scaled to hold."""


BUMP = """y, x = [coordinates([256, 256], axis) - 127.5 for axis in range(2)]
state u = exp(-(x * x + y * y) / {})
"""
WAVE = (
    BUMP.format(50)
    + """state before = u
speed = 0.2 + 0.1 * sin(x / 9) * cos(y / 7)
u <== 2 * u - before + speed * laplacian(u, "cyclic")
before <== u
"""
)
FILTER = """state u = zeros([256, 256])
u <== 0.8 * u + 0.2 * uniform_noise([256, 256], 1)
"""
DIFFUSION = BUMP.format(2000) + 'u <== u + 0.02 * laplacian(u, "cyclic")\n'
COMPARED = {
    "A wave's speeds": Compared(WAVE, 1000, ("speed",), "u", (0.1, 0.3)),
    "A running mean of frames": Compared(FILTER, 1000, ("u",), "u", (0, 1)),
    "A wave": Compared(WAVE, 1000, ("u", "before"), "u", (-1, 1)),
    "Slow diffusion": Compared(DIFFUSION, 10000, ("u",), "u", (0, 1)),
}


@dataclass(frozen=True)
class Pinion:
    program: Path
    mode: str
    folder: Path

    def run(self, text: str, *options: str) -> dict[str, float]:
        """Runs a model, and returns its report."""
        (self.folder / "model.pin").write_text(text)
        words = ["run", "model.pin", "--report=report.json", f"--execution-mode={self.mode}"]
        subprocess.run([self.program, *words, *options], cwd=self.folder, check=True)
        return dict(json.loads((self.folder / "report.json").read_text()))


def print_speeds(pinion: Pinion) -> None:
    print("\n| Model | Storage | µs a step | Million cells a second | Speed | Memory |")
    print("|---" * 6 + "|")
    for name, timed in TIMED.items():
        n = timed.sizes[pinion.mode]
        options = f"--set=n={n}", f"--steps={1200 if pinion.mode == 'gpu' else 48}"
        rows = {}
        for choice in ("", *timed.choices):
            text = timed.model.read_text() + (f"storage({choice})\n" if choice else "")
            reports = [pinion.run(text, *options) for _ in range(2)]
            rows[choice] = min(one["us_per_step"] for one in reports), reports[0]["device_bytes"]
            (us, size), (full_us, full_size) = rows[choice], rows[""]
            print(
                f"| {name} | {f'`{choice}`' if choice else 'f32'} | {us:,.0f} | {n**3 / us:,.0f} "
                f"| {full_us / us:.2f}× | {size / full_size:.0%} |",
                flush=True,
            )


def error_of(pinion: Pinion, compared: Compared, spelled: str) -> float:
    """The largest difference from the run in f32, relative to that run's largest magnitude."""
    results = []
    for one in "f32", spelled:
        flags = [f"--storage={name}={one}" for name in compared.narrow]
        saved = f"--save={compared.result}=result.npy"
        pinion.run(compared.text, f"--steps={compared.steps}", saved, *flags)
        results.append(np.load(pinion.folder / "result.npy"))
    return float(np.abs(results[1] - results[0]).max() / np.abs(results[0]).max())


def percent(fraction: float) -> str:
    return f"{100 * fraction:.2g}%" if fraction < 0.995 else "over 100%"


def print_errors(pinion: Pinion) -> None:
    print("\n| What is narrow | Steps | Rounding | f16 | bf16 | u16 | u8 |\n" + "|---" * 7 + "|")
    for name, compared in COMPARED.items():
        low, high = compared.span
        scaled = [
            f"{kind},offset={low},scale={largest / (high - low)}"
            for kind, largest in (("u16", 65535), ("u8", 255))
        ]
        for rounding in "nearest", "stochastic":
            errors = [
                percent(error_of(pinion, compared, f"{one},rounding={rounding}"))
                for one in ("f16", "bf16", *scaled)
            ]
            print(
                f"| {name} | {compared.steps:,} | {rounding} | {' | '.join(errors)} |", flush=True
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", choices=["gpu", "cpu"], required=True)
    parser.add_argument("--only", choices=["speed", "errors"])
    parser.add_argument("--bin", type=Path, default=ROOT / "build/bin", help="Pinion's programs")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        pinion = Pinion(args.bin.resolve() / "pinion", args.size, Path(folder))
        if args.only != "errors":
            print_speeds(pinion)
        if args.only != "speed":
            print_errors(pinion)


if __name__ == "__main__":
    main()
