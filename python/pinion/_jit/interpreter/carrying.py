"""Traces the body of a loop that is not unrolled, until it knows all that the loop carries."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pinion._errors import UnsupportedError
from pinion._jit.core.graph import INT, Loop, Node, Op, Slot, Type
from pinion._jit.core.journal import ITEMS, MISSING, Cell, Key
from pinion._jit.core.memory import ArrayMemory, Stale
from pinion._jit.core.values import Array, Fixed, Scalar, Traced, describe, node_of, wrap
from pinion._jit.interpreter import loop_aliases
from pinion._jit.interpreter.layouts import Layout
from pinion._jit.interpreter.loop_aliases import Aliases, NamedArray, PossibleMemory
from pinion._jit.interpreter.paths import Left, Path, Paths, Target, is_same

MAX_PASSES = 24
# Takes the number of earlier iterations. Returns whether the loop goes on, if no jump has left it.
Body = Callable[[Scalar], Node]


class Exit(NamedTuple):
    """A jump out of the loop, as the statements after the loop see it."""

    is_taken: Node
    # The variables that differ from their values after a whole iteration.
    values: list[tuple[Cell, Any]]
    target: Target
    value: Any


@dataclass(eq=False)
class Variable:
    """A cell that the body rebinds, during one pass over the body."""

    cell: Cell
    layout: Layout
    slots: list[Slot]
    # The leaves as the body first sees them, and the value that it sees.
    leaves: list[Any]
    head: Any
    has_entry: bool
    arrays: dict[int, NamedArray]
    # For each path, the nodes of the leaves at its end, if they fit the layout.
    ends: dict[int, list[Node]] = field(default_factory=dict)


class Carrier:
    """Builds one loop. Path 0 reaches the end of the body, and the others leave the loop."""

    def __init__(
        self, paths: Paths, site: object, count: Node | None, starts: Node, may_be_empty: bool
    ) -> None:
        self.paths, self.trace = paths, paths.trace
        self.site, self.place = site, self.trace.place
        self.count, self.starts, self.may_be_empty = count, starts, may_be_empty
        self.layouts: dict[Key, tuple[Cell, Layout]] = {}
        # The older arrays that the body assigns into, and those that it may change by other names.
        self.written: dict[ArrayMemory, None] = {}
        self.lost: dict[ArrayMemory, Stale] = {}
        shared = Stale(
            f"in some iterations of the loop on line {self.place.line}, this array shares its "
            "memory with another one, which has been assigned into",
            "Give each its own array, with a = b.copy() or a[:] = b.",
            site,
        )
        self.aliases = Aliases(self.trace, shared)

    def build(self, body: Body) -> list[Exit]:
        trace = self.trace
        start, outer = trace.checkpoint(), trace.loop
        for _ in range(MAX_PASSES):
            self.loop = trace.loop = Loop(self.site, self.place, outer, self.count, self.starts)
            try:
                with trace.assuming(()):
                    if self._trace_body(body):
                        exits = self._close_body()
                        break
            finally:
                trace.loop, trace.place = outer, self.place
            trace.roll_back(start)
        else:
            error = UnsupportedError(
                "the types in this loop do not settle",
                "Give each name its last type before the loop.",
                self.place,
            )
            trace.unroll(self.site, error)
        trace.journal.undo(start.journal)
        trace.items.append(self.loop)
        return self._leave(exits)

    # The start of the body

    def _add_slot(self, initial: Node) -> Slot:
        return self.trace.add_slot(self.loop, initial)

    def _fitted(self, leaf: Any, type: Type) -> Node:
        return self.trace.cast(node_of(self.trace, leaf), type.dtype, type.form)

    def _enter_variable(self, cell: Cell, layout: Layout) -> Variable:
        trace, entry = self.trace, cell.get()
        wide = None if entry is MISSING else layout.widened(Layout.of(entry))
        own = wide or layout
        given: list[Any] = own.leaves(entry) if wide else [None] * len(own.types())
        slots = [
            self._add_slot(trace.zeros(type) if leaf is None else self._fitted(leaf, type))
            for leaf, type in zip(given, own.types(), strict=True)
        ]
        leaves = [wrap(trace, slot.argument) for slot in slots]
        arrays = {
            k: NamedArray(
                (cell.identity, k), None if given[k] is None else PossibleMemory.of(given[k]), leaf
            )
            for k, leaf in enumerate(leaves)
            if isinstance(leaf, Array)
        }
        head = own.build(trace, iter(leaves))
        if wide is None and entry is not MISSING and not isinstance(head, Stale):
            head = self._changing(describe(entry), describe(layout.example))
        return Variable(cell, own, slots, leaves, head, wide is not None, arrays)

    def _changing(self, before: str, after: str) -> Stale:
        return Stale(
            f"this is {before} before an iteration of the loop on line {self.place.line}, "
            f"and {after} after it",
            "Keep its type and shape through the loop, or use another name.",
            self.site,
        )

    def _enter(self) -> None:
        trace = self.trace
        self.loop.index = trace.make(Op.ARGUMENT, INT, None)
        self.variables = [self._enter_variable(*known) for known in self.layouts.values()]
        self.arrays = [array for one in self.variables for array in one.arrays.values()]
        self.in_place = {
            one: self._add_slot(one.read()) for one in self.written if one not in self.lost
        }
        for variable in self.variables:
            trace.journal.set(*variable.cell, variable.head)
        for memory, slot in self.in_place.items():
            memory.put("contents", slot.argument)
        self.aliases.enter(self.arrays)
        for memory, stale in self.lost.items():
            memory.put("contents", stale)

    # The ends of the body

    def _trace_body(self, body: Body) -> bool:
        """Traces the body once. Returns false if that has shown more that the loop must carry."""
        trace = self.trace
        first = trace.journal.mark()
        self._enter()
        self.made_at_head = trace.journal.changes(first).made
        with self.paths.loop_body() as leaving:
            try:
                self.goes_on = body(Scalar(trace, self.loop.index))
                onward = self.paths.here(leaving.mark)
            except Left:
                trace.journal.undo(leaving.mark)
                self.goes_on = trace.constant(False)
                onward = Path((self.goes_on,), trace.journal.changes(leaving.mark), None)
        trace.when = ()
        self.mark, self.all_paths = leaving.mark, [onward, *leaving.paths]
        self.memory_ends: dict[ArrayMemory, dict[int, Node]] = {one: {} for one in self.in_place}
        has_news = [self._learn(number, path) for number, path in self._at_each_end()]
        return not any(has_news)

    def _at_each_end(self) -> Iterator[tuple[int, Path]]:
        journal = self.trace.journal
        for number, path in enumerate(self.all_paths):
            journal.undo(self.mark)
            for cell, value in path.changes.values.values():
                journal.set(*cell, value)
            yield number, path
        journal.undo(self.mark)

    def _is_older(self, container: object, path: Path) -> bool:
        return id(container) not in path.changes.made and id(container) not in self.made_at_head

    def _changed(self, path: Path) -> Iterator[Cell]:
        """Yields the cells of older containers that a path has rebound. It must be in effect."""
        for cell, before in self.trace.journal.earlier_values(self.mark):
            if not self._is_older(cell.container, path) or self.trace.journal.is_own(cell):
                continue
            if cell.key is not ITEMS:
                yield from () if is_same(before, cell.get()) else (cell,)
            elif len(before) != len(cell.container):
                self.trace.let_grow(cell.container)
            else:
                pairs = enumerate(zip(before, cell.container, strict=True))
                yield from (Cell(cell.container, k) for k, pair in pairs if not is_same(*pair))

    def _learn(self, number: int, path: Path) -> bool:
        """Reads the values at the end of a path. Returns whether the loop must carry more."""
        known = len(self.written), len(self.lost)
        has_news = False
        touched: dict[ArrayMemory, PossibleMemory] = {}
        for cell in list(self._changed(path)):
            memory = cell.container
            if not isinstance(memory, ArrayMemory):
                has_news = (number == 0 and self._learn_layout(cell)) or has_news
                continue
            touched[memory] = PossibleMemory.of(Array(memory))
            stale = Layout.of(Array(memory)).example
            if isinstance(stale, Stale):
                self.lost.setdefault(memory, stale)
            elif cell.key == "contents":
                self.written[memory] = None
        for variable in self.variables:
            self._read_end(variable, number)
        for memory, ends in self.memory_ends.items():
            if memory not in self.lost:
                ends[number] = memory.read()
        has_news |= self.aliases.learn(
            self.arrays, number, touched, lambda one: self._is_older(one, path)
        )
        return has_news or known != (len(self.written), len(self.lost))

    def _learn_layout(self, cell: Cell) -> bool:
        value = cell.get()
        new, old = Layout.of(value), self.layouts.get(cell.identity, (cell, None))[1]
        if old is not None:
            if isinstance(old.example, Stale) or value is MISSING:
                return False
            wide = old.widened(new)
            if wide is None and new.types() == old.types() and not isinstance(value, Stale):
                wide = Layout(self._changing("one object", "another"))
            if (
                wide is not None
                and wide.types() == old.types()
                and not isinstance(wide.example, Stale)
            ):
                return False
            new = wide or new
        self.layouts[cell.identity] = (cell, new)
        return True

    def _read_end(self, variable: Variable, number: int) -> None:
        value, layout = variable.cell.get(), variable.layout
        for array in variable.arrays.values():
            array.head_at_ends[number] = PossibleMemory.of(array.head)
        if value is variable.head and isinstance(value, Stale):
            value = layout.build(self.trace, iter(variable.leaves))
        wide = layout.widened(Layout.of(value))
        if wide is None or wide.types() != layout.types():
            return
        leaves = layout.leaves(value)
        variable.ends[number] = list(map(self._fitted, leaves, layout.types()))
        for k, array in variable.arrays.items():
            array.ends[number] = PossibleMemory.of(leaves[k])

    def _on_any_path(self, ends: dict[int, Node], otherwise: Node) -> Node:
        node = ends.get(0, otherwise)
        for number, path in enumerate(self.all_paths):
            if number and number in ends:
                node = self.trace.select(self.trace.all_of(path.when), ends[number], node)
        return node

    def _close_body(
        self,
    ) -> list[tuple[Slot, list[tuple[Cell, Callable[[], Any]]], Target, Callable[[], Any]]]:
        """Gives each slot its next value, and adds slots for what only a jump needs."""
        trace = self.trace
        self.loop.goes_on = trace.all_of((*self.all_paths[0].when, self.goes_on))
        for memory, slot in self.in_place.items():
            slot.next = self._on_any_path(self.memory_ends[memory], slot.argument)
        for variable in self.variables:
            for k, slot in enumerate(variable.slots):
                # A number's value on a jump has its own slot, so the host can still carry it.
                ends = {
                    n: nodes[k]
                    for n, nodes in variable.ends.items()
                    if not n or k in variable.arrays
                }
                slot.next = self._on_any_path(ends, slot.argument)
        swapped = loop_aliases.swapped_among(self.arrays) if self.lost else []
        self.tags = {array: self._add_slot(trace.constant(k)) for k, array in enumerate(swapped)}
        heads = {array: slot.argument for array, slot in self.tags.items()}
        for array, slot in self.tags.items():
            ends = {
                n: loop_aliases.next_tag(trace, array, n, heads) for n in range(len(self.all_paths))
            }
            slot.next = self._on_any_path(ends, slot.argument)
        return [self._close_exit(number, path) for number, path in self._at_each_end() if number]

    def _close_exit(self, number: int, path: Path) -> Any:
        taken = self._add_slot(self.trace.constant(False))
        taken.next = self.trace.all_of(path.when)
        cells = {
            cell.identity: cell
            for cell in self._changed(path)
            if not isinstance(cell.container, ArrayMemory)
        }
        for variable in self.variables:
            cells[variable.cell.identity] = variable.cell
            ends = variable.ends.get(number)
            is_stale = variable.cell.get() is variable.head and isinstance(variable.head, Stale)
            if (
                ends
                and not is_stale
                and all(
                    k in variable.arrays or end is variable.slots[k].next
                    for k, end in enumerate(ends)
                )
            ):
                del cells[variable.cell.identity]
        target, value = path.value
        return (
            taken,
            [(cell, self._leaving(cell.get(), number, path)) for cell in cells.values()],
            target,
            self._leaving(value, number, path),
        )

    def _leaving(self, value: Any, number: int, path: Path) -> Callable[[], Any]:
        """Returns a function that gives a value of the body once the loop has ended."""
        trace, layout = self.trace, Layout.of(value)
        if isinstance(value, Fixed) and not self.loop.contains(value.node.loop):
            return lambda: value

        def later(leaf: Any) -> Callable[[], Any]:
            node = node_of(trace, leaf)
            if isinstance(leaf, Array) and not leaf.views:
                if self._is_older(leaf.memory, path):
                    return lambda: leaf
                for array in self.arrays:
                    if number in array.ends and array.ends[number].is_exactly(leaf.memory):
                        return lambda: array.result  # noqa: B023
            if not self.loop.contains(node.loop):
                return lambda: wrap(trace, node)
            slot = self._add_slot(trace.zeros(node.typed))
            slot.next = node
            return lambda: wrap(trace, slot.result)

        if any(
            isinstance(part, Traced) and self.loop.contains(part.node.loop)
            for part in layout.fixed_parts()
        ):
            return lambda: self._changing("one object", "another")
        leaves = list(map(later, layout.leaves(value)))
        return lambda: layout.build(trace, (leaf() for leaf in leaves))

    # After the loop

    def _final_leaves(self, variable: Variable, shared: dict[Any, Array]) -> list[Any]:
        trace, leaves = self.trace, []
        for k, (slot, type) in enumerate(
            zip(variable.slots, self.layouts[variable.cell.identity][1].types(), strict=True)
        ):
            array = variable.arrays.get(k)
            if array is None:
                is_fixed = not self.loop.contains(slot.next.loop) and not (
                    self.may_be_empty and variable.has_entry
                )
                node = slot.next if is_fixed else slot.result
                leaves.append(
                    wrap(
                        trace,
                        node if self.may_be_empty else trace.cast(node, type.dtype, type.form),
                    )
                )
                continue
            # Names that end every path with the same array still share it.
            ends = [array.ends.get(number) for number in range(len(self.all_paths))]
            is_plain = all(end and not end.is_view and len(end.options) == 1 for end in ends)
            key = (
                tuple(end.options[0][1] for end in ends if end)
                if is_plain and not self.may_be_empty
                else array
            )
            array.result = shared.setdefault(key, wrap(trace, slot.result))
            leaves.append(array.result)
        return leaves

    def _leave(self, exits: list[Any]) -> list[Exit]:
        trace = self.trace
        before = {one: one["contents"] for one in self.lost}
        shared: dict[Any, Array] = {}
        for variable in self.variables:
            value = variable.layout.build(trace, iter(self._final_leaves(variable, shared)))
            is_unsure = self.may_be_empty and isinstance(variable.head, Stale)
            trace.journal.set(*variable.cell, variable.head if is_unsure else value)
        for memory, slot in self.in_place.items():
            memory.put("contents", slot.result)
        tags = {array: slot.result for array, slot in self.tags.items()}
        forwarded = set()
        for memory, stale in self.lost.items():
            contents = loop_aliases.forward(trace, memory, before[memory], tags)
            memory.put("contents", contents or stale)
            forwarded |= {memory} if contents else set()
        self.aliases.leave(self.arrays, self.may_be_empty, forwarded)
        return [
            Exit(taken.result, [(cell, later()) for cell, later in values], target, value())
            for taken, values, target, value in exits
        ]
