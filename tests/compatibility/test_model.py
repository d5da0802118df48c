# Written against release 0.1.0. It must not be edited to suit a later one.
"""Runs the command in TEST_PINION on model.pin. expected.csv is what release 0.1.0 printed."""

import json
import os
import shlex
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np

HERE = Path(__file__).resolve().parent
MODEL = shlex.quote(str(HERE / "model.pin"))
PRINTS = "--every 1 --print statements --print expressions --print fields --print corner"
EXPECTED = [line for line in (HERE / "expected.csv").read_text().splitlines() if line[0] != "#"]

# These are the switches of the release, each with a value that it accepts.
SWITCHES = """
    --thread-sharing --cpu-kernel-thread-sharing --scheduler-threads 2 --execution-mode threads
    --report-execution-mode --device-timeout 0 --partition auto --certificates keys
    --worker-timeout 20 --precision f64 --fast-math=false --optimize=false --schedule auto
    --steps-per-launch 1 --tune off --local-memory-merging=false --project-frame-merging=false
    --back-project-frame-merging=false --filter-adjoint-merging=false --fast-project-frame=false
    --buffer-sharing=false --out-of-order-execution=false --check-user-operators=false
    --check-legacy-buffer-sharing --check-legacy-reshape --enable-doubles=false
    --enable-atomic32=false --enable-atomic64=false --enable-byte-writes=false --profile
    --profile-size 2 --dump-profile-on-execution --dump-profiles-on-exit --trace trace.json
    --cache-dir cache --delete-program-cache --print-source --print-assembly --print-optimized
    --dump-flags --verbose optimizer,debugger --max-layout-probed-fields 10
"""


class ModelTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)

    def pinion(self, arguments, status=0, **variables):
        command = os.environ["TEST_PINION"]
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("PINION_")}
        done = subprocess.run(
            [os.path.abspath(shutil.which(command) or command), *shlex.split(arguments)],
            cwd=self.folder,
            env={**inherited, "XDG_CACHE_HOME": str(self.folder / "cache"), **variables},
            capture_output=True,
            text=True,
        )
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stdout

    def interpret(self, options, status=0):
        return self.pinion(f"run {MODEL} --execution-mode seq {options}", status)

    def compare(self, printed, steps=range(4), tolerance=1e-10):
        header, *rows = printed.splitlines()
        self.assertEqual(header, EXPECTED[0])
        found = np.loadtxt(rows, delimiter=",", ndmin=2)
        wanted = np.loadtxt(EXPECTED[1:], delimiter=",")[list(steps)]
        self.assertEqual(found.shape, wanted.shape)
        for name, got, want in zip(header.split(","), found.T, wanted.T, strict=True):
            np.testing.assert_allclose(got, want, rtol=tolerance, atol=tolerance, err_msg=name)

    def test_interpreter(self):
        self.compare(self.interpret(f"--steps 3 {PRINTS} --check-finite"))

    def test_single_precision(self):
        self.compare(self.interpret(f"--steps 3 {PRINTS} --precision f32"), tolerance=1e-5)

    def test_device(self):
        device = "--execution-mode gpu,acc,cpu --allow-user-kernels --set user_kernel=True"
        self.compare(self.pinion(f"run {MODEL} --steps 3 {PRINTS} {device}"))

    def test_switches(self):
        self.compare(self.pinion(f"run {MODEL} --steps 3 {PRINTS} {SWITCHES}"))
        self.assertTrue(json.loads((self.folder / "trace.json").read_text()))

    def test_config_file_environment_and_report(self):
        (self.folder / "switches.txt").write_text("execution-mode = jtp\n")
        options = "--steps 1e1 --config switches.txt --set n=8 --set rate=2 --report report.json"
        printed = self.pinion(f"run {MODEL} {options} --print count", PINION_PRECISION="f32")
        self.assertEqual(printed, "step,count\n10,20\n")
        report = json.loads((self.folder / "report.json").read_text())
        self.assertEqual((report["steps"], report["precision"]), (10, "f32"))
        self.assertEqual((report["consts"]["n"], report["params"]["rate"]), (8, 2))
        keys = "version device devices build_seconds us_per_step kernels steps_per_launch launches"
        self.assertLessEqual({*keys.split(), "device_bytes"}, set(report))

    def test_stopping_and_resuming(self):
        options = "--steps 9 --until done@1 --checkpoint run.h5 --checkpoint-every 1"
        self.compare(self.interpret(f"{PRINTS} {options}"), steps=range(3))
        self.compare(self.interpret(f"{PRINTS} --steps 3 --resume run.h5"), steps=[3])

    def test_files(self):
        np.save(self.folder / "start.npy", np.ones((8, 8)))
        np.save(self.folder / "feed.npy", np.array([64.0, 128.0, 0.0]))
        self.interpret(
            "--load u=start.npy --sensor feed=feed.npy --set edge=clamp --save u@1=series.npy"
            " --save u=u.csv --save u=u.h5 --save u=u.vti --save u@2=u{step:02}.png"
            " --colormap u=viridis --range 0,4 --slice 0,0 --fps 10 --magnitude u"
        )
        np.testing.assert_array_equal(np.load(self.folder / "series.npy")[:, 3, 5], [1, 2, 4])
        np.testing.assert_array_equal(np.loadtxt(self.folder / "u.csv", delimiter=","), 4)
        for name, mark in {"u.h5": b"HDF", "u.vti": b"VTKFile", "u02.png": b"PNG"}.items():
            self.assertIn(mark, (self.folder / name).read_bytes())

    def test_refusals(self):
        for option in ("--set n=7", "--set rate=-1", "--print absent", "--set user_kernel=True"):
            with self.subTest(option):
                self.interpret(f"--steps 1 {option}", status=2)

    def test_other_commands(self):
        self.assertIn("count", self.pinion(f"check {MODEL} --execution-mode seq --set rate=2"))
        self.assertIn("digraph", self.pinion(f"check {MODEL} --execution-mode seq --graphviz"))
        self.assertTrue(json.loads(self.pinion("devices --json --write-config devices.json")))
        self.assertTrue(self.pinion("devices --device-config devices.json --devices all"))
        self.assertIn("shift(", self.pinion("ops shift"))
        self.assertIn("laplacian(", self.pinion("ops --markdown"))
        self.assertRegex(self.pinion("--version"), r"\d+\.\d+\.\d+")
        for switch in ("thread-sharing", "platform-filter", "workers"):
            self.assertIn(switch, self.pinion("switches"))
        for command in ("run", "serve", "worker", "certificates"):
            self.assertIn(command, self.pinion(f"{command} --help"))


if __name__ == "__main__":
    unittest.main()
