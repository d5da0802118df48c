"""Runs that are stopped, killed or starved of disk, and then resumed."""

import random
import resource
import signal
import time
import zlib

import h5py
import numpy as np
from harness import DEVICE, HOST, ROOT, CommandTest, limited

WAVES = """const n = 48
param gain = 0.1
state u = uniform([n, n], 1)
state before = u
state z = full([3], 1j)
u <== 0.5 * (u + before) + gain * laplacian(u, "cyclic") + 0.01 * noise([n, n], 2)
before <== u
z <== z * (0.6 + 0.8j)
probe mass = field_reduce_sum(u)"""
FED = "sensor s = zeros([4, 6])\nstate total = zeros([4, 6])\ntotal <== total / 2 + s"
SERIES = ["--save=u@3=u.npy", "--save=mass@2=mass.csv", "--save=u@5=all.h5", "--save=z@1=all.h5"]


class Checkpoints(CommandTest):
    def contents(self):
        """Of the series, which are then removed."""
        with h5py.File(self.folder / "all.h5") as file:
            found = [(file[name][:].tobytes(), dict(file[name].attrs)) for name in ("u", "z")]
        found += [(self.folder / name).read_bytes() for name in ("u.npy", "mass.csv")]
        self.assertEqual(list(self.folder.glob(".*")), [])
        for name in "u.npy", "mass.csv", "all.h5":
            (self.folder / name).unlink()
        return found

    def test_resuming_gives_the_same_bits_and_series_as_an_unbroken_run(self):
        run = [
            "run",
            self.model(WAVES),
            DEVICE,
            *SERIES,
            "--print=mass@4",
            "--save=u@4=u.mp4",
            "--checkpoint=c.h5",
        ]
        whole = self.pinion(*run[:-1], "--steps=41").stdout.split()
        expected = self.contents()
        rows = self.pinion(*run, "--steps=12").stdout.split()
        for steps, switch in (
            (12, "--tune=off"),
            (23, "--thread-sharing"),
            (41, "--out-of-order-execution"),
        ):
            rows += self.pinion(*run, f"--steps={steps}", "--resume=c.h5", switch).stdout.split()[
                1:
            ]
        self.assertEqual(rows, whole)
        self.assertEqual(self.contents(), expected)
        self.assertEqual(len(self.read_video("u.mp4", 48, 48)), 11)

    def test_another_device_goes_on_with_the_stored_precision_and_params(self):
        run = ["run", self.model(WAVES), "--print=mass"]
        first = ["--precision=f64", "--set=gain=0.05"]
        self.pinion(*run, HOST, *first, "--steps=5", "--checkpoint=c.h5")

        def mass(*words):
            return float(
                self.pinion(*run, "--steps=9", "--steps-per-launch=1", *words).stdout.split(",")[-1]
            )

        self.assertAlmostEqual(mass("--resume=c.h5", DEVICE), mass(HOST, *first), 9)
        printed = self.pinion(
            *run[:2], HOST, "--steps=5", "--resume=c.h5", "--set=gain=0.25", "--print=gain"
        )
        self.assertEqual(printed.stdout, "step,gain\n5,0.25\n")

    def test_sensors_go_on_from_their_positions(self):
        frames = np.random.default_rng(1).integers(0, 256, (9, 4, 6, 3), dtype=np.uint8)
        np.save(self.folder / "in.npy", frames[..., 0])
        np.savetxt(self.folder / "in.csv", frames[..., 0].reshape(9, -1))
        self.write_video("in.mkv", frames)
        for source in "in.npy", "in.csv", "in.mkv":
            run = [
                "run",
                self.model(FED),
                HOST,
                f"--sensor=s={source}",
                "--print=total",
                "--checkpoint=c.h5",
            ]
            expected = self.pinion(*run).stdout
            self.pinion(*run, "--steps=3")
            self.pinion(*run, "--steps=5", "--resume=c.h5", "--check-finite")
            self.assertEqual(self.pinion(*run, "--resume=c.h5").stdout, expected, source)

    def test_a_signal_ends_the_run_with_a_checkpoint(self):
        for number in signal.SIGINT, signal.SIGTERM:
            run = ["run", self.model("state c = 0\nc <== c + 1"), HOST, "--save=c@7=c.npy"]
            process = self.start(*run, "--checkpoint=c.h5", "--print=c@100")
            for _ in range(3):
                process.stdout.readline()
            process.send_signal(number)
            reached = int(process.communicate()[1].split()[-1])
            self.assertEqual(process.returncode, 130)
            np.testing.assert_array_equal(self.load("c.npy"), range(0, reached + 1, 7))
            self.pinion(*run, "--resume=c.h5", f"--steps={reached + 20}")
            np.testing.assert_array_equal(self.load("c.npy"), range(0, reached + 21, 7))

    def test_killing_at_random_moments_loses_nothing(self):
        run = ["run", self.model(WAVES), "--set=n=8", HOST, *SERIES]
        saving = ["--checkpoint=c.h5", "--checkpoint-every=4"]
        self.pinion(*run, *saving, "--steps=4")
        moments = random.Random(1)
        for kill in range(12):
            before = (self.folder / "c.h5").stat().st_mtime_ns
            process = self.start(*run, *saving, "--resume=c.h5")
            while kill % 3 and (self.folder / "c.h5").stat().st_mtime_ns == before:
                self.assertIsNone(process.poll())
                time.sleep(0.001)
            time.sleep(moments.uniform(0, 0.06))
            process.kill()
            self.assertEqual(process.wait(), -signal.SIGKILL)
        with h5py.File(self.folder / "c.h5") as file:
            steps = f"--steps={file.attrs['time'] + 9}"
        self.pinion(*run, *saving, "--resume=c.h5", steps)
        found = self.contents()
        self.pinion(*run, steps)
        self.assertEqual(found, self.contents())

    def test_a_full_disk_leaves_the_last_good_checkpoint(self):
        run = ["run", self.model(WAVES), HOST, "--checkpoint=c.h5"]
        self.pinion(*run, "--steps=2")
        good = (self.folder / "c.h5").read_bytes()
        for room in 10, 3000, len(good) // 2, len(good) - 10:
            words = [*run, "--resume=c.h5", "--checkpoint-every=3"]
            result = self.pinion(*words, status=1, **limited(resource.RLIMIT_FSIZE, room))
            self.assertEqual(result.stderr, "pinion: cannot write c.h5: File too large\n")
            self.assertEqual((self.folder / "c.h5").read_bytes(), good)
        self.assertEqual(list(self.folder.glob(".*")), [])

    def test_a_bad_checkpoint_is_refused_by_name(self):
        run = ["run", self.model(WAVES), HOST, "--set=n=4"]
        self.pinion(*run, "--steps=6", "--checkpoint=c.h5", "--save=u@2=u.npy")
        good = (self.folder / "c.h5").read_bytes()
        self.assertEqual(good[-9:-1].decode(), f"{zlib.crc32(good[:-34]):08x}")
        places = random.Random(1).sample(range(len(good)), 25) + [0, len(good) - 1]
        flipped = [good[:at] + bytes([good[at] ^ 1 << at % 8]) + good[at + 1 :] for at in places]
        for bad in flipped + [good[:at] for at in places[-8:]]:
            (self.folder / "bad.h5").write_bytes(bad)
            self.refused([*run, "--resume=bad.h5"], "bad.h5", "damaged")

        (self.folder / "bad.h5").write_bytes(good)
        with h5py.File(self.folder / "bad.h5", "r+") as file:
            file.attrs["format_version"] = 2
        self.refused([*run, "--resume=bad.h5"], "bad.h5", "version 2")
        resume = ["--resume=c.h5", "--steps=8"]
        self.refused([*run, "--resume=absent.h5"], "absent.h5", "No such file")
        self.refused([*run, "--resume=c.h5", "--steps=5"], "already at step 6")
        self.refused([*run, *resume, "--precision=f64"], "c.h5", "f32")
        self.refused([*run, *resume, "--set=n=5"], "c.h5", "[4, 4]", "[5, 5]")
        self.refused([*run, *resume, "--save=u@3=u.npy"], "cannot continue u.npy")
        np.save(self.folder / "u.npy", self.load("u.npy")[:2])
        self.refused([*run, *resume, "--save=u@2=u.npy"], "only 2 frames")
        self.refused([*run, "--checkpoint-every=2"], "needs --checkpoint")
        self.refused(["run", self.model("state other = 0"), HOST, *resume], "c.h5", "another model")
        self.refused(
            ["run", self.model(WAVES + "\nparam more = 1"), *run[2:], *resume],
            "lacks the param 'more'",
        )

    def test_the_checkpoint_of_version_1_still_opens(self):
        fixtures = ROOT / "tests/fixtures"
        np.save(self.folder / "in.npy", np.arange(9))
        run = ["run", fixtures / "checkpoint-1.pin", HOST, "--sensor=s=in.npy", "--steps=5"]
        run += [f"--print={name}" for name in ("total", "z", "c", "s", "v")]
        resumed = self.pinion(*run, f"--resume={fixtures / 'checkpoint-1.h5'}").stdout
        self.assertEqual(resumed.split()[1], "5,20,22,0+1j,0.2,0.4,1,5,2,2")
