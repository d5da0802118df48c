"""Gradients at ties, at kinks, and beside NaN. The values of `AS_IN_JAX` are those of JAX 0.10."""

import numpy as np
from harness import DEVICE, HOST, CommandTest

X = np.array([-1.0, 0, 1, 1, 2])
# The gradient of the sum of each expression, with respect to X.
AS_IN_JAX = {
    "abs(x)": [-1, 1, 1, 1, 1],
    "abs(x * (3 + 4j))": [-5, 0, 5, 5, 5],
    "np.maximum(x, 0)": [0, 0.5, 1, 1, 1],
    "np.minimum(x, x[::-1])": [2, 2, 1, 0, 0],
    "np.fmax(x, 0) + 2 * np.fmin(1, x)": [2, 2, 3, 3, 1],
    "np.clip(x, 0, 1)": [0, 0.5, 0.5, 0.5, 0],
    "x**2 + x**1 + x**0": [-1, 1, 3, 3, 5],
    "abs(x) ** 1.5": [-1.5, 0, 1.5, 1.5, 1.5 * 2**0.5],
    "0.0 ** (x + 2)": [0, 0, 0, 0, 0],
    "np.sign(x) + np.floor(x) + np.round(x) + x // 2 + (x > 0)": [0, 0, 0, 0, 0],
    "x % 1 + 3 % (x + 2)": [-2, 0, 0, 0, 1],
    "np.logaddexp(x, 0)": 1 / (1 + np.exp(-X)),
    "np.max(x[:4])": [0, 0, 0.5, 0.5, 0],
    "np.min(abs(x[np.array([0, 2, 3, 4])]))": [-1 / 3, 0, 1 / 3, 1 / 3, 0],
    "np.max(abs(x[:4]).reshape(2, 1, 2), axis=(0, 2))": [-1 / 3, 0, 1 / 3, 1 / 3, 0],
    "np.prod(x)": [0, -2, 0, 0, 0],
    "np.interp(x, np.array([-1, 0, 2]), np.array([3, 1, 7]))": [-2, 3, 3, 3, 3],
}
OTHERS = {
    "reduce_max(vector_field([x[2], x[1], x[3], -x[0]]))": [-1 / 3, 0, 1 / 3, 1 / 3, 0],
    "field_reduce_median(x)": [0, 0, 0.5, 0.5, 0],
    # At a whole position, the slope is the one toward the next cell.
    "sample(np.array([3, 1, 7, 8]), x)": [3, -2, 6, 6, 1],
    "warp(np.array([3, 1, 7, 8, 4]), x, 'cyclic')": [-6, -6, -6, -1, -1],
    "scatter(1, x, [4]) * np.array([3, 1, 7, 8])": [3, -2, 6, 6, 1],
    "sample(x, np.array([np.inf, 1]), 'clamp')": [0, 1, 0, 0, 1],
}
BESIDE_NAN = {
    "np.where(x > 0, np.sqrt(x), 0)": [0, 0, 0.5, 0.5, 0.5 / 2**0.5],
    "np.where(x > 0, x * np.log(x), x)": [1, 1, 1, 1, 1 + np.log(2)],
    "np.where(x != 0, 1 / x, 0)": [-1, 0, -1, -1, -0.25],
    "np.where(x > 5, x * np.inf + x * np.nan + x / 0, x)": [1, 1, 1, 1, 1],
    "np.where(x > 5, x * np.log(x[1]), x)": [1, 1, 1, 1, 1],
    "np.where(np.arange(5) > 0, x / np.arange(5), 0)": [0, 1, 1 / 2, 1 / 3, 1 / 4],
    "np.where(x > 0, np.real(np.log(x + 0j)), 0)": [0, 0, 1, 1, 0.5],
    "np.where(x > 5, np.cumsum(x * np.sqrt(x)) ** 2, x)": [1, 1, 1, 1, 1],
    "np.where(x > 5, x @ np.outer(np.log(x), x), x)": [1, 1, 1, 1, 1],
    "np.where(x > 5, np.prod(np.log(x)) + np.max(np.log(x)), x)": [1, 1, 1, 1, 1],
    "np.where(x > 5, convolve(x, np.log(x)), x)": [1, 1, 1, 1, 1],
    "np.nan_to_num(np.log(x), neginf=0)": [0, 0, 1, 1, 0.5],
}


class Kinks(CommandTest):
    def check(self, rows, steps, *switches):
        """With a step, the rows are part of it, and otherwise of the loss."""
        lines = [f"state x{k} = np.array({X.tolist()})" for k in range(len(rows))]
        terms = " + ".join(f"(lambda x: np.sum({row}))(x{k})" for k, row in enumerate(rows))
        lines += [f"state loss = 0.0\nloss <== {terms}" if steps else f"probe loss = {terms}"]
        wrt = [f"--wrt=x{k}=d{k}.npy" for k in range(len(rows))]
        model = self.model("\n".join(lines))
        self.pinion("grad", model, f"--steps={steps}", "--loss=loss", *wrt, *switches)
        for k, (row, expected) in enumerate(rows.items()):
            with self.subTest(row, steps=steps, switches=switches):
                np.testing.assert_allclose(self.load(f"d{k}.npy"), expected, 1e-5, 1e-6)

    def test_each_alone_in_the_interpreter(self):
        for row, expected in (AS_IN_JAX | OTHERS | BESIDE_NAN).items():
            for steps in 0, 1:
                self.check({row: expected}, steps, HOST)

    def test_together_on_the_device(self):
        self.check(AS_IN_JAX | OTHERS | BESIDE_NAN, 1, DEVICE)

    def test_a_surrogate_adds_no_work_to_a_run(self):
        """A filter that is a state has a surrogate, and the same formula written out has none."""
        head = "state u = uniform([8, 16], 1)\nstate w = uniform([1, 1], 2)\n"
        plans = [
            self.pinion("check", self.model(f"{head}u <== {step}"), DEVICE).stdout
            for step in ["convolve(u, w)", "w[0, 0] * where(w[0, 0] == 0, 0, u)"]
        ]
        self.assertEqual(*plans)
