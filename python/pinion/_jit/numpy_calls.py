"""Traces a call of NumPy, SciPy, `math` or an operator, and the attributes of traced values."""

from __future__ import annotations

import copy
import functools
import inspect
import operator
import random
from collections.abc import Callable
from typing import Any

import numpy as np

from pinion._jit import compositions, filters, indexing, making, masks, operators, pointwise
from pinion._jit.graph import DRAW, Form, Node, Op, Reads, Type, leaves_of, map_leaves, substitute
from pinion._jit.masks import Masked
from pinion._jit.trace import Trace
from pinion._jit.values import Array, Opaque, Traced, node_of, nodes_in, type_of, wrap

Function = Callable[..., Any]
GENERATORS = (np.random.RandomState, np.random.Generator, random.Random)
RANDOM_SETUP = (np.random.seed, np.random.default_rng, np.random.RandomState)
METHODS = (
    "sum prod mean min max any all var std argmin argmax cumsum cumprod dot round clip".split()
)
METHODS += "conj conjugate copy ravel squeeze swapaxes repeat take nonzero trace diagonal".split()
UFUNC_METHODS = {
    "reduce": {np.add: np.sum, np.multiply: np.prod, np.maximum: np.max, np.minimum: np.min}
    | {np.logical_and: np.all, np.logical_or: np.any},
    "accumulate": {np.add: np.cumsum, np.multiply: np.cumprod},
}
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
    if handler is None:
        return on_host(trace, function, args, kwargs)
    try:
        inspect.signature(handler).bind(trace, *args, **kwargs)
    except TypeError as error:
        return on_host(trace, function, args, kwargs, f" with these arguments ({error})")
    return handler(trace, *args, **kwargs)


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
    if isinstance(ufunc, np.ufunc) and ufunc in UFUNC_METHODS.get(function.__name__, ()):
        along = UFUNC_METHODS[function.__name__][ufunc]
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
    if any(isinstance(x, Masked) and x.node.type is None for x in arrays):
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


def _has_type(value: Any, type: Type | None) -> bool:
    return Type.of(value) == type


def _has_length(value: Any, length: int) -> bool:
    return len(value) == length


def _wrap_computed(trace: Trace, node: Node, value: Any) -> Any:
    """Returns what stands for the value of a host function, which has been computed once."""
    if isinstance(value, tuple | list) and node.is_known:
        trace.guard(_has_length, node, len(value))
        trace.examples[node] = value
        items = [
            _typed(trace, operator.getitem, (node, k), {}, item) for k, item in enumerate(value)
        ]
        return type(value)(*items) if hasattr(value, "_fields") else type(value)(items)
    if node.type and node.is_known:
        trace.guard(_has_type, node, node.type)
    return wrap(trace, node)


def _typed(trace: Trace, function: Function, args: Any, kwargs: Any, value: Any) -> Any:
    node = trace.make(Op.HOST, Type.of(value), function, *args, kwargs=kwargs)
    trace.examples[node] = value
    if not node.reads and node.type is None and not isinstance(value, tuple | list):
        return value
    return _wrap_computed(trace, node, value)


def on_host(trace: Trace, function: Function, args: Any, kwargs: Any, how: str = "") -> Any:
    """Leaves a call to the host, if it is set-up or works on results. Otherwise it is refused."""
    args, kwargs = nodes_in(trace, (args, kwargs))
    nodes = [leaf for leaf in leaves_of((args, kwargs)) if isinstance(leaf, Node)]
    reads = functools.reduce(operator.or_, (node.reads for node in nodes), Reads.NOTHING)
    if any(node.type is None and not node.is_known for node in nodes):
        return wrap(trace, trace.effect(function, *args, kwargs=kwargs))
    if not reads & (Reads.ARGUMENT | Reads.RUN | Reads.MEMBER):
        examples, named = substitute(trace.example, (args, kwargs))
        try:
            return _typed(trace, function, args, kwargs, function(*examples, **named))
        except ValueError as error:
            if "read-only" not in str(error):
                raise
    if not any(node.is_grid for node in nodes) and function.__module__ != "operator":
        # A function of numbers alone costs little, wherever it stands.
        with np.errstate(all="ignore"):
            examples, named = substitute(lambda node: node.typed.convert(1), (args, kwargs))
            type = Type.of(function(*examples, **named))
        if type is not None and not type.shape:
            return wrap(trace, trace.make(Op.HOST, type, function, *args, kwargs=kwargs))
    trace.refuse(
        f"Pinion cannot compile {filters.public_name(function)}{how}",
        "Call it before or after the jitted function, or write it with slices, np.where, np.roll "
        "and reductions.",
    )


def draw(trace: Trace, function: Function, args: Any, kwargs: Any, generator: Any = None) -> Any:
    """Traces a call that draws or seeds random numbers. NumPy makes it in each run."""
    name = function.__name__
    args, kwargs = nodes_in(trace, (args, kwargs))
    nodes = [leaf for leaf in leaves_of((args, kwargs)) if isinstance(leaf, Node)]
    if name == "shuffle" or any(
        node.reads & Reads.MEMBER or (node.reads & Reads.RUN and node.is_grid) for node in nodes
    ):
        trace.refuse(
            f"Pinion cannot compile this call of {name}", "Call it before the jitted function."
        )
    for node in nodes:
        # The integers include the shape of the result.
        if name not in ("seed", "default_rng", "RandomState") and node.dtype.kind in "iu":
            trace.specialise(node)
    examples, named = substitute(
        lambda x: x.typed.convert(1) if x.reads & Reads.RUN else trace.example(x), (args, kwargs)
    )
    owner = getattr(function, "__self__", None)
    if name == "seed":
        value = None
    elif isinstance(owner, GENERATORS):
        value = getattr(copy.deepcopy(owner), name)(*examples, **named)
    else:
        value = function(*examples, **named)
    if generator is not None:
        function, args = call_method, (generator, name, *args)
    if trace.loop and Type.of(value) is None:
        trace.refuse(f"Pinion cannot compile {name} in a loop", "Call it before the loop.")
    reads = Reads.RANDOM | Reads.RUN if trace.loop else Reads.RANDOM
    node = trace.effect(
        function, *args, kwargs=kwargs, type=Type.of(value), reads=reads, detail=DRAW
    )
    trace.examples[node] = value
    return None if value is None else wrap(trace, node)


def call_method(owner: Any, name: str, /, *args: Any, **kwargs: Any) -> Any:
    return getattr(owner, name)(*args, **kwargs)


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
    if name in METHODS and not (name == "copy" and not isinstance(value, Array | Masked)):
        return Method(trace.call, getattr(np, name), value)
    methods: dict[str, Function] = {
        "copy": lambda: value,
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
        return trace.call(np.reshape, value, -1)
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
            "The truth value of an array with more than one element is ambiguous. Use a.any() or a.all()"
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
