"""Runs the pinion command in a scratch folder. TEST_PINION names the program."""

import os
import resource
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
PINION = os.environ.get("TEST_PINION", str(ROOT / "build/bin/pinion"))
DEVICE = "--execution-mode=gpu,acc,cpu"
HOST = "--execution-mode=seq"


def limited(kind, amount):
    """Options for a process with a limit on one resource."""
    return {"preexec_fn": lambda: resource.setrlimit(kind, (amount, amount))}


class CommandTest(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def model(self, text):
        (self.folder / "model.pin").write_text(text)
        return "model.pin"

    def pinion(self, *words, status=0, env=None, **options):
        result = subprocess.run(
            [PINION, *map(str, words)],
            cwd=self.folder,
            env=os.environ | (env or {}),
            capture_output=True,
            text=True,
            errors="replace",
            **options,
        )
        self.assertEqual(result.returncode, status, result.stderr)
        return result

    def start(self, *words, **options):
        """A process with pipes, which ends with the test."""
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = subprocess.Popen([PINION, *map(str, words)], cwd=self.folder, **pipes | options)
        self.enterContext(process)
        self.addCleanup(process.kill)
        return process

    def load(self, name):
        return np.load(self.folder / name)

    def read_through_pinion(self, name, more=""):
        """What `load` gives in a model."""
        model = self.model(f"precision 'f64'\nstate u = load('{name}'{more})")
        self.pinion("run", model, "--steps=0", "--save=u=out.npy", HOST)
        return self.load("out.npy")

    def frames_through_pinion(self, source, shape=()):
        """What a sensor gets at all times."""
        model = self.model(f"precision 'f64'\nsensor s = zeros({list(shape)})")
        self.pinion("run", model, f"--sensor=s={source}", "--save=s@1=out.npy", HOST)
        return self.load("out.npy")

    def refused_to_load(self, name, *mentions):
        self.refused(["check", self.model(f"state u = load('{name}')"), HOST], *mentions)

    def ffmpeg(self, *words, data=None):
        command = ["ffmpeg", "-loglevel", "error", "-y", *words]
        return subprocess.check_output(command, cwd=self.folder, input=data)

    def write_video(self, name, frames):
        """Without loss."""
        size = f"{frames.shape[2]}x{frames.shape[1]}"
        raw = ["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", size, "-i", "-"]
        self.ffmpeg(*raw, "-c:v", "ffv1", "-pix_fmt", "bgr0", name, data=frames.tobytes())

    def read_video(self, name, rows, columns):
        data = self.ffmpeg("-i", name, "-vsync", "0", "-f", "rawvideo", "-pix_fmt", "rgb24", "-")
        return np.frombuffer(data, np.uint8).reshape(-1, rows, columns, 3)

    def refused(self, words, *mentions):
        result = self.pinion(*words, status=2)
        self.assertEqual(result.stdout, "")
        for mention in mentions:
            self.assertIn(mention, result.stderr)

    def refused_cheaply(self, words, mention):
        result = self.pinion(*words, HOST, status=2, **limited(resource.RLIMIT_CPU, 120))
        self.assertIn(mention, result.stderr)
        self.assertLess(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, 2 << 20)

    def write_rows(self, expressions, operands):
        """A model with each expression as an initial value, so that one program computes them all.

        `operands` has an array and its number of tensor axes for each name.
        """
        lines = []
        for name, (array, tensor_axes) in operands.items():
            np.save(self.folder / name, array)
            lines.append(f"{name} = load('{name}.npy', {tensor_axes})")
        lines += [f"state y{i} = {expression}" for i, expression in enumerate(expressions)]
        return self.model("\n".join(lines))

    def evaluate(self, expressions, operands, *switches):
        saves = [f"--save=y{i}=y{i}.npy" for i in range(len(expressions))]
        self.pinion("run", self.write_rows(expressions, operands), "--steps=0", *saves, *switches)
        return [np.load(self.folder / f"y{i}.npy") for i in range(len(expressions))]

    def check_rows(self, rows, operands, *switches, tolerance=2e-5):
        results = self.evaluate(rows, operands, *switches)
        for (expression, expected), found in zip(rows.items(), results, strict=True):
            with self.subTest(expression[:100], switches=switches):
                self.assertEqual(found.shape, np.shape(expected))
                self.assertEqual(np.iscomplexobj(found), np.iscomplexobj(expected))
                np.testing.assert_allclose(found, expected, rtol=tolerance, atol=tolerance)
