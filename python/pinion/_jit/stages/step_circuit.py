"""Builds the circuit whose step is one iteration of a loop."""

from __future__ import annotations

from collections.abc import Callable

from pinion import _native
from pinion._jit.arrays.indexing import ALL
from pinion._jit.arrays.operators import TIME_DEPENDENT
from pinion._jit.core.builder import Field
from pinion._jit.core.graph import BOOL, INT, Node, Op, Slot
from pinion._jit.stages.lowering import Lowering, circuit_nodes
from pinion._jit.stages.stages import Circuit, Port, Settings
from pinion._jit.stages.step_plan import Sample, StepPlan, Timing

# The streams' tables have at most this many rows, and this many numbers in all.
MAX_ROWS, MAX_TABLE_SIZE = 4096, 1 << 21


def made_inputs(plan: StepPlan, slot: Slot) -> list[Node] | None:
    """Returns the numbers from which a reset can make a first value, if that needs no array."""
    nodes = circuit_nodes(plan.placement, [slot.initial], plan.is_leaf)
    given = [node for node in nodes if plan.is_leaf(node) and node.op is not Op.CONSTANT]
    return None if any(node.is_grid or node in plan.placement.batched for node in given) else given


class StepCircuit(Circuit):
    """Where the device may stop or pause, the steps that follow change nothing."""

    @property
    def can_stop(self) -> bool:
        return self.plan.stops_on_device or bool(self.plan.pauses)

    def __init__(
        self, plan: StepPlan, settings: Settings, given: list[Node], copied: list[Slot]
    ) -> None:
        placement = plan.placement
        kept = [
            *(slot.argument for slot in plan.device_slots),
            *(one.node for one in plan.all_samples),
        ]
        super().__init__(placement, settings, [*plan.nodes, *kept], kept, given)
        self.plan = plan
        fields, builder = self.lowering.fields, self.builder
        self.inputs = self.add_inputs(given)
        self.states: dict[Slot, Port] = {}
        states = {}
        for slot in plan.device_slots:
            initial = None if slot in copied else self.lowering.field(slot.initial)
            self.states[slot], states[slot] = self.state(slot.argument.typed, initial)
        self.inputs += [self.states[slot] for slot in copied]
        self.needs_reset = len(copied) < len(states) or any(
            node.op is Op.CALL and node.detail[0] in TIME_DEPENDENT for node in plan.nodes
        )
        self._fixed = dict(fields)
        fields.update({slot.argument: state for slot, state in states.items()})
        self._add_streams()
        remainders = [self._compensate(*pair) for pair in self._sums_of_doubles()]
        self.needs_reset |= bool(remainders)
        gated: Callable[[Field, Field], Field] = (
            self._add_stopping() if self.can_stop else lambda new, _: new
        )
        for slot, state in states.items():
            builder.set_next(state, gated(self.lowering.field(slot.next), state))
        for lost, remainder in remainders:
            builder.set_next(lost, gated(remainder, lost))
        self._after = Lowering(
            builder,
            placement,
            self._fixed
            | {slot.next: state for slot, state in states.items() if slot.next.loop is plan.loop},
            self.lowering.rounds_to_single,
        )
        self._ports_after = {slot.next: port for slot, port in self.states.items()}
        # For each sample, its port and whether it is taken after the iteration's step.
        self.samples = {one: self._add_sample(one, gated) for one in plan.all_samples}

    def _add_streams(self) -> None:
        streams, builder = self.plan.streams, self.builder
        self.rows = max(
            1, min(MAX_ROWS, MAX_TABLE_SIZE // max(1, sum(x.typed.size for x in streams)))
        )
        self.tables = []
        for node in streams:
            port, table = self.input(node.typed._replace(shape=(self.rows, *node.shape)))
            row = builder.as_kind(builder.call("time", self.rows), "i") if self.rows > 1 else 0
            self.lowering.fields[node] = builder.get(table, (row, *[ALL] * len(node.shape)))
            self.tables.append(port)

    def _sums_of_doubles(self) -> list[tuple[Node, Node]]:
        """Lists each `t + dt` that a loop carries as a float64 but computes in f32, and its `t`."""
        carried = {slot.next: slot.argument for slot in self.plan.device_slots}
        return [
            (node, carried[node])
            for node in self.plan.nodes
            if not self.is_double
            and node.op is Op.POINTWISE
            and node.detail == "add"
            and node.dtype == float
            and not node.is_grid
            and node.operands.count(carried.get(node, node)) == 1
            and node.args[0] is not node.args[1]
        ]

    def _compensate(self, total: Node, before: Node) -> tuple[_native.State, Field]:
        """Lowers a sum by Kahan's method, so that a clock neither drifts nor stalls.

        Returns the state that keeps what rounding has lost, and its next value.
        """
        np, field = self.builder.field, self.lowering.field
        _, lost = self.state(total.typed, self.builder.zeros(total.typed))
        term = np("add", field(next(x for x in total.operands if x is not before)), lost)
        self.lowering.fields[total] = after = np("add", field(before), term)
        remainder = np("subtract", term, np("subtract", after, field(before)))
        return lost, np("where", np("isfinite", after), remainder, 0)

    def _add_stopping(self) -> Callable[[Field, Field], Field]:
        """Adds the states that say whether the device is stepping, and how far it has come."""
        plan, builder, np = self.plan, self.builder, self.builder.field
        (self.active, active), (self.goes_on, goes_on), (self.taken, taken) = map(
            self.state, (BOOL, BOOL, INT)
        )
        holds = (
            self.lowering.field(plan.loop.goes_on) if plan.stops_on_device else builder.constant(1)
        )
        stays = np("logical_and", active, holds)
        for when in plan.pauses:
            is_due = builder.constant(1)
            for condition in when:
                is_due = np("logical_and", is_due, self.lowering.field(condition))
            stays = np("logical_and", stays, np("logical_not", is_due))
        builder.set_next(active, stays)
        builder.set_next(goes_on, np("where", active, holds, goes_on))
        builder.set_next(taken, np("add", taken, active))
        return lambda new, old: np("where", active, new, old)

    def _add_sample(
        self, sample: Sample, gated: Callable[[Field, Field], Field]
    ) -> tuple[Port, bool]:
        node, plan = sample.node, self.plan
        known = self._after.fields
        nodes = circuit_nodes(plan.placement, [node], lambda x: x in known or plan.is_leaf(x))
        # A value that follows from the states after the step needs no part of the step again.
        is_after = not any(
            x.loop is plan.loop and x not in known and (plan.is_leaf(x) or x.function is None)
            for x in nodes
        )
        if node in self._ports_after:
            port, is_after = self._ports_after[node]._replace(type=node.typed), True
        elif is_after:
            port = self.probe(node.typed, self._after.field(node))
        elif sample.timing is Timing.HELD:
            (port, state), is_after = self.state(node.typed), True
            self.builder.set_next(state, gated(self.lowering.field(node), state))
        else:
            port = self.probe(node.typed, self.lowering.field(node))
        if sample.timing is Timing.DENSE:
            self.recorded.append(port.name)
        return port, is_after


class ReplayCircuit(StepCircuit):
    """The same steps for a gradient, which knows their count and all that the host has sent.

    Each stream is a sensor, and each sample is computed from the states before its step.
    """

    @property
    def can_stop(self) -> bool:
        return False

    def _add_streams(self) -> None:
        self.tables = []
        for node in self.plan.streams:
            name, self.lowering.fields[node] = self.builder.sensor(self.builder.zeros(node.typed))
            self.tables.append(Port(name, node.typed))

    def _add_sample(
        self, sample: Sample, gated: Callable[[Field, Field], Field]
    ) -> tuple[Port, bool]:
        return self.probe(sample.node.typed, self.lowering.field(sample.node)), False
