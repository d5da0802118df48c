"""Complex numbers, colour, shapes and tensor algebra: expressions and their right values."""

import numpy as np
from operands import (
    PADDING,
    a,
    b,
    big,
    cube,
    dense,
    even,
    flow,
    line,
    m2,
    m3,
    m4,
    m6,
    many,
    oblong,
    vec,
)

z, w = a + 1j * b, b - 2j * a
Z, W = "complex(a, b)", "(b - 2j * a)"
levels = np.round(255 * np.clip(vec, 0, 1)) / 255


def reshaped(x, axes, field_shape, tensor_shape):
    """Plane after plane, for an array with so many field axes."""
    planes = x.reshape(np.prod(x.shape[:axes], dtype=int), -1).T
    return planes.reshape(np.prod(tensor_shape, dtype=int), -1).T.reshape(
        field_shape + tensor_shape
    )


def expanded(x, border, shape):
    for axis, m in enumerate(shape):
        n = x.shape[axis]
        after = (m - n) // 2
        widths = [(m - n - after, after) if i == axis else (0, 0) for i in range(x.ndim)]
        x = np.roll(np.pad(x, widths, PADDING[border]), after - (m - n), axis)
    return x


def winners(x):
    flat = x.reshape(-1, x.shape[-1])
    return (np.arange(len(flat))[:, None] == flat.argmax(0)).reshape(x.shape)


def condition(m):
    trace = np.trace(m, axis1=-2, axis2=-1)
    root = np.sqrt(trace**2 - 4 * np.linalg.det(m) + 0j)
    return abs((trace + root) / (trace - root + 2e-7))


ROWS = {
    f"{Z} * {W} - {Z} / (3 + {W}) + 1j": z * w - z / (3 + w) + 1j,
    f"exp({Z}) + reciprocal(2 - {Z}) + negate({W})": np.exp(z) + 1 / (2 - z) - w,
    f"{Z} ** 5 + ({Z} + 2) ** -2 + sq({W}) + ({Z} + 2) ** 0.5": z**5
    + (z + 2) ** -2
    + w**2
    + (z + 2) ** 0.5,
    f"where(a > 0, {Z}, b) * vec": np.where(a > 0, z, b)[..., None] * vec,
    f"real_part({Z}) + 2 * imaginary_part({W}) + imaginary_part(a)": -3 * a,
    f"magnitude({Z}) + abs({W}) + magnitude(a)": abs(z) + abs(w) + abs(a),
    f"phase({Z}) + phase(a)": np.angle(z) + np.angle(a),
    f"conjugate({Z}) + polar_complex(a, 3 * b)": z.conj() + a * np.exp(3j * b),
    "exp(1j * pi / 2) * field([1, 2j])": [1j, -2],
    f"laplacian({Z}, 'cyclic')[2, ::-1] + field_reduce_sum({W})": (
        sum(np.roll(z, by, axis) for by in (1, -1) for axis in (0, 1)) - 4 * z
    )[2, ::-1]
    + w.sum(),
    f"reduce_sum(many * {Z}) + shift({Z}, [0, 1], 5)": many.sum(-1) * z
    + np.pad(z, ((0, 0), (1, 0)), constant_values=5)[:, :-1],
    "color_field(vec)": levels,
    "to_vector_field(color_field(a, 2, b))": np.round(
        255 * np.clip(np.stack([a, 1 + 0 * a, b], -1), 0, 1)
    )
    / 255,
    "red(color_field(vec)) + 2 * green(vec) + 4 * blue(color_field(vec))": levels[..., 0]
    + 2 * vec[..., 1]
    + 4 * levels[..., 2],
    "luminance(transpose(color_field(vec)))": (levels @ [0.2126, 0.7152, 0.0722]).T,
    "slice_point(cube, 2.7) + slice_point(cube, 9) + slice_point(cube, -4)": cube[2]
    + cube[3]
    + cube[0],
    "slice_point(many, 3)": many[3],
    "subspace(vec, [[1, 5], range(2, 12, 3)])": vec[1:5, 2:12:3],
    "trim(many, [2, 3])": many[:2, :3],
    "transpose(many)": many.transpose(1, 0, 2),
    "transpose(cube)": cube.T,
    "pad(vec, [[1, 2], [0, 30]], 'reflect')": np.pad(vec, ((1, 2), (0, 30), (0, 0)), "symmetric"),
    "pad(a, 2, 7) + pad(b, [1, 3])": np.pad(a, 2, constant_values=7) + np.pad(b, (1, 3)),
    "reshape(a, [13, 7])": a.reshape(13, 7),
    "reshape(even, [4, 3], [8])": reshaped(even, 2, (4, 3), (8,)),
    "reshape(sin(even) + 1, [3, 32])": np.sin(even).reshape(3, 32) + 1,
    "reshape(vec, [21, 13]) + 1": reshaped(vec, 2, (21, 13), ()) + 1,
    "reshape(vec, [3], [7, 13])": reshaped(vec, 2, (3,), (7, 13)),
    "reshape(many, [35, 13], [14])": reshaped(many, 2, (35, 13), (14,)),
    f"reshape(reshape({Z}, [91]) * 2, [], [13, 7])": 2 * z.reshape(13, 7),
    "shift(reshape(cube, [20, 6]), [1, 1], 'cyclic')": np.roll(cube.reshape(20, 6), 1, (0, 1)),
    "stack([vec, 2 * vec, a])": np.stack([vec, 2 * vec, a[..., None] + 0 * vec]),
    "matrix_field([[a, 1], flow])": np.stack([np.stack([a, 1 + 0 * a], -1), flow], -2),
    "matrix_field([many, 2 * many])": np.stack([many, 2 * many], -2),
    "matrix_row(m3, 1) + vector_element(matrix_row(oblong, 4), 6)": m3[..., 1, :]
    + oblong[..., 4, 6:],
    "vector_elements(vec, [2, 0.5, 3, -1])": np.concatenate([vec[..., [2, 0]], np.nan * flow], -1),
    "vector_elements(many, 35 + 34 * flow)": np.take_along_axis(
        many, (35 + 34 * flow).astype(int), -1
    ),
    "select([a, b, 3], 1.5)": b,
    "select([a, b], 2)": np.nan * a,
    "replicate(line, [2, 3])": np.broadcast_to(line, (2, 3, 21)),
    "replicate(a, [5])": np.broadcast_to(a, (5, 7, 13)),
    "subfields(a, 3)": np.lib.stride_tricks.sliding_window_view(a, (3, 3))
    .reshape(-1, 3, 3)
    .transpose(1, 2, 0),
    "subfields(a, 6)": np.lib.stride_tricks.sliding_window_view(a, (6, 6))
    .reshape(-1, 6, 6)
    .transpose(1, 2, 0),
    "dot(vec, [1, 2, 3]) + dot(many, many)": vec @ [1, 2, 3] + (many**2).sum(-1),
    "cross_dot(dense, a)": np.einsum("pij,ij->p", dense, a),
    "reverse_cross_dot(dense, line)": np.einsum("pij,p->ij", dense, line),
    "transform(m3, vec) + transform([[0, 1], [2, 3], [4, 5]], flow)": np.einsum(
        "...ij,...j->...i", m3, vec
    )
    + flow @ [[0, 2, 4], [1, 3, 5]],
    "transform(oblong, transpose_matrices(oblong))": oblong @ oblong.swapaxes(-1, -2),
    "transform(transpose_matrices(oblong), oblong)": oblong.swapaxes(-1, -2) @ oblong,
    "transform(big, many)": many @ big.T,
    "transform(big, transpose_matrices(big))": big @ big.T,
    "transpose_vectors(vec)": vec[..., None, :],
    "outer_product(line, a)": np.multiply.outer(line, a),
    "condition_number(m2 + [[2, 0], [0, 2]])": condition(m2 + 2 * np.eye(2)),
    "determinant([[1, 2, 3, 4], [2, 4, 6, 8], [0, 0, 0, 1], [1, 2, 3, 5]])": 0,
    "solve([[0, 1], [1j, 0]], flow)": flow[..., ::-1] * [-1j, 1],
    "block_reduce_sum(many, 7) + block_reduce_min(many, 7)": many.reshape(7, 13, 10, 7).sum(-1)
    + many.reshape(7, 13, 10, 7).min(-1),
    "block_reduce_max(many, 2)": many.reshape(7, 13, 35, 2).max(-1),
    "block_reduce_sum(big, 280)": big.reshape(10, 280).sum(-1),
    "reduce_sum(full([2], 4097, [8192])) - 4097 * 8192": [0, 0],
    "field_reduce_median(a) + field_reduce_median(even)": np.median(a) + np.median(even),
    "field_reduce_median(sqrt(a))": np.nan,
    "normalize_l1(a) + normalize_l2(vec)": (a / abs(a).sum())[..., None]
    + vec / np.sqrt((vec**2).sum((0, 1))),
    "winner_take_all(floor(2 * vec))": winners(np.floor(2 * vec)),
    "max_position(floor(4 * cube))": np.unravel_index(np.floor(4 * cube).argmax(), cube.shape),
}
for border in ("zero", "clamp", "cyclic"):
    ROWS[f"expand(a, '{border}', [12, 16])"] = expanded(a, border, (12, 16))
for name, m in ("m2", m2), ("m3", m3), ("m4", m4), ("m6", m6):
    # Large entries off the diagonal make the matrices well conditioned, and force pivoting.
    offset = 4 * np.roll(np.eye(m.shape[-1]), 1, 0)
    ROWS[f"invert_matrices({name} + {offset.tolist()})"] = np.linalg.inv(m + offset)
    ROWS[f"determinant({name} + {offset.tolist()})"] = np.linalg.det(m + offset)
