"""Finds NumPy's order of an array in memory, which decides whether `reshape` gives a view."""

from __future__ import annotations

from typing import Any

import numpy as np

from pinion._jit.core.graph import Node, Op, Slot, in_order, substitute
from pinion._jit.core.memory import Stale
from pinion._jit.core.trace import Trace
from pinion._jit.core.values import Array

UNDECIDED = Stale(
    "NumPy's ravel or reshape gives a view or a copy here, depending on the order in memory, and "
    "one of the two arrays has been assigned into",
    "Use .flatten() for a copy. To assign, index the array itself.",
)


def made_in(order: Any, array: Array) -> Array:
    """Notes a new array's order: "C", "F", None for its contents', or an array to take it from."""
    if isinstance(order, Array):
        array.memory.ordered_like = order.node
    elif isinstance(order, str) and order in "CF":
        array.memory.order = order
    return array


def _order_of(array: Any) -> str:
    if not isinstance(array, np.ndarray) or array.flags.c_contiguous:
        return "C"
    return "F" if array.flags.f_contiguous else ""


def _gives_c_order(array: Any) -> bool:
    """Whether NumPy puts what it computes from an array in C order."""
    strides = [abs(x) for x in getattr(array, "strides", ()) if x]
    return strides == sorted(strides, reverse=True)


def _is_in_c_order(trace: Trace, result: Node) -> bool:
    """Whether an array follows only from arrays in C order. Otherwise its order is unknown."""

    def sources(node: Node) -> list[Node]:
        found = [node.detail.initial] if isinstance(node.detail, Slot) else node.operands
        return [] if node.op is Op.INPUT else [x for x in found if x.type and len(x.shape) > 1]

    nodes = in_order([result], sources)
    return not any(node.function is np.transpose for node in nodes) and all(
        trace.specialise(trace.host(None, _gives_c_order, node))
        for node in nodes
        if node.op is Op.INPUT and node.is_known
    )


def with_same_strides(array: Array) -> Any:
    """Returns an array with NumPy's strides, or None if they are unknown. It is never touched."""
    trace, memory = array.trace, array.memory
    order = memory.order
    if memory.origin is not None and not memory.is_mapped:
        order = trace.specialise(trace.host(None, _order_of, memory.origin))
    elif not order and len(memory.type.shape) > 1:
        order = "C" if _is_in_c_order(trace, memory.ordered_like or memory.read()) else ""
    elif not order:
        order = "C"
    if not order:
        return None
    sample = np.empty(memory.type.shape, bool, "F" if order == "F" else "C")
    for view in array.views:
        if view.put is None:
            return np.broadcast_to(False, array.shape)
        sample = view.on_host(sample, *substitute(lambda _: 0, view.args))
    return sample


def note_possible_view(copy: Array, array: Array) -> None:
    """After an assignment into either array, a use of the other is refused."""
    for memory in array.memory.neighbours():
        copy.memory.add_twin(memory, UNDECIDED)
