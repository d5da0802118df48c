"""The gradient of every row of the operator tables, against central differences in f64.

Each operand is moved along a fixed direction by a param. Row k has its own params, so one run gives
the derivatives of all rows.
"""

import re

import numpy as np
import rows_basic
import rows_spatial
import rows_tensors
from harness import DEVICE, HOST, CommandTest
from operands import DATA, TYPES

STEP = 1e-6


class GradientRows(CommandTest):
    def write_model(self, rows, operands):
        rng = np.random.default_rng(5)
        lines = ['precision "f64"']
        for name, (array, tensor_axes) in operands.items():
            np.save(self.folder / f"{name}.npy", array)
            np.save(self.folder / f"{name}_way.npy", rng.uniform(-1, 1, array.shape))
            lines += [f"{name}{end} = load('{name}{file}.npy', {tensor_axes})" for end, file in [("_0", ""), ("_way", "_way")]]
        lines += [
            "def score(y):",
            "    y = 1.0 * y",
            "    parts = [real_part(y), imaginary_part(y)]",
            "    parts = [where(abs(part) < inf, part, 0) for part in parts]",
            "    weights = [uniform(y.shape, k) + 0.5 if y.shape else 1.0 + k for k in range(2)]",
            "    return field_reduce_sum(reduce_sum(sum([w * sin(part) for w, part in zip(weights, parts)])))",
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
        model, count = self.write_model(rows, operands), range(len(rows))
        prints = [f"--print=s{k}" for k in count]
        ahead, behind = (
            self.table("run", model, "--steps=0", HOST, *prints, *(f"--set=t{k}={step}" for k in count))
            for step in (STEP, -STEP)
        )
        wrt = [f"--wrt=t{k}" for k in count]
        found = self.table("grad", model, "--steps=0", "--loss=loss", *wrt, *switches)[1:]
        for row, slope, expected in zip(rows, found, (ahead - behind) / (2 * STEP), strict=True):
            with self.subTest(row[:100]):
                np.testing.assert_allclose(slope, expected, rtol=2e-5, atol=2e-6)
