"""The pinion command, as people type it."""

import json
import os
import pty
import signal
import subprocess

import numpy as np
from harness import HOST, PINION, ROOT, CommandTest

COUNTER = (
    "const n = 2\nparam rate = 0.1\nstate c = 0\nc <== c + 1\nprobe v = vector_field([c, rate * n])"
)


class Command(CommandTest):
    def test_print_gives_csv_and_nothing_else(self):
        result = self.pinion(
            "run", self.model(COUNTER), "--steps", 5, "--print", "c@2", "--print", "v"
        )
        self.assertEqual(result.stdout, "step,c,v[0],v[1]\n0,0,,\n2,2,,\n4,4,,\n5,,5,0.2\n")
        self.assertEqual(result.stderr, "")

    def test_report_holds_the_consts_and_params_used(self):
        sets = ["--set", "n=4", "--set", "rate=0.3", "--steps-per-launch", 1]
        self.pinion("run", self.model(COUNTER), "--steps=1e2", "--report=r.json", *sets)
        report = json.loads((self.folder / "r.json").read_text())
        wanted = dict(steps=100, kernels=1, launches=100, consts={"n": 4}, params={"rate": 0.3})
        self.assertEqual({key: report[key] for key in wanted}, wanted)
        for key in ("device", "build_seconds", "us_per_step", "device_bytes"):
            self.assertTrue(report[key], key)

    def test_a_flag_beats_the_environment_which_beats_the_file(self):
        (self.folder / "my.conf").write_text(
            "# mine\r\ntune = off\r\nprecision = f64\nschedule=cpu"
        )
        env = {"PINION_PRECISION": "f32", "PINION_SCHEDULE": "auto"}
        words = ["--config=my.conf", "--schedule=gpu", "--dump-flags", self.model(COUNTER)]
        dumped = self.pinion("check", *words, env=env).stderr
        self.assertIn("tune = off  # my.conf", dumped)
        self.assertIn("precision = f32  # PINION_PRECISION", dumped)
        self.assertIn("schedule = gpu  # the command line", dumped)

    def test_bad_command_lines_are_refused(self):
        run = ["run", self.model(COUNTER), HOST]
        self.refused(["rnu"], "did you mean 'run'")
        self.refused(["run"], "MODEL")
        self.refused(["run", "absent.pin"], "absent.pin", "No such file")
        self.refused([*run, "--step=3"], "did you mean '--steps'")
        self.refused([*run, "--steps", "-1"], "whole number")
        self.refused([*run, "--optimize", "false"], "--name=false")
        self.refused([*run, "--set=rat=1"], "did you mean 'rate'")
        self.refused([*run, "--print=w"], "probe w")
        self.refused([*run, "--print=c@0"], "interval")
        self.refused([*run, "--save=c=no/folder.npy"], "no/folder.npy", "No such file")
        self.refused([*run, "--report=."], "directory")
        self.refused([*run, "--save=c=c.png"], "image")
        self.refused([*run, "--save=c=c.txt"], "must end in .npy")
        self.refused([*run, "--save=c=a.npy", "--save=v=./a.npy"], "two outputs")
        self.refused(["check", "model.pin", "--devices=99"], "no device 99", "0: ")
        self.refused(["check", "model.pin", "--platform-filter=nonesuch"], "nonesuch", "0: ")
        self.refused(["ops", "convolv"], "did you mean 'convolve'")

    def test_a_model_too_big_for_the_device_is_refused_with_the_sizes(self):
        model = self.model("state u = zeros([1e6, 1e6])\nu <== u + 1")
        for command in ("run", "check"):
            self.refused([command, model], "too big", "7.3 TiB", "3.6 TiB")

    def test_without_the_optimizer_every_named_field_is_readable(self):
        model = self.model("state u = 2\ntwice = 2 * u\nu <== twice + 1")
        result = self.pinion("run", model, "--steps=1", "--print=twice", "--optimize=false")
        self.assertEqual(result.stdout, "step,twice\n1,10\n")

    def test_it_runs_without_any_opencl_driver(self):
        env = {"OCL_ICD_VENDORS": str(self.folder)}
        result = self.pinion("run", self.model(COUNTER), "--steps=2", "--print=c", env=env)
        self.assertEqual(result.stdout, "step,c\n2,2\n")
        self.assertEqual(json.loads(self.pinion("devices", "--json", env=env).stdout), [])

    def test_ctrl_c_writes_the_outputs(self):
        words = [PINION, "run", self.model(COUNTER), "--print=c@1000", "--save=c=c.npy"]
        with subprocess.Popen(
            words, cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE
        ) as process:
            for _ in range(3):
                process.stdout.readline()
            process.send_signal(signal.SIGINT)
            reached = int(process.communicate()[1].split()[-1])
        self.assertEqual(process.returncode, 130)
        self.assertEqual(np.load(self.folder / "c.npy"), reached)

    def test_a_terminal_gets_a_bar_with_the_rate_and_the_time_left(self):
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        words = [PINION, "run", self.model(COUNTER), "--steps=1e12", HOST]
        with subprocess.Popen(words, cwd=self.folder, stderr=terminal) as process:
            os.close(terminal)
            shown = b""
            while b"left" not in shown:
                shown += os.read(screen, 1000)
            process.terminate()
        self.assertRegex(shown.decode(), r"\] \d+/1000000000000, [\d.]+ steps/s, [\d:]+ left")

    def test_the_references_in_docs_are_current(self):
        for page, words in [("operators", ["ops", "--markdown"]), ("switches", ["switches"])]:
            reference = (ROOT / f"docs/reference/{page}.md").read_text()
            self.assertIn(self.pinion(*words).stdout, reference)
