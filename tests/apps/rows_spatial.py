"""Resampling, derivatives, filters and transforms: expressions and their right values."""

import numpy as np
from operands import (
    MODES,
    PADDING,
    a,
    b,
    bank,
    cube,
    each_plane,
    even,
    flow,
    flow3,
    k,
    line,
    many,
    tap,
    vec,
)
from scipy import fft, ndimage, signal

z, Z = a + 1j * b, "complex(a, b)"
GRID = np.indices(a.shape)
MASK = [[1, 1, 0], [0, 0, 1], [1, 0, 1]]
SAMPLING = {
    "zero": "grid-constant",
    "clamp": "nearest",
    "cyclic": "grid-wrap",
    "reflect": "reflect",
}


def upsampled(x, factor, phase=0):
    y = np.zeros(np.multiply(x.shape, factor))
    y[(slice(phase, None, factor),) * x.ndim] = x
    return y


def sampled(x, positions, border):
    return ndimage.map_coordinates(x, positions, order=1, mode=SAMPLING[border])


def scattered(values, positions, shape):
    """The transpose of sampling, one basis field at a time."""
    basis = np.eye(np.prod(shape)).reshape(-1, *shape)
    return np.reshape([(sampled(e, positions, "zero") * values).sum() for e in basis], shape)


def differences(x, border, high, low):
    padded, inner = np.pad(x, 1, PADDING[border]), (slice(1, -1),) * x.ndim
    return np.stack(
        [(np.roll(padded, -high, i) - np.roll(padded, -low, i))[inner] for i in range(x.ndim)], -1
    )


def without_rim(x, end):
    x = x.copy()
    x[end], x[:, end] = 0, 0
    return x


def divergence(w, border):
    return sum(differences(w[..., i], border, 0, -1)[..., i] for i in range(w.shape[-1]))


def position_of_largest(x):
    offsets = np.argwhere(MASK) - 1
    padded = np.pad(x, 1, constant_values=-np.inf)
    return offsets[np.argmax([np.roll(padded, -o, (0, 1))[1:-1, 1:-1] for o in offsets], 0)]


def oriented_suppression(x, angle):
    step = 1.3 * np.stack([np.sin(angle), np.cos(angle)])
    return x * (x > np.maximum(*(sampled(x, GRID + side * step, "clamp") for side in (1, -1))))


def bilateral(x, weights, sigma):
    windows = np.lib.stride_tricks.sliding_window_view(
        np.pad(x, len(weights) // 2, "edge"), weights.shape
    )
    w = weights * np.exp(-((windows - x[..., None, None]) ** 2) / sigma**2)
    return (w * windows).sum((-1, -2)) / w.sum((-1, -2))


def domain_filter(x, t, radius):
    near = abs(t[:, :, None] - t[:, None, :]) <= radius
    return (near * x[:, None, :]).sum(-1) / near.sum(-1)


def steps_along_rows(x):
    return abs(np.diff(x, axis=1, prepend=x[:, :1]))


bell = np.exp(-(np.arange(-3, 4) ** 2) / 4)
ROWS = {
    "downsample(vec, 3)": vec[::3, ::3],
    "downsample(even, phase=1)": even[1::2, 1::2],
    "upsample(cube, 3, 1)": upsampled(cube, 3, 1),
    "supersample(many)": many.repeat(2, 0).repeat(2, 1),
    "sample(line, 11 + 12 * a)": sampled(line, [11 + 12 * a], "zero"),
    "sample(cube, 2 + 3 * vec, 'cyclic')": sampled(cube, np.moveaxis(2 + 3 * vec, -1, 0), "cyclic"),
    "sample(a, [-1, 0.5], 9) + sample(b, [2.5, 3])": 9 + (b[2, 3] + b[3, 3]) / 2,
    "warp(many, [1.25, -0.5])": each_plane(
        lambda x: sampled(x, GRID - [[[1.25]], [[-0.5]]], "clamp"), many
    ),
    "subfield(vec, [4.5, -1.25], [4, 3], 'zero')": each_plane(
        lambda x: sampled(x, GRID[:, :4, :3] + [[[4.5]], [[-1.25]]], "zero"), vec
    ),
    "scatter(a, 2 + 4 * flow, [5, 6])": scattered(a, np.moveaxis(2 + 4 * flow, -1, 0), (5, 6)),
    "scatter(many, 2 + 3 * a, [5])": each_plane(lambda x: scattered(x, [2 + 3 * a], (5,)), many),
    "scatter(1j, 1 + flow3, [2, 3, 2])": 1j
    * scattered(1, np.moveaxis(1 + flow3, -1, 0), (2, 3, 2)),
    "interp(3 * a, [-2, -1, 0.5, 1, 2.5], [1, 4, -2, 0, 3])": np.interp(
        3 * a, [-2, -1, 0.5, 1, 2.5], [1, 4, -2, 0, 3]
    ),
    "interp(field([-inf, 1, inf, nan]), [1], [5])": [5, 5, 5, np.nan],
    "forward_gradient(a)": without_rim(differences(a, "zero", 1, 0), -1),
    "backward_gradient(a)": without_rim(differences(a, "zero", 0, -1), 0),
    "central_gradient(cube)": differences(cube, "clamp", 1, -1) / 2,
    "backward_divergence(flow)": divergence(without_rim(flow, -1), "zero"),
    "forward_gradient(line, 'cyclic') + backward_gradient(line, 'zero')": differences(
        line, "cyclic", 1, 0
    )
    + differences(line, "zero", 0, -1),
    "backward_divergence(flow3, 'cyclic')": divergence(flow3, "cyclic"),
    "backward_divergence(forward_gradient(cube, 'reflect'), 'reflect')": ndimage.laplace(cube),
    "convolve(a, k, 'clamp', upsample=2)": ndimage.convolve(upsampled(a, 2), k, mode="nearest"),
    "cross_correlate(even, k, 'cyclic', downsample=2)": ndimage.correlate(even, k, mode="wrap")[
        ::2, ::2
    ],
    f"convolve({Z}, 1j * k + 1, 'full')": signal.convolve(z, 1j * k + 1),
    "cross_correlate(a, bank)": np.stack(
        [ndimage.correlate(a, f, mode="constant") for f in bank.reshape(6, 3, 3)], -1
    ),
    "convolve_separable(vec, tap, [1, 2, 3], 'reflect')": ndimage.convolve(
        vec, np.outer([1, 2, 3], tap)[..., None]
    ),
    "cross_correlate_separable(a, [1, 2], tap, 5)": ndimage.correlate(
        a, np.outer(tap, [1, 2]), mode="constant", cval=5
    ),
    "median_filter(a)": ndimage.median_filter(a, 3, mode="nearest"),
    "median_filter(a, 8)": ndimage.median_filter(a, 8, mode="nearest"),
    "median_filter(line, 6) + median_filter(line, 7)": sum(
        ndimage.median_filter(line, n, mode="nearest") for n in (6, 7)
    ),
    f"local_max(a, {MASK}) + local_min(b, field({MASK}))": ndimage.maximum_filter(
        a, footprint=MASK, mode="nearest"
    )
    + ndimage.minimum_filter(b, footprint=MASK, mode="nearest"),
    f"local_max_position(floor(2 * a), {MASK})": position_of_largest(np.floor(2 * a)),
    f"local_min_position(b, {MASK})": position_of_largest(-b),
    "non_maximum_suppression(floor(3 * a))": np.floor(3 * a)
    * (np.floor(3 * a) == ndimage.maximum_filter(np.floor(3 * a), 3)),
    "oriented_non_maximum_suppression(a, 3 * b)[2:-2, 2:-2]": oriented_suppression(a, 3 * b)[
        2:-2, 2:-2
    ],
    "bilateral_filter(a, full([3, 3], 1), 0.5)": bilateral(a, np.ones((3, 3)), 0.5),
    f"bilateral_filter(vec, {np.outer(bell, bell).tolist()}, 2)": each_plane(
        lambda x: bilateral(x, np.outer(bell, bell), 2), vec
    ),
    "domain_transform_rows(vec, 3, 2)": (1 + 1.5 * steps_along_rows(vec)).cumsum(1),
    "domain_transform_rows(color_field(vec > 0), 1, 2)": (
        1 + steps_along_rows(1.0 * (vec > 0)).sum(-1) / 2
    ).cumsum(1),
    "domain_filter_rows(vec, b, 0.4)": each_plane(lambda x: domain_filter(x, b, 0.4), vec),
    "domain_filter_columns(a, transpose(b), 0.4)": domain_filter(a.T, b.T, 0.4).T,
    "fft(a) + fft_inverse(complex(b, a))": np.fft.fftn(a) + np.fft.ifftn(b + 1j * a),
    "fft(cube)": np.fft.fftn(cube),
    "fft(many[:6, :8])": np.fft.fftn(many[:6, :8], axes=(0, 1)),
    "fft(line) + fft(line[:1])[0]": np.fft.fft(line) + line[0],
    "fft_ri(even)[0] + 2 * fft_inverse_ri(even, 1)[1]": np.fft.fftn(even).real
    + 2 * np.fft.ifftn(even + 1j).imag,
    "fft_rows(even) + fft_inverse_rows(1j * even)": np.fft.fft(even) + np.fft.ifft(1j * even),
    "fft_columns(vec) + fft_inverse_columns(vec)": np.fft.fft(vec, axis=0)
    + np.fft.ifft(vec, axis=0),
    "rfft(cube)": np.fft.rfftn(cube),
    f"irfft({Z}[:6, :9], [6, 16])": np.fft.irfft2(z[:6, :9], (6, 16)),
    "irfft(rfft(line), [21])": line,
    "fftfreq([4, 5], 0) + 10 * fftfreq([4, 5], -1)": np.fft.fftfreq(4)[:, None]
    + 10 * np.fft.fftfreq(5),
    "dct(even) + 2 * dct_inverse(even)": fft.dctn(even, norm="ortho")
    + 2 * fft.idctn(even, norm="ortho"),
    "dct(line) + 2 * dct_inverse(line)": fft.dct(line, norm="ortho")
    + 2 * fft.idct(line, norm="ortho"),
    "dct_transposed(even) + 2 * dct_inverse_transposed(even)": (
        fft.dctn(even, norm="ortho") + 2 * fft.idctn(even, norm="ortho")
    ).T,
}
for border, mode in MODES.items():
    ROWS[f"warp(a, 9 * flow, '{border}')"] = sampled(a, GRID - 9 * np.moveaxis(flow, -1, 0), border)
    ROWS[f"convolve(a, {np.outer(bell, bell[:6]).tolist()}, '{border}')"] = ndimage.convolve(
        a, np.outer(bell, bell[:6]), mode=mode
    )


def past_faces(x, axis, width, low, high):
    """Each end has the a, b and c of a·u + b·∂u/∂n = c, for the line between two mirrored cells."""
    x = np.moveaxis(x, axis, 0)

    def outside(inside, a, b, c):
        return [
            (c - (a / 2 - b / (2 * k + 1)) * inside[k]) / (a / 2 + b / (2 * k + 1))
            for k in range(width)
        ]

    return np.moveaxis(np.array([*outside(x, *low)[::-1], *x, *outside(x[::-1], *high)]), 0, axis)


WALLS = "[[dirichlet(b[0]), neumann(0.5)], [robin(2, 3, b[:, 0]), dirichlet(1)]]"
WALLED = (
    past_faces(a, 0, 2, (1, 0, b[0]), (0, 1, 0.5)),
    past_faces(a, 1, 2, (2, 3, b[:, 0]), (1, 0, 1)),
)
ROWS |= {
    f"pad(a, [[2, 2], [0, 0]], {WALLS})": WALLED[0],
    f"pad(a, [[0, 0], [2, 2]], {WALLS})": WALLED[1],
    f"laplacian(a, {WALLS})": np.diff(WALLED[0][1:-1], 2, 0) + np.diff(WALLED[1][:, 1:-1], 2, 1),
    "convolve(line, tap, neumann(0))": ndimage.convolve(line, tap, mode="reflect"),
    "cross_correlate(a, k, 'mirror')": ndimage.correlate(a, k, mode="mirror"),
    "laplacian(a, ['periodic', 'nearest']) + laplacian(a, ['edge', 'wrap'])": sum(
        ndimage.laplace(a, mode=modes) for modes in (["wrap", "nearest"], ["nearest", "wrap"])
    ),
}
