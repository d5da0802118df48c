"""What the tests of several devices, of workers and of MPI ranks share."""

import os
import re
import subprocess
from pathlib import Path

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


def mpirun(ranks, launcher="openmpi"):
    """The words that start so many ranks, on a machine that may have fewer cores."""
    flags = ["--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "--quiet"]
    return [f"mpirun.{launcher}", *flags * (launcher == "openmpi"), "-n", str(ranks)]


def processes_of_ranks(launcher):
    """The process IDs of the ranks that Open MPI's launcher has started, by rank."""
    found = {}
    for child in Path(f"/proc/{launcher.pid}/task/{launcher.pid}/children").read_text().split():
        environment = Path(f"/proc/{child}/environ").read_bytes()
        found[int(re.search(rb"OMPI_COMM_WORLD_RANK=(\d+)", environment)[1])] = int(child)
    return found


class RanksTest(ScalingTest):
    def start_job(self, *words, env=None):
        """A launcher with pipes. Its ranks end when it does, which is with the test."""
        process = subprocess.Popen(
            list(map(str, words)),
            cwd=self.folder,
            # Open MPI leaks in plugins that it then unloads, so no suppression can name them.
            env=os.environ | {"LSAN_OPTIONS": "detect_leaks=0"} | (env or {}),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.enterContext(process)
        self.addCleanup(process.terminate)
        return process

    def finish(self, process, status=0):
        """Returns the output and the messages."""
        output, messages = process.communicate(timeout=600)
        self.assertEqual(process.returncode, status, messages)
        return output, messages

    def on_ranks(self, ranks, *words, status=0, launcher="openmpi", env=None):
        process = self.start_job(*mpirun(ranks, launcher), PINION, *words, "--mpi", env=env)
        return self.finish(process, status)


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
