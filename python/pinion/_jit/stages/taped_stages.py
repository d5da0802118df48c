"""Runs the stages whose inputs a gradient reaches, and notes how to go back over each."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from pinion._device_array import Stored, on_host, real_dtype
from pinion._jit.core.graph import Node
from pinion._jit.core.tape import Cotangents, Entry, Tape, Tracked, untracked
from pinion._jit.stages.pullbacks import Query, plan_of, pull_back
from pinion._jit.stages.stages import Circuit, FusedStage, Port, Settings, Stage, upload
from pinion._jit.stages.step_circuit import ReplayCircuit
from pinion._jit.stages.stepping import Observer, SteppedStage

# A larger array goes to the device once, for all the circuits that read it.
MAX_COPIED_SIZE = 1 << 18


def _tape_of(values: Sequence[Any]) -> Tape | None:
    return next((value.tape for value in values if type(value) is Tracked), None)


def _saved(value: Any, settings: Settings, is_double: bool) -> Any:
    """Returns a value that no later change to its array can reach."""
    value = untracked(value)
    if not isinstance(value, np.ndarray):
        return value
    if value.size <= MAX_COPIED_SIZE or value.dtype.kind not in "fc":
        return value.copy()
    if value.dtype != np.float16:
        value = value.astype(real_dtype(value.dtype, is_double), copy=False)
    return upload(value, settings._replace(is_double=is_double))


def _fetched(value: Any) -> Any:
    is_stored = type(value) is Tracked and type(value.value) is Stored
    return value.holding(value.value.fetch()) if is_stored else value


def _with_cotangents(
    ports: Sequence[Port], values: Sequence[Any], cotangents: Cotangents
) -> tuple[list[Port], list[Any]]:
    pairs = zip(ports, values, strict=True)
    reached = [(port, x) for port, x in pairs if type(x) is Tracked and x in cotangents]
    return [port for port, _ in reached], [cotangents.take(x) for _, x in reached]


def _tracked_among(ports: Sequence[Port], values: Sequence[Any]) -> dict[Port, Tracked]:
    return {port: x for port, x in zip(ports, values, strict=True) if type(x) is Tracked}


class TapedStage(Stage):
    def __init__(self, stage: Stage, active: set[Node]) -> None:
        self.inputs, self.outputs, self.title = stage.inputs, stage.outputs, stage.title
        self._stage, self._active = stage, active

    def build(self) -> None:
        self._stage.build()

    def describe(self) -> str:
        return self._stage.describe()

    def _tracked(self, results: Sequence[Any], tape: Tape) -> list[Any]:
        return [
            Tracked(value, tape) if node in self._active and type(value) is not Tracked else value
            for node, value in zip(self.outputs, results, strict=True)
        ]


class TapedFusedStage(TapedStage):
    def __init__(self, stage: FusedStage) -> None:
        super().__init__(stage, stage.placement.active)
        self.stage = stage

    @functools.cached_property
    def _replay(self) -> tuple[Circuit, list[Port], list[Port]]:
        stage = self.stage
        circuit = Circuit(stage.placement, stage.settings, stage.nodes, self.outputs, self.inputs)
        inputs = circuit.add_inputs(self.inputs)
        probes = [circuit.probe(x.typed, circuit.lowering.field(x)) for x in self.outputs]
        return circuit, inputs, probes

    def __call__(self, *values: Any) -> Sequence[Any]:
        tape = _tape_of(values)
        if tape is None:
            return self.stage(*values)
        saved = self.save(values)
        return self.note(tape, values, saved, self.stage(*saved))

    def save(self, values: Sequence[Any]) -> list[Any]:
        return [_saved(x, self.stage.settings, self._replay[0].is_double) for x in values]

    def note(
        self, tape: Tape, values: Sequence[Any], saved: Sequence[Any], results: Sequence[Any]
    ) -> list[Any]:
        """Notes that the stage has given `results`, and returns them with their tracking."""
        results = self._tracked(results, tape)

        def go_back(cotangents: Cotangents) -> None:
            circuit, inputs, probes = self._replay
            outputs, seeds = _with_cotangents(probes, results, cotangents)
            wrt = _tracked_among(inputs, values)
            if outputs:
                found = pull_back(circuit, Query(inputs, list(wrt), outputs), tape, saved, seeds)
                for value, cotangent in zip(wrt.values(), found, strict=True):
                    cotangents.add(value, cotangent)

        tape.entries.append(go_back)
        return results


class _TrackedSamples:
    """Stands for one sample's values in a chunk, and notes those that are used."""

    def __init__(
        self, values: Any, first: int, used: list[tuple[int, Tracked]], tape: Tape
    ) -> None:
        self._values, self._first, self._used, self._tape = values, first, used, tape

    def __getitem__(self, offset: int) -> Tracked:
        tracked = Tracked(self._values[offset], self._tape)
        self._used.append((self._first + offset, tracked))
        return tracked


class _LoopLog(Observer):
    """Keeps the streams of one run of a loop, and tracks its samples."""

    def __init__(self, stage: SteppedStage, tape: Tape) -> None:
        self._plan, self._tape = stage.plan, tape
        self.streams: list[list[Any]] = [[] for _ in stage.plan.streams]
        self.samples: list[list[tuple[int, Tracked]]] = [[] for _ in stage.plan.all_samples]
        # The entries of the deferred effects, which come after that of the whole loop.
        self.later: list[Entry] = []

    def sending(self, streams: list[list[Any]]) -> list[list[Any]]:
        for kept, values in zip(self.streams, streams, strict=True):
            # The host may have run ahead of the step at which the device paused.
            kept[self.steps :] = values
        return [list(map(untracked, values)) for values in streams]

    def received(self, samples: list[Any]) -> list[Any]:
        active = self._plan.placement.active
        return [
            _TrackedSamples(values, self.steps, used, self._tape) if one.node in active else values
            for one, values, used in zip(self._plan.all_samples, samples, self.samples, strict=True)
        ]

    @contextlib.contextmanager
    def deferring(self) -> Iterator[None]:
        earlier, self._tape.entries = self._tape.entries, self.later
        try:
            yield
        finally:
            self._tape.entries = earlier


class TapedSteppedStage(TapedStage):
    def __init__(self, stage: SteppedStage) -> None:
        super().__init__(stage, stage.plan.placement.active)
        self.stage = stage

    @functools.cached_property
    def _replay(self) -> ReplayCircuit:
        stage = self.stage
        return ReplayCircuit(stage.plan, stage.settings, stage.given, stage.copied)

    @functools.cached_property
    def _final_ports(self) -> list[Port]:
        return [self._replay.states[slot] for slot in self.stage.wanted]

    def plan(self, steps: int, memory: int | None) -> Any:
        """Returns how the gradient would run, if everything that may get a cotangent does."""
        circuit, stage, active = self._replay, self.stage, self._active

        def among(ports: Sequence[Port], nodes: Sequence[Node]) -> list[Port]:
            return [port for port, node in zip(ports, nodes, strict=True) if node in active]

        query = Query(
            circuit.inputs,
            among([*circuit.inputs, *circuit.tables], [*stage.groups[1], *stage.plan.streams]),
            among(self._final_ports, [slot.result for slot in stage.wanted]),
            circuit.tables,
            among([x for x, _ in circuit.samples.values()], [x.node for x in circuit.samples]),
        )
        return plan_of(circuit, query, steps, memory)

    def __call__(self, *values: Any) -> Sequence[Any]:
        tape, stage = _tape_of(values), self.stage
        if tape is None or not stage.circuit:
            return stage(*values)
        groups = stage.grouped(values)
        uploads = groups[1]
        groups[1] = [_saved(x, stage.settings, stage.circuit.is_double) for x in uploads]
        # The host reads rows of these at each step.
        groups[-1] = list(map(_fetched, groups[-1]))
        if tape.memory is not None and groups[0][1:]:
            self.plan(max(int(groups[0][1]), 0), tape.memory)
        log = _LoopLog(stage, tape)
        results = self._tracked(stage.run(groups, log), tape)
        finals = results[len(results) - len(stage.wanted) :]
        tape.entries += [
            functools.partial(self._go_back, tape, uploads, groups[1], log, finals),
            *log.later,
        ]
        return results

    def _go_back(
        self,
        tape: Tape,
        uploads: list[Any],
        saved: list[Any],
        log: _LoopLog,
        finals: list[Any],
        cotangents: Cotangents,
    ) -> None:
        circuit, steps = self._replay, log.steps
        outputs, seeds = _with_cotangents(self._final_ports, finals, cotangents)
        samples: dict[Port, dict[int, Any]] = {}
        for (port, _), used in zip(circuit.samples.values(), log.samples, strict=True):
            for step, sample in used:
                if (term := on_host(cotangents.take(sample))) is not None:
                    rows = samples.setdefault(port, {})
                    rows[step] = rows[step] + term if step in rows else term
        streams = dict(zip(circuit.tables, (x[:steps] for x in log.streams), strict=True))
        series = [port for port, rows in streams.items() if _tape_of(rows)]
        wrt = _tracked_among(circuit.inputs, uploads)
        if not (outputs or samples) or not (wrt or series):
            return
        found = pull_back(
            circuit,
            Query(circuit.inputs, [*wrt, *series], outputs, circuit.tables, list(samples)),
            tape,
            saved,
            seeds,
            steps,
            [(range(steps), list(map(untracked, rows))) for rows in streams.values()],
            [(list(rows), list(rows.values())) for rows in samples.values()],
        )
        for value, cotangent in zip(wrt.values(), found, strict=False):
            cotangents.add(value, cotangent)
        for port, table in zip(series, found[len(wrt) :], strict=True):
            for value, cotangent in zip(streams[port], on_host(table), strict=False):
                cotangents.add(value, cotangent)
