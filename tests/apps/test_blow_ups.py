"""--check-finite and --until."""

import json

import h5py
import numpy as np
from harness import DEVICE, HOST, CommandTest

HEAT = """state u = uniform([40, 50], 1)
state v = -zeros([40, 50])
u <== u + 0.1 * laplacian(u, "cyclic")
v <== where(u > 0.5, shift(v, [0, 1], "cyclic"), -v)"""
SPOT = "(coordinates([40, 50], 0) == 7) * (coordinates([40, 50], 1) == 31)"
COUNTER = "state c = 0\nc <== c + 1\nprobe late = c >= 10"


class BlowUps(CommandTest):
    def blow_up(self, text, *words):
        return self.pinion("run", self.model(text), "--check-finite", *words, status=1)

    def test_the_check_keeps_time_blocking_and_every_bit(self):
        run = [
            "run",
            self.model(HEAT),
            DEVICE,
            "--steps=500",
            "--report=r.json",
            "--print=v",
            "--print=u@250",
        ]
        plain = self.pinion(*run).stdout
        self.assertIn(",-0,", plain)
        self.assertEqual(self.pinion(*run, "--check-finite").stdout, plain)
        self.assertLess(json.loads((self.folder / "r.json").read_text())["launches"], 300)

    def test_an_infinity_that_lasts_one_step_is_found(self):
        text = f"{HEAT}\nstate w = zeros([40, 50])\nw <== -1 / (1 - {SPOT} * (time() == 336))"
        for mode in DEVICE, HOST:
            result = self.blow_up(text, mode, "--steps=1e9", "--save=w=w.npy", "--save=u@50=u.npy")
            self.assertEqual(
                result.stderr, "pinion: at step 337, the state 'w' is -infinity at [7, 31]\n"
            )
            self.assertEqual(np.argwhere(~np.isfinite(self.load("w.npy"))).tolist(), [[7, 31]])
            self.assertEqual(len(self.load("u.npy")), 7)

    def test_growth_initial_values_and_components_are_named(self):
        for text, message in [
            (
                "state x = 1\nstate old = 0\nx <== x * 2\nold <== x",
                "at step 128, the state 'x' is infinity\n",
            ),
            (
                "state x = [1e38, 1, 1]\nx <== 2 * shift(x, [1], 0)",
                "at step 2, the state 'x' is infinity at [2]",
            ),
            ("state x = [1, nan]", "at step 0, the state 'x' is NaN at [1]\n"),
            (
                "state x = full([2], [1, 3])\nx <== sqrt(x - full([2], [0, 2]))",
                "is NaN at [0, 1]\n",
            ),
        ]:
            self.assertIn(message, self.blow_up(text, HOST, "--steps=500").stderr)

    def test_no_checkpoint_or_row_comes_from_after_it(self):
        text = COUNTER + "\nstate x = 0\nx <== log(24 - c)"
        saving = [HOST, "--checkpoint=c.h5", "--checkpoint-every=10", "--print=x@1"]
        self.assertEqual(self.blow_up(text, *saving).stdout.split()[-1], "25,-inf")
        again = self.blow_up(text, *saving, "--resume=c.h5")
        self.assertEqual(
            [row.split(",")[0] for row in again.stdout.split()[1:]], ["21", "22", "23", "24", "25"]
        )
        self.assertIn("at step 25", again.stderr)

    def test_a_run_from_a_pipe_needs_no_replay(self):
        frames = np.ones((99, 3), "<f4")
        frames[40, 2] = 0
        text = "sensor s = zeros([3])\nstate x = zeros([3])\nx <== 1 / s"
        for mode in DEVICE, HOST:
            process = self.start(
                "run",
                self.model(text),
                mode,
                "--check-finite",
                "--sensor=s=-",
                "--print=x@1",
                "--save=x=x.npy",
            )
            out, error = process.communicate(frames.tobytes())
            self.assertEqual(error, b"pinion: at step 41, the state 'x' is infinity at [2]\n")
            self.assertEqual(out.split()[-1], b"41,1,1,inf")
            np.testing.assert_array_equal(self.load("x.npy"), [1, 1, np.inf])

    def test_a_replay_reads_a_sensors_file_again(self):
        frames = np.arange(1.0, 298).reshape(99, 3)
        frames[90, 2] = 0
        np.save(self.folder / "frames.npy", frames)
        text = "sensor s = zeros([3])\nstate x = zeros([3])\nx <== 1 / s"
        words = [DEVICE, "--sensor=s=frames.npy", "--print=s@1", "--checkpoint=c.h5"]
        for more, first in ("--checkpoint-every=40", 0), ("--resume=c.h5", 81):
            result = self.blow_up(text, *words, more)
            self.assertEqual(
                result.stderr, "pinion: at step 91, the state 'x' is infinity at [2]\n"
            )
            rows = np.loadtxt(result.stdout.split()[1:], delimiter=",")
            np.testing.assert_array_equal(rows[:, 1:], frames[first:92])

    def test_until_ends_a_run_at_the_first_look_that_is_not_zero(self):
        run = ["run", self.model(COUNTER + "\nstate grid = zeros([2])"), HOST, "--print=c"]
        for words, last in [
            (["--until=late"], 10),
            (["--until=late@4"], 12),
            (["--until=late", "--every=7"], 14),
            (["--until=late", "--steps=5"], 5),
        ]:
            self.assertEqual(self.pinion(*run, *words).stdout.split()[-1], f"{last},{last}")
        self.refused([*run, "--until=grid"], "0-D")
        self.refused([*run, "--until=lat"], "did you mean 'late'")
        self.refused([*run, "--check-finite", "--fast-math"], "fast-math")

    def test_until_says_what_ended_the_run_and_adds_the_final_time_to_each_series(self):
        saves = [f"--save=c@4=c{end}" for end in (".npy", ".csv", ".h5", "{step}.npy")]
        run = ["run", self.model(COUNTER), HOST, "--print=c@4", "--print=late@5", *saves]
        for words in [], ["--check-finite"], ["--checkpoint=k.h5"]:
            result = self.pinion(*run, "--until=late", "--steps=99", "--report=r.json", *words)
            self.assertIn("--until ended the run at step 10, where 'late' is 1", result.stderr)
            self.assertEqual(result.stdout.split()[-2:], ["8,8,", "10,10,1"])
            self.assertEqual(json.loads((self.folder / "r.json").read_text())["end"], "until")
            np.testing.assert_array_equal(self.load("c.npy"), [0, 4, 8, 10])
            self.assertEqual((self.folder / "c.csv").read_text().split()[-1], "10,10")
            self.assertEqual(self.load("c10.npy"), 10)
            with h5py.File(self.folder / "c.h5") as file:
                self.assertEqual((file["c"][-1], file["c"].attrs["last_step"]), (10, 10))
        self.pinion(*run, "--resume=k.h5", "--steps=13")
        np.testing.assert_array_equal(self.load("c.npy"), [0, 4, 8, 12])
        result = self.pinion(*run, "--until=late", "--steps=9")
        self.assertIn("--steps ended the run at step 9, where 'late' is still 0", result.stderr)
