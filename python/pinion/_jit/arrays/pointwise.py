"""Traces operators, ufuncs and the functions of `math`. NumPy itself gives each result's dtype."""

from __future__ import annotations

import cmath
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from pinion import _native
from pinion._jit.core.float16 import is_float16
from pinion._jit.core.graph import BOOL, FLOAT, INT, Form, Node, Op, Reads, Type
from pinion._jit.core.trace import Trace
from pinion._jit.core.values import BINARY, Array, node_of

Function = Callable[..., Any]

OPERATORS: dict[Function, str] = {
    operator.add: "add",
    operator.sub: "subtract",
    operator.mul: "multiply",
    operator.truediv: "divide",
    operator.floordiv: "floor_divide",
    operator.mod: "remainder",
    operator.pow: "power",
    operator.and_: "bitwise_and",
    operator.or_: "bitwise_or",
    operator.xor: "bitwise_xor",
    operator.lshift: "left_shift",
    operator.rshift: "right_shift",
    operator.lt: "less",
    operator.le: "less_equal",
    operator.gt: "greater",
    operator.ge: "greater_equal",
    operator.eq: "equal",
    operator.ne: "not_equal",
    operator.neg: "negative",
    operator.pos: "positive",
    operator.abs: "absolute",
    operator.invert: "invert",
    abs: "absolute",
    pow: "power",
}
IN_PLACE: dict[Function, Function] = {
    getattr(operator, f"__i{name}__"): getattr(operator, f"__{name}__") for name in BINARY
}
SAME_NAMES = "sqrt exp expm1 log log2 log10 log1p sin cos tan sinh cosh tanh".split()
SAME_NAMES += "asin acos atan asinh acosh atanh isnan isinf isfinite".split()
MATH_NAMES = "fabs hypot atan2 copysign fmod pow degrees radians floor ceil trunc erf".split()
MATH: dict[Function, str] = {getattr(math, name): name for name in SAME_NAMES + MATH_NAMES}
CMATH: dict[Function, str] = {getattr(cmath, x): x for x in SAME_NAMES if hasattr(cmath, x)}
UFUNC_NAMES = {name.removeprefix("np.") for name in _native.operators() if name.startswith("np.")}
UFUNC_NAMES |= {"left_shift", "right_shift", "erf"}
COMPARISONS = "less less_equal greater greater_equal equal not_equal".split()


def name_of(function: Function) -> str | None:
    """Returns the name of the ufunc that computes a function, if it is pointwise."""
    if isinstance(function, np.ufunc):
        is_known = function.__name__ in UFUNC_NAMES and function.signature is None
        return function.__name__ if is_known else None
    return OPERATORS.get(function) or MATH.get(function) or CMATH.get(function)


def _sample(trace: Trace, node: Node) -> Any:
    """Returns a small value of a node's type. A number's value can decide a result's type."""
    if not node.is_array and not node.reads & ~Reads.NUMBER and not trace.when:
        return trace.example(node)
    if node.op is Op.CONSTANT and not node.is_array:
        return node.detail
    return node.typed.convert(np.ones(1) if node.shape else 1)


def _result_type(trace: Trace, function: Function, name: str, operands: list[Node]) -> Type:
    if function in MATH or function in CMATH:
        if any(node.typed.size != 1 for node in operands):
            raise TypeError(f"math.{name} takes one number; use np.{name} for an array")
        if name.startswith("is"):
            return BOOL
        if function in CMATH:
            return FLOAT._replace(dtype=np.dtype(complex))
        return INT if name in ("floor", "ceil", "trunc") else FLOAT
    with np.errstate(all="ignore"):
        type = Type.of(function(*[_sample(trace, node) for node in operands]))
    if type is None:
        trace.refuse(
            f"NumPy gives np.{name} of these operands a dtype that Pinion lacks",
            "Convert them first, with .astype(np.float32).",
        )
    return type._replace(shape=np.broadcast_shapes(*(node.shape for node in operands)))


def pointwise(trace: Trace, function: Function, name: str, operands: list[Node]) -> Node:
    if name == "power":
        exponent = operands[1]
        # A whole power is computed by multiplying, which needs the exponent.
        if exponent.is_known and not exponent.is_grid and exponent.dtype.kind in "iu":
            operands = [operands[0], trace.constant(trace.specialise(exponent))]
    type = _result_type(trace, function, name, operands)
    if function in CMATH:
        operands = [trace.cast(node, np.dtype(complex)) for node in operands]
    if any(node.dtype.char in "fF" for node in operands):
        operands = _with_rounded_numbers(trace, operands)
    if name in COMPARISONS:
        operands = compared_as_float16(trace, operands)
    return trace.make(Op.POINTWISE, type, function, *operands, detail=name)


def compared_as_float16(trace: Trace, operands: list[Node]) -> list[Node]:
    """Rounds a Python float beside stored float16, so that `u == 0.1` holds where NumPy's does."""
    if not any(is_float16(x.type) for x in operands) or not trace.unrounded.isdisjoint(operands):
        return operands
    dtype = np.dtype(np.float16)
    return [trace.cast(x, dtype, Form.NUMPY) if x.type == FLOAT else x for x in operands]


def _with_rounded_numbers(trace: Trace, operands: list[Node]) -> list[Node]:
    """Rounds Python's floats beside float32, as NumPy does, even if the kernels have doubles."""
    if any(node.dtype.char in "dD" and node.typed.form != Form.PYTHON for node in operands):
        return operands
    with np.errstate(over="ignore"):
        return [
            trace.constant(float(np.float32(node.detail)))
            if node.op is Op.CONSTANT and node.type == FLOAT and len(operands) == 2
            else node
            for node in operands
        ]


def broadcast(trace: Trace, node: Node, shape: tuple[int, ...]) -> Node:
    if node.shape == shape and node.is_array:
        return node
    np.broadcast_to(np.broadcast_to(False, node.shape), shape)
    type = Type(shape, node.dtype)
    return trace.make(Op.CALL, type, np.broadcast_to, node, shape, detail=("np.broadcast_to", None))


def check_cast(name: str, node: Node, dtype: np.dtype[Any], casting: Any = "same_kind") -> None:
    if not np.can_cast(node.dtype, dtype, casting):
        raise TypeError(
            f"Cannot cast ufunc '{name}' output from {node.dtype!r} to {dtype!r} "
            f"with casting rule '{casting}'"
        )


def store(out: Array, node: Node, where: Any = True) -> Array:
    """Puts a result into an array, as `out=` does."""
    trace = out.trace
    node = trace.cast(node, out.dtype, max(node.typed.form, Form.NUMPY))
    if where is not True:
        node = pointwise(trace, np.where, "where", [node_of(trace, where), node, out.node])
    out.write(broadcast(trace, node, out.shape))
    return out
