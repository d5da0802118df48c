"""Follows which arrays share memory from one iteration of a loop to the next.

Each array that a loop carries under a name gets its own memory in the body, and another after the
loop. Two that may be the same become twins, so that a write to one is never missed.
"""

from __future__ import annotations

import itertools
import operator
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pinion._jit.core.graph import Condition, Node
from pinion._jit.core.memory import ArrayMemory, Forward, Stale
from pinion._jit.core.trace import Trace
from pinion._jit.core.values import Array, wrap


class PossibleMemory(NamedTuple):
    """What an array's memory may be, at one point of the trace."""

    options: list[tuple[Condition, ArrayMemory]]
    neighbours: set[ArrayMemory]
    is_view: bool
    is_frozen: bool

    @staticmethod
    def of(array: Array) -> PossibleMemory:
        memory = array.memory
        is_frozen = any(option["frozen"] for option in memory.candidates())
        return PossibleMemory(memory.options(), memory.neighbours(), bool(array.views), is_frozen)

    @property
    def memories(self) -> set[ArrayMemory]:
        return {memory for _, memory in self.options}

    def may_share(self, other: PossibleMemory) -> bool:
        return bool(self.memories & other.neighbours)

    def is_exactly(self, memory: ArrayMemory) -> bool:
        return not self.is_view and self.memories == {memory}


@dataclass(eq=False)
class NamedArray:
    """An array that a loop carries under a name which its body rebinds."""

    # Tells it from the others, and is the same each time that the body is traced.
    key: Any
    entry: PossibleMemory | None
    head: Array
    # For each path through the body, the memory of the name at its end, and that of `head`.
    ends: dict[int, PossibleMemory] = field(default_factory=dict)
    head_at_ends: dict[int, PossibleMemory] = field(default_factory=dict)
    result: Array = field(init=False)


class Aliases:
    """What one loop's arrays may share. It grows each time that the body is traced."""

    def __init__(self, trace: Trace, stale: Stale) -> None:
        self.trace = trace
        self.stale = stale
        # Pairs of a named array's key, and another key or an older memory.
        self._after_iteration: set[tuple[Any, Any]] = set()
        self._frozen: set[Any] = set()

    def _at_entry(self, arrays: list[NamedArray]) -> set[tuple[Any, Any]]:
        entries = [(one.key, one.entry) for one in arrays if one.entry]
        pairs = {(a, b) for (a, x), (b, y) in itertools.combinations(entries, 2) if x.may_share(y)}
        return pairs | {(key, older) for key, entry in entries for older in entry.neighbours}

    def _link(
        self,
        pairs: set[tuple[Any, Any]],
        memories: dict[Any, ArrayMemory],
        skipped: set[ArrayMemory],
    ) -> None:
        for key, other in pairs:
            twin = other if isinstance(other, ArrayMemory) else memories.get(other)
            if (
                key in memories
                and twin is not None
                and twin not in skipped
                and twin is not memories[key]
            ):
                memories[key].add_twin(twin, self.stale)
        for key in self._frozen:
            memory = key if isinstance(key, ArrayMemory) else memories.get(key)
            if memory is not None:
                memory.freeze()

    def enter(self, arrays: list[NamedArray]) -> None:
        self._frozen |= {one.key for one in arrays if one.entry and one.entry.is_frozen}
        heads = {one.key: one.head.memory for one in arrays}
        self._link(self._after_iteration | self._at_entry(arrays), heads, set())

    def learn(
        self,
        arrays: list[NamedArray],
        path: int,
        written: dict[ArrayMemory, PossibleMemory],
        is_older: Callable[[ArrayMemory], bool],
    ) -> bool:
        """Notes what the arrays share at the end of a path. Returns whether any of it is new."""
        known = len(self._after_iteration) + len(self._frozen)
        ends = [(one.key, one.ends[path]) for one in arrays if path in one.ends]
        for (a, x), (b, y) in itertools.combinations(ends, 2):
            if x.may_share(y):
                self._after_iteration.add((a, b))
        for key, end in ends:
            older = {*filter(is_older, end.neighbours)}
            older |= {memory for memory, possible in written.items() if possible.may_share(end)}
            self._after_iteration |= {(key, memory) for memory in older}
        self._frozen |= {key for key, end in (*ends, *written.items()) if end.is_frozen}
        return len(self._after_iteration) + len(self._frozen) > known

    def leave(
        self, arrays: list[NamedArray], may_be_empty: bool, forwarded: set[ArrayMemory]
    ) -> None:
        pairs = self._after_iteration | (self._at_entry(arrays) if may_be_empty else set())
        self._link(pairs, {one.key: one.result.memory for one in arrays}, forwarded)


def swapped_among(arrays: list[NamedArray]) -> list[NamedArray]:
    """Returns the arrays that only trade names, so that none of them is ever dropped."""
    kept = list(arrays)

    def is_kept(one: NamedArray) -> bool:
        return all(
            any(path in other.ends and other.ends[path].is_exactly(memory) for other in kept)
            for path, possible in one.head_at_ends.items()
            for memory in possible.memories
        )

    while len(kept) > len(remaining := list(filter(is_kept, kept))):
        kept = remaining
    return kept


def next_tag(trace: Trace, array: NamedArray, path: int, tags: dict[NamedArray, Node]) -> Node:
    """Returns which of the swapped arrays a name has at the end of a path, or -1 for none."""
    tag = trace.constant(-1)
    for other, own in tags.items():
        for when, memory in other.head_at_ends[path].options:
            if path in array.ends and array.ends[path].is_exactly(memory):
                tag = trace.select(trace.all_of(when), own, tag)
    return tag


def forward(
    trace: Trace, older: ArrayMemory, before: Node, tags: dict[NamedArray, Node]
) -> Forward | None:
    """Returns where an older array is after a loop that swaps it. `tags` has the final tags."""
    options = []
    for number, start in enumerate(tags):
        for when, memory in start.entry.options if start.entry and not start.entry.is_view else ():
            for end, tag in tags.items() if memory is older else ():
                is_here = trace.call(operator.eq, wrap(trace, tag), number).node
                options.append((trace.all_of((*when, is_here)), end.result))
    if not options:
        return None
    if not any(start.entry and start.entry.is_exactly(older) for start in tags):
        options.append((trace.constant(True), Array.new(trace, before, older.type)))
    return Forward([*options[:-1], (trace.constant(True), options[-1][1])])
