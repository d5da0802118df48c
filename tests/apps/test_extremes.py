"""Operators on very large, very small and missing numbers, against NumPy in more precision."""

import warnings

import numpy as np
from harness import DEVICE, HOST, CommandTest
from scipy import ndimage

NAN, INF = np.nan, np.inf
SIGNAL = np.array([[1, 2, 3, 4], [5, NAN, 7, 8], [9, 10, 11, INF]])
CROSS = np.array([[0, 1, 0], [1, 2, 1], [0, 1, 0.0]])
KNOTS = np.array([3, 1, 4, 1.5, 9, 2.5])
LONG = np.linspace(5, -5, 300)


def scattered(values, places, length):
    total = np.zeros(length)
    total[places] = values
    return total


def cases(real, large, small):
    """Operands, and expressions of them with their right values."""
    z = np.array([3 + 4j, -3 + 4j, 0.5 - 1j]) * np.array([[large], [small], [1]])
    wide = z.astype(np.clongdouble)
    top = float(np.finfo(real).max)
    edge = np.array([0.6 + 0.6j, 0.9 - 0.3j]) * top
    lopsided = np.array([np.diag([large, large, small]), np.diag([small, small, large])])
    four = np.array([np.diag([large, large, small, small]), np.diag([small, small, large, large])])
    far = np.array([2.0**32, -(2.0**33), 2.0**100, -(2.0**24) - 2, 2.0**22 + 0.5])
    whole = np.array([int(p) for p in np.floor(far)], object)
    t = np.array([0, 1, 1.25, 2.75, 5, 10])
    operands = dict(
        z=(z, 0),
        edge=(edge, 0),
        cut=(np.array([complex(-4, 0.0), complex(-4, -0.0), 0]), 0),
        growth=(np.array([np.log(top) + 0.2 + 1j, 2 * np.log(top), -INF]), 0),
        x=(z.real.T.copy(), 1),
        lopsided=(lopsided, 2),
        four=(four, 2),
        signal=(SIGNAL, 0),
        cross=(CROSS, 0),
        far=(far, 0),
        t=(t, 0),
        knots=(KNOTS, 0),
        long=(LONG, 0),
    )
    order = np.argsort(KNOTS)
    ramp = "coordinates([7], 0)"
    bounced = np.minimum(whole % 14, 13 - whole % 14).astype(float)
    rows = {
        "abs(z)": abs(wide),
        "abs(complex(far * inf, nan))": np.full(5, INF),
        "z / z[:, ::-1]": wide / wide[:, ::-1],
        "edge / flip(edge)": edge.astype(np.clongdouble) / edge[::-1],
        "1 / complex(inf, t)": np.zeros(6, complex),
        "z ** 0.5": np.sqrt(wide),
        "z ** -1": 1 / wide,
        "cut ** 0.5": [2j, -2j, 0],
        "cut ** (0 * t[0])": np.ones(3, complex),
        "imaginary_part(exp(growth))[1:]": [0, 0],
        "real_part(exp(growth))[0]": np.exp(np.longdouble(real(np.log(top) + 0.2))) * np.cos(1),
        "normalize_l2(x)": z.real.T / np.sqrt((wide.real.T**2).sum(0)),
        "normalize_l1(abs(real_part(edge)))": [0.4, 0.6],
        "determinant(lopsided)": [large, small],
        "determinant(four)": [1, 1],
        "condition_number(full([1], [[2, 0], [0, 1]]) * real_part(z)[0, 0])": [2],
        "determinant(full([1], [[1e13, 1e-13], [1e13, 2e-13]]) + t[0])": [1],
        f"determinant(full([1], [[1, 2], [2, 4]]) * (t[1] * {2.0 ** int(np.log2(large))}))": [0],
        "condition_number(full([1], [[1e8, 0], [0, 1]]) + t[0])": [1e8],
        "condition_number(full([1], [[-1e8, 0], [0, -1]]) + t[0])": [1e-8],
        "non_maximum_suppression(signal[:2])[:, 1:]": [[0, 0, 0], [0, 0, 8]],
        "non_maximum_suppression(signal[:2, :2])": [[0, 0], [5, 0]],
        "interp(-t[1:2], [-1e8, 0], [-1e8, 0])": [-1],
        "warp(signal, vector_field([0 * t[0], t[0]]))": SIGNAL,
        "subfield(signal, vector_field([t[1], t[0]]), [2, 4], 'cyclic')": SIGNAL[1:],
        "scatter(signal[1], vector_field([2 * signal[0] - 2]), [8])": scattered(
            SIGNAL[1], [0, 2, 4, 6], 8
        ),
        "convolve(signal, cross)": ndimage.convolve(SIGNAL, CROSS, mode="constant"),
        f"convolve(signal, {CROSS.tolist()})": ndimage.convolve(SIGNAL, CROSS, mode="constant"),
        "bilateral_filter(signal, cross, 1e9)[0, 0]": 11 / 6,
        f"sample({ramp}, vector_field([floor(far)]), 'cyclic')": (whole % 7).astype(float),
        f"sample({ramp}, vector_field([floor(far)]), 'reflect')": bounced,
        f"warp({ramp}, vector_field([far[0]]), 'cyclic')": np.roll(np.arange(7), 2**32 % 7),
        f"sample({ramp}, vector_field([far * inf]), 'clamp')": [6, 0, 6, 0, 6],
        "interp(t, knots, t)": np.interp(t, KNOTS[order], t[order]),
        f"interp(t, {KNOTS.tolist()}, t)": np.interp(t, KNOTS[order], t[order]),
        "interp(t, [5, 1, 1, 0], [8, 4, 2, 0])": np.interp(t, [0, 1, 1, 5], [0, 2, 4, 8]),
        "interp(t, long, 2 * long)": 2 * np.minimum(t, 5),
        "interp(t, abs(long), long)": np.full(6, NAN),
        f"interp(t[:3], [0, 2], [{-0.9 * top}, {0.9 * top}]) / {top}": [-0.9, 0, 0.225],
        "interp(t[:3], [0, 2], [inf, inf])": [INF] * 3,
    }
    return operands, rows


class Extremes(CommandTest):
    def check(self, real, large, small, *switches):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            operands, rows = cases(real, large, small)
        lines = []
        for name, (array, tensor_axes) in operands.items():
            np.save(self.folder / name, array)
            lines.append(f"state {name} = load('{name}.npy', {tensor_axes})")
        lines += [f"probe y{i} = {expression}" for i, expression in enumerate(rows)]
        saves = [f"--save=y{i}=y{i}.npy" for i in range(len(rows))]
        self.pinion("run", self.model("\n".join(lines)), "--steps=0", *saves, *switches)
        for i, (expression, expected) in enumerate(rows.items()):
            with self.subTest(expression, switches=switches):
                found, expected = self.load(f"y{i}.npy"), np.asarray(expected)
                floor = 1e-6 if expression.startswith(("cut", "interp")) else 0
                expected = expected.astype(complex if np.iscomplexobj(expected) else float)
                np.testing.assert_allclose(found, expected, rtol=2e-5, atol=floor)

    def test_in_f32(self):
        for mode in DEVICE, HOST:
            self.check(np.float32, 1e30, 1e-30, mode)

    def test_in_f64(self):
        self.check(np.float64, 1e250, 1e-250, HOST, "--precision=f64")
