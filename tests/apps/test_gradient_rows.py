"""The gradient of every row of the operator tables, against central differences in f64.

Each operand is moved along a fixed direction by a param. Row k has its own params, so one run gives
the derivatives of all rows.
"""

import re

import numpy as np
import rows_numpy
import test_frames
import test_numpy
import test_operators
from harness import DEVICE, HOST, CommandTest

STEP = 1e-6
ARRAYS = {name: (array, 0) for name, array in test_numpy.ARRAYS.items()}
ZEROS = {f"no_{name}": (0 * ARRAYS[name][0], 0) for name in ["a", "k", "wide"]}
ENTIRE = (
    "square exp exp2 expm1 sin cos tan sinh cosh tanh arcsin arccos arctan arcsinh arctanh log1p"
)
# These are smooth at 0, where their formulas take a shortcut.
AT_ZERO = [
    *(
        f"np.{name}({z})"
        for name in ENTIRE.split()
        for z in ["a + 1j * no_a", "no_a + 1j * a", "(1 + 2j) * no_a"]
    ),
    *(f"np.{name}(a + 2 + 1j * no_a)" for name in ["sqrt", "log", "arccosh", "sign", "angle"]),
    "np.sqrt(no_a + 1j * a)",
    "b / (a + 1j * no_a) + b / (no_a + 1j * a)",
    "(a + 2 + 1j * no_a) ** 2.5",
    "(a + 1j * b) ** no_a",
    "(a + 2) ** no_a + no_a**3",
    "polar_complex(a, no_a) + polar_complex(no_a, b)",
    "np.logaddexp(a, a + no_a) + np.logaddexp2(b + no_a, b)",
    "np.sinc(no_a)",
    "np.prod(np.array([a, no_a, b]), axis=0) + np.prod(np.array([no_a, no_a, b]), axis=0)",
    "np.prod(np.array([a + 1j * b, (1 + 2j) * no_a, b]), axis=0)",
    "np.cumprod(np.array([a, no_a, b]), axis=0)",
    "convolve(a, no_k)",
    "convolve(a, (1 + 2j) * no_k)",
    "cross_correlate(a, no_wide, 'clamp')",
    "bilateral_filter(a, np.eye(3, 4) + no_k, 0.7)",
    *(
        f"determinant({(np.tri(n) - np.eye(n) * (np.arange(n) == n - 1)).tolist()}"
        f" + no_a * field({np.eye(n).tolist()}, tensor_axes=2))"
        for n in (2, 3, 4)
    ),
]


class GradientRows(CommandTest):
    def write_model(self, rows, operands):
        rng = np.random.default_rng(5)
        lines = ['precision "f64"']
        for name, (array, tensor_axes) in operands.items():
            # Next to a pole at 0, a difference says little about the derivative.
            np.save(self.folder / f"{name}.npy", 0.85 * array.astype(float) + 0.1 * np.sign(array))
            np.save(self.folder / f"{name}_way.npy", rng.uniform(-1, 1, array.shape))
            lines += [
                f"{name}{end} = load('{name}{file}.npy', {tensor_axes})"
                for end, file in [("_0", ""), ("_way", "_way")]
            ]
        lines += [
            "def score(y):",
            "    y = 1.0 * y",
            "    parts = [real_part(y), imaginary_part(y)]",
            "    parts = [where(abs(part) < inf, part, 0) for part in parts]",
            "    weights = [uniform(y.shape, k) + 0.5 if y.shape else 1.0 + k for k in range(2)]",
            "    terms = [weight * sin(part) for weight, part in zip(weights, parts)]",
            "    return field_reduce_sum(reduce_sum(sum(terms)))",
        ]
        for k, row in enumerate(rows):
            used = [name for name in operands if re.search(rf"\b{name}\b", row)]
            lines += [f"param t{k} = 0.0", f"def row{k}():"]
            lines += [f"    {name} = {name}_0 + t{k} * {name}_way" for name in used]
            lines += [f"    return score({row})", f"probe s{k} = row{k}()"]
        lines.append(f"probe loss = sum([{', '.join(f's{k}' for k in range(len(rows)))}])")
        return self.model("\n".join(lines))

    def table(self, *words):
        header, values = self.pinion(*words).stdout.splitlines()
        return np.array(values.split(","), float)[1:]

    def check(self, rows, operands, *switches):
        """Returns the slopes."""
        model, count = self.write_model(rows, operands), range(len(rows))
        prints = [f"--print=s{k}" for k in count]
        ahead, behind = (
            self.table(
                "run", model, "--steps=0", HOST, *prints, *(f"--set=t{k}={step}" for k in count)
            )
            for step in (STEP, -STEP)
        )
        wrt = [f"--wrt=t{k}" for k in count]
        found = self.table("grad", model, "--steps=0", "--loss=loss", *wrt, *switches)[1:]
        for row, slope, expected in zip(rows, found, (ahead - behind) / (2 * STEP), strict=True):
            with self.subTest(row[:100]):
                np.testing.assert_allclose(slope, expected, rtol=2e-5, atol=2e-6)
        return found

    def check_table(self, rows, operands):
        rows = list(rows)
        batches = [rows[first : first + 40] for first in range(0, len(rows), 40)]
        return np.concatenate([self.check(batch, operands, HOST) for batch in batches])

    def test_operators(self):
        for rows in test_operators.FAMILIES:
            slopes = self.check_table(rows, test_operators.OPERANDS)
            self.assertGreater(np.mean(slopes != 0), 0.7)

    def test_functions_of_numpy(self):
        slopes = self.check_table(sum(rows_numpy.FAMILIES, []), ARRAYS)
        self.assertGreater(np.mean(slopes != 0), 0.7)

    def test_layers(self):
        for shape in (2, 3, 2, (6, 8), (3, 3), 2, True), (2, 2, 3, (5, 7), (3, 2), 1, False):
            operands, parts = test_frames.layer(*shape)
            rows = [*test_frames.reduced(parts, "sum"), *(text for text, _, _ in parts)]
            self.assertTrue(self.check(rows, operands, HOST).all())

    def test_shortcuts_at_zero(self):
        self.check_table(AT_ZERO, ARRAYS | ZEROS)

    def test_wide_filters(self):
        rng = np.random.default_rng(6)
        operands = {
            "x": (rng.uniform(-1, 1, (170, 170)), 0),
            "w": (rng.uniform(-1, 1, (18, 18)), 0),
        }
        self.check(["convolve(x, w, 'reflect') / 300"], operands, HOST)

    def test_a_sample_on_the_device(self):
        rows = [
            "laplacian(a * b, ['reflect', dirichlet(b[:, 0])])",
            "convolve(a, k, 'cyclic')",
            "warp(a, flow)",
            "fft(even)",
            "transform(m3, vec)",
            "np.max(cube, axis=1)",
            "np.cumsum(a, axis=1)",
        ]
        self.check(rows, test_operators.OPERANDS, DEVICE)
        self.check(rows[:3], test_operators.OPERANDS, DEVICE, "--schedule=gpu")
