"""Drives the embedding example under each thread policy. TEST_JOB_SERVICE names the program."""

import itertools
import os
import subprocess
import threading
import unittest

from harness import ROOT

SERVICE = os.environ.get("TEST_JOB_SERVICE", str(ROOT / "build/bin/job-service"))
SCHEDULER = (
    "--scheduler" if os.environ.get("TEST_CAF_RELEASE", "0.17") == "0.17" else "--caf.scheduler"
)
POLICIES = [
    [*sharing, f"{SCHEDULER}.policy={policy}", f"{SCHEDULER}.max-threads={threads}"]
    for sharing, (policy, threads) in itertools.product(
        [[], ["--thread-sharing"]], [("sharing", 1), ("sharing", 3), ("stealing", 1)]
    )
]


class JobService(unittest.TestCase):
    def start(self, flags):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self.process = self.enterContext(subprocess.Popen([SERVICE, *flags], text=True, **pipes))
        self.addCleanup(self.process.kill)
        # This only keeps a failing test from hanging.
        watchdog = threading.Timer(120, self.process.kill)
        watchdog.start()
        self.addCleanup(watchdog.cancel)

    def send(self, *commands):
        print(*commands, sep="\n", file=self.process.stdin, flush=True)

    def expect(self, start):
        """Returns the rest of the next line."""
        line = self.process.stdout.readline().rstrip()
        self.assertEqual(line[: len(start)], start)
        return line[len(start) :]

    def cancel_after_time(self, name, time):
        """Returns the steps that are left."""
        while True:
            self.send("status")
            if int(self.expect(f"{name} is at time ")) > time:
                break
        self.send(f"cancel {name}")
        return int(self.expect(f"{name} is cancelled, with ").removesuffix(" steps left"))

    def finish(self):
        """Returns what the service has said on the standard error."""
        output, errors = self.process.communicate()
        self.assertEqual((self.process.returncode, output), (0, ""), errors)
        return errors

    def test_jobs_are_queued_cancelled_and_resumed(self):
        for flags in POLICIES:
            with self.subTest(flags=flags):
                self.start(flags)
                self.send("submit start 0 0")
                start = float(self.expect("start is done at time 0, with a mean of "))
                self.send(f"submit endless {10**12} 0.5", "submit a 50 2", "submit b 60 3")
                self.send("cancel a")
                self.expect("a is cancelled before its turn")
                left = self.cancel_after_time("endless", 100)
                self.assertLess(left, 10**12 - 100)

                # The mean m follows m <- 0.999 m + heat, whatever the diffusion does.
                for name, steps, heat in [("b", 60, 3), ("a", 50, 2)]:
                    mean = float(self.expect(f"{name} is done at time {steps}, with a mean of "))
                    wanted = 1000 * heat + (start - 1000 * heat) * 0.999**steps
                    self.assertAlmostEqual(mean, wanted, delta=0.01)
                    self.send("resume a" if name == "b" else "resume endless")
                self.assertLess(self.cancel_after_time("endless", 10**12 - left), left)
                self.assertEqual(self.finish(), "")

    def test_a_resumed_job_ends_as_one_that_was_never_cancelled(self):
        self.start(POLICIES[3])
        self.send("submit parts 20000 0.5", "submit other 10 9")
        self.cancel_after_time("parts", 10)
        self.send("resume parts", "submit whole 20000 0.5")
        self.expect("other is done at time 10,")
        parts = self.expect("parts is done at time 20000,")
        self.assertEqual(parts, self.expect("whole is done at time 20000,"))
        self.finish()

    def test_a_job_that_fails_and_bad_commands_leave_the_service_working(self):
        for flags in POLICIES:
            with self.subTest(flags=flags):
                self.start(flags)
                self.send("submit hot 99 600", "submit back -1 0", "submit mild 5 0", "", "wait ")
                self.assertIn("at time 2: the plate has melted", self.expect("hot has failed: "))
                self.assertIn("negative", self.expect("back has failed: "))
                self.expect("mild is done at time 5,")
                wrong = ["resume mild", "cancel mild", "submit x 10.5 2", "submit x many 1", "fly"]
                self.send(*wrong)
                self.assertEqual(self.finish(), "".join(f"cannot {one}\n" for one in wrong))
