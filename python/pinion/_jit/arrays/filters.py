"""SciPy's stencils and transforms, as Pinion's operators. They are found by name, without SciPy."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from pinion._jit.arrays.making import asarray, handles
from pinion._jit.arrays.operators import as_positions, pinion_call
from pinion._jit.core.trace import Trace
from pinion._jit.core.values import Array, specialised

BORDERS = {"reflect": "reflect", "grid-mirror": "reflect", "symm": "reflect", "mirror": "mirror"}
BORDERS |= {"nearest": "clamp", "wrap": "cyclic", "grid-wrap": "cyclic"}


def _border(trace: Trace, mode: Any, value: Any) -> Any:
    if isinstance(mode, list | tuple):
        return [_border(trace, one, value) for one in mode]
    if mode not in (*BORDERS, "constant", "grid-constant", "fill"):
        raise ValueError(f"boundary mode {mode!r} is not supported")
    return BORDERS.get(mode, value)


def _finish(input: Array, result: Any, output: Any) -> Any:
    if isinstance(output, Array):
        output[...] = result
        return output
    return result.astype(input.dtype if output is None else output)


def _filtered(trace: Trace, x: Any, weights: Any, border: Any) -> Any:
    # Integers up to 32 bits are exact only in doubles.
    wide = np.result_type(x.dtype, np.float32, np.complex64 if weights.dtype.kind == "c" else bool)
    return pinion_call(trace, "cross_correlate", x.astype(wide), weights, border=border)


def correlate(
    trace: Trace,
    input: Any,
    weights: Any,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
) -> Any:
    x = asarray(trace, input)
    return _finish(
        x, _filtered(trace, x, asarray(trace, weights), _border(trace, mode, cval)), output
    )


def _made_odd(weights: Any) -> Any:
    """Puts a zero before each even axis of a filter, which moves its centre by one cell."""
    widths = [(1 - length % 2, 0) for length in weights.shape]
    return np.pad(weights, widths) if np.any(widths) else weights


def convolve(trace: Trace, input: Any, weights: Any, *args: Any, **kwargs: Any) -> Any:
    return correlate(trace, input, _made_odd(np.flip(asarray(trace, weights))), *args, **kwargs)


def _on_axis(
    function: Any, trace: Trace, input: Any, weights: Any, axis: int = -1, *args: Any, **kwargs: Any
) -> Any:
    shape = [1] * np.ndim(input)
    shape[axis] = -1
    return function(trace, input, asarray(trace, weights).reshape(shape), *args, **kwargs)


correlate1d = functools.partial(_on_axis, correlate)


def laplace(
    trace: Trace, input: Any, output: Any = None, mode: Any = "reflect", cval: Any = 0.0
) -> Any:
    x = asarray(trace, input)
    return _finish(x, pinion_call(trace, "laplacian", x, border=_border(trace, mode, cval)), output)


def _separable(
    trace: Trace, input: Any, lines: list[Any], output: Any, mode: Any, cval: Any
) -> Any:
    x = asarray(trace, input)
    modes = mode if isinstance(mode, list | tuple) else [mode] * x.ndim
    for axis, line in enumerate(lines):
        x = correlate1d(trace, x, line, axis, None, modes[axis], cval)
    return _finish(x, x, output)


def _for_each_axis(input: Any, value: Any, purpose: str) -> list[Any]:
    return np.broadcast_to(specialised(value, purpose), np.ndim(input)).tolist()  # type: ignore[no-any-return]


def gaussian_filter(
    trace: Trace,
    input: Any,
    sigma: Any,
    *,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    truncate: float = 4.0,
) -> Any:
    lines = []
    for width in _for_each_axis(input, sigma, "sigma"):
        radius = int(float(truncate) * width + 0.5)
        line = np.exp(-0.5 * (np.arange(-radius, radius + 1) / (width or 1)) ** 2)
        lines.append(line / line.sum())
    return _separable(trace, input, lines, output, mode, cval)


def uniform_filter(
    trace: Trace,
    input: Any,
    size: Any = 3,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
) -> Any:
    lines = [np.full(n, 1 / n) for n in _for_each_axis(input, size, "a filter's size")]
    return _separable(trace, input, lines, output, mode, cval)


def sobel(
    trace: Trace,
    input: Any,
    axis: int = -1,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
) -> Any:
    lines = [[1, 2, 1]] * np.ndim(input)
    lines[axis] = [-1, 0, 1]
    return _separable(trace, input, lines, output, mode, cval)


def _combined(trace: Trace, combine: Any, x: Any, footprint: Any, border: Any) -> Any:
    """Combines the neighbours at which a centred footprint is not zero."""
    footprint = np.asarray(specialised(footprint, "a footprint"))
    offsets = np.array(footprint.shape) // 2 - np.argwhere(footprint)
    shifted = (pinion_call(trace, "shift", x, one.tolist(), border=border) for one in offsets)
    return functools.reduce(combine, shifted)


def _extreme(
    combine: Any,
    trace: Trace,
    input: Any,
    size: Any = None,
    footprint: Any = None,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
) -> Any:
    x = asarray(trace, input)
    if footprint is None:
        footprint = np.ones(_for_each_axis(x, size, "a filter's size"))
    return _finish(x, _combined(trace, combine, x, footprint, _border(trace, mode, cval)), output)


def _morphology(
    combine: Any,
    trace: Trace,
    input: Any,
    structure: Any = None,
    iterations: int = 1,
    *,
    border_value: Any = 0,
) -> Any:
    x = asarray(trace, input) != 0
    if structure is None:
        structure = np.abs(np.indices((3,) * x.ndim) - 1).sum(0) <= 1
    structure = np.asarray(specialised(structure, "a structure"))
    if combine is np.maximum:
        structure = _made_odd(np.flip(structure))
    if iterations < 1:
        trace.refuse("the iterations must be 1 or more", "Write a while loop around one iteration.")
    for _ in range(iterations):
        x = _combined(trace, combine, x, structure, border_value) != 0
    return x


def _signal(
    is_convolution: bool,
    trace: Trace,
    in1: Any,
    in2: Any,
    mode: str = "full",
    boundary: str = "fill",
    fillvalue: Any = 0,
    method: str = "auto",
) -> Any:
    """Traces the convolutions and correlations of scipy.signal, and those of NumPy."""
    x, weights = asarray(trace, in1), asarray(trace, in2)
    if mode != "full" and any(n < m for n, m in zip(x.shape, weights.shape, strict=True)):
        trace.refuse("the second array must not be longer than the first", "Swap the two.")
    dtype = np.result_type(x.dtype, weights.dtype)
    weights = np.flip(weights) if is_convolution else np.conj(weights)
    border = _border(trace, boundary, fillvalue)
    if mode == "full":
        x = pinion_call(
            trace, "pad", x.astype(dtype), [[n - 1, n - 1] for n in weights.shape], border=border
        )
    return _filtered(trace, x.astype(dtype), weights, border if mode == "same" else "valid").astype(
        dtype
    )


def correlate2d(
    trace: Trace, in1: Any, in2: Any, mode: str = "full", *args: Any, **kwargs: Any
) -> Any:
    weights = asarray(trace, in2)
    # Alone among these functions, it centres an even filter on the earlier of the two middle cells.
    if mode == "same":
        weights = _made_odd(weights)
    return _signal(False, trace, in1, weights, mode, *args, **kwargs)


handles(np.convolve)(functools.partial(_signal, True))
handles(np.correlate)(lambda trace, a, v, mode="valid": _signal(False, trace, a, v, mode))


def _transform(function: Any, trace: Trace, x: Any, *args: Any, **kwargs: Any) -> Any:
    return trace.call(function, x, *args, **kwargs)


def map_coordinates(
    trace: Trace,
    input: Any,
    coordinates: Any,
    output: Any = None,
    order: int = 3,
    mode: str = "constant",
    cval: Any = 0.0,
    prefilter: bool = True,
) -> Any:
    x, points = asarray(trace, input), [asarray(trace, line) for line in coordinates]
    if specialised(order, "the order") != 1 or x.dtype.kind != "f":
        trace.refuse("map_coordinates compiles only for floats, with order=1", "Pass order=1.")
    ends = [length - 1 for length in x.shape]
    if mode == "wrap":
        # In this mode the first and the last cell are one point.
        points = [np.where((p < 0) | (p > n), p % n, p) for p, n in zip(points, ends, strict=True)]
    positions = as_positions(points).astype(np.result_type(x.dtype, np.float32))
    result = pinion_call(trace, "sample", x, positions, border=_border(trace, mode, cval))
    if mode == "constant":
        for p, n in zip(points, ends, strict=True):
            result = np.where((p < 0) | (p > n), cval, result)
    return _finish(x, result, output)


BY_NAME: dict[str, Callable[..., Any]] = {
    "scipy.ndimage.correlate": correlate,
    "scipy.ndimage.convolve": convolve,
    "scipy.ndimage.correlate1d": correlate1d,
    "scipy.ndimage.convolve1d": functools.partial(_on_axis, convolve),
    "scipy.ndimage.laplace": laplace,
    "scipy.ndimage.gaussian_filter": gaussian_filter,
    "scipy.ndimage.uniform_filter": uniform_filter,
    "scipy.ndimage.map_coordinates": map_coordinates,
    "scipy.ndimage.sobel": sobel,
    "scipy.ndimage.maximum_filter": functools.partial(_extreme, np.maximum),
    "scipy.ndimage.minimum_filter": functools.partial(_extreme, np.minimum),
    "scipy.ndimage.binary_dilation": functools.partial(_morphology, np.maximum),
    "scipy.ndimage.binary_erosion": functools.partial(_morphology, np.minimum),
    "scipy.signal.convolve": functools.partial(_signal, True),
    "scipy.signal.convolve2d": functools.partial(_signal, True),
    "scipy.signal.fftconvolve": functools.partial(_signal, True),
    "scipy.signal.correlate": functools.partial(_signal, False),
    "scipy.signal.correlate2d": correlate2d,
    # SciPy's ufuncs name no module. In this form, neither the value nor its gradient overflows.
    "expit": lambda trace, x: np.exp(-np.logaddexp(0, -asarray(trace, x))),
}
for _kind, _axes in itertools.product(("fft", "ifft", "rfft", "irfft"), ("", "2", "n")):
    _handler = functools.partial(_transform, getattr(np.fft, _kind + _axes))
    BY_NAME[f"scipy.fft.{_kind}{_axes}"] = _handler
    # The real transforms of fftpack have another layout.
    if "r" not in _kind:
        BY_NAME[f"scipy.fftpack.{_kind}{_axes}"] = _handler


def public_name(function: Any) -> str:
    """Returns a name such as "scipy.ndimage.laplace", without the private modules between."""
    owner = getattr(function, "__self__", None)
    if isinstance(owner, np.ufunc):
        prefix = "np." if getattr(np, owner.__name__, None) is owner else ""
        return f"{prefix}{owner.__name__}.{function.__name__}"
    modules = (getattr(function, "__module__", None) or "").lstrip("_").split(".")
    name = getattr(function, "__qualname__", None) or getattr(
        function, "__name__", type(function).__name__
    )
    if modules[0] == "pinion":
        return f"pinion.{name}"
    return ".".join([*(part for part in modules if part and not part.startswith("_")), name])
