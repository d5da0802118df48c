"""Says which float16 values are rounded. A device computes them in f32 or f64."""

from __future__ import annotations

from typing import Any

import numpy as np

from pinion._jit.core.graph import Node, Op, Type

# The `detail` of the pointwise node that rounds.
ROUNDING = "round_to_float16"
# These only pick and arrange the numbers of their operands.
MOVING_OPS = (Op.GET, Op.SET, Op.SELECT, Op.CAST, Op.SAME)
MOVING_CALLS = (np.zeros, np.broadcast_to, np.reshape, np.transpose, np.roll, np.stack)


def is_float16(type: Type | None) -> bool:
    return type is not None and type.dtype.char == "e"


def round_on_host(value: Any) -> Any:
    """NumPy has rounded each of its own results."""
    return value


def is_rounding(node: Node) -> bool:
    return node.function is round_on_host


def is_unrounded(node: Node, unrounded: set[Node]) -> bool:
    """Whether a node may have more digits than float16. `unrounded` has the earlier such nodes."""
    if not is_float16(node.type) or is_rounding(node):
        return False
    if node.op in MOVING_OPS or (node.op is Op.CALL and node.function in MOVING_CALLS):
        return not unrounded.isdisjoint(node.operands)
    return node.op in (Op.POINTWISE, Op.CALL)
