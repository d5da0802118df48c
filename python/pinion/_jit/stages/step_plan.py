"""Divides the body of a stepped loop between the host and the device.

The host computes the loop's scalars **ahead** of the device, and sends those that the device needs
as **streams**. Effects such as `print` are **deferred** until the device has taken the steps, and
get **samples** of its values.
"""

from __future__ import annotations

import enum
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from pinion._errors import UnsupportedError
from pinion._jit.core.graph import DRAW, Condition, Loop, Node, Op, in_order
from pinion._jit.passes.patterns import conjuncts
from pinion._jit.passes.placement import Placement
from pinion._jit.stages.lowering import circuit_nodes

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

    @property
    def stand_in(self) -> Any:
        """A number of the sample's type, for the iterations that do not need it."""
        return self.node.typed.convert(1)


class StepPlan:
    """`is_outer_leaf` says which nodes from before the loop a circuit takes as inputs."""

    def __init__(
        self, placement: Placement, loop: Loop, is_outer_leaf: Callable[[Node], bool]
    ) -> None:
        self.placement, self.loop, self._is_outer_leaf = placement, loop, is_outer_leaf
        self.stops_on_device = not placement.is_hosts(loop.goes_on, loop)
        effects = [item for item in loop.items if isinstance(item, Node)]
        self.draws = [node for node in effects if node.detail == DRAW]
        self.effects = [node for node in effects if node.detail != DRAW]
        self.samples: dict[tuple[Node, Timing], Sample] = {}
        # For each effect, the samples that it takes.
        self.sampled: dict[Node, dict[Node, Sample]] = {}
        self.pauses: list[Condition] = []
        # The values from before the loop that the host uses in it.
        self.invariants: list[Node] = []
        for effect in self.effects:
            self._plan_effect(effect)
        self._plan_slots()
        self.all_samples = [*self.samples.values(), *self.fetched, *self.last_only.values()]

        self.streams = [
            x for x in self._circuit_nodes() if x.loop is loop and x in placement.on_host
        ]
        self._plan_host()
        self.nodes = self._circuit_nodes()
        leaves = filter(self.is_leaf, self.nodes)
        self.given = [x for x in leaves if x.loop is not loop and x.op is not Op.CONSTANT]
        self._check()

    def _plan_slots(self) -> None:
        placement, loop = self.placement, self.loop
        slots = placement.live.slots(loop)
        self.host_slots = [slot for slot in slots if slot in placement.host_slots]
        others = [slot for slot in slots if slot not in placement.host_slots]
        # A number that only the code after the loop needs is computed only in the last iteration.
        is_counted = loop.count is not None and loop.goes_on.is_constant(True) and not self.pauses
        unread = [x for x in others if not placement.live.users[x.argument] and x.next.loop is loop]
        self.last_only = {
            x: Sample(x.next, Timing.SPARSE) for x in unread if is_counted and not x.next.is_grid
        }
        self.device_slots = [slot for slot in others if slot not in self.last_only]

        self._carried = [slot.next for slot in self.host_slots]
        self._carried += [] if self.stops_on_device else [loop.goes_on]
        computed = placement.late - placement.fetched
        order = in_order(self._carried, lambda node: node.operands if node in computed else ())
        self.late = [node for node in order if node in computed]
        self.fetched = [
            Sample(node, Timing.SPARSE, [tuple(placement.rare_conditions(node, loop))])
            for node in order
            if node in placement.fetched
        ]

    def is_leaf(self, node: Node) -> bool:
        placement = self.placement
        if node.loop is self.loop:
            return node.op is Op.ARGUMENT or node in placement.on_host or node in placement.deferred
        is_given = self._is_outer_leaf(node) or node in self.invariants
        return is_given and not self.loop.contains(node.loop)

    def _circuit_nodes(self) -> list[Node]:
        roots = [slot.next for slot in self.device_slots] + [x.node for x in self.all_samples]
        roots += [node for when in self.pauses for node in when]
        roots += [self.loop.goes_on] if self.stops_on_device else []
        return circuit_nodes(self.placement, roots, self.is_leaf)

    def _check(self) -> None:
        for node in self.draws:
            if node not in self.placement.on_host:
                raise UnsupportedError(
                    "the host draws NumPy's random numbers ahead of the device, but this draw "
                    "depends on the arrays",
                    "Draw before the branch or the `break`, and scale the numbers afterwards.",
                    node.place,
                )
        for node in self.nodes:
            if node in self.placement.deferred:
                raise UnsupportedError(
                    "only the host can compute this, but the loop's arrays or its end depend on it",
                    "Compute it from arrays of fixed shapes, or move it out of the loop. Of a list "
                    "that grows, read only the last item, and keep earlier ones under names.",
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

    def guards_of(self, node: Node) -> Condition:
        """Returns the conditions under which the host computes a node."""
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
        roots += [x for node in self.late for x in (*self.guards_of(node), *node.operands)]
        roots += [x for sample in self.fetched for x in sample.needs[0]]
        roots = [node for node in roots if node not in placement.late]
        order = in_order(
            roots,
            lambda x: (
                (*self.guards_of(x), *x.operands)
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
