"""Writes a product of tensors that contracts only short axes as a sum of pointwise products."""

from __future__ import annotations

import functools
import operator
import string
from collections.abc import Callable

import numpy as np

from pinion._jit.core.graph import Node, Op
from pinion._jit.core.trace import Trace
from pinion._jit.core.values import node_of, wrap

MIN_GRID_LENGTH = 33


def _paired(node: Node) -> tuple[list[int], list[int]] | None:
    """Returns the axes of its two operands that `dot`, `matmul` or `tensordot` contracts."""
    a, b = (len(x.shape) for x in node.operands[:2])
    if node.function is np.tensordot:
        axes = node.args[2] if len(node.args) > 2 else node.kwargs.get("axes", 2)
        if isinstance(axes, int):
            return list(range(a - axes, a)), list(range(axes))
        return [k % a for k in np.atleast_1d(axes[0])], [k % b for k in np.atleast_1d(axes[1])]
    is_plain = min(a, b) > 0 and (node.function is np.dot or b <= 2)
    return ([a - 1], [max(b - 2, 0)]) if is_plain else None


def _subscripts(node: Node) -> tuple[list[str], str] | None:
    """Returns a letter for each axis of each operand, and of the result."""
    if node.function is np.einsum:
        given, arrow, result = str(node.args[0]).replace(" ", "").partition("->")
        is_plain = arrow and "." not in given and len(node.operands) == len(node.args) - 1
        return (given.split(","), result) if is_plain else None
    if node.function not in (np.dot, np.matmul, np.tensordot) or len(node.operands) != 2:
        return None
    pairs = _paired(node)
    if pairs is None:
        return None
    first = string.ascii_lowercase[: len(node.operands[0].shape)]
    second = list(string.ascii_uppercase[: len(node.operands[1].shape)])
    for own, other in zip(*pairs, strict=True):
        second[other] = first[own]
    both = first + "".join(second)
    return [first, "".join(second)], "".join(x for x in both if both.count(x) == 1)


def as_sum(trace: Trace, node: Node, is_short: Callable[[int], bool]) -> Node | None:
    found = _subscripts(node) if node.op is Op.CALL and node.dtype.kind in "fc" else None
    if (
        found is None
        or not all(x.shape for x in node.operands)
        or max(node.shape, default=0) < MIN_GRID_LENGTH
    ):
        return None
    given, result = found
    lengths = {
        letter: length
        for letters, operand in zip(given, node.operands, strict=True)
        for letter, length in zip(letters, operand.shape, strict=True)
    }
    summed = [letter for letter in lengths if letter not in result]
    if any(len(set(x)) < len(x) for x in given) or not all(is_short(lengths[x]) for x in summed):
        return None
    order = [*summed, *result]
    factors = [
        wrap(trace, trace.cast(operand, node.dtype)).transpose(
            [letters.index(x) for x in order if x in letters]
        )[tuple(slice(None) if x in letters else None for x in order)]
        for letters, operand in zip(given, node.operands, strict=True)
    ]
    product = functools.reduce(operator.mul, factors)
    return node_of(trace, product.sum(tuple(range(len(summed)))) if summed else product)
