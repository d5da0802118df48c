"""Sources, arithmetic, shifts, convolution and reductions: expressions and their right values."""

import re

import numpy as np
from operands import DATA, MODES, a, b, cube, each_plane, k, kvec, line, many, vec
from scipy import ndimage, signal, special


def philox_uniform(shape, key, time=0):
    """Philox4x32-10, from its paper."""
    position = np.indices((int(np.prod(shape[:-1])), shape[-1]), dtype=np.uint64)
    mask, high = np.uint64(0xFFFFFFFF), np.uint64(32)
    words = [position[1] // np.uint64(4), position[0], position[0] * 0 + time, position[0] * 0]
    keys = [key & 0xFFFFFFFF, key >> 32]
    for _ in range(10):
        p, q = words[0] * np.uint64(0xD2511F53), words[2] * np.uint64(0xCD9E8D57)
        first, third = words[1] ^ np.uint64(keys[0]), words[3] ^ np.uint64(keys[1])
        words = [(q >> high) ^ first, q & mask, (p >> high) ^ third, p & mask]
        keys = [(keys[0] + 0x9E3779B9) & 0xFFFFFFFF, (keys[1] + 0xBB67AE85) & 0xFFFFFFFF]
    return (np.choose(position[1].astype(int) % 4, words) >> np.uint64(8)).reshape(shape) / 2**24


def philox_normal(shape, seed, kind):
    radius, angle = (philox_uniform(shape, (kind + i) << 56 | seed) for i in (1, 2))
    return np.sqrt(-2 * np.log(1 - radius)) * np.cos(2 * np.pi * angle)


def mixed_border_laplacian():
    padded = np.pad(np.pad(a, ((1, 1), (0, 0)), "symmetric"), ((0, 0), (1, 1)), "wrap")
    padded[0] = 273
    return ndimage.laplace(padded)[1:-1, 1:-1]


ROWS = {
    "zeros([2, 3], tensor=[2])": np.zeros((2, 3, 2)),
    "full([2], [1.5, 2])": [[1.5, 2], [1.5, 2]],
    "field([[1, 2], [3, 4]], tensor_axes=1)": [[1, 2], [3, 4]],
    "load('a.npy')": a,
    "coordinates([2, 3, 11], 1) + 10 * coordinates([2, 3, 11], 2)": np.tensordot(
        [0, 1, 10], np.indices((2, 3, 11)), 1
    ),
    "time() + 1": 1,
    "uniform([3, 2, 11], seed=5)": philox_uniform((3, 2, 11), 5),
    "uniform_noise([5, 3], 2**40)": philox_uniform((5, 3), 4 << 56 | 2**40),
    "normal([6, 9], seed=1)": philox_normal((6, 9), 1, 0),
    "noise([6, 9], seed=1)": philox_normal((6, 9), 1, 4),
    "add(a, b)": a + b,
    "subtract(a, 2)": a - 2,
    "multiply(vec, a)": vec * a[..., None],
    "divide(a, field([1, 2], tensor_axes=1))": a[..., None] / [1, 2],
    "many * a + field_reduce_sum(many)": many * a[..., None] + many.sum((0, 1)),
    "floor_divide(4 * a, b)": 4 * a // b,
    "floor_modulo(4 * a, b)": 4 * a % b,
    "modulo(4 * a, b)": np.fmod(4 * a, b),
    "pow(abs(a), b) + a**3 + a**-1": abs(a) ** b + a**3 + 1 / a,
    "atan2(a, b)": np.arctan2(a, b),
    "max(a, b) + 2 * min(a, b)": np.maximum(a, b) + 2 * np.minimum(a, b),
    "fmax(sqrt(a), b) + fmin(b, log(a))": np.fmax(np.where(a < 0, b, abs(a) ** 0.5), b)
    + np.fmin(b, np.where(a < 0, b, np.log(abs(a)))),
    "clip(a, -0.5, b)": np.minimum(np.maximum(a, -0.5), b),
    "where(a > b, vec, 7)": np.where((a > b)[..., None], vec, 7),
    "negate(copy(a)) + reciprocal(b)": 1 / b - a,
    "signum(floor(2 * a)) + ceil(3 * b)": np.sign(np.floor(2 * a)) + np.ceil(3 * b),
    "round(field([0.5, 1.5, 2.5, -0.5, 2.6]))": [0, 2, 2, 0, 3],
    "sq(a) + exp(b)": a * a + np.exp(b),
    "sigmoid(a) + erf(b)": special.expit(a) + special.erf(b),
    "shift(a, [2, -3])": ndimage.shift(a, (2, -3), order=0),
    "shift(line, [-30], border='reflect')": np.pad(line, (0, 30), "symmetric")[30:],
    "shift(line, [2], border=5)": np.pad(line, (2, 0), constant_values=5)[:-2],
    "shift_cyclic(vec, [-1, 40])": np.roll(vec, (-1, 40), (0, 1)),
    "flip(vec)": vec[::-1, ::-1],
    "slice(cube, 2)": cube[2],
    "cube[-1, 1:, ::-2]": cube[-1, 1:, ::-2],
    "many[2, 3:100:4]": many[2, 3::4],
    "laplacian(a, border=[[273, 'reflect'], 'cyclic'])": mixed_border_laplacian(),
    "convolve(vec, kvec, 'cyclic')": each_plane(
        lambda x, f: ndimage.convolve(x, f, mode="wrap"), vec, kvec
    ),
    "convolve(many, k, 'clamp')": ndimage.convolve(many, k[..., None], mode="nearest"),
    "vector_field([a, 2, b])": np.stack([a, 2 + 0 * a, b], -1),
    "vector_field([a * i for i in range(40)])": a[..., None] * np.arange(40),
    "vector_element(vec, 2) + vector_element(many, 69)": vec[..., 2] + many[..., 69],
}
for name in ("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh"):
    ROWS[f"{name}(a)"] = getattr(np, re.sub("^a", "arc", name))(a)
for name in ("less", "less_equal", "greater", "greater_equal", "equal", "not_equal"):
    ROWS[f"{name}(floor(2 * a), floor(2 * b))"] = getattr(np, name)(
        np.floor(2 * a), np.floor(2 * b)
    )
for name in ("sum", "min", "max"):
    ROWS[f"reduce_{name}(vec) + reduce_{name}(many)"] = getattr(np, name)(vec, -1) + getattr(
        np, name
    )(many, -1)
for name in ("sum", "mean", "min", "max"):
    ROWS[f"field_reduce_{name}(vec) + field_reduce_{name}(cube)"] = getattr(np, name)(
        vec, (0, 1)
    ) + getattr(np, name)(cube)
for border, mode in MODES.items():
    ROWS[f"laplacian(cube, '{border}')"] = ndimage.laplace(cube, mode=mode)
for name, theirs in (("convolve", "convolve"), ("cross_correlate", "correlate")):
    for x, f in (("a", "k"), ("a", "wide"), ("line", "tap"), ("cube", "k3")):
        pair = DATA[x].astype(float), DATA[f].astype(float)
        for border, mode in MODES.items():
            ROWS[f"{name}({x}, {f}, '{border}')"] = getattr(ndimage, theirs)(*pair, mode=mode)
        for border in ("full",) if f == "wide" else ("full", "valid"):
            ROWS[f"{name}({x}, {f}, '{border}')"] = getattr(signal, theirs)(*pair, border, "direct")
