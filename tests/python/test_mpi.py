"""A Python script under mpirun."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

MODEL = """
state u = uniform([96, 64], seed=1)
u <== u + 0.2 * laplacian(u, border="cyclic")
"""

SCRIPT = """
import numpy as np
import pinion

on_ranks = pinion.load("model.pin", config={"mpi": True, "steps-per-launch": 1})
alone = pinion.load("model.pin", config={"steps-per-launch": 1})
on_ranks.step(3)
on_ranks.checkpoint("c.h5")
on_ranks.step(2)
on_ranks.restore("c.h5")
on_ranks.step(1)
alone.step(4)
print(np.array_equal(on_ranks["u"], alone["u"]), "of rank 1" in on_ranks.device)

@pinion.jit(config={"mpi": True})
def smooth(u):
    return u + np.roll(u, 1, 0)

print(np.array_equal(smooth(alone["u"]), alone["u"] + np.roll(alone["u"], 1, 0)), flush=True)
raise SystemExit(3)
"""


class Ranks(unittest.TestCase):
    def test_only_rank_0_runs_the_script_and_gives_the_status(self):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "model.pin").write_text(MODEL)
            Path(folder, "script.py").write_text(SCRIPT)
            flags = ["--allow-run-as-root", "--oversubscribe", "--quiet", "-n", "2"]
            command = ["mpirun.openmpi", *flags, sys.executable, "script.py"]
            result = subprocess.run(
                command, cwd=folder, capture_output=True, text=True, timeout=600
            )
        self.assertEqual(
            (result.stdout, result.returncode), ("True True\nTrue\n", 3), result.stderr
        )
