"""Runs a loop as the steps of a simulation, in chunks if the host takes part."""

from __future__ import annotations

import bisect
import collections
import operator
import random
import time
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pinion._device_array import from_reals, on_host
from pinion._jit.graph import Form, Loop, Node, Op
from pinion._jit.placement import Placement
from pinion._jit.pool import Launched, pool
from pinion._jit.stages import Port, Request, Settings, Stage, converted, lines_of
from pinion._jit.step_circuit import StepCircuit, made_inputs
from pinion._jit.step_plan import Ahead, Sample, StepPlan, Timing
from pinion._progress import Progress

# Chunks last about so long, so that what the loop prints appears in time.
CHUNK_SECONDS = 0.1
FIRST_CHUNK, MAX_CHUNK = 240, 1 << 16
# Where the device decides when to stop, a chunk is at most this part of the steps so far.
SURPLUS_FRACTION, FIRST_UNCERTAIN_CHUNK = 0.25, 8
MAX_RECORDED_SIZE = 1 << 24
MAX_QUIET_DRAW = 64


class SteppedStage(Stage):
    """Takes the loop's count and whether it starts, and then what its body needs."""

    def __init__(
        self, placement: Placement, settings: Settings, loop: Loop, is_leaf: Callable[[Node], bool]
    ) -> None:
        self.settings, self.loop = settings, loop
        self.plan = plan = StepPlan(placement, loop, is_leaf)
        made = {slot: made_inputs(plan, slot) for slot in plan.device_slots}
        self.copied = [
            slot for slot, given in made.items() if given is None or given == [slot.initial]
        ]
        self.given = list(
            dict.fromkeys(
                [
                    *plan.given,
                    *(x for slot in made if slot not in self.copied for x in made[slot] or ()),
                ]
            )
        )
        self.groups = [
            [loop.starts] if loop.count is None else [loop.starts, loop.count],
            [slot.initial for slot in plan.host_slots],
            [slot.initial for slot in plan.last_only],
            plan.invariants,
            [*self.given, *(slot.initial for slot in self.copied)],
        ]
        self.inputs = [node for group in self.groups for node in group]
        self.wanted = [
            slot
            for slot in plan.device_slots
            if slot.result in placement.live and slot.result.op is Op.RESULT
        ]
        self.outputs = [slot.result for slot in (*plan.host_slots, *plan.last_only, *self.wanted)]
        self.title = f"the loop at {lines_of([loop.place])}"

    def build(self) -> None:
        plan = self.plan
        self.circuit = None
        if plan.device_slots or plan.all_samples or plan.stops_on_device:
            self.circuit = StepCircuit(plan, self.settings, self.given, self.copied)
            self.ports = [self.circuit.states[slot] for slot in self.wanted]
            self.downloads = self.circuit.downloads(self.ports)
        for node in plan.draws:
            if node.typed.size > MAX_QUIET_DRAW:
                warnings.warn_explicit(
                    "NumPy draws these random numbers on the host, which limits the speed of the "
                    "loop; pinion.noise and pinion.uniform_noise draw on the device",
                    RuntimeWarning,
                    *node.place,
                )
        self.ahead, self.deferred = plan.write_ahead(), plan.write_deferred()

    def describe(self) -> str:
        plan = self.plan
        text = (
            self.circuit.describe()
            if self.circuit
            else "It has only numbers, which the host computes.\n"
        )
        if plan.streams:
            text += (
                f"sent by the host for each step: {lines_of(node.place for node in plan.streams)}\n"
            )
        for sample in plan.samples.values():
            if sample.timing is not Timing.DENSE:
                text += f"each sample of {lines_of([sample.node.place])} ends a launch\n"
        return text

    def __call__(self, *values: Any) -> Sequence[Any]:
        given = iter(values)
        controls, *others = ([next(given) for _ in group] for group in self.groups)
        count = max(operator.index(controls[1]), 0) if len(controls) > 1 else None
        launched = self.circuit.launch() if self.circuit else None
        try:
            with Progress(count) as progress:
                return Run(self, launched, progress, *others).run(on_host(controls[0]), count)
        finally:
            if launched:
                pool().give_back(launched)


def _state_of(generator: Any) -> Any:
    if isinstance(generator, np.random.Generator):
        return generator.bit_generator.state
    return generator.getstate() if isinstance(generator, random.Random) else generator.get_state()


def _restore(generator: Any, state: Any) -> None:
    if isinstance(generator, np.random.Generator):
        generator.bit_generator.state = state
    else:
        (generator.setstate if isinstance(generator, random.Random) else generator.set_state)(state)


class _Held:
    """Reads a sample if an effect asks for it. The device has then paused at that iteration."""

    def __init__(self, run: Run, port: Port) -> None:
        self.run, self.port = run, port

    def __getitem__(self, _: int) -> Any:
        return converted(self.port, self.run.ask(reads=[self.port.name])[0][0])


class Run:
    """One run of a stepped loop."""

    def __init__(
        self,
        stage: SteppedStage,
        launched: Any,
        progress: Progress,
        carried: list[Any],
        last_only: list[Any],
        invariants: list[Any],
        uploads: list[Any],
    ) -> None:
        self.stage, self.plan, self.progress = stage, stage.plan, progress
        self.circuit: Any = stage.circuit
        self.launched: Launched = launched
        self.carried, self.last_only = tuple(carried), last_only
        self.invariants = [on_host(value) for value in invariants]
        self.done = 0
        # What the next request must send first.
        self.unsent: Request = {}
        if launched:
            self.unsent = {
                "reset": self.circuit.needs_reset,
                **self.circuit.uploads(launched, self.circuit.inputs, uploads),
            }
            launched.time = 0 if self.circuit.needs_reset else launched.time

    def _send(self, **request: Any) -> None:
        self.launched.send(**self.unsent, **request)
        self.unsent = {}

    def _upload(self, ports: list[Port], values: list[Any]) -> None:
        self.unsent.setdefault("copies", {}).update(
            self.circuit.uploads(self.launched, ports, values)["copies"]
        )

    def ask(self, **request: Any) -> tuple[list[Any], list[Any], list[Any]]:
        self._send(**request)
        return self.launched.receive(self.progress, self.launched.time - self.done)

    def run(self, starts: Any, count: int | None) -> list[Any]:
        stage, steps = self.stage, 0
        if self.plan.has_host_work or self.plan.last_only or count is None:
            self._run_chunks(starts, count)
        else:
            steps = count
        finals: list[Any] = []
        if stage.wanted:
            reads, _, kept = self.ask(steps=steps, **stage.downloads)
            finals = self.circuit.received(stage.ports, reads, kept)
        return [*self.carried, *self.last_only, *finals]

    def _longest_chunk(self) -> int:
        if not self.circuit:
            return MAX_CHUNK
        dense = [one.node.typed.size for one in self.plan.all_samples if one.timing is Timing.DENSE]
        longest = min(
            MAX_CHUNK, MAX_RECORDED_SIZE // max(1, sum(dense) * (self.circuit.members or 1))
        )
        return max(1, min(longest, self.circuit.rows) if self.plan.streams else longest)

    def _run_chunks(self, starts: Any, count: int | None) -> None:
        can_stop = self.circuit and self.circuit.can_stop
        longest, timely, since_pause = self._longest_chunk(), FIRST_CHUNK, 0
        self.goes_on = starts
        goes_on = bool(np.any(starts))
        while goes_on and self.done != count:
            length = min(longest, timely, MAX_CHUNK if count is None else count - self.done)
            if can_stop:
                length = min(
                    length, max(FIRST_UNCERTAIN_CHUNK, int(SURPLUS_FRACTION * since_pause))
                )
            start, before = time.monotonic(), self.done
            goes_on = self._run_chunk(length, count)
            since_pause = since_pause + length if self.done - before == length else 0
            rate = (self.done - before) / max(time.monotonic() - start, 1e-6)
            # A multiple of 24 is a whole number of most launches.
            timely = max(24, min(4 * timely, int(CHUNK_SECONDS * rate)) // 24 * 24)
            if self.progress.is_due():
                self.progress.draw(self.done)

    def _ahead(self, length: int) -> tuple[Ahead, list[Any], list[Any], list[Any], list[Any]]:
        """Returns also the streams, the iterations of each sample, the events, and what each carries."""
        plan = self.plan
        lists: Any = (
            [[] for _ in plan.streams],
            [[] for _ in (*plan.samples, *plan.fetched)],
            [],
            [],
        )
        return self.stage.ahead(
            self.done, self.done + length, self.carried, self.invariants, *lists
        ), *lists

    def _generators(self) -> list[Any]:
        given = dict(zip(self.plan.invariants, self.invariants, strict=True))
        return [
            getattr(node.function, "__self__", None) or given[node.args[0]]
            for node in self.plan.draws
        ]

    def _run_chunk(self, length: int, count: int | None) -> bool:
        """Runs at most so many iterations, and returns whether the loop goes on."""
        plan, first = self.plan, self.done
        generators = (
            self._generators() if plan.draws and self.circuit and self.circuit.can_stop else []
        )
        states = [_state_of(generator) for generator in generators]
        (end, carried, goes_on, error, finish), streams, needs, events, history = self._ahead(
            length
        )
        taken = length = end - first
        needs += [[length - 1] * (end == count) for _ in plan.last_only]
        samples: list[Any] = []
        if self.circuit and length:
            samples, taken = self._step(length, streams, needs)
            if finish and taken == length:
                fetched = zip(plan.fetched, samples[len(plan.samples) :], strict=False)
                carried, goes_on = finish(
                    *(x.get(length - 1, one.node.typed.convert(1)) for one, x in fetched)
                )
                history.append(carried)
            if self.circuit.can_stop and (taken < length or not np.any(self.goes_on)):
                carried, goes_on, error = history[taken - 1], bool(np.any(self.goes_on)), None
        if generators and taken < length:
            # The generators must end as if the surplus iterations had drawn nothing.
            for generator, state in zip(generators, states, strict=True):
                _restore(generator, state)
            self._ahead(taken)
        self.carried, self.done = carried, first + taken
        if self.done == count and plan.last_only:
            self.last_only = [values[length - 1] for values in samples[-len(plan.last_only) :]]
        if events := events[: bisect.bisect_left(events, (taken,))]:
            self.progress.erase()
            self.stage.deferred(events, self.invariants, samples)
        if error is not None:
            raise error
        return goes_on

    def _step(
        self, length: int, streams: list[list[Any]], needs: list[list[int]]
    ) -> tuple[list[Any], int]:
        """Takes some steps. Returns each sample's values by iteration, and the iterations run."""
        circuit, samples = self.circuit, self.plan.all_samples
        rows = (self.launched.time + np.arange(length)) % circuit.rows
        tables = [
            np.zeros(port.type.shape, complex if port.type.dtype.kind == "c" else float)
            for port in circuit.tables
        ]
        for table, values in zip(tables, streams, strict=True):
            table[rows] = values
        self._upload(circuit.tables, tables)
        stopping = [circuit.active, circuit.goes_on, circuit.taken] if circuit.can_stop else []
        self._upload(stopping, [self.goes_on, self.goes_on, 0][: len(stopping)])

        # The samples to read after each number of steps, with their iterations.
        stops: dict[int, list[tuple[Sample, int]]] = collections.defaultdict(list, {length: []})
        dense = [one for one in samples if one.timing is Timing.DENSE]
        for sample, offsets in zip(samples, needs, strict=True):
            is_after = circuit.samples[sample][1]
            for offset in [0] if sample in dense and not is_after else offsets:
                stops[offset + is_after].append((sample, offset))
        recordings = [(circuit.samples[one][0].name, 1) for one in dense]
        origin, reached = self.launched.time - self.done, 0
        for stop in sorted(stops):
            reads = [circuit.samples[one][0].name for one, _ in stops[stop]]
            reads += [port.name for port in stopping] * (stop == length)
            self._send(
                steps=stop - reached, recordings=recordings if stop > reached else [], reads=reads
            )
            reached = stop

        found: dict[Sample, Any] = {one: [] if one in dense else {} for one in samples}
        for stop in sorted(stops):
            values, recorded, _ = self.launched.receive(self.progress, origin)
            for sample, reals in zip(dense, recorded, strict=False):
                found[sample].append(reals)
            for (sample, offset), reals in zip(stops[stop], values, strict=False):
                if sample in dense:
                    found[sample].append(reals[None])
                else:
                    found[sample][offset] = reals
        taken = length
        if stopping:
            self.goes_on, taken = values[-2], int(values[-1].max())
        return [self._by_iteration(one, found[one], taken) for one in samples], taken

    def _by_iteration(self, sample: Sample, found: Any, taken: int) -> Any:
        port = self.circuit.samples[sample][0]
        if sample.timing is Timing.HELD:
            return _Held(self, port)
        if sample.timing is Timing.SPARSE:
            return {
                offset: converted(port, reals) for offset, reals in found.items() if offset < taken
            }
        values = from_reals(np.concatenate(found)[:taken], port.type.dtype)
        return values.tolist() if port.type.form == Form.PYTHON and not port.has_members else values
