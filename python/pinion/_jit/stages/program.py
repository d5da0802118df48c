"""Turns a trace into a program: a Python function that checks the guards and runs the stages."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import Any, NamedTuple

from pinion._jit.core.graph import Loop, Node, Op, Reads, in_order, leaves_of
from pinion._jit.core.trace import Trace
from pinion._jit.passes import components, histories
from pinion._jit.passes.activity import check_fixed_values
from pinion._jit.passes.batching import find_batched
from pinion._jit.passes.liveness import Item, Liveness, Mode, all_loops
from pinion._jit.passes.placement import Placement
from pinion._jit.passes.roundings import share_roundings
from pinion._jit.stages.code import Code
from pinion._jit.stages.lowering import circuit_nodes
from pinion._jit.stages.stages import FusedStage, Settings, Stage
from pinion._jit.stages.stepping import SteppedStage
from pinion._jit.stages.taped_stages import TapedFusedStage, TapedSteppedStage
from pinion._jit.stages.taping import Taping

# What a program returns for a call that its guards do not allow.
MISS = object()


class Program(NamedTuple):
    # Takes the function, its positional arguments and its keyword arguments, as one tuple.
    run: Callable[[Any], Any]
    stages: list[Stage]


class Writer:
    """Writes a program's statements. Each node is computed when it is first needed."""

    def __init__(
        self,
        placement: Placement,
        settings: Settings,
        root: Node,
        expected: list[Node],
        taping: Taping,
    ) -> None:
        """`expected` has the device's nodes that the host will need. A stage gives all it can."""
        self.placement, self.settings, self.expected = placement, settings, expected
        self.taping = taping
        self.code = Code("call", taping)
        self.code.line(f"{self.code.name(root)} = call")
        self.written = {root}
        self.stages: list[Stage] = []
        self.fused: list[Node] = []

    def _is_leaf(self, node: Node) -> bool:
        return node in self.written or node in self.placement.on_host

    def _conditions(self, node: Node) -> list[Node]:
        if node.op is Op.EFFECT:
            return list(node.when)
        in_scope = (x for x in node.when if x.loop is None or x.loop.contains(node.loop))
        placement = self.placement
        return [x for x in in_scope if x in placement.on_host and x not in placement.batched]

    def need(self, root: Node, by_host: bool = False, is_guard: bool = False) -> None:
        """Makes a node available. With `by_host`, NumPy computes it if it does not need the run."""

        def conditions(node: Node) -> list[Node]:
            return [] if is_guard else self._conditions(node)

        def operands(node: Node) -> list[Node]:
            if node in self.written or not (node in self.placement.on_host or node in forced):
                return []
            is_set_up = node.op is Op.HOST or node.function is histories.begin_history
            for operand in node.operands:
                if node in forced or (
                    is_set_up and (node.op is Op.EFFECT or not operand.reads & Reads.ARGUMENT)
                ):
                    force(operand)
            return [*conditions(node), *node.operands]

        def force(node: Node) -> None:
            if not node.reads & (Reads.RUN | Reads.MEMBER):
                forced.add(node)

        forced: set[Node] = set()
        if by_host:
            force(root)
        for node in in_order([root], operands):
            if node in self.written:
                continue
            if node in self.placement.on_host or node in forced:
                self.code.compute(node, conditions(node))
                self.written.add(node)
                self._track(node)
            else:
                self._fuse(node)

    def _track(self, node: Node) -> None:
        """Starts to track an argument of a gradient, or a history that tracked values will fill."""
        arguments, name = self.taping.arguments, self.code.name(node)
        if node in arguments:
            self.code.line(f"{name} = {self.code.name(arguments[node])}.holding({name})")
        elif node.function is histories.begin_history and node in self.placement.active:
            any_argument = self.code.name(next(iter(arguments.values())))
            self.code.line(f"{name} = {any_argument}.tape.tracked({name})")

    def _is_ready(self, root: Node) -> bool:
        """Whether a device's node needs nothing that a later stage or effect gives."""
        leaves = filter(self._is_leaf, circuit_nodes(self.placement, [root], self._is_leaf))
        parts = in_order(
            leaves, lambda x: () if x in self.written else (*self._conditions(x), *x.operands)
        )
        waits = (Op.EFFECT, Op.RESULT, Op.ARGUMENT)
        return all(
            x in self.written or (x in self.placement.on_host and x.op not in waits) for x in parts
        )

    def _fuse(self, node: Node) -> None:
        batched = self.placement.batched
        others = [
            other
            for other in self.expected
            if other is not node
            and other not in self.written
            and other.loop is node.loop
            and (other in batched) == (node in batched)
            and self._is_ready(other)
        ]
        self.fused.append(node)
        stage = FusedStage(self.placement, self.settings, [node, *others], self._is_leaf)
        self._run(TapedFusedStage(stage) if self._is_taped(stage) else stage)

    def _is_taped(self, stage: Stage) -> bool:
        return not self.placement.active.isdisjoint(stage.inputs)

    def _run(self, stage: Stage) -> None:
        code = self.code
        for node in stage.inputs:
            self.need(node)
        self.stages.append(stage)
        code.line(f"{code.names(stage.outputs)} = {code.object(stage)}{code.names(stage.inputs)}")
        self.written.update(stage.outputs)

    def write_items(self, items: list[Item]) -> None:
        for item in self.placement.live.items(items):
            if isinstance(item, Node):
                self.need(item)
            elif self.placement.modes[item] is Mode.HOST:
                self._write_loop(item)
            else:
                self._write_steps(item)

    def _write_steps(self, loop: Loop) -> None:
        stage = SteppedStage(self.placement, self.settings, loop, self._is_leaf, self.taping)
        for node in stage.plan.invariants:
            self.need(node, by_host=node.is_grid and node not in self.placement.active)
        self._run(TapedSteppedStage(stage) if self._is_taped(stage) else stage)

    def _write_loop(self, loop: Loop) -> None:
        code, live = self.code, self.placement.live
        slots = live.slots(loop)
        inside = [x for x in live.nodes if loop.contains(x.loop)]
        set_up = [
            x
            for node in inside
            for x in node.operands
            if x.loop is None and x.op is Op.HOST and not x.when
        ]
        for node in (
            *set_up,
            *(slot.initial for slot in slots),
            loop.starts,
            *filter(None, [loop.count]),
        ):
            self.need(node)
        carried = code.names(slot.argument for slot in slots)
        code.line(f"{carried} = {code.names(slot.initial for slot in slots)}")
        indices = (
            f"range({code.name(loop.count)})" if loop.count else f"{code.object(itertools.count)}()"
        )
        outer = self.written
        self.written = self.written | {loop.index, *(slot.argument for slot in slots)}
        with code.provided([loop.starts]), code.block(f"for {code.name(loop.index)} in {indices}"):
            self.write_items(loop.items)
            for node in (*(slot.next for slot in slots), loop.goes_on):
                self.need(node)
            following = code.names(slot.next for slot in slots)
            code.line(f"goes_on, {carried} = {code.name(loop.goes_on)}, {following}")
            code.line("if not goes_on: break")
        self.written = outer
        results = [slot.result for slot in slots]
        code.line(f"{code.names(results)} = {carried}")
        self.written.update(results)

    def write_guards(self, guards: list[Node]) -> None:
        for guard in dict.fromkeys(guards):
            self.need(guard, by_host=True, is_guard=True)
            self.code.line(f"if not {self.code.name(guard)}: return {self.code.object(MISS)}")


def _move_histories(trace: Trace, roots: list[Node]) -> None:
    """Rewrites the loops that the host takes part in, the inner ones first."""
    live = Liveness(trace.top_items, roots)
    modes = live.modes(trace.top_items)
    for loop in reversed([loop for loop, mode in modes.items() if mode is not Mode.DEVICE]):
        batched = find_batched(live, modes)
        around = loop.parent.items if loop.parent else trace.top_items
        rewriter = histories.Rewriter(trace, live, loop, around)
        for slot in live.slots(loop):
            if slot.argument not in batched and rewriter.rewrite(slot):
                live = rewriter.live = Liveness(trace.top_items, roots)


def _split_components(trace: Trace, roots: list[Node]) -> None:
    for loop in reversed(list(all_loops(trace.top_items))):
        components.Splitter(trace, Liveness(trace.top_items, roots), loop).run()


def compile_trace(
    trace: Trace,
    root: Node,
    result: Any,
    settings: Settings,
    members: int | None,
    tracked: dict[Node, Node],
) -> Program:
    """`tracked` has the arguments of a gradient, each with the node that fetches its `Tracked`."""
    guards = [*trace.input_guards, *trace.value_guards]
    results = [leaf for leaf in leaves_of(result) if isinstance(leaf, Node)]
    if trace.unrounded:
        share_roundings(Liveness(trace.top_items, [*guards, *results]))
    _move_histories(trace, [*guards, *results])
    _split_components(trace, [*guards, *results])
    live = Liveness(trace.top_items, [*guards, *results])
    placement = Placement(live, live.modes(trace.top_items), members, tracked)
    check_fixed_values(trace.fixed, placement.active)
    expected: list[Node] = []
    # The first pass only finds out what the host needs from the device.
    for _ in range(2):
        writer = Writer(placement, settings, root, expected, Taping(placement, tracked))
        with writer.code.block("try"):
            writer.write_guards(trace.input_guards)
        with writer.code.block("except (AttributeError, LookupError, TypeError)"):
            writer.code.line(f"return {writer.code.object(MISS)}")
        writer.write_guards(trace.value_guards)
        writer.write_items(trace.top_items)
        for node in results:
            writer.need(node)
        writer.code.line(f"return {writer.code.value(result)}")
        expected = writer.fused
    for stage in writer.stages:
        stage.build()
    return Program(writer.code.compiled(), writer.stages)
