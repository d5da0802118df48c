"""What the tests of several devices and of workers share."""

import re
import subprocess

from harness import DEVICE, PINION, CommandTest

THREE_DEVICES = {"POCL_DEVICES": "pthread pthread pthread"}
POCL = "--platform-filter=portable"

WAVES = """
const n = 96
state u = uniform([n, 64], seed=1)
state before = u
u <== 2 * u - before + 0.25 * laplacian(u, border="cyclic")
before <== u
probe energy = field_reduce_sum(u * u)
"""


class ScalingTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.model(WAVES)

    def words(self, *more):
        return ["run", "model.pin", DEVICE, POCL, "--steps-per-launch=2", *more]

    def wait_for_step(self, process, step):
        """Returns what it has printed by then."""
        lines = [process.stdout.readline()]
        while not lines[-1].startswith(f"{step},"):
            lines.append(process.stdout.readline())
            self.assertTrue(lines[-1], "the run has ended")
        return "".join(lines)


class WorkersTest(ScalingTest):
    def setUp(self):
        super().setUp()
        self.pinion("certificates", "keys")

    def worker(self, *more, keys="keys", program=PINION):
        """A process, and its address."""
        words = [program, "worker", "--listen=0", POCL, f"--certificates={keys}", *more]
        process = subprocess.Popen(words, cwd=self.folder, stderr=subprocess.PIPE, text=True)
        self.enterContext(process)
        self.addCleanup(process.kill)
        return process, re.search(r"127\.0\.0\.1:\d+", process.stderr.readline())[0]

    def on(self, workers, *more):
        addresses = ",".join(address for _, address in workers)
        return self.words(
            f"--workers={addresses}", "--partition=slabs", "--certificates=keys", *more
        )
