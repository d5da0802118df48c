"""The memory of traced arrays. Nodes never change, but the memory can get another node."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple, NoReturn

from pinion._errors import UnsupportedError
from pinion._jit.core.graph import Condition, Node, Type
from pinion._jit.core.trace import Trace


@dataclass(frozen=True)
class Stale:
    """Stands for a value that the trace cannot give. That matters only if it is used."""

    reason: str
    rewrite: str
    # The loop whose first iterations, if they were traced apart, might give the value.
    site: object = None

    def fail(self, trace: Trace) -> NoReturn:
        error = UnsupportedError(self.reason, self.rewrite, trace.place)
        if self.site is None:
            raise error
        trace.peel(self.site, error)


class Forward(NamedTuple):
    """The contents of an `ArrayMemory` that is one of several arrays, depending on the run.

    The first array whose condition holds is meant, and the last condition always does.
    """

    options: list[tuple[Node, Any]]


class ArrayMemory(dict[str, Any]):
    """The memory that an array shares with its views. Its entries change through the journal.

    "contents" is a node, a `Forward` or a `Stale`. "twins" maps each other memory that may be this
    one to what that becomes once this one is written. "frozen" is set once a list has it.
    """

    __hash__ = object.__hash__  # type: ignore[assignment]
    __eq__ = object.__eq__

    def __init__(self, trace: Trace, contents: Node | Forward | Stale, type: Type) -> None:
        super().__init__(contents=contents, twins={}, frozen=False)
        self.trace = trace
        self.type = type
        # For an array from outside, the node that fetches the object, and how the code names it.
        self.origin: Node | None = None
        self.path = ""
        # Whether it is one member of an argument of `vmap`.
        self.is_mapped = False
        # NumPy's order in memory, if the code has chosen it, or the array that it is taken from.
        self.order = ""
        self.ordered_like: Node | None = None
        # Float16 contents are read unrounded only while the trace is at this loop boundary.
        self.made_at: int | None = trace.loop_boundaries

    def put(self, key: str, value: Any) -> None:
        self.trace.journal.set(self, key, value)

    def read(self) -> Node:
        contents = self["contents"]
        if isinstance(contents, Node):
            return self.trace.carried(contents, self.made_at)
        if isinstance(contents, Stale):
            contents.fail(self.trace)
        node: Node = contents.options[-1][1].node
        for condition, array in reversed(contents.options[:-1]):
            node = self.trace.select(condition, array.node, node)
        return node

    def write(self, node: Node) -> None:
        trace = self.trace
        if self["frozen"]:
            trace.refuse(
                "this changes an array that is also in a list of results, which would change too",
                "Append a copy, as in snapshots.append(u.copy()).",
            )
        if isinstance(self["contents"], Forward):
            for when, array in self.exclusive_options():
                array.write(trace.select(trace.all_of(when), node, array.node))
            return
        self.put("contents", trace.rounded(node))
        for twin, stale in self["twins"].items():
            twin.put("contents", stale)

    def exclusive_options(self) -> list[tuple[Condition, Any]]:
        earlier: Condition = ()
        options = []
        for condition, array in self["contents"].options:
            options.append(((*earlier, condition), array))
            earlier += (self.trace.negation(condition),)
        return options

    def options(self) -> list[tuple[Condition, ArrayMemory]]:
        """Lists the memories with contents of their own that this one may be, and when."""
        if not isinstance(self["contents"], Forward):
            return [((), self)]
        return [
            ((*when, *inner), memory)
            for when, array in self.exclusive_options()
            for inner, memory in array.memory.options()
        ]

    def candidates(self) -> set[ArrayMemory]:
        return {memory for _, memory in self.options()}

    def neighbours(self) -> set[ArrayMemory]:
        """Returns every memory that may be the same as this one."""
        own = self.candidates()
        return own.union(*(memory["twins"] for memory in own))

    def add_twin(self, other: ArrayMemory, stale: Stale) -> None:
        for one, twin in ((self, other), (other, self)):
            one.put("twins", {**one["twins"], twin: stale})

    def freeze(self) -> None:
        for memory in self.candidates():
            memory.put("frozen", True)
