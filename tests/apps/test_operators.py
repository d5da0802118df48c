"""Every operator against NumPy or SciPy, on the device and in the interpreter."""

import re

import numpy as np
import rows_basic
import rows_spatial
import rows_tensors
from harness import DEVICE, CommandTest
from operands import DATA, TYPES
from scipy import stats

FAMILIES = [rows_basic.ROWS, rows_tensors.ROWS, rows_spatial.ROWS]
OPERANDS = {name: (DATA[name], len(tensor)) for name, (_, tensor) in TYPES.items()}
# These have files of their own.
TESTED_APART = {
    "project_frame",
    "back_project_frame",
    "cross_correlate_filter_adjoint",
    "convolve_filter_adjoint",
    "gpu_operator",
    "stop_gradient",
    "with_gradient",
}


class Operators(CommandTest):
    def test_on_the_device(self):
        for rows in FAMILIES:
            self.check_rows(rows, OPERANDS, DEVICE)

    def test_in_the_interpreter(self):
        for rows in FAMILIES:
            self.check_rows(rows, OPERANDS, "--execution-mode=seq")
            self.check_rows(
                rows, OPERANDS, "--execution-mode=threads", "--precision=f64", tolerance=1e-11
            )

    def test_every_operator_has_a_row(self):
        listed = set(re.findall(r"^  (\w+)\(", self.pinion("ops").stdout, re.MULTILINE))
        self.assertIn("laplacian", listed)
        tried = set(re.findall(r"(\w+)\(", " ".join(row for rows in FAMILIES for row in rows)))
        self.assertEqual(listed - tried, TESTED_APART)

    def test_noise_is_fresh_at_each_time_and_normal(self):
        model = self.model("probe u = uniform_noise([4, 9], 3)\nprobe n = noise([300, 300], 3)")
        self.pinion("run", model, "--steps=2", "--save=u@1=u.npy", "--save=n=n.npy")
        expected = [rows_basic.philox_uniform((4, 9), 4 << 56 | 3, time) for time in range(3)]
        np.testing.assert_array_equal(np.load(self.folder / "u.npy"), expected)
        self.assertGreater(
            stats.kstest(np.load(self.folder / "n.npy").ravel(), "norm").pvalue, 0.01
        )

    def test_a_wrong_argument_is_named_with_what_would_work(self):
        head = (
            "s = zeros([4, 6])\nv = zeros([4, 6], [3])\nm = zeros([4, 6], [2, 3])\nz = complex(s)\n"
        )
        for expression, *mentions in [
            ("sin(z)", "sin", "complex scalar field [4, 6]", "real_part"),
            ("reshape(v, [5, 5])", "reshape", "72", "25"),
            ("transform(m, m)", "transform", "vectors of 3", "matrix [2, 3]"),
            ("solve(m, v)", "solve", "square"),
            ("dot(v, m)", "dot", "equal tensor shapes"),
            ("block_reduce_sum(v, 2)", "block_reduce_sum", "3 components", "is 2"),
            ("downsample(s, 4, 2)", "downsample", "phase of 0 to 1"),
            ("convolve(s, s, upsample=2, downsample=2)", "convolve", "either"),
            ("convolve(s, s, downsample=4)", "convolve", "must divide", "6 points"),
            ("project_frame(v, zeros([3, 3], [4]))", "project_frame", "input channels, 3"),
            ("warp(s, v)", "warp", "vectors of 2"),
            ("subspace(s, [[0, 2], [3, 9]])", "subspace", "[0, 6]", "[3, 9]"),
            ("expand(s, 'zero', [2, 9])", "expand", "trim"),
            ("local_max(s, s + time())", "local_max", "constant mask"),
            ("irfft(z, [4, 6])", "irfft", "[4, 4]"),
            ("fft(1)", "fft", "at least one axis"),
            ("color_field(m)", "color_field", "vectors of 3"),
            ("laplacian(s, 'wall')", "choose from zero, clamp, cyclic, reflect, mirror"),
            ("convolve(s, s, 'wall')", "reflect, valid, full"),
            ("interp(s, [1, nan], [1, 2])", "interp", "NaN"),
            ("forward_gradient(v)", "forward_gradient", "scalars"),
        ]:
            with self.subTest(expression):
                self.refused(
                    ["check", self.model(f"{head}probe y = {expression}")], "model.pin:5", *mentions
                )
