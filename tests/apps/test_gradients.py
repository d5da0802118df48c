"""`pinion grad` through whole runs.

The oracle is a NumPy version of the model, whose slopes come from a complex step, and so are exact
to rounding.
"""

import json
import math
import os
import pty
import re
import signal
import subprocess

import numpy as np
from harness import DEVICE, HOST, PINION, CommandTest
from several_devices import POCL, THREE_DEVICES

SHAPE = (24, 16)
SNAPSHOT_BYTES = 2 * 8 * math.prod(SHAPE)
WAVE = """
precision "f64"
param rate = 0.125
param gain = 0.75
sensor force = 0.0
state u = gain * load("start.npy")
state before = u
state speed = load("speed.npy")
state heard = 0.0
probe kick = noise(u.shape, 3)
drive = 0.01 * (force * u + kick) * u * cos(0.3 * time())
u <== 1.9 * u - 0.95 * before + rate * speed * laplacian(u, border="cyclic") + drive
before <== u
heard <== heard + force * u[3, 5]
probe loss = field_reduce_sum(u * u) + gain * force + heard
"""
INPUTS = ["rate", "gain", "u", "before", "speed", "force"]


def wave_loss(kicks, rate, gain, u, before, speed, force, first=0):
    """`u` and `before` are added to their initial values, of which `u` holds the rest."""
    before, heard = u + before, 0
    for time, kick in enumerate(kicks, first):
        around = sum(np.roll(u, way, axis) for way in (1, -1) for axis in (0, 1))
        drive = 0.01 * (force[time] * u + kick) * u * np.cos(0.3 * time)
        heard = heard + force[time] * u[3, 5]
        u, before = 1.9 * u - 0.95 * before + rate * speed * (around - 4 * u) + drive, u
    return np.sum(u * u) + gain * force[first + len(kicks)] + heard


class GradientTest(CommandTest):
    def grad(self, steps, names, *more, **options):
        """The printed losses, the gradients by name, and the report."""
        files = [f"--wrt={name}=d_{name}.npy" for name in names]
        words = ["grad", "model.pin", f"--steps={steps}", "--loss=loss", "--report=report.json"]
        row = self.pinion(*words, *files, *more, **options).stdout.splitlines()[1].split(",")
        self.assertEqual(int(row[0]), steps)
        report = json.loads((self.folder / "report.json").read_text())
        return (
            np.array(row[1:], float),
            {name: self.load(f"d_{name}.npy") for name in names},
            report,
        )


class Wave(GradientTest):
    def setUp(self):
        super().setUp()
        self.rng = np.random.default_rng(1)
        self.start_values, self.speed = self.rng.uniform(0.5, 1, (2, *SHAPE))
        self.force = self.rng.uniform(-1, 1, 5000)
        for name, values in (
            ("start", self.start_values),
            ("speed", self.speed),
            ("force", self.force),
        ):
            np.save(self.folder / name, values)
        self.model(WAVE)

    def grad(self, steps, *more, names=INPUTS, **options):
        return super().grad(steps, names, "--sensor=force=force.npy", *more, **options)

    def run_model(self, steps, *more):
        return self.pinion(
            "run", "model.pin", f"--steps={steps}", "--sensor=force=force.npy", HOST, *more
        )

    def kicks(self, steps, *more):
        self.run_model(steps, "--save=kick@1=kicks.npy", *more)
        return self.load("kicks.npy")[:-1]

    def check_slopes(self, function, point, loss, gradients, tolerance=1e-10):
        np.testing.assert_allclose(loss, function(**point), rtol=tolerance)
        for name, gradient in gradients.items():
            self.assertEqual(gradient.shape, np.shape(point[name]), name)
            way = self.rng.uniform(0.5, 1, gradient.shape)
            slope = function(**point | {name: point[name] + 1e-30j * way}).imag / 1e-30
            np.testing.assert_allclose(np.sum(gradient * way), slope, rtol=tolerance, err_msg=name)

    def check(self, kicks, loss, gradients, tolerance=1e-10, **params):
        def from_reset(gain, u, **rest):
            return wave_loss(kicks, gain=gain, u=gain * self.start_values + u, **rest)

        point = {"rate": 0.125, "gain": 0.75, "u": np.zeros(SHAPE), "before": np.zeros(SHAPE)}
        point |= {"speed": self.speed, "force": self.force[: len(kicks) + 1]} | params
        self.check_slopes(from_reset, point, loss, gradients, tolerance)

    def assert_same_bits(self, found, expected):
        self.assertEqual(found[0].tobytes(), expected[0].tobytes())
        for name, gradient in expected[1].items():
            self.assertEqual(found[1][name].tobytes(), gradient.tobytes(), name)

    def test_params_states_coefficients_and_series_agree_with_numpy(self):
        kicks = self.kicks(53)
        for steps in 0, 1, 2, 23, 24, 53:
            with self.subTest(steps=steps):
                self.check(kicks[:steps], *self.grad(steps, HOST)[:2])
        self.check(kicks, *self.grad(53, HOST, "--set=rate=0.2")[:2], rate=0.2)
        self.check(kicks, *self.grad(53, HOST, "--optimize=false")[:2])
        for name in INPUTS:
            with self.subTest(alone=name):
                self.check(kicks[:29], *self.grad(29, HOST, names=[name])[:2])

    def test_a_series_may_be_longer_than_the_table_that_holds_its_frames(self):
        loss, gradients, report = self.grad(
            4201, HOST, "--gradient-memory=1MiB", names=["force", "rate"]
        )
        self.assertGreater(report["recomputed_steps"], 0)
        self.check(self.kicks(4201), loss, gradients)

    def test_a_device_gives_the_same_bits_for_any_budget_block_and_threads(self):
        switches = [DEVICE, "--precision=f32", "--steps-per-launch=3"]
        expected = self.grad(29, *switches)
        self.assertEqual(expected[2]["steps_per_block"], 3)
        self.check(self.kicks(29, "--precision=f32"), *expected[:2], tolerance=1e-3)
        tight = f"--gradient-memory={2 * SNAPSHOT_BYTES}"
        sharing = ["--thread-sharing", "--cpu-kernel-thread-sharing", "--scheduler-threads=1"]
        for more, block in ([tight], 3), (sharing, 3), ([tight, "--steps-per-launch=1"], 1):
            with self.subTest(more):
                found = self.grad(29, *switches[: 3 if block == 3 else 2], *more)
                self.assertEqual(found[2]["steps_per_block"], block)
                self.assertEqual(found[2]["recomputed_steps"] > 0, tight in more)
                self.assert_same_bits(found, expected)

    def test_the_report_gives_the_snapshots_and_the_steps_taken_again(self):
        expected = self.grad(20, HOST)
        # Griewank's counts for 20 steps, less the 19 of the first pass.
        for snapshots, again in (20, 0), (11, 9), (4, 26), (3, 46):
            found = self.grad(20, HOST, f"--gradient-memory={snapshots * SNAPSHOT_BYTES + 100}")
            report = found[2]
            self.assertEqual((report["snapshots"], report["recomputed_steps"]), (snapshots, again))
            self.assertEqual(report["snapshot_bytes"], snapshots * SNAPSHOT_BYTES)
            self.assertGreater(report["device_bytes"], report["snapshot_bytes"])
            self.assertEqual((report["steps"], report["params"]["rate"]), (20, 0.125))
            self.assert_same_bits(found, expected)

    def test_a_budget_that_is_too_small_is_refused_with_the_least_that_works(self):
        words = ["grad", "model.pin", "--loss=loss", "--wrt=rate", HOST]
        result = self.pinion(*words, "--steps=301", "--gradient-memory=1KiB", status=2)
        least = re.search(r"needs at least ((\d+)KiB)", result.stderr)
        self.refused([*words, "--steps=301", f"--gradient-memory={int(least[2]) * 1024 - 1}"])
        self.assertEqual(
            self.pinion(*words, "--steps=301", f"--gradient-memory={least[1]}").stdout,
            self.pinion(*words, "--steps=301").stdout,
        )
        self.refused([*words, "--steps=1e12", "--gradient-memory=1KiB"], "needs at least")

    def test_each_member_of_an_ensemble_has_its_own_gradient(self):
        for more in [HOST], [DEVICE, "--steps-per-launch=2"]:
            options = ["--sweep=rate=0.1,0.2", "--members=2"]
            kicks = self.kicks(25, *options)
            losses, gradients, _ = self.grad(25, *options, *more, names=INPUTS[:-1])
            for member, rate in enumerate([0.1, 0.1, 0.2, 0.2]):
                own = {name: gradient[member] for name, gradient in gradients.items()}
                self.check(kicks[:, member], losses[member], own, rate=rate)

    def test_the_members_of_an_ensemble_add_their_gradients_for_a_series(self):
        alone = [self.grad(5, HOST, f"--set=rate={r}", names=["force"])[1] for r in (0.1, 0.2)]
        together = self.grad(5, HOST, "--sweep=rate=0.1,0.2", names=["force"])[1]
        np.testing.assert_allclose(together["force"], sum(one["force"] for one in alone))

    def test_slabs_agree_with_numpy_and_give_the_same_bits_for_any_budget(self):
        slabs = [DEVICE, POCL, "--devices=all", "--partition=slabs", "--steps-per-launch=2"]
        ample = self.grad(25, *slabs, env=THREE_DEVICES)
        self.assertEqual(len(ample[2]["devices"]), 3)
        self.check(self.kicks(25), *ample[:2])
        tight = self.grad(25, *slabs, f"--gradient-memory={4 * SNAPSHOT_BYTES}", env=THREE_DEVICES)
        self.assertGreater(tight[2]["recomputed_steps"], 0)
        self.assert_same_bits(tight, ample)

    def test_a_checkpoint_gives_the_first_state_and_time(self):
        self.run_model(7, "--checkpoint=at7.h5", "--save=u=u.npy", "--save=before=before.npy")
        self.run_model(7, "--save=heard=heard.npy")
        kicks = self.kicks(40)[7:]
        loss, gradients, report = self.grad(40, HOST, "--resume=at7.h5", "--set=rate=0.2")
        self.assertEqual((report["steps"], report["time"]), (33, 40))

        def from_checkpoint(u, before, force, **rest):
            force = np.concatenate([np.zeros(7), force])
            later = wave_loss(kicks, u=u, before=before - u, force=force, first=7, **rest)
            return self.load("heard.npy") + later

        point = {"rate": 0.2, "gain": 0.75, "speed": self.speed, "force": self.force[7:41]}
        point |= {name: self.load(f"{name}.npy") for name in ("u", "before")}
        self.check_slopes(from_checkpoint, point, loss, gradients)

    def test_a_gradient_does_not_replace_an_input(self):
        words = ["grad", "model.pin", "--steps=1", "--loss=loss", "--sensor=force=force.npy", HOST]
        for name in "force", "speed":
            self.refused([*words, f"--wrt={name}=./{name}.npy"], "replace the input", name)
        np.testing.assert_array_equal(self.load("speed.npy"), self.speed)
        self.run_model(0, "--save=speed=all.h5:speed")
        self.refused([*words, "--load=speed=all.h5:speed", "--wrt=speed=all.h5:speed"], "the input")
        self.pinion(*words, "--load=speed=all.h5:speed", "--wrt=speed=all.h5:slope")
        np.testing.assert_array_equal(self.read_through_pinion("all.h5:speed"), self.speed)

    def test_a_pipe_gives_the_frames_that_a_file_does(self):
        expected = self.grad(3, HOST)
        self.force[:4].astype("<f4").tofile(self.folder / "force.bin")
        with (self.folder / "force.bin").open() as frames:
            found = super().grad(3, ["force"], HOST, "--sensor=force=-", stdin=frames)
        np.testing.assert_allclose(found[1]["force"], expected[1]["force"], rtol=1e-6)

    def test_a_series_that_ends_too_soon_is_refused(self):
        np.save(self.folder / "short.npy", np.ones(5))
        words = ["grad", "model.pin", "--loss=loss", "--wrt=rate", "--sensor=force=short.npy", HOST]
        self.pinion(*words, "--steps=4")
        self.refused([*words, "--steps=5"], "sensor", "time 4", "up to 5")


DECAY = """
precision "f64"
const n = 3
param rate = 0.5
param unused = 2
state u = np.arange(1.0, n + 1)
u <== rate * u
probe loss = field_reduce_sum(u)
probe twice = 2 * u
probe turned = 1j * loss
"""


class Command(GradientTest):
    def words(self, *more, steps=2):
        return ["grad", self.model(DECAY), f"--steps={steps}", HOST, *more]

    def test_the_table_has_the_gradients_that_have_no_file(self):
        words = self.words("--loss=loss", "--wrt=rate", "--wrt=u=u.npy", "--wrt=unused")
        self.assertEqual(self.pinion(*words).stdout, "step,loss,d_rate,d_unused\n2,1.5,6,0\n")
        np.testing.assert_array_equal(self.load("u.npy"), [0.25] * 3)

    def test_a_loaded_state_replaces_the_initial_value(self):
        np.save(self.folder / "first.npy", [4.0, 0, 4])
        result = self.pinion(*self.words("--loss=loss", "--wrt=rate", "--load=u=first.npy"))
        self.assertEqual(result.stdout, "step,loss,d_rate\n2,2,8\n")

    def test_a_linear_model_needs_no_snapshots_for_its_initial_state(self):
        self.model(DECAY)
        _, gradients, report = self.grad(50, ["u"], HOST, "--gradient-memory=1")
        np.testing.assert_array_equal(gradients["u"], [0.5**50] * 3)
        self.assertEqual((report["snapshots"], report["recomputed_steps"]), (0, 0))

    def test_a_series_of_fields_has_a_row_for_each_time(self):
        rng = np.random.default_rng(2)
        for tensor, kind in ([], float), ([3], float), ([40], float), ([], complex):
            frames = rng.uniform(1, 2, (27, 2, *tensor)).astype(kind)
            frames *= 1 + 0.5j if kind is complex else 1
            np.save(self.folder / "frames.npy", frames)
            self.model(
                f"precision 'f64'\nsensor s = {'1j * ' * (kind is complex)}zeros([2], {tensor})\n"
                "state loss = 0.0\n"
                "loss <== 0.5 * loss + field_reduce_sum(reduce_sum(real_part(s * s)))"
            )
            found = self.grad(26, ["s"], HOST, "--sensor=s=frames.npy")[1]["s"]
            weights = np.append(0.5 ** np.arange(26)[::-1], 0)
            np.testing.assert_allclose(found, (2 * weights * frames.T).T, rtol=1e-12)

    def test_mistakes_are_refused_before_the_run(self):
        for more, *mentions in [
            (["--wrt=rate"], "--loss"),
            (["--loss=loss"], "--wrt"),
            (["--loss=los", "--wrt=rate"], "'los'", "'loss'"),
            (["--loss=twice", "--wrt=rate"], "'twice'", "one real number"),
            (["--loss=turned", "--wrt=rate"], "'turned'", "one real number"),
            (["--loss=loss", "--wrt=rat"], "'rat'", "'rate'"),
            (["--loss=loss", "--wrt=twice"], "'twice' is a probe"),
            (["--loss=loss", "--wrt=n"], "'n'", "const"),
            (["--loss=loss", "--wrt=u="], "--wrt NAME=FILE"),
            (["--loss=loss", "--wrt=u=nowhere/u.npy"], "nowhere"),
            (["--loss=loss", "--wrt=u=u.gif"], "a gradient is one array"),
            (["--loss=loss", "--wrt=u=u.what"], "u.what"),
            (["--loss=loss", "--wrt=u=a.npy", "--wrt=rate=a.npy"], "a.npy"),
            (["--loss=loss", "--wrt=u", "--set=n=100000"], "u=gradient.npy"),
            (["--loss=loss", "--wrt=rate", "--report=nowhere/r.json"], "nowhere"),
            (["--loss=loss", "--wrt=rate", "--gradient-memory=lots"], "gradient-memory"),
            (["--loss=loss", "--wrt=rat", "--members=2"], "'rat'", "'rate'"),
        ]:
            with self.subTest(more):
                self.refused(self.words(*more, steps="1e12"), *mentions)

    def test_a_terminal_gets_a_bar_and_ctrl_c_leaves_no_file(self):
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        words = [PINION, *self.words("--loss=loss", "--wrt=rate=d.npy", steps="1e8")]
        with subprocess.Popen(words, cwd=self.folder, stderr=terminal) as process:
            os.close(terminal)
            shown = b""
            while b"left" not in shown:
                shown += os.read(screen, 1000)
            process.send_signal(signal.SIGINT)
        self.assertRegex(shown.decode(), r"\] \d+/\d{9}, [\d.]+ steps/s, [\d:]+ left")
        self.assertEqual(process.returncode, 130)
        self.assertEqual(os.listdir(self.folder), ["model.pin"])
