"""Finds the nodes, slots and loops that a program needs, and how each loop runs."""

from __future__ import annotations

import enum
from collections.abc import Iterable, Iterator

from pinion._jit.core.graph import (
    Loop,
    Node,
    Op,
    Slot,
    dependencies,
    in_order,
)
from pinion._jit.passes.patterns import moves_with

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

    def _has_clock(self, loop: Loop) -> bool:
        """Whether a loop adds up a float from numbers alone, which needs the host's doubles."""
        for slot in self.slots(loop):
            if not slot.argument.is_grid and slot.argument.dtype == float:
                parts = in_order([slot.next], lambda x: x.operands if x.loop is loop else ())
                if slot.argument in parts and not any(x.is_grid and x.loop is loop for x in parts):
                    return True
        return False

    def _has_history(self, loop: Loop) -> bool:
        """Whether a loop fills an array row by row from a grid that it carries, unlike a sweep."""
        filled = {x.shape for x in self.body(loop) if x.op is Op.SET and moves_with(x, loop)}
        carried = {slot.argument.shape for slot in self.slots(loop) if self.users[slot.argument]}
        return bool(filled) and any(len(x) >= max(map(len, filled)) for x in carried - filled)

    def needs_host(self, loop: Loop) -> bool:
        """Whether an inner loop is a time loop, which the host must take part in."""
        calls_host = loop.has_effects() or any(node.op is Op.HOST for node in self.body(loop))
        is_time_loop = calls_host or self._has_clock(loop) or self._has_history(loop)
        return is_time_loop or any(map(self.needs_host, self.loops(loop.items)))

    def modes(self, items: list[Item]) -> dict[Loop, Mode]:
        modes: dict[Loop, Mode] = {}
        for loop in self.loops(items):
            if any(map(self.needs_host, self.loops(loop.items))):
                modes |= {loop: Mode.HOST, **self.modes(loop.items)}
            else:
                modes |= {loop: Mode.STEPPED, **dict.fromkeys(all_loops(loop.items), Mode.DEVICE)}
        return modes
