"""Recognises the positions and the conditions that follow the index of a loop."""

from __future__ import annotations

from collections.abc import Iterable

from pinion._jit.core.graph import (
    Condition,
    Loop,
    Node,
    Op,
)

# An integer as a sum of multiples: of a loop's index, of fixed nodes, and of 1 under the key None.
LinearForm = dict[Node | None, int]
SIGNS = {"add": (1, 1), "subtract": (1, -1), "negative": (-1,), "index": (1,)}


def positions_in(node: Node) -> list[Node]:
    return [item for item in node.args[1] if isinstance(item, Node)]


def moves_with(node: Node, loop: Loop) -> bool:
    """Whether a read or an assignment picks its cells by numbers that change in a loop."""
    positions = positions_in(node)
    return any(one.loop is loop for one in positions) and not any(one.is_grid for one in positions)


def conjuncts(conditions: Iterable[Node]) -> Condition:
    """Splits each `a and b` among some conditions."""
    parts = (
        conjuncts(x.operands) if x.op is Op.POINTWISE and x.detail == "logical_and" else (x,)
        for x in conditions
    )
    return tuple(node for some in parts for node in some)


def is_rare(condition: Node, loop: Loop) -> bool:
    """Whether a condition is like `step % 100 == 0`, `not step % 100` or `step == 7`."""
    name = condition.detail if condition.op is Op.POINTWISE and condition.loop is loop else None
    if name == "logical_or":
        return all(is_rare(part, loop) for part in condition.operands)
    if name == "logical_and":
        return any(is_rare(part, loop) for part in condition.operands)
    if name == "logical_not":
        inner = condition.operands[0]
        return inner.op is Op.CAST or inner.detail == "not_equal"
    return name == "equal"


def _terms(node: Node) -> list[tuple[int, Node]]:
    """Returns the multiples of its operands whose sum a node is, or none if it is no such sum."""
    if any(one.dtype.kind not in "iu" for one in node.operands):
        return []
    if node.op in (Op.CAST, Op.SAME):
        return [(1, node.operands[0])]
    if node.op is Op.POINTWISE and node.detail == "multiply":
        for number, other in (node.operands, node.operands[::-1]):
            if number.op is Op.CONSTANT:
                return [(int(number.detail), other)]
    signs = SIGNS.get(node.detail, ()) if node.op is Op.POINTWISE else ()
    return list(zip(signs, node.operands, strict=False))


def linear_form(node: Node, loop: Loop) -> LinearForm | None:
    if node.op is Op.CONSTANT:
        return {None: int(node.detail)}
    terms = [] if node.op in (Op.INPUT, Op.HOST, Op.EFFECT) else _terms(node)
    if not terms:
        return {node: 1} if node is loop.index or node.loop is not loop else None
    total: LinearForm = {}
    for factor, operand in terms:
        form = linear_form(operand, loop)
        if form is None:
            return None
        for term, multiple in form.items():
            total[term] = total.get(term, 0) + factor * multiple
    return total


def follows_index(node: Node, loop: Loop) -> bool:
    return (linear_form(node, loop) or {}).get(loop.index, 0) != 0
