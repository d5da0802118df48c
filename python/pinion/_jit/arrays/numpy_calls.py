"""Traces a call of NumPy, SciPy, `math` or an operator."""

from __future__ import annotations

import functools
import inspect
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from pinion._jit.arrays import filters, making, masks, operators, pointwise
from pinion._jit.arrays.host_calls import GENERATORS, RANDOM_SETUP, draw, on_host
from pinion._jit.arrays.masks import Masked
from pinion._jit.core.graph import (
    leaves_of,
    map_leaves,
)
from pinion._jit.core.trace import Trace
from pinion._jit.core.values import Array, Opaque, node_of, wrap

Function = Callable[..., Any]
UFUNC_METHODS: dict[Function, Function] = {
    np.add.reduce: np.sum,
    np.multiply.reduce: np.prod,
    np.maximum.reduce: np.max,
    np.minimum.reduce: np.min,
    np.logical_and.reduce: np.all,
    np.logical_or.reduce: np.any,
    np.add.accumulate: np.cumsum,
    np.multiply.accumulate: np.cumprod,
}
# Like the filters, these need a shape, which only the host has for the cells of a changing mask.
NEED_SHAPES = {np.nonzero, np.median, np.full, np.full_like}
NEED_SHAPES |= {np.zeros_like, np.ones_like, np.empty_like}
making.handles(np.nonzero)(masks.nonzero)


def call(trace: Trace, function: Function, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    owner = getattr(function, "__self__", None)
    if isinstance(owner, GENERATORS) or function in RANDOM_SETUP:
        return draw(trace, function, args, kwargs)
    if any(isinstance(leaf, Opaque) for leaf in leaves_of((args, kwargs))):
        return on_host(trace, function, args, kwargs)
    name = pointwise.name_of(function)
    if isinstance(function, np.ufunc) and len(args) > function.nin:
        args, kwargs = args[: function.nin], {**kwargs, "out": args[function.nin]}
    if kwargs.get("out") is not None:
        return _call_into(trace, function, name is not None, args, dict(kwargs))
    kwargs = {key: value for key, value in kwargs.items() if key != "out"}
    if name is not None:
        return _pointwise(trace, function, name, args, **kwargs)
    if args and isinstance(args[0], Masked):
        result = _on_masked(function, args, kwargs)
        if result is not None:
            return result
    handler = _handler_of(function)
    needs_shapes = function in NEED_SHAPES or filters.public_name(function) in filters.BY_NAME
    if handler is None or (needs_shapes and _has_changing_mask((args, kwargs))):
        return on_host(trace, function, args, kwargs)
    try:
        inspect.signature(handler).bind(trace, *args, **kwargs)
    except TypeError as error:
        return on_host(trace, function, args, kwargs, f" with these arguments ({error})")
    return handler(trace, *args, **kwargs)


def _has_changing_mask(values: Any) -> bool:
    return any(isinstance(x, Masked) and not x.mask.is_known for x in leaves_of(values))


def _handler_of(function: Function) -> Function | None:
    if function in making.HANDLERS:
        return making.HANDLERS[function]
    if function in operators.NAMES or function is operator.matmul:
        return functools.partial(
            _from_table, np.matmul if function is operator.matmul else function
        )
    ufunc = getattr(function, "__self__", None)
    if isinstance(ufunc, np.ufunc) and function.__name__ == "outer":
        return lambda trace, a, b: ufunc(making.asarray(trace, a)[(..., *[None] * np.ndim(b))], b)
    if function in UFUNC_METHODS:
        along = UFUNC_METHODS[function]
        return lambda trace, array, axis=0, **how: trace.call(along, array, axis, **how)
    if isinstance(ufunc, np.ufunc) and function.__name__ == "reduce":
        return lambda trace, array, axis=0: functools.reduce(
            functools.partial(trace.call, ufunc), trace.call(np.moveaxis, array, axis, 0)
        )
    return filters.BY_NAME.get(filters.public_name(function))


def _from_table(function: Function, trace: Trace, *args: Any, **kwargs: Any) -> Any:
    if function is np.nan_to_num and kwargs.get("copy") is False:
        return pointwise.store(
            args[0], _from_table(function, trace, *args, **kwargs | {"copy": True}).node
        )
    if function in operators.JOINING and isinstance(args[0], Array):
        args = (list(args[0]), *args[1:])
    arrays = leaves_of(args[0]) if function in operators.JOINING else args[:1]
    if _has_changing_mask(arrays):
        return on_host(trace, function, args, kwargs)
    result = operators.numpy_call(trace, function, *args, **kwargs)
    return map_leaves(lambda node: wrap(trace, node), result)


def _on_masked(function: Function, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    picked = args[0]
    if len(args) == 1 and not kwargs and (function in operators.REDUCTIONS or function is np.size):
        return masks.reduce(function.__name__, picked)
    if function is np.where and len(args) == 3:
        return masks.apply(np.where, "where", args)
    return (
        masks.apply(function, function.__name__, args) if function in (np.real, np.imag) else None
    )


def _call_into(
    trace: Trace, function: Function, is_ufunc: bool, args: Any, kwargs: dict[str, Any]
) -> Any:
    out = kwargs.pop("out")
    out = out[0] if isinstance(out, tuple) else out
    if not isinstance(out, Array):
        raise TypeError("return arrays must be of ArrayType")
    where = kwargs.pop("where", True) if is_ufunc else True
    casting = kwargs.pop("casting", "same_kind")
    node = node_of(trace, call(trace, function, args, kwargs))
    if is_ufunc:
        pointwise.check_cast(function.__name__, node, out.dtype, casting)
    return pointwise.store(out, node, where)


def _pointwise(trace: Trace, function: Function, name: str, args: Any, **options: Any) -> Any:
    dtype = options.pop("dtype", None)
    if "where" in options:
        # NumPy leaves the other cells without values, so zeros will do.
        where = options.pop("where")
        result = _pointwise(trace, function, name, args, dtype=dtype, **options)
        return trace.call(np.where, where, result, trace.call(np.zeros_like, result))
    if set(options) - {"casting", "order"}:
        trace.refuse(f"np.{name} cannot take {min(options)}= here", "Leave it out.")
    if dtype is not None:
        args = [trace.call(np.asarray, value, dtype) for value in args]
    if any(isinstance(value, Masked) for value in args):
        picked = masks.apply(function, name, args)
        if picked is not None:
            return picked
    operands = [node_of(trace, value) for value in args]
    if any(node.type is None for node in operands):
        return on_host(trace, function, tuple(wrap(trace, node) for node in operands), {})
    return wrap(trace, pointwise.pointwise(trace, function, name, operands))


def in_place(trace: Trace, function: Function, target: Any, value: Any) -> Any:
    """Traces `target += value`, for which the function is `operator.add`."""
    result = call(trace, function, (target, value), {})
    if not isinstance(target, Array | Masked):
        return result
    if isinstance(result, Masked):
        pointwise.check_cast(pointwise.OPERATORS[function], result.whole, target.dtype)
        return making.array(trace, result, target.dtype)
    if isinstance(result, Opaque):
        trace.refuse(
            "the length of this operand depends on the run",
            "Compute on the whole array, and choose with np.where(mask, new, old).",
        )
    node = node_of(trace, result)
    pointwise.check_cast(pointwise.OPERATORS.get(function, "matmul"), node, target.dtype)
    return pointwise.store(target, node) if isinstance(target, Array) else result
