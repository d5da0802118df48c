"""The faster ways to convolve, transform and multiply, at the sizes where they are chosen."""

import json
import os
import unittest
from pathlib import Path

import numpy as np
from harness import DEVICE, CommandTest
from operands import MODES, each_plane
from scipy import ndimage, signal

rng = np.random.default_rng(2)
COG_CASES = os.environ.get("TEST_COG_CASES")


def noise(*shape):
    return rng.uniform(-1, 1, shape).astype(np.float32)


class Methods(CommandTest):
    def check_method(self, rows, operands, mention, *switches, tolerance=2e-4):
        """Each row must take one call of the method."""
        plan = self.pinion("check", self.write_rows(rows, operands), DEVICE, *switches).stdout
        self.assertGreaterEqual(plan.count(mention), len(rows))
        self.check_rows(rows, operands, DEVICE, *switches, tolerance=tolerance)

    def test_wide_filters_go_through_fourier_transforms(self):
        x, k, pair, cube, k3 = (
            noise(360, 270),
            noise(22, 25),
            noise(270, 271, 2),
            noise(40, 42, 36),
            noise(9, 10, 11),
        )
        operands = dict(x=(x, 0), k=(k, 0), pair=(pair, 1), cube=(cube, 0), k3=(k3, 0))
        x, k, pair, cube, k3 = (array.astype(float) for array, _ in operands.values())
        rows = {f"convolve(x, k, '{b}')": ndimage.convolve(x, k, mode=m) for b, m in MODES.items()}
        rows["cross_correlate(x, k, 3)"] = ndimage.correlate(x, k, mode="constant", cval=3)
        rows["cross_correlate(x, k, 'valid')"] = signal.correlate(x, k, "valid")
        rows["convolve(pair, k, 'full')"] = each_plane(lambda p: signal.convolve(p, k), pair)
        rows["cross_correlate(cube, k3, 'cyclic')"] = ndimage.correlate(cube, k3, mode="wrap")
        self.check_method(rows, operands, "convolution by FFT")
        one = dict([next(iter(rows.items()))])
        self.check_method(one, operands, "convolution by FFT", "--precision=f64", tolerance=1e-11)
        self.check_method(one, operands, "convolution by FFT", "--schedule=gpu")

    def test_long_and_complex_filters_go_through_plain_transforms(self):
        line, taps = noise(60001), noise(600)
        rows = {
            "convolve(line, taps)": ndimage.convolve1d(line.astype(float), taps, mode="constant"),
            "convolve(line, 1j * taps, 'valid')": 1j
            * np.convolve(line, taps.astype(float), "valid"),
        }
        self.check_method(rows, dict(line=(line, 0), taps=(taps, 0)), "fft:")

    def test_transforms_of_awkward_sizes(self):
        shapes = [(2,), (4099,), (3, 17, 2), (210, 64), (20000,)]
        operands = {f"x{i}": (noise(*shape), 0) for i, shape in enumerate(shapes)}
        rows = {f"fft({name})": np.fft.fftn(x.astype(float)) for name, (x, _) in operands.items()}
        self.check_method(rows, operands, "fft:", tolerance=3e-4)

    def test_large_matrices_go_through_the_library_on_a_gpu(self):
        w, x, square = noise(70, 100), noise(90, 81, 100), noise(330, 330)
        rows = {
            "transform(w, x)": x @ w.T.astype(float),
            "transform(s, s)": square @ square.astype(float),
        }
        operands = dict(w=(w, 2), x=(x, 1), s=(square, 2))
        self.check_method(rows, operands, "transform:", "--schedule=gpu")
        self.assertNotIn("transform:", self.pinion("check", "model.pin", "--schedule=cpu").stdout)

    @unittest.skipUnless(COG_CASES, "TEST_COG_CASES names no file of Cog's own test cases")
    def test_cases_from_cog(self):
        def array(field):
            values = np.array(field["data"], float)
            if "data_imag" in field:
                values = values + 1j * np.array(field["data_imag"], float)
            return values.reshape(field["field_shape"] + field["tensor_shape"])

        rows, operands = {}, {}
        for case in json.loads(Path(COG_CASES).read_text()):
            names = [f"{case['name']}_{i}" for i in range(len(case["inputs"]))]
            for name, field in zip(names, case["inputs"], strict=True):
                operands[name] = array(field), len(field["tensor_shape"])
            keywords = [f"{key}={value!r}" for key, value in case["args"].items()]
            rows[f"{case['op']}({', '.join(names + keywords)})"] = array(case["expected"])
        for mode in DEVICE, "--execution-mode=seq":
            self.check_rows(rows, operands, mode, tolerance=1e-4)
