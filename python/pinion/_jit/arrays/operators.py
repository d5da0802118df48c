"""Traces the calls that the native module builds: Pinion's operators and NumPy's table."""

from __future__ import annotations

import copy
import itertools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from pinion._errors import InputError, UnsupportedError
from pinion._jit.arrays.pointwise import compared_as_float16
from pinion._jit.core.builder import Builder, Field
from pinion._jit.core.float16 import is_float16
from pinion._jit.core.graph import (
    STOP_GRADIENT,
    Form,
    Node,
    Op,
    Type,
    leaves_of,
    map_leaves,
    substitute,
)
from pinion._jit.core.trace import MAX_FOLDED_SIZE, Trace
from pinion._jit.core.values import Array, View, node_of, nodes_in, type_of, wrap

Function = Callable[..., Any]


class Vector(NamedTuple):
    """An operand whose last axis an operator takes as the components of a vector."""

    operand: Any


def _functions(names: str, module: Any = np) -> dict[Function, str]:
    prefix = module.__name__.replace("numpy", "np")
    return {
        getattr(module, name): f"{prefix}.{name}" for name in names.split() if hasattr(module, name)
    }


REDUCTIONS = _functions(
    "sum prod mean min amin max amax any all count_nonzero var std argmin argmax"
)
REDUCTIONS |= _functions("norm", np.linalg)
TRANSFORMS = _functions(
    "fft fft2 fftn ifft ifft2 ifftn rfft rfft2 rfftn irfft irfft2 irfftn", np.fft
)
# NumPy tells the dtypes of these functions' results, from a call with small operands.
COMPUTING = REDUCTIONS | TRANSFORMS
COMPUTING |= _functions("cumsum cumprod trapezoid outer dot matmul tensordot einsum interp")
COMPUTING |= _functions("round around angle nan_to_num isclose allclose gradient")
# These give the dtype that holds all their array operands, or else that of the first.
JOINING = _functions("concatenate stack vstack hstack")
MOVING = _functions("roll pad repeat tile broadcast_to reshape transpose")
MOVING |= _functions("fftshift ifftshift", np.fft)
NAMES = COMPUTING | JOINING | MOVING
# The arguments that only say how NumPy should work.
IGNORED = ("dtype", "optimize", "casting", "subok", "copy", "workers", "overwrite_x")
TIME_DEPENDENT = ("time", "noise", "uniform_noise")


def call_natively(builder: Builder, name: str, args: Any, kwargs: dict[str, Any]) -> Any:
    """Builds a call whose operands are fields. Tensors in its results become axes."""

    def convert(value: Any) -> Any:
        return builder.as_tensor(value.operand) if isinstance(value, Vector) else value

    kept = {
        key: convert(value) for key, value in kwargs.items() if key not in IGNORED and key[0] != "_"
    }
    result = builder.call(name, *map(convert, args), **kept)
    fields = [one if isinstance(one, Field) else builder.constant(one) for one in leaves_of(result)]
    fields = [builder.without_tensor(field) for field in fields]
    return tuple(fields) if isinstance(result, tuple) else fields[0]


def _try_call(name: str, args: Any, kwargs: dict[str, Any]) -> Any:
    """Builds a call in a circuit of its own, to check it and to learn the shapes of its results."""
    builder = Builder()

    def stand_in(node: Node) -> Field:
        if node.op is Op.CONSTANT:
            return builder.as_kind(builder.constant(node.detail), node.dtype.kind)
        if not node.is_grid and node.is_known:
            return builder.param(node.typed)[1]
        return builder.state(builder.zeros(node.typed))[1]

    return call_natively(builder, name, *substitute(stand_in, (args, kwargs)))


def _prepared(trace: Trace, value: Any, fixes_all: bool) -> Any:
    """Replaces the known integers among some arguments by their values, since most are settings."""

    def convert(leaf: Any) -> Any:
        if not isinstance(leaf, Node) or not leaf.is_known:
            return leaf
        if leaf.type is None or (not leaf.is_grid and (fixes_all or leaf.dtype.kind in "biu")):
            return trace.specialise(leaf)
        is_setting = fixes_all and leaf.typed.size <= MAX_FOLDED_SIZE
        return trace.specialise(leaf).tolist() if is_setting else leaf

    return map_leaves(convert, value)


def _attempts(trace: Trace, name: str, args: list[Any], kwargs: dict[str, Any]) -> Any:
    """Yields the ways to pass some arguments, the most general first."""
    first = (
        args[:1]
        if isinstance(args[0] if args else None, Node)
        else _prepared(trace, args[:1], False)
    )
    rest, named = _prepared(trace, (args[1:], kwargs), False)
    yield [*first, *rest], named
    grids = [k for k, one in enumerate(args) if isinstance(one, Node) and one.is_grid]
    for count in range(1, 1 if name.startswith("np.") else len(grids) + 1):
        for chosen in itertools.combinations(grids[::-1], count):
            yield [Vector(x) if k in chosen else x for k, x in enumerate([*first, *rest])], named
    rest, named = _prepared(trace, (rest, named), True)
    yield [*first, *rest], named


def checked_call(trace: Trace, name: str, args: Any, kwargs: Any) -> tuple[Any, Any, Any]:
    """Returns arguments that the native call takes, and the fields that it gives for them."""
    args, kwargs = nodes_in(trace, (list(args), kwargs))
    errors = []
    for tried in _attempts(trace, name, args, kwargs):
        try:
            return *tried, _try_call(name, *tried)
        except InputError as error:
            errors.append(str(error))
    refusal = UnsupportedError(
        errors[0], f"`pinion ops {name}` shows the arguments that it takes.", trace.place
    )
    for leaf in leaves_of((args[1:], kwargs)):
        if isinstance(leaf, Node) and leaf.loop and not leaf.is_grid:
            trace.unroll(leaf.loop.site, refusal)
    raise refusal


def _nth(*args: Any, _function: Function, _place: int, **kwargs: Any) -> Any:
    return _function(*args, **kwargs)[_place]


def _small(node: Node) -> Any:
    if not node.is_array:
        return node.typed.convert(1)
    shape = tuple(min(length, 3) for length in node.shape)
    return np.arange(1, 1 + np.prod(shape, dtype=int)).reshape(shape).astype(node.dtype)


def numpy_call(trace: Trace, function: Function, *args: Any, **kwargs: Any) -> Any:
    """Traces a function of `NAMES`, and returns a node or a tuple of them."""
    name = NAMES[function]
    if function in JOINING:
        args = ([node_of(trace, item) for item in args[0]], *args[1:])
        # A device has no empty arrays.
        args = ([node for node in args[0] if node.typed.size] or args[0], *args[1:])
    elif args and function is not np.einsum:
        args = (node_of(trace, args[0]), *args[1:])
    if function in (np.isclose, np.allclose) and len(args) > 1:
        args = (*compared_as_float16(trace, [args[0], node_of(trace, args[1])]), *args[2:])
    if function is np.nan_to_num and is_float16(args[0].type):
        # The circuit's own largest number would be rounded to infinity again.
        largest = float(np.finfo(np.float16).max)
        for key, limit in [("posinf", largest), ("neginf", -largest)][max(len(args) - 3, 0) :]:
            kwargs[key] = limit if kwargs.get(key) is None else kwargs[key]
    # The check may replace known numbers by their values, which have no dtype.
    joined = [node.dtype for node in args[0]] if function in JOINING else []
    args, kwargs, fields = checked_call(trace, name, args, kwargs)
    nodes = [leaf for leaf in leaves_of(args) if isinstance(leaf, Node)]
    sample: Any = np.zeros(1, nodes[0].dtype if nodes else float)
    if function in COMPUTING:
        small_args, small_kwargs = substitute(_small, (args, kwargs))
        with np.errstate(all="ignore"):
            sample = leaves_of(function(*small_args, **small_kwargs))[0]
    elif function in JOINING:
        sample = sample.astype(kwargs.get("dtype") or np.result_type(*joined))
    like = Type.of(sample)
    if like is None:
        trace.refuse(f"{name} gives a dtype that Pinion lacks", "Use .astype(np.float32) first.")

    def result(field: Field, place: int | None) -> Node:
        form = Form.ARRAY if field.shape else like.form
        host, named = function, kwargs
        if place is not None:
            host, named = _nth, {**kwargs, "_function": function, "_place": place}
        type = Type(tuple(field.shape), like.dtype, form)
        return trace.make(Op.CALL, type, host, *args, kwargs=named, detail=(name, place))

    if isinstance(fields, tuple):
        return tuple(result(field, place) for place, field in enumerate(fields))
    return result(fields, None)


def as_positions(coordinates: list[Any]) -> Any:
    """Returns the positions that `sample` and `scatter` take. On a line, each is one number."""
    return np.stack(coordinates, -1) if coordinates[1:] else coordinates[0]


def _unchanged(value: Any, _index: Any) -> Any:
    return copy.copy(value)


def stop_gradient(trace: Trace, x: Any) -> Any:
    """Traces `pinion.stop_gradient`, which the host can compute too, on any nesting of values."""

    def stopped(leaf: Any) -> Any:
        if type_of(leaf) is None:
            return leaf
        node = node_of(trace, leaf)
        if node.dtype.kind not in "fc":
            return leaf
        named: dict[str, Any] = {"_index": []}
        made = trace.make(Op.CALL, node.type, _unchanged, node, kwargs=named, detail=STOP_GRADIENT)
        return wrap(trace, made)

    return map_leaves(stopped, x)


def pinion_call(trace: Trace, name: str, *args: Any, **kwargs: Any) -> Any:
    """Traces one of Pinion's own operators. Its results are floats, as wide as its operands."""
    args, kwargs, fields = checked_call(trace, name, args, kwargs)
    arrays = [x for x in leaves_of((args, kwargs)) if isinstance(x, Node) and x.is_array]
    real = np.finfo(np.result_type(np.float32, *(node.dtype for node in arrays[:1]))).dtype
    if arrays and is_float16(arrays[0].type):
        real = np.dtype(np.float16)

    def result(field: Field, place: int | None) -> Any:
        dtype = np.result_type(real, np.complex64) if field.is_complex else real
        type = Type(tuple(field.shape), dtype, Form.ARRAY if field.shape else Form.NUMPY)
        # Noise differs between iterations, and so depends on the loop's index.
        index = [trace.loop.index] if trace.loop and name in TIME_DEPENDENT else []
        named = {**kwargs, "_index": index}
        node = trace.make(Op.CALL, type, None, *args, kwargs=named, detail=(name, place))
        return wrap(trace, node)

    if name in TIME_DEPENDENT and (trace.loop is None or trace.loop.parent):
        trace.refuse(
            f"pinion.{name} follows the steps of the outermost loop, and is not directly in it",
            "Call it in that loop's body, or use pinion.uniform or pinion.normal.",
        )
    if isinstance(fields, tuple):
        return tuple(result(field, place) for place, field in enumerate(fields))
    return result(fields, None)


def moved(array: Array, function: Function, argument: Any, inverse: Any) -> Array:
    """Returns the view `function(array, argument)`. `inverse` is the argument that undoes it."""
    trace = array.trace
    return array.viewed(
        View(
            lambda base: numpy_call(trace, function, base, argument),
            None
            if inverse is None
            else lambda _, value: numpy_call(trace, function, value, inverse),
            function,
            (argument,),
        )
    )
