"""--sensor, from files and from pipes."""

import signal

import h5py
import numpy as np
from harness import HOST, CommandTest
from PIL import Image

SUM = """sensor s = zeros([2, 3])
state total = zeros([2, 3])
total <== total + s
probe top = s[0, 0]"""


class Sensors(CommandTest):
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
        self.refused([*run, "--sensor=s=model.pin"], "model.pin", "no number")
        self.refused([*run, "--sensor=s=absent.npy"], "absent.npy", "No such file")
        self.refused([*run, "--sensor=total=one.npy"], "no sensor 'total'")
        self.refused([*run, "--sensor=s=-", "--sensor=other=-"], "only one sensor")

    def seen(self, initial, source, *options, status=0):
        words = [f"--sensor=s={source}", "--save=s@1=s.npy", HOST, *options]
        self.result = self.pinion("run", self.model(f"sensor s = {initial}"), *words, status=status)
        return self.load("s.npy")

    def test_archives_datasets_and_tables_give_a_frame_for_each_row(self):
        frames = np.arange(30).reshape(5, 2, 3) / 4
        np.savez_compressed(self.folder / "in.npz", other=[1], frames=frames)
        with h5py.File(self.folder / "in.h5", "w") as file:
            file["run/frames"] = frames
        np.savetxt(self.folder / "in.csv", frames.reshape(5, 6), delimiter=",")
        for source in "in.npz:frames", "in.h5:/run/frames", "in.csv":
            np.testing.assert_array_equal(self.seen("zeros([2, 3])", source), frames, source)
        (self.folder / "log.csv").write_text("day;rain (mm)\n2024-01-01;0,5\n2024-01-02;2\n")
        np.testing.assert_array_equal(self.seen("0", "log.csv:rain (mm)"), [0.5, 2])
        (self.folder / "printed.csv").write_text("step,x\n0,7\n10,8\n")
        np.testing.assert_array_equal(self.seen("0", "printed.csv"), [7, 8])
        self.refused(["run", "model.pin", "--sensor=s=in.csv"], "[frames, 1]", "[5, 6]")

    def test_images_come_in_the_order_of_their_numbers(self):
        frames = np.random.default_rng(1).integers(0, 256, (12, 4, 5, 3), dtype=np.uint8)
        (self.folder / "my fóto").mkdir()
        for number, frame in enumerate(frames):
            Image.fromarray(frame).save(self.folder / f"my fóto/f{number}.PNG", "PNG")
        (self.folder / "my fóto/notes.txt").write_text("not a frame")
        for source in "my fóto", "my fóto/*.png", "my fóto/f%d.PNG", "my fóto/f{step}.PNG":
            np.testing.assert_allclose(
                self.seen("color_field(zeros([4, 5]))", source), frames / 255, 1e-6
            )
        grey = frames @ [0.2126, 0.7152, 0.0722] / 255
        np.testing.assert_allclose(self.seen("zeros([4, 5])", "my fóto"), grey, 1e-6)
        Image.new("RGB", (9, 9)).save(self.folder / "my fóto/f3.PNG", "PNG")
        self.assertEqual(len(self.seen("zeros([4, 5])", "my fóto", status=1)), 3)
        self.assertRegex(self.result.stderr, r"f3.PNG.*\[4, 5\].*\[9, 9, 3\]")

    def test_a_video_gives_each_of_its_frames_once(self):
        frames = np.random.default_rng(1).integers(0, 256, (40, 6, 9, 3), dtype=np.uint8)
        self.write_video("file:a:b é.MKV", frames)
        colour = "color_field(zeros([6, 9]))"
        np.testing.assert_allclose(self.seen(colour, "a:b é.MKV"), frames / 255, 1e-6)
        self.assertEqual(len(self.seen("zeros([6, 9])", "a:b é.MKV", "--steps=2")), 3)
        self.ffmpeg(
            "-i", "file:a:b é.MKV", "-vf", "setpts=N*N", "-vsync", "0", "-c:v", "ffv1", "uneven.mkv"
        )
        self.assertEqual(len(self.seen(colour, "uneven.mkv")), 40)

        whole = (self.folder / "a:b é.MKV").read_bytes()
        (self.folder / "cut.mkv").write_bytes(whole[: len(whole) // 2])
        self.assertLess(len(self.seen(colour, "cut.mkv", status=1)), 40)
        (self.folder / "text.mp4").write_text("no video")
        self.refused(["run", "model.pin", "--sensor=s=text.mp4"], "text.mp4", "ffmpeg says")
        self.refused(
            ["run", self.model("sensor s = zeros([4, 4])"), "--sensor=s=cut.mkv"],
            "[4, 4]",
            "[6, 9, 3]",
        )
        result = self.pinion(
            "run", "model.pin", "--sensor=s=cut.mkv", env={"PATH": "/none"}, status=2
        )
        self.assertIn("needs the program ffmpeg", result.stderr)
