"""The examples do what they say."""

import itertools
import os
import re

import numpy as np
from harness import DEVICE, ROOT, CommandTest

SCHEDULES = os.environ.get("TEST_SCHEDULES", "auto").split(",")
SMALL = {
    **dict.fromkeys(["wave3d", "acoustic3d", "fdtd3d", "lbm3d"], ("n=21",)),
    **dict.fromkeys(["axis_sum", "cavity", "jacobi_loop", "multigrid_loop"], ("n=20",)),
    "duct": ["n=10"],
    "ensemble": ["n=3"],
    "euler": ["n=37"],
    "multigrid": ["n=64"],
    "v_cycle": ["n=8"],
    "projection": ["n=37", "sweeps=7"],
    "video": ["rows=9"],
    "background": ["rows=9"],
    "conv_layer": ["n=6", "batch=2", "channels=8"],
    "conv_net": ["n=20"],
}


class Examples(CommandTest):
    def series(self, name, probe, steps, *sets):
        """The probe at the start and at the end."""
        options = [
            f"--steps={steps}",
            f"--print={probe}@{steps}",
            *(f"--set={text}" for text in sets),
        ]
        rows = self.pinion("run", ROOT / f"examples/{name}.pin", DEVICE, *options).stdout.split()
        return np.loadtxt(rows[1:], delimiter=",")[:, 1]

    def test_lenia_grows_a_colony(self):
        start, end = self.series("lenia", "mass", 90)
        self.assertTrue(start < end < 0.4)

    def test_denoising_and_optical_flow_find_the_answer(self):
        for name, steps in ("denoise", 300), ("optical_flow", 500):
            start, end = self.series(name, "error", steps)
            self.assertLess(end, start / 6, name)

    def test_turbulence_without_viscosity_keeps_its_energy(self):
        start, end = self.series("turbulence", "energy", 200, "n=64", "viscosity=0")
        self.assertAlmostEqual(end / start, 1, places=3)

    def test_smoke_stays_incompressible(self):
        self.assertTrue(0 < self.series("smoke", "leak", 100, "n=64")[1] < 1e-5)

    def test_the_net_learns(self):
        start, end = self.series("conv_net", "loss", 400)
        self.assertLess(end, start / 8)

    def test_background_subtraction_finds_what_moves(self):
        frames = np.repeat(
            np.random.default_rng(1).integers(0, 100, (1, 48, 64, 3), np.uint8), 40, 0
        )
        for time in range(20, 40):
            frames[time, 10:22, time : time + 12] = 255
        self.write_video("street.mkv", frames)
        options = [
            "--set=rows=48",
            "--set=columns=64",
            "--sensor=frame=street.mkv",
            "--save=mask@1=mask.npy",
        ]
        self.pinion("run", ROOT / "examples/background.pin", DEVICE, *options)
        masks = self.load("mask.npy")
        self.assertEqual(masks[:20].sum(), 0)
        self.assertTrue(masks[39, 11:21, 40:50].all())
        self.assertLessEqual(masks[39].sum(), 12 * 12)

    def test_every_model_agrees_with_the_interpreter(self):
        models = sorted([*ROOT.glob("examples/*.pin"), *ROOT.glob("apps/bench/models/*.pin")])
        self.assertGreaterEqual(len(models), 20)
        for model in models:
            with self.subTest(model.name):
                sizes = [f"--set={text}" for text in SMALL.get(model.stem, ["n=93"])]
                steps = 7 if model.stem == "lenia" else 12  # It amplifies rounding at each step.
                states = re.findall(r"  state +(\w+)", self.pinion("check", model, *sizes).stdout)
                self.assertTrue(states)
                results = {}
                for side in "host", *SCHEDULES:
                    mode = (
                        ["--execution-mode=threads"]
                        if side == "host"
                        else [DEVICE, f"--schedule={side}"]
                    )
                    saves = [f"--save={state}={state}.npy" for state in states]
                    self.pinion("run", model, *sizes, f"--steps={steps}", *mode, *saves)
                    results[side] = {state: self.load(f"{state}.npy") for state in states}
                for schedule, state in itertools.product(SCHEDULES, states):
                    found, expected = results[schedule][state], results["host"][state]
                    np.testing.assert_allclose(
                        found,
                        expected,
                        atol=1e-4 * abs(expected).max(),
                        equal_nan=False,
                        err_msg=schedule,
                    )
