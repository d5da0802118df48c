"""Traces `for` and `while`. A short loop is unrolled, and any other is compiled once."""

from __future__ import annotations

import ast
import functools
import itertools
import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pinion._errors import UnsupportedError
from pinion._jit.core.graph import INT, Loop, Node
from pinion._jit.core.values import Traced, node_of
from pinion._jit.interpreter import scalar_loops
from pinion._jit.interpreter.carrying import Carrier, Exit
from pinion._jit.interpreter.paths import Paths, Target

MAX_SHORT_COUNT = 32
# A loop whose body needs its index beforehand is unrolled up to this count.
MAX_UNROLLED_COUNT = 256
# A loop over Python's own values alone costs a run nothing, once it is unrolled.
MAX_FREE_COUNT = 4096
MAX_UNROLLED_CELLS = 64
# The operations on grids that an unrolled loop may add: in another loop, for a loop that uses its
# index, and for one that is probably the time loop.
NESTED_BUDGET, INDEXED_BUDGET, REPEATED_BUDGET = 1500, 400, 60


class TooLong(BaseException):
    """A loop that was being unrolled on trial is better compiled once."""


@dataclass
class LoopSource:
    """The parts of a loop statement, as functions that trace them."""

    syntax: ast.For | ast.While
    # The loops around it in its function, and then itself.
    nest: list[ast.stmt]
    # The count of iterations, or None if only a condition or a jump ends the loop.
    count: Any
    condition: Callable[[], Node]
    # Takes the number of earlier iterations, and the targets of `break` and `continue`.
    iterate: Callable[[Any, Target, Target], None]
    orelse: Callable[[], None]
    # Whether the items have no common form, so that the loop can only be unrolled.
    is_irregular: bool = False

    @functools.cached_property
    def uses_index(self) -> bool:
        if isinstance(self.syntax, ast.While):
            return False
        own = {node.id for node in ast.walk(self.syntax.target) if isinstance(node, ast.Name)}
        inside = (node for statement in self.syntax.body for node in ast.walk(statement))
        return any(isinstance(node, ast.Name) and node.id in own for node in inside)


class LoopTracer:
    def __init__(self, paths: Paths, source: LoopSource) -> None:
        self.paths, self.trace, self.source = paths, paths.trace, source
        self.place = self.trace.place

    def run(self) -> None:
        def whole(broken: Target) -> None:
            self.broken = broken
            self.paths.region(self._iterations)
            self.source.orelse()

        self.trace.loop_boundaries += 1
        self.paths.region(whole)

    def _iterations(self, finished: Target) -> None:
        trace, source = self.trace, self.source
        self.finished = finished
        error = trace.hints.unrolled.get(source.syntax)
        if source.is_irregular or error:
            return self._unroll(error)
        if not self._try_to_unroll():
            peels = trace.hints.peels[source.syntax]
            for done in range(peels):
                self.paths.branch(self._has_iteration(done), lambda: None, self._finish)
                self._iterate(done)
            self._compile_once(peels)

    def _finish(self) -> None:
        raise self.paths.jump(self.finished)

    def _iterate(self, done: Any) -> None:
        try:
            self.paths.region(lambda continued: self.source.iterate(done, self.broken, continued))
        finally:
            self.trace.loop_boundaries += 1
        self.trace.place = self.place

    def _has_iteration(self, done: int) -> Node:
        count = self.source.count
        return self.source.condition() if count is None else node_of(self.trace, count > done)

    def _known_count(self) -> int | None:
        count = self.source.count
        if isinstance(count, Traced):
            return int(self.trace.example(count.node)) if count.node.is_known else None
        return None if count is None else int(count)

    def _refuse_cells(self) -> UnsupportedError:
        return scalar_loops.refusal(self.source.nest, self.place.file)

    def _unroll(
        self, error: UnsupportedError | None, check: Callable[[int], None] = lambda _: None
    ) -> None:
        trace, count = self.trace, self.source.count
        limit = MAX_UNROLLED_COUNT if error else float("inf")
        if error and count is not None and (self._known_count() or 0) > limit:
            raise error
        if error and count is not None and self._known_count() is None:
            raise error
        count = None if count is None else operator.index(count)
        grid_nodes, cells = trace.grid_nodes, trace.cell_accesses
        for done in itertools.count() if count is None else range(count):
            if count is None:
                holds = self.paths.decide(self.source.condition())
                if holds.reads or done > limit:
                    raise error or TooLong()
                if not holds.detail:
                    break
            self._iterate(done)
            visits = (trace.cell_accesses - cells) * (count or done + 1) // (done + 1)
            if (
                trace.grid_nodes == grid_nodes
                and visits > MAX_UNROLLED_CELLS
                and self.source.uses_index
            ):
                raise self._refuse_cells()
            check(done + 1)

    def _try_to_unroll(self) -> bool:
        trace, source = self.trace, self.source
        count, is_nested = self._known_count(), trace.loop is not None
        # A count that comes from outside may differ in the next call, which must not compile again.
        is_fixed = not isinstance(source.count, Traced) or (is_nested and source.uses_index)
        if not is_fixed or (source.count is not None and (count is None or count > MAX_FREE_COUNT)):
            return False
        budget = (
            NESTED_BUDGET if is_nested else INDEXED_BUDGET if source.uses_index else REPEATED_BUDGET
        )
        start, jumps = trace.checkpoint(), self.paths.save()
        grid_nodes, cells = trace.grid_nodes, trace.cell_accesses

        def check(done: int) -> None:
            added, items = trace.grid_nodes - grid_nodes, trace.items[start.items :]
            total = count or done
            if added == 0 and not items and trace.cell_accesses == cells and count is not None:
                return
            if (
                total > MAX_SHORT_COUNT
                or added * total > budget * done
                or (count is None and (added or items) and len(trace.value_guards) > start.guards)
                or (total > 1 and any(isinstance(item, Loop) for item in items))
                or self.paths.save() != jumps
            ):
                raise TooLong

        try:
            self._unroll(None, check)
        except TooLong:
            trace.roll_back(start)
            self.paths.restore(jumps)
            trace.place = self.place
            return False
        return True

    def _compile_once(self, done: int) -> None:
        trace, source = self.trace, self.source
        starts = self._has_iteration(done)
        # The counts that are left after some first iterations all share one trace.
        starts = starts if done and source.count is not None else self.paths.decide(starts)
        if starts.is_constant(False):
            return
        may_be_empty = bool(starts.reads)
        count = None
        if source.count is not None:
            count = trace.cast(
                node_of(trace, source.count - done if done else source.count), INT.dtype, INT.form
            )
            count, starts = (
                trace.select(trace.all_of(trace.when), count, trace.constant(0)),
                trace.constant(True),
            )
        else:
            starts = trace.all_of((*trace.when, starts))
        self.is_endless = False
        carrier = Carrier(self.paths, source.syntax, count, starts, may_be_empty)
        self._take(carrier.build(functools.partial(self._body, done)))

    def _body(self, done: int, index: Any) -> Node:
        trace = self.trace
        grid_nodes, reads, writes = trace.grid_nodes, trace.moving_reads, trace.moving_writes
        self._iterate(index + done if done else index)
        visits_cells = trace.moving_reads > reads or (
            trace.moving_writes > writes and len(self.source.nest) > 1
        )
        if trace.grid_nodes == grid_nodes and visits_cells:
            if (self._known_count() or MAX_UNROLLED_CELLS + 1) > MAX_UNROLLED_CELLS:
                raise self._refuse_cells()
            trace.unroll(self.source.syntax, self._refuse_cells())
        goes_on = trace.constant(True)
        if self.source.count is None:
            goes_on = self.paths.decide(self.source.condition())
            self.is_endless = goes_on.is_constant(True)
        return goes_on

    def _take(self, exits: list[Exit]) -> None:
        """Repeats after the loop the jump that has ended it."""

        def jump(exit: Exit) -> None:
            for cell, value in exit.values:
                self.trace.journal.set(*cell, value)
            raise self.paths.jump(exit.target, exit.value)

        for exit in exits:
            if self.is_endless and exit is exits[-1]:
                jump(exit)
            self.paths.branch(exit.is_taken, functools.partial(jump, exit), lambda: None)
