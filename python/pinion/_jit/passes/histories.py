"""Keeps on the host each array that a loop fills row by row, such as `trace[step] = u[0, 0]`.

The device then never holds it, and its length, which is often the count of steps, is in no kernel.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from pinion._jit.arrays import indexing
from pinion._jit.arrays.indexing import ALL
from pinion._jit.core.graph import Form, Loop, Node, Op, Reads, Slot, Type, in_order
from pinion._jit.core.trace import Trace
from pinion._jit.core.values import nodes_in, wrap
from pinion._jit.passes.liveness import Item, Liveness
from pinion._jit.passes.patterns import linear_form, moves_with

# The most rows that a loop may have in use at once.
MAX_WINDOW = 16


def begin_history(values: Any) -> Any:
    return np.array(values)


def end_history(history: Any) -> Any:
    return history


def assign_to_history(history: Any, index: Any, value: Any) -> None:
    history[index] = value


def store_row(history: Any, axis: int, position: int, row: Any) -> None:
    if -history.shape[axis] <= position < history.shape[axis]:
        history[(*[ALL] * axis, position)] = row


def _versions(slot: Slot) -> list[Node] | None:
    """Lists what an array is during an iteration, in order, if only assignments change it."""

    def earlier(node: Node) -> list[Node]:
        return {Op.SET: node.operands[:1], Op.SELECT: node.operands[1:]}.get(node.op, [])

    versions = in_order([slot.next], earlier)
    return versions if [node for node in versions if not earlier(node)] == [slot.argument] else None


class Rewriter:
    def __init__(self, trace: Trace, live: Liveness, loop: Loop, around: list[Item]) -> None:
        self.trace, self.live, self.loop, self.around = trace, live, loop, around

    def rewrite(self, slot: Slot) -> bool:
        """Returns whether the slot is a history, which the loop then no longer carries."""
        versions = _versions(slot) if slot.argument.is_grid else None
        if not versions:
            return False
        sets = [node for node in versions if node.op is Op.SET]
        own = set(versions)
        readers = [user for node in versions for user in self.live.users[node] if user not in own]
        if not sets or not all(moves_with(node, self.loop) for node in sets):
            return False
        if any(operand in own for node in sets for operand in node.operands[1:]):
            return False
        self.trace.place = sets[0].place
        if not readers:
            history = self._begin(slot)
            for node in sets:
                self._effect(node, node.when, assign_to_history, history, *node.args[1:])
        elif all(
            node.op is Op.GET and node.loop is self.loop and moves_with(node, self.loop)
            for node in readers
        ):
            self._keep_window(slot, versions, sets, readers)
        return slot.result.op is Op.SAME

    def _in_loop(self, loop: Loop | None) -> None:
        self.trace.loop, self.trace.when = loop, ()

    def _begin(self, slot: Slot) -> Node:
        trace, type = self.trace, slot.argument.typed
        self._in_loop(self.loop.parent)
        history = trace.make(Op.EFFECT, type, begin_history, slot.initial, reads=Reads.RUN)
        ended = trace.make(Op.EFFECT, type, end_history, history)
        place = self.around.index(self.loop)
        self.around[place : place + 1] = [history, self.loop, ended]
        slot.result.become(ended)
        self._in_loop(self.loop)
        return history

    def _effect(self, like: Node, when: Any, function: Any, *args: Any) -> None:
        self.trace.place = like.place
        with self.trace.assuming(when):
            self.trace.effect(function, *args)

    def _offsets(self, accesses: list[Node]) -> tuple[int, int, dict[Node, int]] | None:
        """Returns the axis that follows the index, its direction, and each access's offset."""
        found = set()
        offsets = {}
        for node in accesses:
            index = node.args[1]
            moving = [
                k
                for k, item in enumerate(index)
                if isinstance(item, Node) and item.loop is self.loop
            ]
            form = linear_form(index[moving[0]], self.loop)
            if len(moving) > 1 or form is None or any(item is None for item in index[: moving[0]]):
                return None
            offsets[node] = form.pop(None, 0)
            found.add((moving[0], form.get(self.loop.index, 0), frozenset(form.items())))
        axis, step, _ = found.pop()
        is_narrow = max(offsets.values()) - min(offsets.values()) < MAX_WINDOW
        return (axis, step, offsets) if not found and abs(step) == 1 and is_narrow else None

    def _keep_window(
        self, slot: Slot, versions: list[Node], sets: list[Node], readers: list[Node]
    ) -> None:
        """Carries only the rows that an iteration uses. One enters the window in each iteration."""
        trace, loop = self.trace, self.loop
        found = self._offsets([*sets, *readers])
        if found is None:
            return
        axis, step, offsets = found
        history = self._begin(slot)
        ordered = list(range(min(offsets.values()), max(offsets.values()) + 1))[::step]
        shape = (*slot.argument.shape[:axis], *slot.argument.shape[axis + 1 :])
        type = Type(shape, slot.argument.dtype, Form.ARRAY if shape else Form.NUMPY)
        form = linear_form(sets[0].args[1][axis], loop) or {}

        def position(offset: int, is_first: bool = False) -> Any:
            terms = [
                (term, n)
                for term, n in form.items()
                if term and not (is_first and term is loop.index)
            ]
            return sum((n * wrap(trace, term) for term, n in terms), offset)

        def row(offset: int, is_first: bool = False) -> Node:
            # A row that lies outside is never used, since the host checks each position.
            wrapped = nodes_in(trace, position(offset, is_first) % slot.argument.shape[axis])
            index = tuple(wrapped if k == axis else ALL for k in range(len(shape) + 1))
            return indexing.get(trace, history, index)

        carried = {offset: trace.add_slot(loop, row(offset, True)) for offset in ordered[:-1]}
        windows = {
            slot.argument: {
                **{k: one.argument for k, one in carried.items()},
                ordered[-1]: row(ordered[-1]),
            }
        }

        def within(node: Node) -> Any:
            return (*node.args[1][:axis], *node.args[1][axis + 1 :])

        for node in versions[1:]:
            trace.place = node.place
            if node.op is Op.SELECT:
                condition, a, b = node.operands
                windows[node] = {
                    k: trace.select(condition, windows[a][k], windows[b][k]) for k in ordered
                }
            else:
                before, offset = windows[node.operands[0]], offsets[node]
                new = indexing.put(trace, before[offset], within(node), node.args[2])
                windows[node] = {**before, offset: trace.cast(new, type.dtype, type.form)}
        for offset, later in zip(ordered, ordered[1:], strict=False):
            carried[offset].next = windows[slot.next][later]
        for node in (*sets, *readers):
            self._effect(node, node.when, _checked, node.args[1][axis])
        for offset in {offsets[node] for node in sets}:
            self._effect(
                sets[0],
                (),
                store_row,
                history,
                axis,
                nodes_in(trace, position(offset)),
                windows[slot.next][offset],
            )
        for node in readers:
            node.become(indexing.get(trace, windows[node.operands[0]][offsets[node]], within(node)))


def _checked(position: int) -> None:
    """Does nothing. It makes the host compute a position, which raises if that lies outside."""
