"""The base of the tests that load model files."""

import os
import subprocess
import sys
import tempfile
import textwrap
import unittest
from pathlib import Path

import pinion

ROOT = Path(__file__).resolve().parents[2]

COUNTER = """
const n = 4
param rate = 1
state u = zeros([n, 3])
u <== u + rate
probe total = field_reduce_sum(u)
"""

SUM_OF_FRAMES = """
sensor frame = zeros([3])
state u = zeros([3])
u <== u + frame
"""

WITH_KERNEL = """
state u = np.array([3.0, 1.0, 2.0])
u <== change(u)
"""

POLICIES = [
    {},
    {"thread-sharing": True, "cpu-kernel-thread-sharing": True, "scheduler-threads": 1},
]


class ModelCase(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, text, name="model.pin"):
        (self.folder / name).write_text(textwrap.dedent(text), encoding="utf-8")
        return self.folder / name

    def load(self, text, /, *arguments, **keywords):
        simulation = pinion.load(self.write(text), *arguments, **keywords)
        self.addCleanup(simulation.close)
        return simulation

    def python(self, *arguments, status=0, program=sys.executable, **environment):
        """Runs another interpreter in the test's folder. One that hangs fails the test."""
        result = subprocess.run(
            [program, "-B", *map(textwrap.dedent, arguments)],
            cwd=self.folder,
            env=os.environ | environment,
            capture_output=True,
            text=True,
            timeout=180,
        )
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        return result

    def refuses(self, text):
        return self.assertRaisesRegex(pinion.InputError, text)
