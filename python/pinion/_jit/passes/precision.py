"""Chooses the precision of a circuit from the dtypes in it. A circuit has only one."""

from __future__ import annotations

from collections.abc import Iterable

from pinion._jit.core.graph import INT, Node, Op, Reads

GROWING = ("multiply", "square", "power", "left_shift")
MAX_SINGLE_INTEGER = 1 << 24
# The dtypes that are computed in f32: float16, float32 and complex64.
SINGLES = "efF"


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


def _computes_on_widened(node: Node) -> bool:
    """Whether a node works on `u.astype(np.float64)` or `u.sum(dtype=np.float64)` of float32."""
    if node.op not in (Op.POINTWISE, Op.CALL) or node.dtype.char not in "dD":
        return False
    casts = [x for x in node.operands if x.op is Op.CAST and _is_wide(x)]
    sources = node.operands if node.kwargs.get("dtype") else [x.operands[0] for x in casts]
    return any(x.is_grid and x.dtype.char in SINGLES for x in sources)


def needs_doubles(nodes: list[Node], kept: Iterable[Node], given: Iterable[Node]) -> bool:
    """`kept` has the values that the circuit carries or returns, and `given` those it takes."""
    if any(_has_large_integers(node) or _computes_on_widened(node) for node in nodes):
        return True
    if not any(node.is_grid and node.dtype.char in SINGLES for node in nodes):
        # A small integer in the code, such as the 3 of `cells == 3`, widens no array.
        literals = [x for x in nodes if x.op is Op.CONSTANT and x.type == INT]
        return any(map(_is_wide, set(nodes).difference(literals)))
    # Beside float32 arrays, wide numbers and coefficients do not decide.
    arguments = [x for x in given if x.reads & Reads.ARGUMENT and x.dtype.kind in "fc"]
    return any(node.is_grid and _is_wide(node) for node in (*kept, *arguments))
