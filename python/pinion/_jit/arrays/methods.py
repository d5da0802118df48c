"""Traces the attributes, methods and subscripts of traced values."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from pinion._jit.arrays import compositions, indexing, making, masks, operators
from pinion._jit.arrays.host_calls import GENERATORS, call_method, draw, on_host
from pinion._jit.arrays.masks import Masked
from pinion._jit.core.graph import (
    Form,
    Node,
    Reads,
    Type,
    leaves_of,
)
from pinion._jit.core.trace import Trace
from pinion._jit.core.values import Array, Opaque, Traced, node_of, type_of, wrap

Function = Callable[..., Any]
METHODS = "sum prod mean min max any all var std argmin argmax cumsum cumprod dot round".split()
METHODS += "clip conj conjugate ravel squeeze swapaxes repeat take nonzero trace".split()
METHODS += ["diagonal"]


def _opaque_attribute(value: Opaque, name: str) -> Any:
    trace, node = value.trace, value.node
    if node.reads & (Reads.RUN | Reads.MEMBER):
        return on_host(trace, getattr, (value, name), {})
    found = getattr(trace.example(node), name)
    if isinstance(trace.example(node), GENERATORS):
        return Method(lambda *args, **kwargs: draw(trace, found, args, kwargs, node))
    if callable(found):
        return Method(
            lambda *args, **kwargs: on_host(trace, call_method, (value, name, *args), kwargs)
        )
    return on_host(trace, getattr, (value, name), {})


class Method(functools.partial[Any]):
    """A function of the tracer's own, which takes traced values as they are."""


def _packed(args: tuple[Any, ...]) -> Any:
    """Returns the lengths or axes that a method takes either as one tuple or one by one."""
    return (args[0] if len(args) == 1 else args) if args else None


def attribute(value: Traced, name: str) -> Any:
    trace = value.trace
    if isinstance(value, Opaque):
        return _opaque_attribute(value, name)
    if name in ("real", "imag", "T"):
        return trace.call(getattr(np, "transpose" if name == "T" else name), value)
    type = value.whole.typed if isinstance(value, Masked) else type_of(value)
    assert type is not None
    getattr(type.zeros() if not type.is_array else np.zeros(0, type.dtype), name)
    if isinstance(value, Masked) and name in ("size", "shape"):
        after = value.whole.shape[len(value.whole.shape) - value.later_axes :]
        shape = (*value.whole.shape[: value.axis], value.count(), *after)
        return shape if name == "shape" else masks.reduce("size", value)
    if name in ("shape", "dtype", "ndim", "size", "itemsize", "nbytes"):
        return getattr(np.broadcast_to(np.zeros((), type.dtype), type.shape), name)
    if name in METHODS:
        return Method(trace.call, getattr(np, name), value)
    methods: dict[str, Function] = {
        "copy": lambda order="C": (
            trace.call(np.copy, value, order=order) if isinstance(value, Array | Masked) else value
        ),
        "astype": functools.partial(making.astype, trace, value),
        "reshape": lambda *shape, **how: trace.call(np.reshape, value, _packed(shape), **how),
        "transpose": lambda *axes: trace.call(np.transpose, value, _packed(axes)),
        "flatten": lambda order="C": trace.call(np.reshape, value, -1, order).copy(),
        "fill": lambda number: operator.setitem(value, ..., number),  # type: ignore[call-overload]
        "item": lambda: wrap(trace, python_number(trace, value)),
        "tolist": lambda: wrap(trace, trace.effect(call_method, value.node, "tolist")),
    }
    if name in methods:
        return Method(methods[name])
    if name == "flat" and isinstance(value, Array):
        return operators.moved(value, np.reshape, (value.size,), value.shape)
    trace.refuse(
        f"Pinion cannot compile .{name} of an array",
        "Use it before or after the jitted function, or write it with slices and np. functions.",
    )


def python_number(trace: Trace, value: Any, kind: type | None = None) -> Node:
    """Traces `float(value)`, `int(value)` and their kin. Without a kind, it is `value.item()`."""
    node = node_of(trace, value)
    if node.type is None:
        type = Type((), np.dtype(kind), Form.PYTHON) if kind else None
        function = kind or operator.methodcaller("item")
        return (
            trace.host(type, function, node)
            if node.is_known
            else trace.effect(function, node, type=type)
        )
    if node.typed.size != 1 and kind is bool:
        raise ValueError(
            "the truth of an array with many elements is ambiguous; use .any() or .all()"
        )
    if node.typed.size != 1:
        raise TypeError("only arrays with one element can be converted to Python scalars")
    if node.shape:
        node = indexing.get(trace, node, (0,) * len(node.shape))
    dtype = np.dtype(kind or node.dtype.type(0).item().__class__)
    return trace.cast(node, dtype, Form.PYTHON)


def subscript(trace: Trace, base: Any, index: Any) -> Any:
    """Traces `base[index]` for a traced value, or for one of NumPy's index helpers."""
    if isinstance(base, Opaque) or any(isinstance(x, Opaque) for x in leaves_of(index)):
        return on_host(trace, operator.getitem, (base, index), {})
    if base is np.mgrid or base is np.ogrid:
        return compositions.grid(trace, index, base is np.ogrid)
    if base is np.r_ or base is np.c_:
        return compositions.joined(trace, index, base is np.c_)
    if isinstance(base, Masked):
        return masks.read_within(base, index)
    return masks.read(making.asarray(trace, base), index)
