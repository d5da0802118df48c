"""NumPy's functions, indexing and assignment in models, against NumPy itself."""

import os
import re

import numpy as np
import rows_numpy
from harness import DEVICE, HOST, CommandTest
from operands import DATA
from random_programs import SHAPES, Program
from scipy import ndimage

rng = np.random.default_rng(2)
ARRAYS = {name: DATA[name] for name in ["a", "b", "line", "cube", "even", "k", "wide", "tap"]} | {
    "six": rng.uniform(-1, 1, (2, 3, 4, 2, 3, 5)).astype(np.float32),
    "tall": rng.uniform(-1, 1, (1100, 35)).astype(np.float32),
}
# Debian 12 has NumPy 1, which knows these functions only by their other names.
OLDER_NAMES = {"trapezoid": "trapz", "pow": "power"} | {
    f"a{name}": f"arc{name}" for name in ["sin", "cos", "tan", "sinh", "cosh", "tanh", "tan2"]
}


def in_numpy(expression):
    text = re.sub(
        r"np\.(\w+)",
        lambda name: name[0] if hasattr(np, name[1]) else "np." + OLDER_NAMES[name[1]],
        expression,
    )
    with np.errstate(all="ignore"):
        return eval(text, {"np": np} | {name: x.astype(float) for name, x in ARRAYS.items()})


class Functions(CommandTest):
    def check_families(self, *switches, **options):
        operands = {name: (array, 0) for name, array in ARRAYS.items()}
        for family in rows_numpy.FAMILIES:
            self.check_rows({row: in_numpy(row) for row in family}, operands, *switches, **options)

    def test_on_the_device(self):
        self.check_families(DEVICE)

    def test_in_the_interpreter(self):
        self.check_families(HOST, "--precision=f64", tolerance=1e-11)

    def test_every_function_has_a_row(self):
        listed = set(re.findall(r"^  (np\.[\w.]+)\(", self.pinion("ops").stdout, re.MULTILINE))
        self.assertIn("np.fft.rfft2", listed)
        rows = " ".join(row for family in rows_numpy.FAMILIES for row in family)
        self.assertEqual(listed - set(re.findall(r"(np\.[\w.]+)\(", rows)), set())


IDIOMS = {
    "masks": """v = u.copy()
wall = (v > 7) + (v < -1) + (v > 5.5)
v[wall] = 0
y = v + ~wall + sum([v > 0, v > 1])""",
    "a condition that assigns": """v = u.copy()
def bump(v):
    v += 1
    return v.max()
count = 0
while bump(v) < 12:
    count += 1
while bump(v) < 99:
    if v[0] > 14:
        break
while bump(v) < 0:
    pass
y = v + 100 * count""",
    "dtypes": """w = np.where(u > 0, 1, 0)
w[0] = 2.5
kinds = [u.dtype == float, w.dtype == np.int64, w.dtype == "float64", (u * 1j).dtype == complex]
y = w + np.dot(kinds, [1, 2, 4, 8]) + np.mean(np.arange(4), dtype=int) + u.clip(min=0)""",
    "identity and lists": "v = u.copy()\nw = v\ny = u * [1, 2, 3, 4, 5] + (v is u) + 2 * (v is w)",
    "one number at listed cells, before and after a sum": """hits = np.zeros((9, 40))
hits[np.array([1, 5, 7, 7]), np.array([3, 3, 20, 20])] = 1
y = hits / np.sum(hits)""",
    "many cells": "y = np.zeros(50)\nfor i in range(1, 31):\n    y[i] = 1 / i",
}


class Idioms(CommandTest):
    def test_they_mean_what_they_do_in_numpy(self):
        start = "u = np.array([5, 6, -7, 0.5, 8])\n"
        for name, text in IDIOMS.items():
            names = {"np": np}
            exec(start + text, names)
            model = self.model(f"state {start}u <== -u\n{text}\nprobe y")
            for mode in HOST, DEVICE:
                with self.subTest(name, mode=mode):
                    self.pinion("run", model, "--steps=0", "--save=y=y.npy", mode)
                    np.testing.assert_allclose(self.load("y.npy"), names["y"], 1e-6)

    def test_a_state_that_starts_whole_need_not_stay_so(self):
        text = "state i = np.arange(3)\ni <== i + 0.5\nline = np.arange(9) * 10\n"
        model = self.model(text + "probe y = np.array([line[i], line[i.astype(int)]])")
        self.pinion("run", model, "--steps=3", "--save=y=y.npy", HOST)
        np.testing.assert_array_equal(self.load("y.npy"), [[np.nan] * 3, [10, 20, 30]])

    def test_what_pinion_lacks_is_named(self):
        for line, mention in [
            ("y = u[(u > 0) + (u < -1)]", "join masks with |"),
            ("y = u[4 * share]", ".astype(int)"),
            ("np.add.at(u, [0], 1)", "scatter"),
            ("y = np.trapz(u)", "np.trapezoid"),
            ("y = slice(1, -1)", "np.s_"),
            ("from math import pi", "no module math"),
            ("del u", "no 'del' statement"),
            ("def f(*args): pass", "no *args"),
            ("def f(x: float): pass", "no type hints"),
        ]:
            model = self.model(f"param share = 0.25\nstate u = zeros([4])\n{line}")
            self.refused(["check", model, HOST], "model.pin:3", mention)


class ManyAxes(CommandTest):
    def test_filters_take_four_axes(self):
        x, taps = ARRAYS["six"][0, :, :, 0], rng.uniform(-1, 1, (3, 3, 3, 5)).astype(np.float32)
        rows = {
            "convolve(x, taps)": ndimage.convolve(x.astype(float), taps, mode="constant"),
            "median_filter(x)": ndimage.median_filter(x, 3, mode="nearest"),
        }
        for mode in HOST, DEVICE:
            self.check_rows(rows, {"x": (x, 0), "taps": (taps, 0)}, mode)

    def test_files_hold_six_axes_or_say_that_they_cannot(self):
        np.save(self.folder / "six.npy", ARRAYS["six"])
        run = ["run", self.model("state u = load('six.npy')\nu <== -u"), DEVICE]
        self.pinion(*run, "--steps=1", "--checkpoint=c.h5", "--save=u=u.png", "--slice=5,1")
        self.pinion(*run, "--steps=2", "--resume=c.h5", "--save=u=u.npy")
        np.testing.assert_array_equal(self.load("u.npy"), ARRAYS["six"])
        self.refused([*run, "--steps=0", "--save=u=u.vti"], "at most 3 axes")

        shown = self.model("state u = -load('six.npy')[1, 1, 2, :, :, 1]")
        self.pinion("run", shown, "--steps=0", "--save=u=slice.png", HOST)
        self.assertEqual(*((self.folder / name).read_bytes() for name in ("u.png", "slice.png")))


class RandomPrograms(CommandTest):
    def check_programs(self, seeds, *switches, **options):
        """One step computes all of them, from states."""
        arrays = {name: rng.uniform(-1, 1, shape) for name, shape in SHAPES.items()}
        lines = ["precision 'f64'"]
        for name, array in arrays.items():
            np.save(self.folder / name, array)
            lines.append(f"state {name} = load('{name}.npy')\n{name} <== -{name}")
        programs = {seed: Program(seed) for seed in seeds}
        for seed, program in programs.items():
            lines += [program.text, f"results = f{seed}({', '.join(SHAPES)})"]
            for k, name in enumerate(program.results):
                state = f"{name}_{seed}"
                lines.append(f"state {state} = zeros(results[{k}].shape)\n{state} <== results[{k}]")
        states = [f"{name}_{seed}" for seed in seeds for name in programs[seed].results]
        saves = [f"--save={state}={state}.npy" for state in states]
        self.pinion("run", self.model("\n".join(lines)), "--steps=1", *saves, *switches, **options)
        for seed, program in programs.items():
            for name, expected in zip(program.results, program.run_in_numpy(arrays), strict=True):
                message = f"{name} of\n{program.text}"
                found = self.load(f"{name}_{seed}.npy")
                np.testing.assert_allclose(found, expected, 1e-9, 1e-9, err_msg=message)

    def test_in_the_interpreter(self):
        first, last = map(int, os.environ.get("TEST_PROGRAMS", "1:300").split(":"))
        for seed in range(first, last, 10):
            self.check_programs(range(seed, seed + 10), HOST)

    def test_on_the_device(self):
        self.check_programs(range(1001, 1007), DEVICE)
        self.check_programs(range(1011, 1015), DEVICE, "--schedule=gpu")
        self.check_programs(range(1021, 1024), DEVICE, "--resident-kernels=false")
