"""The steps that a launch takes, what `pinion check` says of them, and what is built for them."""

import json
import re
import signal
import subprocess

import numpy as np
from harness import DEVICE, PINION, CommandTest

PLATE = """state u = uniform([1024, 1024], seed=1)
sensor power = 0
u <== u + 0.2 * laplacian(u) + 1e-3 * power
probe line = u[3, ::64]
probe spread = field_reduce_sum(sq(u - field_reduce_mean(u)))
probe never = u[0, 0] > 1e9
"""


class Launches(CommandTest):
    def setUp(self):
        super().setUp()
        (self.folder / "plate.pin").write_text(PLATE)
        np.save(self.folder / "power.npy", np.arange(200, dtype=np.float32))

    def report(self, *options):
        self.pinion("run", "plate.pin", DEVICE, "--report=report.json", *options)
        return json.loads((self.folder / "report.json").read_text())

    def test_check_and_the_report_give_the_steps_that_the_run_gets(self):
        for options, expected in [
            (["--sensor=power=power.npy", "--save=line@1=line.npy"], 4),
            (["--print=spread@1"], 1),
            (["--until=never@2"], 2),
            (["--save=u@2=u{step}.npy"], 2),
        ]:
            with self.subTest(options):
                options += ["--steps-per-launch=4"]
                text = self.pinion("check", "plate.pin", DEVICE, *options).stdout
                self.assertEqual(int(re.search(r"time blocking: (\d+)", text)[1]), expected)
                self.assertEqual(self.report("--steps=16", *options)["steps_per_launch"], expected)

    def test_check_refuses_a_stop_condition_that_is_no_number(self):
        result = self.pinion("check", "plate.pin", DEVICE, "--until=line", status=2)
        self.assertIn("--until takes a 0-D probe", result.stderr)

    def test_check_names_the_line_that_ends_each_launch(self):
        text = self.pinion("check", "plate.pin", DEVICE, "--print=spread@1").stdout
        self.assertRegex(
            text, r"plate.pin:5: each sample of 'spread' ends a launch.*\n +record the"
        )

    def test_only_a_longer_run_builds_time_blocks(self):
        self.assertEqual(self.report("--steps=10")["steps_per_launch"], 1)
        self.assertGreater(self.report("--steps=48")["steps_per_launch"], 1)

    def test_the_end_of_a_source_is_no_problem_until_the_run_reaches_it(self):
        np.save(self.folder / "short.npy", np.zeros(50, np.float32))
        (self.folder / "two.pin").write_text("sensor a = 0\nsensor b = 0\nstate s = 0\ns <== a + b")
        sources = ["--sensor=a=power.npy", "--sensor=b=short.npy"]
        message = self.pinion("run", "two.pin", DEVICE, "--steps=300", *sources, status=1).stderr
        self.assertIn("b=short.npy ended after 50 frames", message)

    def test_a_signal_does_not_wait_for_the_first_build(self):
        # The probe takes PoCL many seconds to build, and is needed for the sample at time 0.
        terms = " + ".join(f"median_filter(u + {k}, 7)" for k in range(12))
        (self.folder / "slow.pin").write_text(f"state u = uniform([64, 64], 1)\nprobe p = {terms}")
        words = ["run", "slow.pin", DEVICE, "--save=p@1=p.npy", "--print-source"]
        with subprocess.Popen(
            [PINION, *words], cwd=self.folder, stderr=subprocess.PIPE, text=True
        ) as process:
            self.assertTrue(any("probe_p" in line for line in process.stderr))
            process.send_signal(signal.SIGTERM)
            rest = process.stderr.read()
        self.assertEqual(process.returncode, 130)
        self.assertNotIn("interrupted at step", rest)
