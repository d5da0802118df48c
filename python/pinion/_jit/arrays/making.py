"""Traces the NumPy functions that make, convert and view arrays."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from pinion._jit.arrays import indexing, memory_order, operators
from pinion._jit.arrays.indexing import ALL
from pinion._jit.arrays.masks import Masked
from pinion._jit.arrays.pointwise import broadcast, check_cast, pointwise
from pinion._jit.core.graph import Form, Node, Type, leaves_of, substitute
from pinion._jit.core.trace import Trace
from pinion._jit.core.values import Array, View, node_of, nodes_in, specialised, type_of, wrap

Function = Callable[..., Any]
# Each takes the trace, and then the arguments of the NumPy function that is its key.
HANDLERS: dict[Function, Function] = {}


def handles(*functions: Function) -> Callable[[Function], Function]:
    def register(handler: Function) -> Function:
        HANDLERS.update(dict.fromkeys(functions, handler))
        return handler

    return register


def shape_of(value: Any) -> tuple[int, ...]:
    lengths = specialised(value, "an array's shape")
    return tuple(map(operator.index, lengths if np.ndim(lengths) else [lengths]))


def dtype_of(trace: Trace, given: Any) -> np.dtype[Any]:
    dtype: np.dtype[Any] = np.dtype(given)
    if Type.of(np.zeros((), dtype)) is None:
        trace.refuse(f"Pinion has no dtype {dtype}", "Use float32, float64 or an integer type.")
    return dtype


def _array_of(trace: Trace, value: Any) -> Node:
    if not isinstance(value, list | tuple | range):
        return node_of(trace, value)
    items = nodes_in(trace, value)
    nodes = [leaf for leaf in leaves_of(items) if isinstance(leaf, Node)]
    if not nodes:
        return node_of(trace, np.array(items))
    if any(node.type is None for node in nodes):
        return trace.effect(np.array, items)
    if all(node.is_known and not node.is_grid for node in nodes):
        values = substitute(trace.example, items)
        return trace.host(Type.of(np.array(values)), np.array, items)
    stacked: Node = operators.numpy_call(trace, np.stack, [_array_of(trace, x) for x in value])
    return stacked


def _converted(
    trace: Trace, node: Node, dtype: np.dtype[Any] | None, form: Form | None = None
) -> Node:
    """Asking for float16 rounds a value, even if that is its dtype already."""
    if dtype is not None and dtype == node.dtype:
        node = trace.rounded(node)
    return trace.cast(node, node.dtype if dtype is None else dtype, form)


@handles(np.array, np.copy)
def array(
    trace: Trace,
    value: Any,
    dtype: Any = None,
    *,
    copy: Any = True,
    order: Any = None,
    ndmin: int = 0,
) -> Any:
    dtype = None if dtype is None else dtype_of(trace, dtype)
    if (
        isinstance(value, Array | Masked)
        and not copy
        and dtype in (None, value.dtype)
        and not ndmin
    ):
        if dtype is not None and isinstance(value, Array):
            value.memory.made_at = None
        return value
    if isinstance(value, Masked) and ndmin > value.ndim:
        value = viewable(trace, value)
    if isinstance(value, Masked):
        return Masked(trace, _converted(trace, value.whole, dtype), value.mask, value.axis)
    node = _array_of(trace, value)
    if node.type is None:
        return wrap(trace, trace.effect(np.array, node, dtype))
    node = _converted(trace, node, dtype, Form.ARRAY)
    node = broadcast(trace, node, (1,) * (ndmin - len(node.shape)) + node.shape)
    return memory_order.made_in(order, wrap(trace, node))


@handles(np.asarray, np.asanyarray, np.ascontiguousarray)
def asarray(trace: Trace, value: Any, dtype: Any = None, order: Any = None) -> Any:
    return array(trace, value, dtype, copy=False)


def astype(
    trace: Trace,
    value: Any,
    dtype: Any,
    order: Any = None,
    casting: Any = "unsafe",
    copy: bool = True,
) -> Any:
    if isinstance(value, Array | Masked):
        return array(trace, value, dtype, copy=copy)
    check_cast("astype", value.node, np.dtype(dtype), casting)
    return wrap(trace, _converted(trace, value.node, dtype_of(trace, dtype)))


@handles(np.full)
def full(trace: Trace, shape: Any, fill_value: Any, dtype: Any = None, order: Any = "C") -> Any:
    filled = broadcast(trace, array(trace, fill_value, dtype).node, shape_of(shape))
    return memory_order.made_in(order, wrap(trace, filled))


@handles(np.zeros, np.empty, np.ndarray)
def zeros(trace: Trace, shape: Any, dtype: Any = float, order: Any = "C") -> Any:
    lengths = shape_of(shape)
    np.broadcast_to(False, lengths)
    return memory_order.made_in(
        order, wrap(trace, trace.zeros(Type(lengths, dtype_of(trace, dtype))))
    )


@handles(np.ones)
def ones(trace: Trace, shape: Any, dtype: Any = float, order: Any = "C") -> Any:
    return full(trace, shape, 1, dtype_of(trace, dtype), order)


@handles(np.full_like)
def full_like(
    trace: Trace, a: Any, fill_value: Any, dtype: Any = None, order: Any = None, shape: Any = None
) -> Any:
    like = type_of(a) or node_of(trace, a).typed
    return full(
        trace,
        like.shape if shape is None else shape,
        fill_value,
        like.dtype if dtype is None else dtype,
        order or a,
    )


@handles(np.zeros_like, np.empty_like)
def zeros_like(
    trace: Trace, a: Any, dtype: Any = None, order: Any = None, shape: Any = None
) -> Any:
    like = type_of(a) or node_of(trace, a).typed
    return zeros(
        trace,
        like.shape if shape is None else shape,
        like.dtype if dtype is None else dtype,
        order or a,
    )


@handles(np.ones_like)
def ones_like(trace: Trace, a: Any, *args: Any, **kwargs: Any) -> Any:
    return full_like(trace, a, 1, *args, **kwargs)


@handles(np.where)
def where(trace: Trace, condition: Any, *choices: Any) -> Any:
    if not choices:
        return trace.call(np.nonzero, condition)
    operands = [node_of(trace, value) for value in (condition, *choices)]
    return wrap(trace, pointwise(trace, np.where, "where", operands))


def viewable(trace: Trace, value: Any) -> Array:
    """Returns an array with a fixed shape, which `asarray` does not for the cells of a mask."""
    converted = asarray(trace, value)
    if isinstance(converted, Masked):
        converted = wrap(trace, converted.node)
    if not isinstance(converted, Array):
        trace.refuse(
            "this needs an array of a fixed shape, but the number of cells depends on the run",
            "Compute on the whole array, and choose with np.where(mask, new, old).",
        )
    return converted


@handles(np.reshape)
def reshape(
    trace: Trace, a: Any, shape: Any = None, order: str = "C", *, newshape: Any = None
) -> Any:
    array, lengths = viewable(trace, a), shape_of(newshape if shape is None else shape)
    if _checked_order(trace, order) == "F":
        return trace.call(np.reshape, array.T, lengths[::-1]).T
    lengths = np.broadcast_to(False, array.shape).reshape(lengths).shape
    keeps_axes = [n for n in lengths if n > 1] == [n for n in array.shape if n > 1]
    sample = None if keeps_axes else memory_order.with_same_strides(array)
    if keeps_axes or (sample is not None and np.may_share_memory(sample, sample.reshape(lengths))):
        return operators.moved(array, np.reshape, lengths, array.shape)
    copy = wrap(trace, operators.numpy_call(trace, np.reshape, array, lengths))
    if sample is None:
        memory_order.note_possible_view(copy, array)
    return copy


def _checked_order(trace: Trace, order: str) -> str:
    if order not in ("C", "F"):
        trace.refuse(f"Pinion cannot follow the order {order!r}", 'Use "C" or "F".')
    return order


@handles(np.ravel)
def ravel(trace: Trace, a: Any, order: str = "C") -> Any:
    given = viewable(trace, a)
    given = given.T if _checked_order(trace, order) == "F" else given
    flat, sample = reshape(trace, given, -1), memory_order.with_same_strides(given)
    return flat if sample is None or sample.flags.c_contiguous else array(trace, flat)


@handles(np.transpose)
def transpose(trace: Trace, a: Any, axes: Any = None) -> Any:
    array = viewable(trace, a)
    order = normalize_axis_tuple(
        range(array.ndim)[::-1] if axes is None else shape_of(axes), array.ndim
    )
    if array.ndim < 2:
        return array
    return operators.moved(array, np.transpose, order, tuple(np.argsort(order).tolist()))


def _permuting(function: Function, trace: Trace, a: Any, *args: Any, **kwargs: Any) -> Any:
    """Traces a function that reorders axes. It finds their order from a small array's shape."""
    sample = np.broadcast_to(False, range(viewable(trace, a).ndim))
    args, kwargs = specialised((args, kwargs), "an axis")
    return transpose(trace, a, function(sample, *args, **kwargs).shape)


def _reshaping(function: Function, trace: Trace, a: Any, *args: Any, **kwargs: Any) -> Any:
    """Traces a function that adds or drops axes of length 1."""
    array = viewable(trace, a)
    args, kwargs = specialised((args, kwargs), "an axis")
    return reshape(
        trace, array, function(np.broadcast_to(False, array.shape), *args, **kwargs).shape
    )


HANDLERS |= {f: functools.partial(_permuting, f) for f in (np.swapaxes, np.moveaxis, np.rollaxis)}
HANDLERS |= {
    f: functools.partial(_reshaping, f)
    for f in (np.squeeze, np.expand_dims, np.atleast_1d, np.atleast_2d, np.atleast_3d)
}


@handles(np.flip)
def flip(trace: Trace, m: Any, axis: Any = None) -> Any:
    array = viewable(trace, m)
    axes = normalize_axis_tuple(range(array.ndim) if axis is None else shape_of(axis), array.ndim)
    index = [slice(None, None, -1) if k in axes else ALL for k in range(array.ndim)]
    return indexing.read(array, tuple(index))


@handles(np.broadcast_to)
def broadcast_to(trace: Trace, array: Any, shape: Any) -> Any:
    return operators.moved(viewable(trace, array), np.broadcast_to, shape_of(shape), None)


def _join_parts(real: Any, imaginary: Any) -> Any:
    joined = np.asarray(real + 0j)
    joined.imag = imaginary
    return joined[()]


def join_parts(trace: Trace, real: Node, imaginary: Node) -> Node:
    return pointwise(trace, _join_parts, "complex", [real, imaginary])


def _part(function: Function, trace: Trace, value: Any) -> Any:
    """Traces `np.real` or `np.imag`, which give views."""

    def get(base: Node, part: Function = function) -> Node:
        return pointwise(trace, part, part.__name__, [base])

    def put(base: Node, new: Node) -> Node:
        parts = [new if part is function else get(base, part) for part in (np.real, np.imag)]
        return trace.cast(join_parts(trace, *parts), base.dtype, Form.ARRAY)

    if not isinstance(value, Array):
        return wrap(trace, get(node_of(trace, value)))
    if value.dtype.kind != "c":
        return value if function is np.real else zeros_like(trace, value)
    return value.viewed(View(get, put, function, ()))


HANDLERS |= {f: functools.partial(_part, f) for f in (np.real, np.imag)}
