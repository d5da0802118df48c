"""Finds the nodes that depend on the arguments of a gradient, and so may need cotangents."""

from __future__ import annotations

from collections.abc import Iterable

from pinion._errors import Place, UnsupportedError
from pinion._jit.core.graph import STOP_GRADIENT, Node, Op, dependencies
from pinion._jit.passes import histories
from pinion._jit.passes.liveness import Liveness

# These effects put their later operands into the first.
STORES = (list.append, histories.assign_to_history, histories.store_row)


def stores_inside(node: Node) -> bool:
    """Whether a node puts values into a list or an array that the function has made."""
    return node.function in STORES and node.operands[0].op is not Op.INPUT


def _can_vary(node: Node) -> bool:
    if node.op is Op.CALL and node.detail == STOP_GRADIENT:
        return False
    return node.type is None or node.dtype.kind in "fc"


def find_active(live: Liveness, arguments: Iterable[Node]) -> set[Node]:
    active = {node for node in arguments if node in live}
    known = 0
    while known < len(active):
        known = len(active)
        for node in live.nodes:
            if _can_vary(node) and not active.isdisjoint(dependencies(node)):
                active.update([node, node.operands[0]] if stores_inside(node) else [node])
    return active


def check_fixed_values(fixed: list[tuple[Node, str, Place]], active: set[Node]) -> None:
    """Refuses a trace that has made a constant of a value that its gradient must follow."""
    for node, purpose, place in fixed:
        if node in active:
            raise UnsupportedError(
                f"{purpose} is fixed before the run, and so cannot have a gradient",
                "Write the operation with slices, np.where and arithmetic, or pass the value "
                "through pinion.stop_gradient.",
                place,
            )


def has_branches(active: set[Node]) -> bool:
    """Whether a value may be left unused, so that its NaN must not reach the gradient."""
    return any(
        node.op in (Op.SELECT, Op.HOST) or node.detail in ("where", ("np.nan_to_num", None))
        for node in active
        if node.op in (Op.SELECT, Op.HOST, Op.POINTWISE, Op.CALL)
    )
