"""--sensor, from files and from pipes."""

import signal
import subprocess

import numpy as np
from harness import PINION, CommandTest

SUM = """sensor s = zeros([2, 3])
state total = zeros([2, 3])
total <== total + s
probe top = s[0, 0]"""
HOST = "--execution-mode=seq"


class Sensors(CommandTest):
    def load(self, name):
        return np.load(self.folder / name)

    def start(self, *words):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = subprocess.Popen([PINION, *words], cwd=self.folder, **pipes)
        self.enterContext(process)
        self.addCleanup(process.kill)
        return process

    def test_a_stack_of_any_type_gives_one_frame_for_each_time(self):
        frames = np.arange(30).reshape(5, 2, 3)
        kinds = ["<f4", ">f4", "f8", "u1", "i2", "f2"]
        stacks = [frames.astype(kind) for kind in kinds]
        for stack in stacks + [np.asfortranarray(a) for a in stacks[::3]]:
            with self.subTest(stack.dtype.str):
                np.save(self.folder / "in.npy", stack)
                saves = ["--save=s@1=s.npy", "--save=total=total.npy"]
                self.pinion("run", self.model(SUM), "--sensor=s=in.npy", *saves)
                np.testing.assert_array_equal(self.load("s.npy"), frames)
                np.testing.assert_array_equal(self.load("total.npy"), frames[:4].sum(0))

    def test_complex_and_colour_sensors(self):
        z = np.array([[1 + 2j, 3], [0, -1j]])
        pixels = np.arange(24, dtype=np.uint8).reshape(2, 2, 2, 3) * 10
        np.save(self.folder / "z.npy", z)
        model = self.model("sensor z = complex(zeros([2]))\nsensor c = color_field(zeros([2, 2]))")
        sensors = ["--sensor=z=z.npy", "--sensor=c=-"]
        process = self.start("run", model, *sensors, "--print=z", "--save=c@1=c.npy")
        out, _ = process.communicate(pixels.tobytes())
        self.assertEqual(
            [complex(cell) for cell in out.decode().split()[1].split(",")], [1, 0, -1j]
        )
        np.testing.assert_array_equal(self.load("c.npy"), pixels / np.float32(255))

    def test_a_source_that_ends_early_still_gives_the_outputs(self):
        np.save(self.folder / "in.npy", np.ones((3, 2, 3)))
        run = ["run", self.model(SUM), HOST, "--sensor=s=in.npy", "--print=top"]
        self.assertEqual(self.pinion(*run, "--steps=2").stdout, "step,top\n2,1\n")
        short = self.pinion(*run, "--steps=3", status=1)
        self.assertEqual(short.stdout, "step,top\n2,1\n")
        self.assertIn("after 3 frames, but --steps 3 needs 4", short.stderr)
        for data, mention in (bytes(58), b"10 of 24 bytes"), (b"", b"after 0 frames"):
            process = self.start("run", "model.pin", HOST, "--sensor=s=-", "--save=s=s.npy")
            self.assertIn(mention, process.communicate(data)[1])
            self.assertEqual(process.returncode, 1)
            self.assertEqual(self.load("s.npy").shape, (2, 3))

    def test_each_frame_of_a_pipe_is_answered_before_the_next(self):
        for ending, status in ("steps", 0), ("signal", 130):
            steps = "--steps=2" if ending == "steps" else "--steps=9"
            policies = ["--thread-sharing", "--cpu-kernel-thread-sharing", "--scheduler-threads=1"]
            process = self.start(
                "run", self.model(SUM), "--sensor=s=-", "--print=top@1", steps, *policies
            )
            for time in range(3):
                process.stdin.write(np.full(6, time + 0.5, "<f4").tobytes())
                process.stdin.flush()
                if time == 0:
                    process.stdout.readline()
                self.assertEqual(process.stdout.readline(), f"{time},{time + 0.5}\n".encode())
            if ending == "signal":
                process.send_signal(signal.SIGINT)
            self.assertEqual(process.wait(60), status)

    def test_a_source_that_does_not_fit_is_refused(self):
        run = ["run", self.model(SUM + "\nsensor other = 0"), HOST]
        np.save(self.folder / "one.npy", np.ones((2, 3)))
        np.save(self.folder / "z.npy", np.ones((1, 2, 3), complex))
        np.save(self.folder / "cut.npy", np.ones((4, 2, 3)))
        (self.folder / "cut.npy").write_bytes((self.folder / "cut.npy").read_bytes()[:-1])
        self.refused([*run, "--sensor=s=one.npy"], "[frames, 2, 3]", "has [2, 3]")
        self.refused([*run, "--sensor=s=z.npy"], "complex")
        self.refused([*run, "--sensor=s=cut.npy"], "cut short")
        self.refused([*run, "--sensor=s=model.pin"], "model.pin", ".npy")
        self.refused([*run, "--sensor=s=absent.npy"], "absent.npy", "No such file")
        self.refused([*run, "--sensor=total=one.npy"], "no sensor 'total'")
        self.refused([*run, "--sensor=s=-", "--sensor=other=-"], "only one sensor")
