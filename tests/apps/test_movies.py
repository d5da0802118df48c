"""The frames of videos, animated pictures and numbered files."""

import io
import json
import os
import shutil
import subprocess

import numpy as np
from harness import HOST, CommandTest
from PIL import Image

LEVELS = np.arange(6) * 40


def flat_frames(levels, dtype="u1", shape=(16, 16)):
    return np.array([np.full(shape, level, dtype) for level in levels])


class Movies(CommandTest):
    def encode(self, name, frames, pixel_format, *options, rate="25"):
        raw = ["-f", "rawvideo", "-pix_fmt", pixel_format, "-s", "16x16", "-framerate", rate]
        self.ffmpeg(*raw, "-i", "-", "-c:v", "ffv1", *options, name, data=frames.tobytes())

    def levels_in(self, source):
        return self.frames_through_pinion(source, [16, 16])[:, 0, 0]

    def test_a_video_keeps_its_bits(self):
        rng = np.random.default_rng(1)
        grey = rng.integers(0, 65536, (3, 16, 16), "<u2")
        self.encode("grey.mkv", grey, "gray16le")
        np.testing.assert_array_equal(
            self.frames_through_pinion("grey.mkv", [16, 16]), grey / 65535
        )
        colour = rng.integers(0, 65536, (3, 16, 16, 3), "<u2")
        self.encode("colour.mkv", colour, "rgb48le", "-pix_fmt", "gbrp16le")
        np.testing.assert_array_equal(self.read_through_pinion("colour.mkv"), colour / 65535)
        tens = np.array([0, 501, 502, 1023])
        self.encode("ten.mkv", flat_frames(tens, "<u2"), "gray10le")
        np.testing.assert_allclose(self.levels_in("ten.mkv"), tens / 1023, atol=1e-4)
        self.ffmpeg("-i", "colour.mkv", "-frames:v", "1", "-pix_fmt", "rgb48be", "deep.png")
        np.testing.assert_array_equal(self.read_through_pinion("deep.png"), colour[0] / 65535)

    def test_each_frame_comes_once_whatever_its_time_size_or_format(self):
        for rate in "1/5", "1000":
            self.encode("a.avi", flat_frames(LEVELS), "gray", rate=rate)
            np.testing.assert_array_equal(self.levels_in("a.avi"), LEVELS / 255, rate)
        for change in lambda image: image.convert("RGB"), lambda image: image.resize((32, 24)):
            for k, image in enumerate(map(Image.fromarray, flat_frames(LEVELS))):
                (change(image) if k >= 3 else image).save(self.folder / f"f{k}.png")
            self.ffmpeg("-i", "f%d.png", "-c", "copy", "a.mkv")
            np.testing.assert_allclose(self.levels_in("a.mkv"), LEVELS / 255, atol=0.01)

    def test_an_animated_png_is_a_video(self):
        first, *rest = map(Image.fromarray, flat_frames(LEVELS))
        first.save(self.folder / "a.png", save_all=True, append_images=rest)
        np.testing.assert_array_equal(self.levels_in("a.png"), LEVELS / 255)
        model = self.model("state u = zeros([16, 16])")
        self.refused(["check", model, HOST, "--load=u=a.png"], "animated", "[6, 16, 16, 3]")

    def test_padding_in_a_jpeg_is_no_damage(self):
        file = io.BytesIO()
        Image.effect_noise((32, 32), 50).save(file, "JPEG", progressive=True)
        whole = file.getvalue()
        for padded in [
            whole.replace(b"\xff\xda", b"abc\xff\xda", 1),
            whole[:-2] + bytes(40) + whole[-2:],
        ]:
            (self.folder / "a.jpg").write_bytes(padded)
            expected = np.asarray(Image.open(file)) / 255
            np.testing.assert_allclose(self.read_through_pinion("a.jpg"), expected, atol=0.005)
        (self.folder / "a.jpg").write_bytes(whole[:-2] + b"x" * 40 + whole[-2:])
        self.refused_to_load("a.jpg", "damaged")

    def test_a_video_that_is_cut_short_is_refused(self):
        frames = np.random.default_rng(1).integers(0, 256, (20, 32, 32, 3), dtype=np.uint8)
        for name in "a.avi", "a.mkv":
            self.write_video(name, frames)
            whole = (self.folder / name).read_bytes()
            (self.folder / name).write_bytes(whole[: len(whole) * 3 // 4])
            self.refused_to_load(name, "ffmpeg says")

    def numbered(self, names):
        shutil.rmtree(self.folder / "frames", ignore_errors=True)
        (self.folder / "frames").mkdir()
        for place, name in enumerate(names.split("|")):
            np.save(self.folder / f"frames/{name}.npy", place)
        return names.count("|") + 1

    def test_files_come_in_the_order_of_the_values_in_their_names(self):
        for names in [
            "t0|t0.25|t0.5|t0.75|t1",
            "t0.0|t0.05|t0.1|t0.30000000000000004|t2.0|t10.0",
            "t0.50|t1.00|t9.50|t10.00",
            "t1e-05|t0.0001|t0.5|t1e+16",
            "t5.00e-01|t1.00e+00|t2.50e+00|t1.00e+01",
            "t-10|t-2|t-0.5|t0|t3",
            "t_-10|t_-2|t_-1",
            "frame-1|frame-2|frame-10",
            "2024-01-09|2024-01-10|2024-02-01",
            "run1.2|run1.9|run1.10|run1.11|run2.0",
            "f0|f1|f02|F3|f010|f11",
            "13-01-2024|14-01-2024|20-02-2024",
            "t5ms|t10ms",
            "a1|a2|b3|b4",
            "img|img (2)|img (10)",
            "1700000000000000001|1700000000000000002",
        ]:
            with self.subTest(names):
                count = self.numbered(names)
                np.testing.assert_array_equal(self.read_through_pinion("frames"), range(count))
        for names in [
            "run1.5|run1.25",
            "t0p5|t0p25",
            "f1|f01",
            "31-01-2024|01-02-2024",
            "12.31.2023|01.01.2024",
            "Jan_1|February_1",
            "t500ms|t1s",
            "11AM|1PM",
            "u0|u1|v0|v1",
            "f0|f0_mask|f1|f1_mask",
        ]:
            self.numbered(names)
            self.refused_to_load("frames", "order")

    def save_movie(self, *words, **options):
        model = self.model("probe c = color_field(full([720, 1280], [0, 1, 0]))")
        return self.pinion("run", model, "--steps=1", HOST, *words, **options)

    def stream_of(self, name):
        probe = ["ffprobe", "-v", "error", "-show_streams", "-of", "json", self.folder / name]
        return json.loads(subprocess.check_output(probe))["streams"][0]

    def test_an_mp4_names_its_colours(self):
        self.save_movie("--save=c@1=a.mp4")
        stream = self.stream_of("a.mp4")
        self.assertEqual(
            [stream.get(f"color_{key}") for key in ("space", "range", "primaries", "transfer")],
            ["smpte170m", "tv", "bt709", "iec61966-2-1"],
        )
        np.testing.assert_allclose(
            self.read_video("a.mp4", 720, 1280)[0, 9, 9], [0, 255, 0], atol=3
        )

    def test_an_ffmpeg_without_an_encoder_or_a_newer_option(self):
        def without(words):
            real = shutil.which("ffmpeg")
            wrapper = self.folder / "ffmpeg"
            wrapper.write_text(
                f'#!/bin/sh\ncase "$*" in *-encoders*|*"-h long"*)\n'
                f'{real} "$@" | grep -Ev "{words}";;\n'
                f'*libx264*|*fps_mode*) exit 1;;\n*) exec {real} "$@";;\nesac\n'
            )
            wrapper.chmod(0o755)
            return {"PATH": f"{self.folder}:{os.environ['PATH']}"}

        self.save_movie("--save=c@1=a.mp4", env=without("libx264"))
        self.assertEqual(self.stream_of("a.mp4")["codec_name"], "mpeg4")
        lacking = self.save_movie("--save=c@1=a.mp4", env=without("libx264|mpeg4"), status=2)
        self.assertIn("libx264", lacking.stderr)
        run = ["run", self.model("sensor s = zeros([720, 1280])"), HOST, "--sensor=s=a.mp4"]
        self.pinion(*run, "--steps=1", env=without("fps_mode"))

    def test_a_gif_that_players_would_slow_down_is_refused(self):
        self.assertIn(
            "at most 50", self.save_movie("--save=c@1=a.gif", "--fps=60", status=2).stderr
        )
