"""Chooses the precision of a circuit from the dtypes in it. A circuit has only one."""

from __future__ import annotations

from collections.abc import Iterable

from pinion._jit.core.graph import INT, Node, Op, Reads

GROWING = ("multiply", "square", "power", "left_shift")
MAX_SINGLE_INTEGER = 1 << 24


def _is_wide(node: Node) -> bool:
    dtype = node.dtype
    return dtype.char in "dD" or (dtype.kind in "iu" and dtype.itemsize > 2)


def _has_large_integers(node: Node) -> bool:
    """Whether a node is a product of integers, or counts the cells of a very large array."""
    if node.dtype.kind not in "iu":
        return False
    if node.op is Op.CALL:
        return any(operand.typed.size > MAX_SINGLE_INTEGER for operand in node.operands)
    is_product = node.op is Op.POINTWISE and node.detail in GROWING
    return is_product and node.is_grid and node.dtype.itemsize > 1


def needs_doubles(nodes: list[Node], kept: Iterable[Node], given: Iterable[Node]) -> bool:
    """`kept` has the values that the circuit carries or returns, and `given` those it takes."""
    if any(map(_has_large_integers, nodes)):
        return True
    if not any(node.is_grid and node.dtype.char in "fF" for node in nodes):
        # A small integer in the code, such as the 3 of `cells == 3`, widens no array.
        literals = [x for x in nodes if x.op is Op.CONSTANT and x.type == INT]
        return any(map(_is_wide, set(nodes).difference(literals)))
    # Beside float32 arrays, wide numbers and coefficients do not decide.
    arguments = [x for x in given if x.reads & Reads.ARGUMENT and x.dtype.kind in "fc"]
    return any(node.is_grid and _is_wide(node) for node in (*kept, *arguments))
