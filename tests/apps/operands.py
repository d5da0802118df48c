"""The arrays that the operators are tried on. Odd sizes leave rows padded."""

import numpy as np

rng = np.random.default_rng(1)
# A name has its field shape and its tensor shape. A tensor of over 32 is stored another way.
TYPES = {
    "a": ((7, 13), ()),
    "b": ((7, 13), ()),
    "line": ((21,), ()),
    "cube": ((4, 5, 6), ()),
    "even": ((6, 16), ()),
    "k": ((3, 4), ()),
    "wide": ((9, 11), ()),
    "k3": ((2, 3, 3), ()),
    "tap": ((4,), ()),
    "vec": ((7, 13), (3,)),
    "flow": ((7, 13), (2,)),
    "flow3": ((4, 5, 6), (3,)),
    "many": ((7, 13), (70,)),
    "kvec": ((3, 3), (3,)),
    "m2": ((7, 13), (2, 2)),
    "m3": ((7, 13), (3, 3)),
    "m4": ((21,), (4, 4)),
    "m6": ((21,), (6, 6)),
    "oblong": ((7, 13), (5, 7)),
    "big": ((), (40, 70)),
    "bank": ((2, 3), (3, 3)),
    "dense": ((21,), (7, 13)),
}
DATA = {name: rng.uniform(-1, 1, f + t).astype(np.float32) for name, (f, t) in TYPES.items()}
a, b, line, cube, even, k, wide, k3, tap, vec, flow, flow3, many, kvec, *matrices = (
    array.astype(float) for array in DATA.values()
)
m2, m3, m4, m6, oblong, big, bank, dense = matrices
MODES = {"zero": "constant", "clamp": "nearest", "cyclic": "wrap", "reflect": "reflect"}
PADDING = {"zero": "constant", "clamp": "edge", "cyclic": "wrap", "reflect": "symmetric"}


def each_plane(function, *fields):
    planes = [function(*(f[..., i] for f in fields)) for i in range(fields[0].shape[-1])]
    return np.stack(planes, -1)
