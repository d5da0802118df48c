"""Traces branches and jumps that only the run can decide, by tracing each path and merging them."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pinion._jit.core.graph import Condition, Loop, Node, Reads, Type, leaves_of
from pinion._jit.core.journal import ITEMS, MISSING, Cell, Changes
from pinion._jit.core.memory import ArrayMemory, Forward, Stale
from pinion._jit.core.trace import Trace
from pinion._jit.core.values import Array, Opaque, Traced, describe, is_scalar, node_of, wrap
from pinion._jit.interpreter.objects import Instance, Namespace


class Left(BaseException):
    """The present path has jumped elsewhere, or has raised an error."""


class Path(NamedTuple):
    when: Condition
    changes: Changes
    value: Any


@dataclass(eq=False)
class Target:
    """Where `return`, `break` or `continue` leads, and the paths that have gone there."""

    mark: int
    when: Condition
    loop: Loop | None
    paths: list[Path] = field(default_factory=list)
    # Set if the only path has gone there, and so needs no merging.
    is_reached: bool = False
    value: Any = None


@dataclass
class Choice:
    """The results of a jitted function's paths, which differ too much to be merged.

    The first whose condition holds is meant, or else the last.
    """

    options: list[tuple[Node, Any]]


def parts_of(value: Any) -> tuple[Any, list[Any]] | None:
    """Returns the kind and the items of a container that is merged or carried item by item."""
    if isinstance(value, tuple | list):
        return (type(value), len(value)), list(value)
    if isinstance(value, Instance) and value.origin is None:
        return (value.cls, tuple(value.attributes), None), list(value.attributes.values())
    return ((dict, tuple(value)), list(value.values())) if type(value) is dict else None


def rebuilt(trace: Trace, like: Any, items: list[Any]) -> Any:
    if isinstance(like, tuple):
        return type(like)(*items) if hasattr(like, "_fields") else tuple(items)
    made: Any = items
    if not isinstance(like, list):
        made = Namespace() if isinstance(like, Instance) else {}
        made.update(
            zip(like.attributes if isinstance(like, Instance) else like, items, strict=True)
        )
    trace.journal.note_new(made)
    if id(like) in trace.list_origins:
        trace.note_list(made, trace.list_origins[id(like)][1])
    return Instance(like.cls, made) if isinstance(like, Instance) else made


def is_same(a: Any, b: Any) -> bool:
    if isinstance(a, Array):
        return a.is_same(b)
    is_plain = isinstance(a, str | int | float) and type(a) is type(b)
    return a is b or (is_plain and repr(a) == repr(b))


def common_type(a: Type, b: Type) -> Type:
    """Returns the type of a scalar that may have either of two types."""
    return a if a == b else Type.of(a.zeros() + b.zeros()) or a


def _either(trace: Trace, condition: Node, a: Array, b: Array) -> Forward:
    """Lists each array once, so that many branches do not multiply the options."""
    found: dict[Any, tuple[Array, list[Node]]] = {}
    for holds, array in ((condition, a), (trace.negation(condition), b)):
        is_forward = isinstance(array.memory["contents"], Forward) and not array.views
        for when, option in array.memory.exclusive_options() if is_forward else [((), array)]:
            key = id(option) if option.views else option.memory
            found.setdefault(key, (option, []))[1].append(trace.all_of((holds, *when)))
    *earlier, (last, _) = found.values()
    options = [(trace.any_of(conditions), option) for option, conditions in earlier]
    return Forward([*options, (trace.constant(True), last)])


def merge(trace: Trace, condition: Node, a: Any, b: Any) -> Any:
    """Returns the value that is `a` if a condition holds, and else `b`."""
    if is_same(a, b) or b is MISSING or isinstance(a, Stale):
        return a
    if a is MISSING or isinstance(b, Stale):
        return b
    if is_scalar(a) and is_scalar(b):
        nodes = [node_of(trace, a), node_of(trace, b)]
        type = common_type(nodes[0].typed, nodes[1].typed)
        return wrap(
            trace, trace.select(condition, *(trace.cast(x, type.dtype, type.form) for x in nodes))
        )
    if isinstance(a, Array) and isinstance(b, Array) and a.type == b.type:
        return Array.new(trace, _either(trace, condition, a, b), a.type)
    first, second = parts_of(a), parts_of(b)
    if first and second and first[0] == second[0]:
        return rebuilt(
            trace,
            a,
            [merge(trace, condition, *pair) for pair in zip(first[1], second[1], strict=True)],
        )
    if all(x is None or is_scalar(x) or isinstance(x, str | Opaque) for x in (a, b)):
        nodes = [x.node if isinstance(x, Traced) else trace.constant(x) for x in (a, b)]
        return Opaque(trace, trace.select(condition, *nodes))
    return Stale(
        f"this is {describe(a)} or {describe(b)}, depending on a branch that the run decides",
        "Give it the same type and shape on both paths.",
    )


def _merge_in_memory(trace: Trace, condition: Node, cell: Cell, a: Any, b: Any) -> Any:
    if cell.key != "contents":
        return a | b
    if a is b or isinstance(a, Stale) or isinstance(b, Stale):
        return b if isinstance(b, Stale) else a
    if isinstance(a, Node) and isinstance(b, Node):
        return trace.select(condition, a, b)
    both = [Array.new(trace, contents, cell.container.type) for contents in (a, b)]
    return _either(trace, condition, *both)


def _merge_cell(trace: Trace, condition: Node, cell: Cell, a: Any, b: Any) -> Any:
    if isinstance(cell.container, ArrayMemory):
        return _merge_in_memory(trace, condition, cell, a, b)
    if cell.key is ITEMS and len(a) != len(b):
        trace.let_grow(cell.container)
    return merge(trace, condition, a, b)


def join(trace: Trace, base: Condition, paths: list[Path], is_final: bool) -> Any:
    """Makes the changes of whichever path is taken, and returns its value.

    The changes must have been undone. The last path is taken if no earlier one is. `is_final` says
    that only the caller of the jitted function gets the value.
    """
    conditions = [trace.all_of(path.when[len(base) :]) for path in paths]
    made = set().union(*(path.changes.made for path in paths))
    cells = {key: cell for path in paths for key, (cell, _) in path.changes.values.items()}
    merged = []
    with trace.assuming(base):
        for cell in cells.values():
            owner = id(cell.container)
            options = [
                (condition, path.changes.value_of(cell))
                for condition, path in zip(conditions, paths, strict=True)
                if owner not in made or owner in path.changes.made
            ]
            value = options[-1][1]
            for condition, other in reversed(options[:-1]):
                value = _merge_cell(trace, condition, cell, other, value)
            merged.append((cell, value))
        for cell, value in merged:
            trace.journal.set(*cell, value)
        result = paths[-1].value
        for condition, path in reversed(list(zip(conditions, paths, strict=True))[:-1]):
            result = merge(trace, condition, path.value, result)
    if is_final and any(isinstance(leaf, Stale) for leaf in leaves_of(result)):
        return Choice([(x, path.value) for x, path in zip(conditions, paths, strict=True)])
    return result


class Paths:
    """Follows the paths of one trace."""

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self._open: list[Target] = []
        self._loop_ends: list[Target] = []

    def decide(self, condition: Node) -> Node:
        """Returns a condition as a constant, unless it depends on an array or on the run."""
        if condition.reads & ~Reads.NUMBER:
            return condition
        return self.trace.constant(self.trace.specialise(condition))

    def here(self, mark: int, value: Any = None) -> Path:
        return Path(self.trace.when, self.trace.journal.changes(mark), value)

    def jump(self, target: Target, value: Any = None) -> Left:
        if self.trace.loop is not target.loop:
            # The loop ends here, and the statements after it repeat the jump.
            leaving = self._loop_ends[-1]
            leaving.paths.append(self.here(leaving.mark, (target, value)))
        elif self.trace.when == target.when and not target.paths:
            target.is_reached, target.value = True, value
        else:
            target.paths.append(self.here(target.mark, value))
        return Left()

    def _escapes(self) -> int:
        return sum(len(target.paths) for target in self._open)

    def _finish(
        self, mark: int, base: Condition, escapes: int, paths: list[Path], is_final: bool = False
    ) -> Any:
        trace = self.trace
        trace.journal.undo(mark)
        if not paths:
            raise Left
        value = join(trace, base, paths, is_final)
        if self._escapes() == escapes:
            trace.when = base
        elif len(paths) == 1:
            trace.when = paths[0].when
        else:
            trace.when = (
                *base,
                trace.any_of([trace.all_of(path.when[len(base) :]) for path in paths]),
            )
        return value

    def branch(
        self, condition: Node, if_true: Callable[[], Any], if_false: Callable[[], Any]
    ) -> Any:
        trace = self.trace
        condition = self.decide(condition)
        if not condition.reads:
            return if_true() if condition.detail else if_false()
        mark, base, escapes = trace.journal.mark(), trace.when, self._escapes()
        paths = []
        for holds, arm in ((condition, if_true), (trace.negation(condition), if_false)):
            trace.journal.undo(mark)
            trace.when = (*base, holds)
            with contextlib.suppress(Left):
                paths.append(self.here(mark, arm()))
        return self._finish(mark, base, escapes, paths)

    @contextlib.contextmanager
    def target(self) -> Iterator[Target]:
        self._open.append(Target(self.trace.journal.mark(), self.trace.when, self.trace.loop))
        try:
            yield self._open[-1]
        finally:
            self._open.pop()

    @contextlib.contextmanager
    def loop_body(self) -> Iterator[Target]:
        """Collects the jumps out of a loop that is not unrolled."""
        with self.target() as leaving:
            self._loop_ends.append(leaving)
            try:
                yield leaving
            finally:
                self._loop_ends.pop()

    def region(self, body: Callable[[Target], Any], is_final: bool = False) -> Any:
        """Traces statements that may jump to their end, and merges the paths that reach it."""
        escapes = self._escapes()
        with self.target() as target:
            try:
                value = body(target)
                if not target.paths:
                    return value
                target.paths.append(self.here(target.mark, value))
            except Left:
                if target.is_reached:
                    return target.value
                if not target.paths:
                    raise
        return self._finish(target.mark, target.when, escapes, target.paths, is_final)

    def save(self) -> list[int]:
        return [len(target.paths) for target in self._open]

    def restore(self, saved: list[int]) -> None:
        """Forgets the jumps of statements that have been rolled back."""
        for target, count in zip(self._open, saved, strict=True):
            del target.paths[count:]
            target.is_reached = False
