"""Real ranks under mpirun, compared with one device."""

import json
import os
import re
import signal
import subprocess

import h5py
import numpy as np
from harness import PINION
from several_devices import POCL, THREE_DEVICES, RanksTest, mpirun, processes_of_ranks

RELAXATION = """
from pinion import tridiagonal
param rate = 0.2
state u = uniform([40, 72], seed=1)
state level = 1.0
x = u
change = 1.0
while change > 0.02:
    step = rate * laplacian(x, border="cyclic")
    x = x + step
    change = field_reduce_max(abs(step))
x = tridiagonal(-rate, 1 + 2 * rate, -rate, np.real(np.fft.ifft2(0.9 * np.fft.fft2(x))), 0)
u <== warp(x, vector_field([x, -x])) + level * noise([40, 72], seed=2) - field_reduce_mean(u)
level <== 0.5 * level + 0.1 * field_reduce_max(u)
"""


def messages_of_pinion(text):
    """Returns its lines but warnings, without those of the launcher."""
    return re.findall("^pinion: (?!warning).*", text, re.MULTILINE)


class Results(RanksTest):
    def test_a_checkpoint_resumes_on_any_number_of_ranks_and_with_either_library(self):
        outputs = ["--print=energy@4", "--save=u@4=u.h5", "--checkpoint=c.h5", "--report=r.json"]
        whole = self.pinion(*self.words("--steps=16", "--print=energy@4", "--save=u@4=u.npy"))
        rows = []
        for steps, ranks, launcher in (
            (4, 3, "openmpi"),
            (8, 0, ""),
            (12, 2, "mpich"),
            (16, 1, "openmpi"),
        ):
            words = self.words(f"--steps={steps}", *outputs, *["--resume=c.h5"] * (steps > 4))
            text = (
                self.on_ranks(ranks, *words, launcher=launcher)[0]
                if ranks
                else self.pinion(*words).stdout
            )
            rows += text.splitlines()[1:]
            report = json.loads((self.folder / "r.json").read_text())
            self.assertEqual(len(report["devices"]), max(ranks, 1))
        self.assertEqual(rows, whole.stdout.splitlines()[1:])
        with h5py.File(self.folder / "u.h5") as series:
            self.assertEqual(series["u"][:].tobytes(), self.load("u.npy").tobytes())

    def test_an_ensemble_with_loops_and_transforms_has_the_bits_of_one_device(self):
        self.model(RELAXATION)
        words = self.words(
            "--steps=3", "--sweep=rate=0.1,0.15,0.2", "--print=level@1", "--save=u=u.npy"
        )
        printed, values = self.pinion(*words).stdout, self.load("u.npy")
        self.assertEqual(self.on_ranks(2, *words), (printed, ""))
        self.assertEqual(self.load("u.npy").tobytes(), values.tobytes())

    def test_a_flat_grid_is_cut_along_its_second_axis(self):
        start = np.random.default_rng(1).integers(0, 9, (2, 600, 1000)).astype(np.float32)
        np.save(self.folder / "start.npy", start)
        self.model("state u = load('start.npy')\nu <== u + shift(u, [1, 1, 1], 'cyclic')\n")
        plan = self.on_ranks(3, "check", "model.pin", POCL)[0]
        self.assertRegex(plan, "of rank 1\n +rows 0 to 1 and columns 200 to 399")
        self.on_ranks(3, *self.words("--steps=2", "--save=u=u.npy"))
        for _ in range(2):
            start = start + np.roll(start, 1, (0, 1, 2))
        np.testing.assert_array_equal(self.load("u.npy"), start)

    def test_each_rank_lends_the_device_of_its_place_or_those_that_are_named(self):
        for more, expected in ([], ["00", "11"]), (["--devices=2,0"], ["20", "00", "21", "01"]):
            plan = self.on_ranks(2, "check", "model.pin", POCL, *more, env=THREE_DEVICES)[0]
            lent = re.findall(r"^  device (\d) .* of rank (\d)$", plan, re.MULTILINE)
            self.assertEqual(["".join(one) for one in lent], expected)


class Endings(RanksTest):
    OUTPUTS = "--print=energy@20", "--save=u@20=u.npy", "--checkpoint=c.h5"

    def start_run(self, *more):
        words = self.words("--mpi", *self.OUTPUTS, *more)
        process = self.start_job(*mpirun(2), PINION, *words)
        self.wait_for_step(process, 200)
        return process, processes_of_ranks(process)

    def check_resuming(self):
        """Returns the time of the checkpoint."""
        with h5py.File(self.folder / "c.h5") as checkpoint:
            reached = int(checkpoint.attrs["time"])
        steps = f"--steps={reached + 100}"
        self.pinion(*self.words(steps, "--save=u@20=whole.npy"))
        self.on_ranks(2, *self.words(steps, *self.OUTPUTS, "--resume=c.h5"))
        self.assertEqual(self.load("u.npy").tobytes(), self.load("whole.npy").tobytes())
        return reached

    def test_sigterm_to_all_ranks_or_to_one_writes_the_checkpoint(self):
        for signalled in [1, 0], [1]:
            process, ranks = self.start_run()
            for rank in signalled:
                os.kill(ranks[rank], signal.SIGTERM)
            messages = messages_of_pinion(self.finish(process, 130)[1])
            self.assertEqual(messages, [f"pinion: interrupted at step {self.check_resuming()}"])

    def test_after_a_killed_rank_the_last_checkpoint_leaves_no_gap(self):
        process, ranks = self.start_run("--checkpoint-every=50")
        os.kill(ranks[1], signal.SIGKILL)
        self.finish(process, 137)
        self.assertGreaterEqual(self.check_resuming(), 100)

    def test_a_frozen_rank_ends_the_job(self):
        for frozen, message in (1, "rank 1 was lost: it was silent"), (0, "rank 0 was silent"):
            process, ranks = self.start_run("--worker-timeout=2", "--checkpoint-every=1000000")
            os.kill(ranks[frozen], signal.SIGSTOP)
            messages = messages_of_pinion(self.finish(process, 1)[1])
            self.assertEqual([message in one for one in messages], [True])

    def test_a_mistake_on_any_rank_gives_one_message(self):
        good = [PINION, *self.words("--mpi", "--steps=1")]
        for first, second, expected in (
            (["--stepz=1"], ["--stepz=1"], "run has no option --stepz"),
            (["--set=m=1"], ["--set=m=1"], "cannot set 'm'"),
            ([], ["--devices=9"], "cannot use rank 1: there is no device 9"),
            ([], ["--config=absent"], "cannot use rank 1: cannot read absent"),
        ):
            process = self.start_job(*mpirun(1), *good, *first, ":", "-n", 1, *good, *second)
            messages = messages_of_pinion(self.finish(process, 2)[1])
            self.assertEqual([expected in one for one in messages], [True], messages)

    def test_a_rank_that_never_joins_ends_the_job(self):
        good = [PINION, *self.words("--mpi", "--steps=1", "--worker-timeout=1")]
        absent = [":", "-n", 1, *good, "--mpi-library=absent.so"]
        process = self.start_job(*mpirun(2, "mpich"), *good, *absent)
        first, second = messages_of_pinion(process.communicate(timeout=600)[1])
        self.assertIn("rank 2: cannot load the MPI library", first)
        self.assertIn("not all ranks have joined the job after 6 s", second)
        self.assertNotEqual(process.returncode, 0)

    def test_a_launcher_without_the_switch_gets_one_warning(self):
        messages = self.finish(self.start_job(*mpirun(2), PINION, "check", "model.pin"))[1]
        self.assertEqual(messages.count("without --mpi, each of the 2 processes"), 1)

    def test_a_failure_during_the_run_gives_one_message(self):
        words = self.words("--steps=400", "--check-finite")
        self.model("state u = coordinates([96, 64], 0) + 1\nu <== u * (u > 90) * 1e10\n")
        expected = self.pinion(*words, status=1).stderr.splitlines()
        self.assertEqual(messages_of_pinion(self.on_ranks(2, *words, status=1)[1]), expected)

    def test_only_mpi_needs_mpi(self):
        self.assertNotIn("libmpi", subprocess.check_output(["ldd", PINION], text=True))
        self.refused(self.words("--mpi", "--mpi-library=absent.so"), "cannot load the MPI library")
        self.refused(self.words("--mpi", "--mpi-library=libz.so.1"), "is no MPI library")
        words = self.words("--steps=1", "--mpi-library=libmpich.so.12")
        self.assertIn("does not suit the launcher", self.on_ranks(2, *words, status=2)[1])
