"""Loops and branches that are decided at run time."""

import contextlib
import json
import signal
import subprocess

import numpy as np
from harness import DEVICE, HOST
from several_devices import POCL, THREE_DEVICES, ScalingTest

JACOBI = """
const n = 48
param tolerance = 1e-3
state source = uniform([n, 40], seed=1) - 0.5
state p = np.zeros((n, 40))
state sweeps = 0

x, count = p, 0
while np.max(np.abs(source + laplacian(x) - x)) > tolerance:
    for _ in range(3):
        x = x + (source + laplacian(x) - x) / 5
    count += 3
if count > 20:
    x = np.cumsum(x, axis=0) / 10
p <== x
sweeps <== count
source <== np.roll(source, 1, 1) * 0.1
"""
MODES = [
    [HOST],
    ["--execution-mode=threads"],
    [DEVICE],
    [DEVICE, "--schedule=gpu"],
    [DEVICE, "--resident-kernels=false", "--thread-sharing", "--scheduler-threads=1"],
    [DEVICE, "--optimize=false", "--out-of-order-execution"],
]


def jacobi_in_numpy(source, steps):
    def residual(x):
        around = np.pad(x, 1)
        return (
            source
            + around[2:, 1:-1]
            + around[:-2, 1:-1]
            + around[1:-1, 2:]
            + around[1:-1, :-2]
            - 5 * x
        )

    x, counts = np.zeros_like(source), [0]
    for _ in range(steps):
        counts.append(0)
        while np.abs(residual(x)).max() > 1e-3:
            for _ in range(3):
                x = x + residual(x) / 5
            counts[-1] += 3
        if counts[-1] > 20:
            x = np.cumsum(x, axis=0) / 10
        source = np.roll(source, 1, 1) * 0.1
    return x, counts


class Loops(ScalingTest):
    def jacobi(self, *switches, steps=4, **options):
        saves = ["--save=source@1=source.npy", "--save=p=p.npy", "--save=sweeps@1=sweeps.npy"]
        self.pinion("run", self.model(JACOBI), f"--steps={steps}", *saves, *switches, **options)
        return self.load("p.npy")

    def test_a_loop_to_a_tolerance_in_every_mode(self):
        for switches in [*MODES, [DEVICE, "--precision=f64"]]:
            with self.subTest(switches):
                found = self.jacobi(*switches)
                expected, counts = jacobi_in_numpy(self.load("source.npy")[0], 4)
                self.assertEqual(list(self.load("sweeps.npy")), counts)
                self.assertTrue(min(counts[1:]) <= 20 < max(counts))
                np.testing.assert_allclose(found, expected, atol=1e-6)

    def test_several_devices_and_a_resumed_run_give_the_same_bits(self):
        alone = self.jacobi(DEVICE, POCL)
        for partition in "slabs", "kernels":
            switches = [DEVICE, POCL, "--devices=all", f"--partition={partition}"]
            np.testing.assert_array_equal(self.jacobi(*switches, env=THREE_DEVICES), alone)
        self.jacobi(DEVICE, POCL, "--checkpoint=c.h5", steps=2)
        np.testing.assert_array_equal(self.jacobi(DEVICE, POCL, "--resume=c.h5"), alone)

    def test_an_endless_loop_ends_the_run_with_its_line_and_step(self):
        model = self.model("""state u = np.ones((8, 8))
x = u
while np.max(x) > 2:
    x = x + 1
u <== x + 0.4
""")
        for switches in MODES:
            result = self.pinion(
                "run", model, "--steps=9", "--max-iterations=50", *switches, status=1
            )
            self.assertRegex(result.stderr, r"model.pin:3.*50.*step 4\b")

    def test_ctrl_c_ends_a_long_loop(self):
        model = self.model("""state u = np.ones((600, 600))
x = u
while time() > 0 and x.min() > 0:
    x = x + 1
u <== x
""")
        limit = "--max-iterations=4000000000"
        process = self.start(
            "run", model, DEVICE, "--steps=9", limit, "--verbose=opencl-devices", text=True
        )
        process.stderr.readline()
        while process.poll() is None:
            process.send_signal(signal.SIGINT)
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(1)
        self.assertIn(process.returncode, (130, -signal.SIGINT))

    def test_a_nan_from_a_loop_is_found(self):
        model = self.model("""param count = 30
state u = np.ones((8, 8))
x = u
for _ in range(count):
    x = 2 * x
u <== x
""")
        for mode in HOST, DEVICE:
            result = self.pinion("run", model, "--steps=9", "--check-finite", mode, status=1)
            self.assertRegex(result.stderr, r"'u'.*step 5\b|step 5\b.*'u'")

    def plan_of(self, body, *switches):
        model = self.model(f"state u = uniform([2048, 2048], 1)\nx = u.copy()\n{body}\nu <== x")
        return self.pinion("check", model, DEVICE, "--print-optimized", *switches).stderr

    def test_the_count_of_a_loop_does_not_grow_its_kernels(self):
        loop = "for _ in range({}):\n    x = x + 0.2 * laplacian(x)"
        lengths = [len(self.plan_of(loop.format(count)).splitlines()) for count in (1200, 1200000)]
        self.assertEqual(lengths[0], lengths[1])

    def launches(self, text, *switches):
        self.pinion("run", self.model(text), "--steps=1", DEVICE, "--report=r.json", *switches)
        return json.loads((self.folder / "r.json").read_text())["launches"]

    def test_iterations_share_launches(self):
        text = """state u = uniform([{0}, {0}], 1)
x = u
for _ in range(240):
    x = x + 0.2 * laplacian(x)
u <== x
"""
        self.assertLessEqual(self.launches(text.format(2048)), 240 / 4)
        self.assertEqual(self.launches(text.format(16)), 1)

    def test_a_sweep_along_an_axis_is_one_kernel(self):
        for row in "{}", ":, {}":
            text = f"""state u = uniform([300, 300], 1)
d = u.copy()
for j in range(1, 300):
    d[{row.format("j")}] -= 0.5 * d[{row.format("j - 1")}]
u <== d
"""
            self.assertEqual(self.launches(text), 1)

    def test_what_cannot_be_decided_at_run_time_is_refused(self):
        head = "state u = np.ones((4, 4))\nx = u.copy()\n"
        for text, line, mention in [
            ("if u > 0:\n    x = 2 * x", 3, "np.any"),
            ("if u.sum() > 0:\n    u <== x", 4, "cannot stand in a loop or a branch"),
            ("while x.sum() > 1:\n    x = x[1:]", 4, "keep its type"),
            ("if u.sum() > 0:\n    x = x[1:]\nprobe y = x", 5, "give it one type"),
            ("items = []\nwhile x.sum() > 1:\n    x /= 2\n    items.append(x)", 4, "a list"),
            ("u[0] = 1", 3, ".copy()"),
            ("u.T[0] += 1", 3, ".copy()"),
            ("x[0] = np.ones(3)", 3, "broadcast"),
            ("x[4, 0] = 1", 3, "index 4 is outside axis 0"),
            ("x[u > 0] = np.ones(3)", 3, "depends on the run"),
            ("probe y = u + np.ones(3)", 3, "[4, 4]"),
            ("probe y = np.sum(u, axis=2)", 3, "axis 2 is out of bounds"),
            ("probe y = np.sort(u)", 3, "Pinion has no np.sort"),
            ("probe y = linspace(0, 1)", 3, "np.linspace"),
            ("probe y = np.zeros((1,) * 7)", 3, "6"),
            ("probe y = u & u", 3, "&"),
        ]:
            with self.subTest(text):
                self.refused(["check", self.model(head + text), HOST], f"model.pin:{line}", mention)

    def test_print_runs_once_at_build_time(self):
        model = self.model("""state u = np.ones((2, 3))
x = u
for k in range(2):
    print(f"{k}: {x.shape}", {"a": 0.5}["a"])
while x.sum() > 1:
    print("inside")
    x = x / 2
u <== x
""")
        result = self.pinion("run", model, "--steps=3", HOST)
        self.assertEqual(result.stderr, "0: (2, 3) 0.5\n1: (2, 3) 0.5\ninside\n")
        self.assertEqual(result.stdout, "")
