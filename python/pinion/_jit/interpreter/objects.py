"""The objects that stand for functions, instances, growing lists and ranges in a trace."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NoReturn

from pinion._jit.core.graph import KEEP, Node, Reads, leaves_of, map_leaves
from pinion._jit.core.journal import MISSING
from pinion._jit.core.memory import Stale
from pinion._jit.core.trace import Trace
from pinion._jit.core.values import Array, Opaque, nodes_in, wrap
from pinion._jit.interpreter.source import Definition


class Namespace(dict[str, Any]):
    """The attributes of an object, the globals of a module, or the variables of a call.

    For one from outside, each entry is fetched when it is first used.
    """

    __hash__ = object.__hash__  # type: ignore[assignment]
    __eq__ = object.__eq__

    def __init__(self, fetch: Callable[[str], Any] | None = None) -> None:
        super().__init__()
        self.fetch = fetch
        self.fetched: dict[str, Any] = {}

    def look_up(self, name: str) -> Any:
        if self.fetch is not None and name not in self.fetched:
            self.fetched[name] = self.fetch(name)
            if self.fetched[name] is not MISSING:
                self[name] = self.fetched[name]
        return self.get(name, MISSING)

    def bind(self, trace: Trace, name: str, value: Any) -> None:
        self.look_up(name)
        trace.journal.set(self, name, value)


class Instance:
    """An object of one of the user's classes, or a module or a class of the user's."""

    def __init__(self, cls: type, attributes: Namespace, origin: Node | None = None) -> None:
        self.cls = cls
        self.attributes = attributes
        # For an object from outside, the node that fetches it.
        self.origin = origin


@dataclass(eq=False)
class Scope:
    """The variables of one call or comprehension, and the way to those around it."""

    variables: Namespace
    local_names: frozenset[str]
    global_names: frozenset[str]
    parent: Scope | None
    globals: Namespace
    file: str
    # For the call of a generator, what each `yield` does.
    consume: Callable[[Any], None] | None = None

    def owner_of(self, name: str) -> Namespace:
        scope: Scope | None = self
        while scope is not None and name not in scope.global_names:
            if name in scope.local_names:
                return scope.variables
            scope = scope.parent
        return self.globals


@dataclass(eq=False)
class Function:
    """A function of the user's, whose statements the interpreter traces."""

    trace: Trace
    definition: Definition
    scope: Scope
    defaults: tuple[Any, ...]
    keyword_defaults: dict[str, Any]
    origin: Node | None = None

    @property
    def name(self) -> str:
        return getattr(self.definition, "name", "<lambda>")

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.trace.call(self, *args, **kwargs)


class GrowingList(Opaque):
    """A list whose length depends on the run. The host keeps it.

    `state` follows its length and its last item, which the body of a loop may read.
    """

    def __init__(self, trace: Trace, node: Node, length: Any, last: Any) -> None:
        super().__init__(trace, node)
        self.state = Namespace()
        self.state.update(length=length, last=last)
        trace.journal.note_new(self.state)

    @staticmethod
    def of(trace: Trace, items: list[Any], exported: list[Any]) -> GrowingList:
        node = trace.effect(list, exported, detail=KEEP)
        made = GrowingList(
            trace, node, len(items), _copy_of(trace, items[-1]) if items else MISSING
        )
        if not items:
            del made.state["last"]
        return made

    @staticmethod
    def from_outside(trace: Trace, node: Node, length: Any) -> GrowingList:
        unknown = Stale(
            "this item of the list was appended before the call", "Pass it as an argument."
        )
        # The run appends to it, so nothing that reads it can be computed as set-up.
        node.reads |= Reads.RUN
        return GrowingList(trace, node, length, unknown)

    def append(self, item: Any, exported: Any) -> None:
        self.trace.effect(list.append, self.node, exported, detail=KEEP)
        self.state.bind(self.trace, "length", self.state["length"] + 1)
        self.state.bind(self.trace, "last", _copy_of(self.trace, item))


def _copy_of(trace: Trace, item: Any) -> Any:
    """Returns an item that cannot be assigned into, since the host's list would not change."""
    copy = map_leaves(lambda x: wrap(trace, x) if isinstance(x, Node) else x, nodes_in(trace, item))
    for leaf in leaves_of(copy):
        if isinstance(leaf, Array):
            leaf.memory.freeze()
    return copy


@dataclass(eq=False)
class Sequence:
    """Items that can be computed from their places, which a loop need not unroll."""

    # None if the items never end.
    count: Any
    item: Callable[[Any], Any]

    def __len__(self) -> int:
        return operator.index(self.count)

    def __iter__(self) -> Iterator[Any]:
        return map(self.item, itertools.count() if self.count is None else range(self.count))


class Producer:
    """A generator. A loop over it traces its code, with the loop's body at each `yield`."""

    def __init__(self, trace: Trace, run: Callable[[Callable[[Any], None]], None]) -> None:
        self.trace = trace
        self._run = run
        self._state = Namespace()
        trace.journal.note_new(self._state)

    def run(self, consume: Callable[[Any], None]) -> None:
        if self._state:
            self.__next__()
        self._state.bind(self.trace, "has_begun", True)
        self._run(consume)

    def __iter__(self) -> Producer:
        return self

    def __next__(self) -> NoReturn:
        self.trace.refuse(
            "a generator can be used only once, and only by `for`, `enumerate` or `list`",
            "Loop over it once, or write it as a function that takes one step.",
        )

    def numbered(self, start: Any) -> Producer:
        def run(consume: Callable[[Any], None]) -> None:
            counter = Namespace()
            self.trace.journal.note_new(counter)
            counter["next"] = start

            def count(item: Any) -> None:
                number = counter["next"]
                counter.bind(self.trace, "next", number + 1)
                consume((number, item))

            self.run(count)

        return Producer(self.trace, run)
