"""Writes the host's two functions for a stepped loop: one runs ahead of the device, one after."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from typing import Any, NamedTuple

from pinion._jit.core.graph import Condition, Node, Op
from pinion._jit.stages.code import Code, Taper
from pinion._jit.stages.step_plan import StepPlan, Timing


class Ahead(NamedTuple):
    """How far the host has come, and the values that it carries from there."""

    end: int
    carried: tuple[Any, ...]
    goes_on: bool
    error: Exception | None = None
    # If the last iteration waits for fetched numbers, this gives its `carried` and `goes_on`.
    finish: Callable[..., tuple[tuple[Any, ...], bool]] | None = None


class Lists(NamedTuple):
    """What the host notes while it runs ahead. Iterations count from the first of the chunk."""

    # For each stream, its values.
    streams: list[list[Any]]
    # For each sample, the iterations that need it.
    needs: list[list[int]]
    # The iterations that have effects, each with the host's values for them.
    events: list[tuple[int, Any]]
    # What the host carries after each iteration, if the device may stop before it does.
    history: list[tuple[Any, ...]]


def _any_holds(code: Code, conditions: list[Condition]) -> str:
    return " or ".join(" and ".join(map(code.name, when)) or "True" for when in conditions)


def write_ahead(plan: StepPlan, taper: Taper) -> Callable[..., Ahead]:
    """Returns the function that does the host's part of the iterations `first` to `last`."""
    code = Code("first, last, carried, invariants, lists", taper)
    carried = code.names(slot.argument for slot in plan.host_slots)
    index, result = code.name(plan.loop.index), code.object(Ahead)
    code.line(f"{carried}, {code.names(plan.invariants)} = carried, invariants")
    code.line("streams, needs, events, history = lists")
    goes_on = "True" if plan.stops_on_device else code.name(plan.loop.goes_on)
    ending = f"{code.names(slot.next for slot in plan.host_slots)}, {goes_on}"
    with code.block("try"), code.block(f"for {index} in range(first, last)"):
        _write_requests(plan, code, index)
        if plan.fetched:
            with code.block(f"def finish{code.names(one.node for one in plan.fetched)}"):
                for node in plan.late:
                    code.compute(node, plan.guards_of(node))
                code.line(f"return {ending}")
            with code.block(f"if {_any_holds(code, [x.needs[0] for x in plan.fetched])}"):
                code.line(f"return {result}({index} + 1, {carried}, True, finish=finish)")
            # No path that this iteration takes uses the fetched numbers.
            ending = f"finish(*{code.object([x.stand_in for x in plan.fetched])})"
        code.line(f"{carried}, goes_on = {ending}")
        if plan.stops_on_device or plan.pauses:
            code.line(f"history.append({carried})")
        code.line(f"if not goes_on: return {result}({index} + 1, {carried}, False)")
    with code.block("except Exception as error"):
        code.line(f"return {result}({index}, {carried}, False, error)")
    code.line(f"return {result}(last, {carried}, True)")
    return code.compiled()


def _write_requests(plan: StepPlan, code: Code, index: str) -> None:
    """Writes the statements that fill the lists for one iteration."""
    for node in plan.ahead:
        code.compute(node, plan.guards_of(node))
    for number, node in enumerate(plan.streams):
        code.line(f"streams[{number}].append({code.name(node)})")
    for number, sample in enumerate([*plan.samples.values(), *plan.fetched]):
        if sample.timing is Timing.SPARSE:
            is_due = _any_holds(code, sample.needs)
            code.line(f"if {is_due}: needs[{number}].append({index} - first)")
    if plan.effects:
        is_due = _any_holds(code, [plan.split(effect.when)[0] for effect in plan.effects])
        code.line(f"if {is_due}: events.append(({index} - first, {code.names(plan.passed)}))")


def write_deferred(plan: StepPlan, taper: Taper) -> Callable[..., None]:
    """Returns the function that makes the effects of some iterations happen."""
    code = Code("events, invariants, samples", taper)
    numbers = {sample: number for number, sample in enumerate(plan.samples.values())}
    code.line(f"{code.names(plan.invariants)} = invariants")

    def write(effect: Node, roots: list[Node]) -> None:
        for node in plan.deferred_parts(roots):
            if node in plan.sampled[effect]:
                code.line(
                    f"{code.name(node)} = samples[{numbers[plan.sampled[effect][node]]}][offset]"
                )
            elif node in plan.placement.deferred and node.op is not Op.EFFECT:
                code.compute(node)

    with code.block(f"for offset, {code.names(plan.passed)} in events"):
        for effect in plan.effects:
            ahead, later = plan.split(effect.when)
            if plan.placement.live.users[effect]:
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
