"""Decides which nodes the host computes, and when."""

from __future__ import annotations

from collections.abc import Iterable

from pinion._device_array import DeviceArray
from pinion._jit.core.graph import (
    DRAW,
    Loop,
    Node,
    Op,
    Reads,
    in_order,
    resolved,
)
from pinion._jit.core.trace import MAX_FOLDED_SIZE
from pinion._jit.passes.activity import find_active
from pinion._jit.passes.batching import find_batched
from pinion._jit.passes.liveness import Liveness, Mode
from pinion._jit.passes.patterns import conjuncts, follows_index, is_rare, positions_in

# NumPy computes lines of up to this length from a function's numbers. Their lengths often follow
# the count of steps, and so must stay out of the kernels.
MAX_HOST_LINE = 1 << 20
# Outside a stepped loop, these have values that no kernel is run for.
GIVEN = (Op.CONSTANT, Op.INPUT, Op.HOST, Op.EFFECT, Op.ARGUMENT, Op.RESULT)


def _is_set_up(node: Node) -> bool:
    """Whether an array is a small constant, or a line that follows from a function's numbers."""
    is_line = len(node.shape) == 1 and not node.reads & (Reads.ARGUMENT | Reads.RUN)
    return is_line or node.op is Op.CONSTANT


class Placement:
    """`on_host` has the nodes that Python holds without a kernel being run for them.

    `deferred` has the nodes of a stepped loop that the host computes after the device's steps.
    `fetched` has the device's numbers that are computed only in rare iterations, as under
    `if step % 100 == 0`, and `late` has those and the numbers that follow from them. The host can
    wait for them, which keeps their reductions out of the other steps.
    """

    def __init__(
        self,
        live: Liveness,
        modes: dict[Loop, Mode],
        members: int | None,
        arguments: Iterable[Node] = (),
    ) -> None:
        """`arguments` has the values with respect to which a gradient is wanted, if any."""
        self.live, self.modes, self.members = live, modes, members
        self.active = find_active(live, arguments)
        self.stays_on_device = any(
            node.detail is DeviceArray for node in live.nodes if node.op is Op.INPUT
        )
        self.batched = find_batched(live, modes)
        stepped = [loop for loop, mode in modes.items() if mode is Mode.STEPPED]
        self.host_slots = {
            slot
            for loop in stepped
            for slot in live.slots(loop)
            if not slot.argument.is_grid
            and slot.argument not in self.batched
            and slot.argument not in self.active
        }
        order = in_order(
            live.nodes, lambda node: (*(x for x in node.when if x in live), *node.operands)
        )
        while True:
            self.on_host: set[Node] = set()
            self.deferred: set[Node] = set()
            self._recorded: set[Node] = set()
            self.fetched: set[Node] = set()
            self.late: set[Node] = set()
            for node in order:
                self._place(node)
            moved = {slot for slot in self.host_slots if not self.is_hosts(slot.next, slot.loop)}
            if not moved:
                break
            self.host_slots -= moved

    def mode_of(self, node: Node) -> Mode:
        return self.modes.get(node.loop, Mode.DEVICE) if node.loop else Mode.HOST

    def is_ahead(self, node: Node, loop: Loop) -> bool:
        """Whether the host can compute a number for a loop's iterations before the device runs."""
        if loop.contains(node.loop):
            return node in self.on_host
        return not node.is_grid and node not in self.batched

    def is_hosts(self, node: Node, loop: Loop) -> bool:
        """Whether the host can have a number by the end of each iteration."""
        return self.is_ahead(node, loop) or node in self.late

    def rare_conditions(self, node: Node, loop: Loop) -> list[Node]:
        return [x for x in conjuncts(node.when) if self.is_ahead(x, loop) and is_rare(x, loop)]

    def _note_if_late(self, node: Node, loop: Loop) -> None:
        if node.is_grid or node in self.batched or node.op in (Op.ARGUMENT, Op.RESULT):
            return
        if node in self.active:
            return
        if node.function and all(self.is_hosts(x, loop) and not x.is_grid for x in node.operands):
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
            self._recorded.add(node)
        if node.type is None or node.op in GIVEN or node.type.size == 0:
            return True
        if not node.function or node in self.batched or not self.on_host.issuperset(node.operands):
            return False
        others = [one for one in node.operands if one.is_grid and not _is_set_up(one)]
        # The arrays that a loop has recorded are on the host, and their lengths follow its count.
        if others and self._recorded.issuperset(others) and node not in self.active:
            self._recorded.add(node)
            return True
        if node.op in (Op.SELECT, Op.SAME) or node.detail == "index":
            return True
        if node.op is Op.GET and node.type.size <= MAX_FOLDED_SIZE:
            base = node.operands[0]
            if not base.reads & Reads.RUN and base.detail is not DeviceArray:
                return True
        return not others and len(node.shape) <= 1 and node.type.size <= MAX_HOST_LINE

    def _is_host_in_steps(self, node: Node) -> bool:
        loop = node.loop
        assert loop is not None

        def are_ahead(nodes: list[Node]) -> bool:
            return all(self.is_ahead(one, loop) and not one.is_grid for one in nodes)

        if node.op is Op.ARGUMENT:
            return node.detail is None or node.detail in self.host_slots
        if node.op is Op.EFFECT:
            needed = [one for one in (*node.when, *node.operands) if one.loop is loop]
            return node.detail == DRAW and self.on_host.issuperset(needed)
        if node.function is None or node.type is None or node in self.batched:
            return False
        if node.op is not Op.GET or resolved(node.operands[0]).loop is loop:
            return not node.is_grid and node not in self.active and are_ahead(node.operands)
        # Each row that follows the index is read once, so it is best sent when it is due.
        positions = positions_in(node)
        follows = all(follows_index(one, loop) for one in positions if one.loop is loop)
        is_sent = not node.is_grid or (follows and node.operands[0].detail is not DeviceArray)
        return is_sent and are_ahead(positions)
