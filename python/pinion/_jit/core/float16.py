"""Says which float16 values are rounded. A device computes them in f32 or f64."""

from __future__ import annotations

from typing import Any

import numpy as np

from pinion._jit.core.graph import Node, Op, Type, leaves_of

# The `detail` of the pointwise node that rounds.
ROUNDING = "round_to_float16"
# These only pick and arrange the numbers of their operands.
MOVING_OPS = (Op.GET, Op.SET, Op.SELECT, Op.CAST, Op.SAME)
# These do so too, or change signs, unless another argument brings in a number of its own.
PICKING_CALLS = {
    getattr(np, name)
    for name in "zeros broadcast_to reshape transpose roll stack concatenate vstack hstack pad "
    "repeat tile max min amax amin".split()
} | {np.fft.fftshift, np.fft.ifftshift}
PICKING_POINTWISE = "abs absolute fabs negative positive maximum minimum fmax fmin".split()


def is_float16(type: Type | None) -> bool:
    return type is not None and type.dtype.char == "e"


def round_on_host(value: Any) -> Any:
    """NumPy has rounded each of its own results."""
    return value


def is_rounding(node: Node) -> bool:
    return node.function is round_on_host


def _only_picks(node: Node) -> bool:
    if node.op in MOVING_OPS:
        return True
    if node.op is Op.POINTWISE:
        return node.detail in PICKING_POINTWISE and all(is_float16(x.type) for x in node.operands)
    return (
        node.op is Op.CALL
        and node.function in PICKING_CALLS
        and node.kwargs.keys().isdisjoint(("constant_values", "initial"))
        and all(is_float16(x.type) for x in leaves_of(node.args[:1]) if isinstance(x, Node))
    )


def is_unrounded(node: Node, unrounded: set[Node]) -> bool:
    """Whether a node may have more digits than float16. `unrounded` has the earlier such nodes."""
    if not is_float16(node.type) or is_rounding(node):
        return False
    if _only_picks(node):
        return not unrounded.isdisjoint(node.operands)
    return node.op in (Op.POINTWISE, Op.CALL)
