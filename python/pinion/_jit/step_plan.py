"""Divides the body of a stepped loop between the host and the device.

The host computes the loop's scalars **ahead** of the device, and sends those that the device needs
as **streams**. Effects such as `print` are **deferred** until the device has taken the steps, and
get **samples** of its values.
"""

from __future__ import annotations

import contextlib
import enum
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pinion._errors import UnsupportedError
from pinion._jit.code import Code
from pinion._jit.graph import DRAW, Condition, Loop, Node, Op, in_order
from pinion._jit.lowering import circuit_nodes
from pinion._jit.placement import Placement, conjuncts

# A sample of at most this size is taken at every step, even if only some steps need it.
MAX_SMALL_SAMPLE = 1 << 14


class Timing(enum.Enum):
    DENSE = enum.auto()  # Recorded at every step.
    SPARSE = enum.auto()  # Read at the steps that the host picks.
    HELD = enum.auto()  # Kept in a state, and read once the device has paused for it.


@dataclass(eq=False)
class Sample:
    node: Node
    timing: Timing
    # The conditions of the host under which it is needed. There is one for each effect.
    needs: list[Condition] = field(default_factory=list)


class Ahead(NamedTuple):
    """How far the host has come, and the values that it carries from there."""

    end: int
    carried: tuple[Any, ...]
    goes_on: bool
    error: Exception | None = None
    # If the last iteration waits for fetched numbers, this gives its `carried` and `goes_on`.
    finish: Callable[..., tuple[tuple[Any, ...], bool]] | None = None


def _any_holds(code: Code, conditions: list[Condition]) -> str:
    return " or ".join(" and ".join(map(code.name, when)) or "True" for when in conditions)


class StepPlan:
    def __init__(
        self, placement: Placement, loop: Loop, is_outer_leaf: Callable[[Node], bool]
    ) -> None:
        self.placement, self.loop = placement, loop
        slots = placement.live.slots(loop)
        self.host_slots = [slot for slot in slots if slot in placement.host_slots]
        self.stops_on_device = not placement.is_hosts(loop.goes_on, loop)
        effects = [item for item in loop.items if isinstance(item, Node)]
        self.draws = [node for node in effects if node.detail == DRAW]
        self.effects = [node for node in effects if node.detail != DRAW]
        for node in self.draws:
            if node not in placement.on_host:
                raise UnsupportedError(
                    "the host draws NumPy's random numbers ahead of the device, but this draw "
                    "depends on the arrays",
                    "Draw before the branch or the `break`, and scale the numbers afterwards.",
                    node.place,
                )
        self.samples: dict[tuple[Node, Timing], Sample] = {}
        # For each effect, the samples that it takes.
        self.sampled: dict[Node, dict[Node, Sample]] = {}
        self.pauses: list[Condition] = []
        for effect in self.effects:
            self._plan_effect(effect)
        # A number that only the code after the loop needs is computed only in the last iteration.
        is_counted = loop.count is not None and loop.goes_on.is_constant(True) and not self.pauses
        others = [slot for slot in slots if slot not in placement.host_slots]
        self.last_only = {
            slot: Sample(slot.next, Timing.SPARSE)
            for slot in others
            if is_counted
            and not slot.argument.is_grid
            and not placement.live.users[slot.argument]
            and slot.next.loop is loop
        }
        self.device_slots = [slot for slot in others if slot not in self.last_only]
        self._carried = [slot.next for slot in self.host_slots] + [loop.goes_on] * (
            not self.stops_on_device
        )
        order = in_order(
            self._carried, lambda x: x.operands if x in placement.late - placement.fetched else ()
        )
        self.late = [node for node in order if node in placement.late - placement.fetched]
        self.fetched = [
            Sample(node, Timing.SPARSE, [tuple(placement.rare_conditions(node, loop))])
            for node in order
            if node in placement.fetched
        ]
        self.all_samples = [*self.samples.values(), *self.fetched, *self.last_only.values()]

        roots = [
            *(slot.next for slot in self.device_slots),
            *(one.node for one in self.all_samples),
        ]
        roots += [loop.goes_on] * self.stops_on_device + [
            node for when in self.pauses for node in when
        ]

        def is_leaf(node: Node) -> bool:
            if node.loop is loop:
                return (
                    node.op is Op.ARGUMENT
                    or node in placement.on_host
                    or node in placement.deferred
                )
            return not loop.contains(node.loop) and (is_outer_leaf(node) or node in self.invariants)

        self.is_leaf = is_leaf
        self.invariants: list[Node] = []
        self.streams = [
            x
            for x in circuit_nodes(placement, roots, is_leaf)
            if x.loop is loop and x in placement.on_host
        ]
        self._plan_host()
        self.nodes = circuit_nodes(placement, roots, is_leaf)
        self.given = [
            x for x in self.nodes if is_leaf(x) and x.loop is not loop and x.op is not Op.CONSTANT
        ]
        for node in self.nodes:
            if node in placement.deferred:
                raise UnsupportedError(
                    "only the host can compute this, but the loop's arrays or its condition depend on it",
                    "Compute it with np. functions from arrays of fixed shapes, or move it out of the loop.",
                    node.place,
                )

    def is_ahead(self, node: Node) -> bool:
        return self.placement.is_ahead(node, self.loop)

    def split(self, when: Condition) -> tuple[Condition, Condition]:
        """Returns the parts of a condition that the host decides ahead, and the others."""
        parts = conjuncts(when)
        return tuple(filter(self.is_ahead, parts)), tuple(x for x in parts if not self.is_ahead(x))

    def deferred_parts(self, roots: list[Node]) -> list[Node]:
        """Lists the deferred nodes that some roots need, and the operands of those."""
        deferred = self.placement.deferred
        return in_order(
            roots, lambda x: x.operands if x in deferred and x.op is not Op.EFFECT else ()
        )

    def _plan_effect(self, effect: Node) -> None:
        placement, loop = self.placement, self.loop
        ahead, later = self.split(effect.when)
        self.sampled[effect] = {}
        for node in self.deferred_parts([*later, *effect.operands]):
            if node.loop is not loop or node in placement.deferred or node in placement.on_host:
                continue
            is_small = node.typed.size <= MAX_SMALL_SAMPLE
            timing = Timing.DENSE
            if ahead and (not is_small or placement.rare_conditions(effect, loop)):
                timing = Timing.SPARSE
            elif (
                later
                and not is_small
                and placement.deferred.isdisjoint(later)
                and placement.members is None
            ):
                timing = Timing.HELD
                self.pauses.append(effect.when)
            sample = self.samples.setdefault((node, timing), Sample(node, timing))
            sample.needs.append(ahead)
            self.sampled[effect][node] = sample

    def _guards_of(self, node: Node) -> Condition:
        live = self.placement.live
        return tuple(x for x in self.split(node.when)[0] if x in live)

    def _plan_host(self) -> None:
        placement, loop = self.placement, self.loop
        used = self.deferred_parts(
            [x for effect in self.effects for x in (*conjuncts(effect.when), *effect.operands)]
        )
        # The values that the host computes ahead, and passes on to the deferred effects.
        self.passed = [x for x in used if x.loop is loop and x in placement.on_host]
        roots = [*self.draws, *self.streams, *self.passed, *self._carried]
        roots += [x for node in self.late for x in (*self._guards_of(node), *node.operands)]
        roots += [x for sample in self.fetched for x in sample.needs[0]]
        roots = [node for node in roots if node not in placement.late]
        order = in_order(
            roots,
            lambda x: (
                (*self._guards_of(x), *x.operands)
                if x.loop is loop and x.op is not Op.ARGUMENT
                else ()
            ),
        )
        self.ahead = [x for x in order if x.loop is loop and x.op is not Op.ARGUMENT]
        self.invariants = [
            x
            for x in dict.fromkeys([*order, *used])
            if x.loop is not loop and x.op is not Op.CONSTANT
        ]
        self.has_host_work = bool(
            self.ahead or self.streams or self.host_slots or self.effects
        ) or not loop.goes_on.is_constant(True)

    def write_ahead(self) -> Callable[..., Ahead]:
        """Returns the function that computes the host's part of the iterations `first` to `last`."""
        code = Code("first, last, carried, invariants, streams, needs, events, history")
        carried = code.names(slot.argument for slot in self.host_slots)
        index, result = code.name(self.loop.index), code.object(Ahead)
        code.line(f"{carried}, {code.names(self.invariants)} = carried, invariants")
        goes_on = "True" if self.stops_on_device else code.name(self.loop.goes_on)
        ending = f"{code.names(slot.next for slot in self.host_slots)}, {goes_on}"
        with code.block("try"), code.block(f"for {index} in range(first, last)"):
            self._write_requests(code, index)
            if self.fetched:
                with code.block(f"def finish{code.names(one.node for one in self.fetched)}"):
                    for node in self.late:
                        code.compute(node, self._guards_of(node))
                    code.line(f"return {ending}")
                with code.block(f"if {_any_holds(code, [x.needs[0] for x in self.fetched])}"):
                    code.line(f"return {result}({index} + 1, {carried}, True, finish=finish)")
                # No path that this iteration takes uses the fetched numbers.
                ending = f"finish(*{code.object([x.node.typed.convert(1) for x in self.fetched])})"
            code.line(f"{carried}, goes_on = {ending}")
            if self.stops_on_device or self.pauses:
                code.line(f"history.append({carried})")
            code.line(f"if not goes_on: return {result}({index} + 1, {carried}, False)")
        with code.block("except Exception as error"):
            code.line(f"return {result}({index}, {carried}, False, error)")
        code.line(f"return {result}(last, {carried}, True)")
        return code.compiled()

    def _write_requests(self, code: Code, index: str) -> None:
        """Writes the statements that find what one iteration sends to the device, and asks of it."""
        for node in self.ahead:
            code.compute(node, self._guards_of(node))
        for number, node in enumerate(self.streams):
            code.line(f"streams[{number}].append({code.name(node)})")
        for number, sample in enumerate([*self.samples.values(), *self.fetched]):
            if sample.timing is Timing.SPARSE:
                is_due = _any_holds(code, sample.needs)
                code.line(f"if {is_due}: needs[{number}].append({index} - first)")
        if self.effects:
            is_due = _any_holds(code, [self.split(effect.when)[0] for effect in self.effects])
            code.line(f"if {is_due}: events.append(({index} - first, {code.names(self.passed)}))")

    def write_deferred(self) -> Callable[..., None]:
        """Returns the function that makes the effects of some iterations happen."""
        code = Code("events, invariants, samples")
        numbers = {sample: number for number, sample in enumerate(self.samples.values())}
        code.line(f"{code.names(self.invariants)} = invariants")

        def write(effect: Node, roots: list[Node]) -> None:
            for node in self.deferred_parts(roots):
                if node in self.sampled[effect]:
                    code.line(
                        f"{code.name(node)} = samples[{numbers[self.sampled[effect][node]]}][offset]"
                    )
                elif node in self.placement.deferred and node.op is not Op.EFFECT:
                    code.compute(node)

        with code.block(f"for offset, {code.names(self.passed)} in events"):
            for effect in self.effects:
                ahead, later = self.split(effect.when)
                if self.placement.live.users[effect]:
                    code.line(
                        f"{code.name(effect)} = {code.object(effect.type and effect.type.zeros())}"
                    )
                with contextlib.ExitStack() as blocks:
                    blocks.enter_context(code.provided(ahead))
                    for condition in later:
                        write(effect, [condition])
                        blocks.enter_context(code.provided([condition]))
                    write(effect, effect.operands)
                    code.compute(effect)
        return code.compiled()
