"""Decides which nodes the host computes, and how each loop runs."""

from __future__ import annotations

import enum
from collections.abc import Iterable, Iterator

from pinion._device_array import DeviceArray
from pinion._errors import UnsupportedError
from pinion._jit.graph import (
    DRAW,
    Condition,
    Loop,
    Node,
    Op,
    Reads,
    Slot,
    dependencies,
    in_order,
    resolved,
)
from pinion._jit.trace import MAX_FOLDED_SIZE

# NumPy computes lines of up to this length from a function's numbers. Their lengths often follow
# the count of steps, and so must stay out of the kernels.
MAX_HOST_LINE = 1 << 20
Item = Node | Loop


class Mode(enum.Enum):
    STEPPED = enum.auto()  # Each iteration is a step of a simulation.
    HOST = enum.auto()  # A Python loop around the simulations of its body.
    DEVICE = enum.auto()  # A loop within a step.


def all_loops(items: list[Item]) -> Iterator[Loop]:
    for item in items:
        if isinstance(item, Loop):
            yield item
            yield from all_loops(item.items)


def roots_of(items: list[Item]) -> Iterator[Node]:
    for item in items:
        if not isinstance(item, Loop):
            yield item
        elif item.has_effects():
            yield from (*item.controls, *roots_of(item.items))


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


def _is_rare(condition: Node, loop: Loop) -> bool:
    """Whether a condition is like `step % 100 == 0`, `not step % 100` or `step == 7`."""
    name = condition.detail if condition.op is Op.POINTWISE and condition.loop is loop else None
    if name == "logical_or":
        return all(_is_rare(part, loop) for part in condition.operands)
    if name == "logical_and":
        return any(_is_rare(part, loop) for part in condition.operands)
    if name == "logical_not":
        inner = condition.operands[0]
        return inner.op is Op.CAST or inner.detail == "not_equal"
    return name == "equal"


class Liveness:
    def __init__(self, items: list[Item], roots: Iterable[Node]) -> None:
        self.nodes = in_order([*roots_of(items), *roots], dependencies)
        self._live = set(self.nodes)
        self.users: dict[Node, list[Node]] = {node: [] for node in self.nodes}
        for node in self.nodes:
            for operand in dependencies(node) if node.op is not Op.RESULT else ():
                self.users[operand].append(node)

    def __contains__(self, node: Node) -> bool:
        return node in self._live

    def slots(self, loop: Loop) -> list[Slot]:
        return [slot for slot in loop.slots if slot.argument in self]

    def items(self, items: list[Item]) -> list[Item]:
        return [x for x in items if not isinstance(x, Loop) or x.has_effects() or self.slots(x)]

    def loops(self, items: list[Item]) -> list[Loop]:
        return [item for item in self.items(items) if isinstance(item, Loop)]

    def body(self, loop: Loop) -> list[Node]:
        return [node for node in self.nodes if node.loop is loop]

    def needs_host(self, loop: Loop) -> bool:
        """Whether an inner loop is a time loop, which the host must take part in."""
        body = self.body(loop)
        if loop.has_effects() or any(node.op is Op.HOST for node in body):
            return True
        rows = [node for node in body if node.op is Op.SET and moves_with(node, loop)]
        recorded = {node.shape for node in rows}
        for slot in self.slots(loop):
            # A clock, which Python adds up in double precision.
            if not slot.argument.is_grid and slot.argument.dtype == float:
                parts = in_order([slot.next], lambda x: x.operands if x.loop is loop else ())
                if slot.argument in parts and not any(x.is_grid and x.loop is loop for x in parts):
                    return True
            is_state = slot.argument.shape not in recorded and self.users[slot.argument]
            if rows and is_state and len(slot.argument.shape) >= max(map(len, recorded)):
                return True
        return any(map(self.needs_host, self.loops(loop.items)))

    def modes(self, items: list[Item]) -> dict[Loop, Mode]:
        modes = {}
        for loop in self.loops(items):
            if any(map(self.needs_host, self.loops(loop.items))):
                modes |= {loop: Mode.HOST, **self.modes(loop.items)}
            else:
                modes |= {loop: Mode.STEPPED, **dict.fromkeys(all_loops(loop.items), Mode.DEVICE)}
        return modes


class Placement:
    """`on_host` has the nodes that Python holds without a kernel being run for them.

    `deferred` has the nodes of a stepped loop that the host computes after the device's steps.
    `fetched` has the device's numbers that are computed only in rare iterations, as under
    `if step % 100 == 0`, and `late` has those and the numbers that follow from them. The host can
    wait for them, which keeps their reductions out of the other steps.
    """

    def __init__(self, live: Liveness, modes: dict[Loop, Mode], members: int | None) -> None:
        self.live, self.modes, self.members = live, modes, members
        self.stays_on_device = any(
            node.detail is DeviceArray for node in live.nodes if node.op is Op.INPUT
        )
        self.batched = self._find_batched() if members is not None else set()
        stepped = [loop for loop, mode in modes.items() if mode is Mode.STEPPED]
        self.host_slots = {
            slot
            for loop in stepped
            for slot in live.slots(loop)
            if not slot.argument.is_grid and slot.argument not in self.batched
        }
        order = in_order(
            live.nodes, lambda node: (*(x for x in node.when if x in live), *node.operands)
        )
        while True:
            self.on_host: set[Node] = set()
            self.deferred: set[Node] = set()
            self._results: set[Node] = set()
            self.fetched: set[Node] = set()
            self.late: set[Node] = set()
            for node in order:
                self._place(node)
            moved = {slot for slot in self.host_slots if not self.is_hosts(slot.next, slot.loop)}
            if not moved:
                break
            self.host_slots -= moved

    def _find_batched(self) -> set[Node]:
        batched = {node for node in self.live.nodes if node.reads & Reads.MEMBER}
        known = 0
        while known < len(batched):
            known = len(batched)
            batched |= {x for x in self.live.nodes if not batched.isdisjoint(dependencies(x))}
            for loop in self.modes:
                if any(node in batched for node in self.live.body(loop)):
                    # All the states of an ensemble have an axis of members.
                    stops_apart = not batched.isdisjoint(loop.controls)
                    batched |= {
                        x.argument
                        for x in self.live.slots(loop)
                        if x.argument.is_grid or stops_apart
                    }
        for loop, mode in self.modes.items():
            decisions = (
                loop.controls if mode is Mode.HOST else [loop.count] if mode is Mode.STEPPED else []
            )
            if not batched.isdisjoint(decisions):
                raise UnsupportedError(
                    "under vmap, the count of this loop must be the same for all members",
                    "Pass the count with in_axes=None, and leave the loop with `break`.",
                    loop.place,
                )
        for node in self.live.nodes:
            if (node.op is Op.EFFECT and not batched.isdisjoint(node.when)) or (
                node in batched
                and node.op not in (Op.EFFECT, Op.INPUT)
                and (node.op is Op.HOST or node.type is None)
            ):
                raise UnsupportedError(
                    "under vmap, this would need the host to treat each member differently",
                    "Return the values, and use them after the call.",
                    node.place,
                )
        return batched

    def mode_of(self, node: Node) -> Mode:
        return self.modes.get(node.loop, Mode.DEVICE) if node.loop else Mode.HOST

    def is_ahead(self, node: Node, loop: Loop) -> bool:
        """Whether the host can compute a number for a loop's iterations before the device runs."""
        return (
            node in self.on_host
            if node.loop is loop
            else not node.is_grid and node not in self.batched
        )

    def is_hosts(self, node: Node, loop: Loop) -> bool:
        """Whether the host can have a number by the end of each iteration."""
        return self.is_ahead(node, loop) or node in self.late

    def rare_conditions(self, node: Node, loop: Loop) -> list[Node]:
        return [x for x in conjuncts(node.when) if self.is_ahead(x, loop) and _is_rare(x, loop)]

    def _note_if_late(self, node: Node, loop: Loop) -> None:
        if node.is_grid or node in self.batched or node.op in (Op.ARGUMENT, Op.RESULT):
            return
        if node.function and all(self.is_hosts(one, loop) for one in node.operands):
            self.late.add(node)
        elif self.rare_conditions(node, loop):
            self.fetched.add(node)
            self.late.add(node)

    def _place(self, node: Node) -> None:
        mode = self.mode_of(node)
        if mode is Mode.HOST:
            is_host = self._is_host_outside_steps(node)
        elif mode is Mode.STEPPED:
            is_host = self._is_host_in_steps(node)
            is_hosts_own = node.op in (Op.EFFECT, Op.HOST) or node.type is None
            if not is_host and (is_hosts_own or not self.deferred.isdisjoint(node.operands)):
                self.deferred.add(node)
            elif not is_host and node.loop:
                self._note_if_late(node, node.loop)
        else:
            is_host = False
        if is_host:
            self.on_host.add(node)

    def _is_host_outside_steps(self, node: Node) -> bool:
        if node.op is Op.EFFECT and node.detail != DRAW:
            self._results.add(node)
        if node.type is None or node.op in (
            Op.CONSTANT,
            Op.INPUT,
            Op.HOST,
            Op.EFFECT,
            Op.ARGUMENT,
            Op.RESULT,
        ):
            return True
        if node.typed.size == 0:
            return True
        if (
            node.function is None
            or node in self.batched
            or not self.on_host.issuperset(node.operands)
        ):
            return False
        grids = [one for one in node.operands if one.is_grid]
        is_line = [
            len(one.shape) == 1 and not one.reads & (Reads.ARGUMENT | Reads.RUN) for one in grids
        ]
        # The arrays that a loop has recorded are on the host, and their lengths follow its count.
        if any(one in self._results for one in grids) and all(
            one in self._results or line for one, line in zip(grids, is_line, strict=True)
        ):
            self._results.add(node)
            return True
        if node.op in (Op.SELECT, Op.SAME) or node.detail == "index":
            return True
        if node.op is Op.GET and node.typed.size <= MAX_FOLDED_SIZE:
            base = node.operands[0]
            if not base.reads & Reads.RUN and base.detail is not DeviceArray:
                return True
        if not node.is_grid and all(
            one.typed.size <= MAX_FOLDED_SIZE for one in grids if one.op is Op.CONSTANT
        ):
            if all(one.op is Op.CONSTANT or line for one, line in zip(grids, is_line, strict=True)):
                return True
        return len(node.shape) == 1 and node.typed.size <= MAX_HOST_LINE and all(is_line)

    def _is_host_in_steps(self, node: Node) -> bool:
        loop = node.loop
        assert loop is not None
        if node.op is Op.ARGUMENT:
            return node.detail is None or node.detail in self.host_slots
        if node.op is Op.EFFECT and node.detail == DRAW:
            return all(
                x.loop is not loop or x in self.on_host for x in (*node.when, *node.operands)
            )
        if (
            node.function is None
            or node.type is None
            or node.op is Op.EFFECT
            or node in self.batched
        ):
            return False
        if node.op is Op.GET and resolved(node.operands[0]).loop is not loop:
            # Each row that follows the index is read once, so it is best sent when it is due.
            follows = all(
                follows_index(one, loop) for one in positions_in(node) if one.loop is loop
            )
            is_sent = not node.is_grid or (follows and node.operands[0].detail is not DeviceArray)
            return is_sent and all(
                self.is_ahead(one, loop) and not one.is_grid for one in positions_in(node)
            )
        return not node.is_grid and all(
            self.is_ahead(one, loop) and not one.is_grid for one in node.operands
        )


def linear_form(node: Node, loop: Loop) -> dict[Node | None, int] | None:
    """Returns an integer as a sum of multiples of a loop's index, of fixed nodes, and of 1 (None)."""
    if node.op is Op.CONSTANT:
        return {None: int(node.detail)}
    if node.dtype.kind not in "iu":
        return None
    signs = {"add": (1, 1), "subtract": (1, -1), "negative": (-1,), "index": (1,)}
    factors = (
        (1,)
        if node.op in (Op.CAST, Op.SAME)
        else signs.get(node.detail)
        if node.op is Op.POINTWISE
        else None
    )
    operands = node.operands
    if node.op is Op.POINTWISE and node.detail == "multiply":
        number, other = operands if operands[0].op is Op.CONSTANT else operands[::-1]
        if number.op is Op.CONSTANT:
            factors, operands = (int(number.detail),), [other]
    if factors is None or any(one.dtype.kind not in "iu" for one in operands):
        return {node: 1} if node is loop.index or node.loop is not loop else None
    total: dict[Node | None, int] = {}
    for factor, operand in zip(factors, operands, strict=True):
        form = linear_form(operand, loop)
        if form is None:
            return None
        for term, multiple in form.items():
            total[term] = total.get(term, 0) + factor * multiple
    return total


def follows_index(node: Node, loop: Loop) -> bool:
    return (linear_form(node, loop) or {}).get(loop.index, 0) != 0
