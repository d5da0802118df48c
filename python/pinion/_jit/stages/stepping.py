"""Runs a loop as the steps of a simulation, in chunks if the host takes part."""

from __future__ import annotations

import bisect
import contextlib
import operator
import random
import time
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pinion._device_array import on_host
from pinion._jit.core.graph import Loop, Node, Op
from pinion._jit.passes.placement import Placement
from pinion._jit.stages.code import Taper
from pinion._jit.stages.stages import Settings, Stage, lines_of, shared_value
from pinion._jit.stages.step_circuit import StepCircuit, made_inputs
from pinion._jit.stages.step_code import Ahead, Lists, write_ahead, write_deferred
from pinion._jit.stages.step_device import StepDevice
from pinion._jit.stages.step_plan import StepPlan, Timing
from pinion._progress import Progress

# Chunks last about so long, so that what the loop prints appears in time.
CHUNK_SECONDS = 0.1
FIRST_CHUNK, MAX_CHUNK = 240, 1 << 16
# A chunk of a multiple of this many steps is a whole number of most launches.
CHUNK_UNIT = 24
# Where the device decides when to stop, a chunk is at most a quarter of the steps so far.
SURPLUS_DIVISOR, FIRST_UNCERTAIN_CHUNK = 4, 8
MAX_RECORDED_SIZE = 1 << 24
MAX_QUIET_DRAW = 64


class Observer:
    """Sees what passes between the host and the device in one run of a loop."""

    # The iterations that have run.
    steps = 0

    def sending(self, streams: list[list[Any]]) -> list[list[Any]]:
        """Takes the streams of a chunk, and returns them as the device is to get them."""
        return streams

    def received(self, samples: list[Any]) -> list[Any]:
        """Takes the samples of that chunk, and returns them as its effects are to get them."""
        return samples

    def deferring(self) -> contextlib.AbstractContextManager[None]:
        return contextlib.nullcontext()


class SteppedStage(Stage):
    def __init__(
        self,
        placement: Placement,
        settings: Settings,
        loop: Loop,
        is_leaf: Callable[[Node], bool],
        taper: Taper,
    ) -> None:
        self._taper = taper
        self.settings, self.title = settings, f"the loop at {lines_of([loop.place])}"
        self.plan = plan = StepPlan(placement, loop, is_leaf)
        # The slots whose first values are copied in. A reset computes those of the others.
        self.copied, given = [], plan.given
        for slot in plan.device_slots:
            numbers = made_inputs(plan, slot)
            if numbers is None or numbers == [slot.initial]:
                self.copied.append(slot)
            else:
                given = given + numbers
        self.given = list(dict.fromkeys(given))
        self.groups = [
            [loop.starts] if loop.count is None else [loop.starts, loop.count],
            [*self.given, *(slot.initial for slot in self.copied)],
            [slot.initial for slot in plan.host_slots],
            [slot.initial for slot in plan.last_only],
            plan.invariants,
        ]
        self.inputs = [node for group in self.groups for node in group]
        used = [slot for slot in plan.device_slots if slot.result in placement.live]
        self.wanted = [slot for slot in used if slot.result.op is Op.RESULT]
        self.outputs = [slot.result for slot in (*plan.host_slots, *plan.last_only, *self.wanted)]

    def build(self) -> None:
        plan = self.plan
        self.ahead, self.deferred = (
            write_ahead(plan, self._taper),
            write_deferred(plan, self._taper),
        )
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

    def describe(self) -> str:
        if not self.circuit:
            return "It has only numbers, which the host computes.\n"
        text, streams = self.circuit.describe(), self.plan.streams
        if streams:
            text += f"sent by the host for each step: {lines_of(x.place for x in streams)}\n"
        for sample in self.plan.all_samples:
            if sample.timing is not Timing.DENSE:
                takers = [x for x, taken in self.plan.sampled.items() if sample in taken.values()]
                lines = lines_of(node.place for node in takers or [sample.node])
                text += f"each sample of {lines} ends a launch\n"
        return text

    def grouped(self, values: Sequence[Any]) -> list[list[Any]]:
        given = iter(values)
        return [[next(given) for _ in group] for group in self.groups]

    def __call__(self, *values: Any) -> Sequence[Any]:
        return self.run(self.grouped(values), Observer())

    def run(self, groups: list[list[Any]], observer: Observer) -> Sequence[Any]:
        controls, uploads, *hosts = groups
        starts = on_host(controls[0])
        count = max(operator.index(controls[1]), 0) if controls[1:] else None
        with Progress(count) as progress:
            if not self.circuit:
                return Chunks(self, None, observer, progress, count, *hosts).run(starts)
            launched = self.circuit.launch()
            try:
                device = StepDevice(self.circuit, launched, progress, uploads, starts)
                numbers, steps = [], count or 0
                if self.plan.has_host_work or self.plan.last_only or count is None:
                    chunks = Chunks(self, device, observer, progress, count, *hosts)
                    numbers, steps = chunks.run(starts), 0
                reads, _, kept = device.ask(steps=steps, **self.downloads)
                observer.steps += steps
            finally:
                launched.give_back()
        states = self.circuit.received(self.ports, reads, kept)
        for k, slot in enumerate(self.wanted):
            if self.circuit.is_shared(slot.result):
                states[k] = shared_value(self.ports[k], states[k])
        return [*numbers, *states]


def _state_of(generator: Any) -> Any:
    if isinstance(generator, np.random.Generator):
        return generator.bit_generator.state
    return generator.getstate() if isinstance(generator, random.Random) else generator.get_state()


def _restore(generator: Any, state: Any) -> None:
    if isinstance(generator, np.random.Generator):
        generator.bit_generator.state = state
    else:
        (generator.setstate if isinstance(generator, random.Random) else generator.set_state)(state)


class Chunks:
    """One run of a loop in which the host takes part."""

    def __init__(
        self,
        stage: SteppedStage,
        device: StepDevice | None,
        observer: Observer,
        progress: Progress,
        count: int | None,
        carried: list[Any],
        last_only: list[Any],
        invariants: list[Any],
    ) -> None:
        self.stage, self.plan, self.device = stage, stage.plan, device
        self.observer, self.progress, self.count = observer, progress, count
        self.carried, self.last_only = tuple(carried), last_only
        self.invariants = [on_host(value) for value in invariants]
        self.can_stop = device is not None and device.circuit.can_stop
        self.done = 0

    def _longest(self) -> int:
        """Returns the most iterations whose streams and samples fit their memory."""
        if not self.device:
            return MAX_CHUNK
        circuit = self.device.circuit
        dense = sum(x.node.typed.size for x in self.plan.all_samples if x.timing is Timing.DENSE)
        longest = max(1, MAX_RECORDED_SIZE // max(1, dense * (circuit.members or 1)))
        return min(longest, circuit.rows if self.plan.streams else MAX_CHUNK)

    def run(self, starts: Any) -> list[Any]:
        """Returns the last values of the numbers that the host has."""
        longest, timely, since_pause = self._longest(), FIRST_CHUNK, 0
        goes_on = bool(np.any(starts))
        while goes_on and self.done != self.count:
            length = min(longest, timely, timely if self.count is None else self.count - self.done)
            if self.can_stop:
                length = min(length, max(FIRST_UNCERTAIN_CHUNK, since_pause // SURPLUS_DIVISOR))
            start, before = time.monotonic(), self.done
            goes_on, has_paused = self._run_chunk(length)
            since_pause = 0 if has_paused else since_pause + self.done - before
            rate = (self.done - before) / max(time.monotonic() - start, 1e-6)
            timely = min(4 * timely, int(CHUNK_SECONDS * rate))
            timely = max(1, timely // CHUNK_UNIT) * CHUNK_UNIT
            if self.progress.is_due():
                self.progress.draw(self.done)
        return [*self.carried, *self.last_only]

    def _ahead(self, length: int) -> tuple[Ahead, Lists]:
        lists = Lists([[] for _ in self.plan.streams], [[] for _ in self.plan.all_samples], [], [])
        return self.stage.ahead(
            self.done, self.done + length, self.carried, self.invariants, lists
        ), lists

    def _generators(self) -> list[Any]:
        """Returns the random generators that the host may run ahead of the device's last step."""
        given = dict(zip(self.plan.invariants, self.invariants, strict=True))
        draws = self.plan.draws if self.can_stop else []
        return [getattr(node.function, "__self__", None) or given[node.args[0]] for node in draws]

    def _run_chunk(self, length: int) -> tuple[bool, bool]:
        """Returns whether the loop goes on, and whether the device has stopped before the host."""
        plan = self.plan
        states = [(generator, _state_of(generator)) for generator in self._generators()]
        (end, carried, goes_on, error, finish), lists = self._ahead(length)
        taken = length = end - self.done
        first_last = len(plan.all_samples) - len(plan.last_only)
        if end == self.count:
            lists.needs[first_last:] = [[length - 1] for _ in plan.last_only]
        samples: list[Any] = []
        if self.device and length:
            streams = self.observer.sending(lists.streams)
            samples, taken = self.device.step(length, streams, lists.needs)
            samples = self.observer.received(samples)
            if finish and taken == length:
                pairs = zip(plan.fetched, samples[len(plan.samples) : first_last], strict=True)
                carried, goes_on = finish(*(x.get(length - 1, one.stand_in) for one, x in pairs))
                lists.history.append(carried)
            if self.can_stop and (taken < length or not np.any(self.device.goes_on)):
                carried, error = lists.history[taken - 1], None
                goes_on = bool(np.any(self.device.goes_on))
        if states and taken < length:
            # The generators must end as if the surplus iterations had drawn nothing.
            for generator, state in states:
                _restore(generator, state)
            self._ahead(taken)
        self.carried, self.done = carried, self.done + taken
        self.observer.steps = self.done
        if self.done == self.count:
            self.last_only = [values[length - 1] for values in samples[first_last:]]
        if events := lists.events[: bisect.bisect_left(lists.events, (taken,))]:
            self.progress.erase()
            with self.observer.deferring():
                self.stage.deferred(events, self.invariants, samples)
        if error is not None:
            raise error
        return goes_on, taken < length
