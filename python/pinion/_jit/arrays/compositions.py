"""Functions of NumPy that are written here in terms of others.

Each is plain NumPy code. It runs on traced values, and so adds the nodes of what it calls.
"""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from pinion._jit.arrays.making import array, asarray, handles, shape_of, viewable
from pinion._jit.arrays.masks import with_masks_restored
from pinion._jit.arrays.operators import as_positions, pinion_call
from pinion._jit.core.graph import Form, Type
from pinion._jit.core.trace import Trace
from pinion._jit.core.values import specialised, type_of, wrap

ALL = slice(None)


def along(axis: int, ndim: int, item: Any) -> tuple[Any, ...]:
    return (*[ALL] * normalize_axis_index(operator.index(axis), ndim), item)


def _plain(function: Callable[..., Any], composition: Callable[..., Any]) -> None:
    """Registers a composition whose first argument is an array."""
    handles(function)(
        lambda trace, a, *args, **kwargs: composition(asarray(trace, a), *args, **kwargs)
    )


_plain(np.flipud, lambda a: a[::-1])
_plain(np.fliplr, lambda a: a[:, ::-1])
_plain(np.shape, lambda a: a.shape)
_plain(np.ndim, lambda a: a.ndim)
_plain(np.size, lambda a, axis=None: a.size if axis is None else a.shape[axis])
_plain(np.iscomplexobj, lambda a: a.dtype.kind == "c")
_plain(np.isrealobj, lambda a: a.dtype.kind != "c")
_plain(np.ptp, lambda a, axis=None: a.max(axis) - a.min(axis))
_plain(np.fix, np.trunc)
_plain(np.sinc, lambda x: np.where(x == 0, 1, np.sin(np.pi * x) / np.where(x == 0, 1, np.pi * x)))
_plain(np.vdot, lambda a, b: np.sum(np.conj(a).ravel() * np.ravel(b)))
_plain(np.inner, lambda a, b: np.tensordot(a, b, (-1, -1))[()])
_plain(np.array_equal, lambda a, b: a.shape == np.shape(b) and a.trace.call(bool, np.all(a == b)))
_plain(np.nansum, lambda a, **how: np.sum(np.where(np.isnan(a), 0, a), **how))
_plain(np.trace, lambda a, offset=0: np.diagonal(a, offset).sum(-1))


@handles(np.nanmean)
def nanmean(trace: Trace, a: Any, **how: Any) -> Any:
    a = asarray(trace, a)
    # Float16 could not hold the count.
    is_narrow = a.dtype == np.float16
    count = np.sum(~np.isnan(a), **how).astype(np.float32 if is_narrow else a.dtype)
    mean = np.nansum(a, **how) / count
    return mean.astype(a.dtype) if is_narrow else mean


@handles(np.nanmax)
def nanmax(trace: Trace, a: Any, axis: Any = None, **how: Any) -> Any:
    if asarray(trace, a).dtype.kind in "biu":
        return np.max(a, axis, **how)
    is_nan = np.isnan(a)
    largest = np.max(np.where(is_nan, -np.inf, a), axis, **how)
    return np.where(np.all(is_nan, axis, **how), np.nan, largest)[()]


@handles(np.nanmin)
def nanmin(trace: Trace, a: Any, *args: Any, **how: Any) -> Any:
    if asarray(trace, a).dtype.kind in "biu":
        return np.min(a, *args, **how)
    return -nanmax(trace, -a, *args, **how)


@handles(np.clip)
def clip(
    trace: Trace, a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None
) -> Any:
    low, high = (min if a_min is None else a_min), (max if a_max is None else a_max)
    raised = trace.call(np.positive, a) if low is None else trace.call(np.maximum, a, low)
    return raised if high is None else trace.call(np.minimum, raised, high)


@handles(np.select)
def select(trace: Trace, condlist: Any, choicelist: Any, default: Any = 0) -> Any:
    for condition, choice in reversed(list(zip(condlist, choicelist, strict=True))):
        default = trace.call(np.where, condition, choice, default)
    return default


@handles(np.copyto)
def copyto(trace: Trace, dst: Any, src: Any, casting: str = "same_kind", where: Any = True) -> None:
    dst[...] = src if where is True else trace.call(np.where, where, src, dst)


@handles(np.putmask)
def putmask(trace: Trace, a: Any, mask: Any, values: Any) -> None:
    a[...] = np.where(mask, values, a)


@handles(np.take)
def take(trace: Trace, a: Any, indices: Any, axis: Any = None, mode: str = "raise") -> Any:
    a = asarray(trace, a)
    if axis is None:
        a, axis = a.ravel(), 0
    indices = asarray(trace, indices)
    if mode != "raise":
        indices = indices % a.shape[axis] if mode == "wrap" else indices.clip(0, a.shape[axis] - 1)
    picked = a[along(axis, a.ndim, indices)]
    return picked if indices.ndim else picked.copy()


@handles(np.take_along_axis)
def take_along_axis(trace: Trace, arr: Any, indices: Any, axis: int = -1) -> Any:
    index = list(trace.call(np.indices, np.shape(arr), sparse=True))
    index[axis] = indices
    return asarray(trace, arr)[tuple(index)]


@handles(np.unravel_index)
def unravel_index(trace: Trace, indices: Any, shape: Any) -> Any:
    lengths, flat = shape_of(shape), asarray(trace, indices).astype(np.intp)
    return tuple(flat // math.prod(lengths[k + 1 :]) % n for k, n in enumerate(lengths))


@handles(np.median)
def median(trace: Trace, a: Any) -> Any:
    a = asarray(trace, a)
    return pinion_call(trace, "field_reduce_median", a if a.dtype.kind == "f" else a.astype(float))


@handles(np.linalg.solve)
def solve(trace: Trace, a: Any, b: Any) -> Any:
    """The host inverts the matrix once in each call, so that each step needs only a product."""
    matrix = asarray(trace, a).node
    if not matrix.is_known or len(matrix.shape) != 2:
        trace.refuse(
            "np.linalg.solve needs one matrix that stays the same during the run",
            "Iterate with slices, or sweep along an axis if the matrix is tridiagonal.",
        )
    inverse = Type(matrix.shape, np.linalg.inv(np.ones((1, 1), matrix.dtype)).dtype)
    return wrap(trace, trace.host(inverse, np.linalg.inv, matrix)) @ b


@handles(np.diff)
def diff(
    trace: Trace, a: Any, n: int = 1, axis: int = -1, prepend: Any = None, append: Any = None
) -> Any:
    a = asarray(trace, a)
    edge = list(a.shape)
    edge[axis] = 1
    parts = [asarray(trace, part) for part in (prepend, a, append) if part is not None]
    if len(parts) > 1:
        a = np.concatenate([x if x.ndim else np.broadcast_to(x, edge) for x in parts], axis)
    difference = np.not_equal if a.dtype == bool else np.subtract
    for _ in range(n):
        a = difference(a[along(axis, a.ndim, slice(1, None))], a[along(axis, a.ndim, slice(-1))])
    return a


@handles(np.append)
def append(trace: Trace, arr: Any, values: Any, axis: Any = None) -> Any:
    parts = [asarray(trace, arr), asarray(trace, values)]
    return (
        np.concatenate([x.ravel() for x in parts]) if axis is None else np.concatenate(parts, axis)
    )


@handles(np.dstack)
def dstack(trace: Trace, tup: Any) -> Any:
    return np.concatenate([np.atleast_3d(asarray(trace, x)) for x in tup], 2)


@handles(np.column_stack)
def column_stack(trace: Trace, tup: Any) -> Any:
    parts = [asarray(trace, x) for x in tup]
    return np.concatenate([x if x.ndim > 1 else x.reshape(-1, 1) for x in parts], 1)


@handles(np.rot90)
def rot90(trace: Trace, m: Any, k: int = 1, axes: tuple[int, int] = (0, 1)) -> Any:
    m = asarray(trace, m)
    for _ in range(k % 4):
        m = np.flip(m, axes[1]).swapaxes(*axes)
    return m


@handles(np.diagonal)
def diagonal(trace: Trace, a: Any, offset: int = 0) -> Any:
    rows, columns = np.nonzero(np.eye(a.shape[0], a.shape[1], operator.index(offset), bool))
    return np.moveaxis(a[rows, columns], 0, -1)


@handles(np.diag)
def diag(trace: Trace, v: Any, k: int = 0) -> Any:
    v, k = asarray(trace, v), operator.index(k)
    if v.ndim == 2:
        return diagonal(trace, v, k)
    rows, columns = trace.call(np.indices, (len(v) + abs(k),) * 2, sparse=True)
    line = np.pad(v, (max(k, 0), max(-k, 0)))
    return np.where(columns - rows == k, line, v.dtype.type(0))


@handles(np.cross)
def cross(trace: Trace, a: Any, b: Any, axis: int = -1) -> Any:
    a, b = (np.moveaxis(asarray(trace, x), axis, 0) for x in (a, b))
    return np.stack([a[i] * b[j] - a[j] * b[i] for i, j in ((1, 2), (2, 0), (0, 1))], axis)


@handles(np.average)
def average(trace: Trace, a: Any, axis: Any = None, weights: Any = None) -> Any:
    a = asarray(trace, a)
    if weights is None:
        return a.mean(axis)
    weights = asarray(trace, weights)
    if weights.shape != a.shape:
        weights = weights[(ALL, *[None] * (a.ndim - 1 - normalize_axis_index(axis, a.ndim)))]
    return (a * weights).sum(axis) / np.broadcast_to(weights, a.shape).sum(axis)


@handles(np.polyval)
def polyval(trace: Trace, p: Any, x: Any) -> Any:
    return functools.reduce(
        lambda sum, c: sum * x + c, asarray(trace, p), trace.call(np.zeros_like, x)
    )


@handles(np.meshgrid)
def meshgrid(
    trace: Trace, *xi: Any, copy: bool = True, sparse: bool = False, indexing: str = "xy"
) -> Any:
    axes = list(range(len(xi)))
    if indexing == "xy" and len(xi) > 1:
        axes[:2] = 1, 0
    lines = [
        asarray(trace, x).reshape([-1 if k == axis else 1 for k in range(len(xi))])
        for x, axis in zip(xi, axes, strict=True)
    ]
    return tuple(array(trace, x) for x in (lines if sparse else broadcast_arrays(trace, *lines)))


@handles(np.broadcast_arrays)
def broadcast_arrays(trace: Trace, *args: Any) -> Any:
    arrays = [viewable(trace, x) for x in args]
    shape = np.broadcast_shapes(*(x.shape for x in arrays))
    return tuple(np.broadcast_to(x, shape) for x in arrays)


@handles(np.ix_)
def ix(trace: Trace, *args: Any) -> Any:
    lines = [asarray(trace, x) for x in args]
    lines = [
        array(trace, trace.call(np.nonzero, x)[0].node) if x.dtype == bool else x for x in lines
    ]
    return meshgrid(trace, *lines, sparse=True, indexing="ij")


@handles(np.indices)
def indices(trace: Trace, dimensions: Any, dtype: Any = int, sparse: bool = False) -> Any:
    lines = [trace.call(np.arange, length, dtype=dtype) for length in shape_of(dimensions)]
    grids = meshgrid(trace, *lines, sparse=sparse, indexing="ij")
    return grids if sparse else np.stack(grids)


@handles(np.fromfunction)
def fromfunction(
    trace: Trace, function: Any, shape: Any, *, dtype: Any = float, **kwargs: Any
) -> Any:
    lines = indices(trace, shape, dtype, sparse=True)
    return trace.call(function, *map(np.copy, broadcast_arrays(trace, *lines)), **kwargs)


def grid(trace: Trace, index: Any, is_sparse: bool) -> Any:
    """Traces `np.mgrid[index]` or `np.ogrid[index]`."""
    if isinstance(index, slice):
        start, step = 0 if index.start is None else index.start, index.step
        if step is not None and trace.call(np.iscomplexobj, step):
            return trace.call(
                np.linspace, start, index.stop, int(abs(specialised(step, "a count")))
            )
        return trace.call(np.arange, start, index.stop, 1 if step is None else step)
    lines = [grid(trace, item, True) for item in index]
    dtype = np.result_type(*(line.dtype for line in lines))
    grids = meshgrid(trace, *(x.astype(dtype) for x in lines), sparse=is_sparse, indexing="ij")
    return grids if is_sparse else np.stack(grids)


def joined(trace: Trace, index: Any, as_columns: bool) -> Any:
    """Traces `np.r_[index]` or `np.c_[index]`."""
    given = index if isinstance(index, tuple) else (index,)
    items = [grid(trace, x, True) if isinstance(x, slice) else x for x in given]
    # A Python number takes the dtype of the arrays beside it.
    dtypes = [asarray(trace, x).dtype for x in items]
    is_weak = [(type_of(x) or Type((), dtypes[0])).form == Form.PYTHON for x in items]
    dtype = np.result_type(
        *(x.type(0).item() if weak else x for x, weak in zip(dtypes, is_weak, strict=True))
    )
    parts = [array(trace, x, dtype, ndmin=1) for x in items]
    return column_stack(trace, parts) if as_columns else np.concatenate(parts)


def _add_at(trace: Trace, shape: tuple[int, ...], positions: Any, values: Any) -> Any:
    """Returns the sum of the values at each cell."""
    *positions, values = (x.ravel() for x in broadcast_arrays(trace, *positions, values))
    inside = [np.where(x < 0, x + length, x) for x, length in zip(positions, shape, strict=True)]
    return pinion_call(trace, "scatter", values, as_positions(inside), shape)


@handles(np.add.at)
def add_at(trace: Trace, a: Any, indices: Any, b: Any) -> None:
    items = with_masks_restored(indices)
    are_arrays = not any(x is None or x is Ellipsis or isinstance(x, slice) for x in items)
    arrays = [asarray(trace, x) for x in items] if are_arrays else []
    if len(arrays) == 1 and arrays[0].dtype == bool:
        # A mask picks no cell twice, so its cells need not be counted.
        a[arrays[0]] = a[arrays[0]] + b
        return
    positions = [x for item in arrays for x in (np.nonzero(item) if item.dtype == bool else [item])]
    if len(positions) != a.ndim:
        trace.refuse("np.add.at needs an index array for each axis", "Give it one for each.")
    a[...] = a + _add_at(trace, a.shape, positions, b)


@handles(np.subtract.at)
def subtract_at(trace: Trace, a: Any, indices: Any, b: Any) -> None:
    add_at(trace, a, indices, -asarray(trace, b))
