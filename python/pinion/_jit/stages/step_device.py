"""The device's side of one run of a stepped loop: its requests, and the samples that it gets."""

from __future__ import annotations

import collections
from typing import Any

import numpy as np

from pinion._device_array import from_reals, on_host, real_dtype, to_reals
from pinion._jit.core.graph import Form
from pinion._jit.stages.pool import Launched
from pinion._jit.stages.stages import Port, converted, shared_value
from pinion._jit.stages.step_circuit import StepCircuit
from pinion._jit.stages.step_plan import Sample, Timing
from pinion._progress import Progress


class _Held:
    """Reads a sample if an effect asks for it. The device has then paused at that iteration."""

    def __init__(self, device: StepDevice, port: Port) -> None:
        self.device, self.port = device, port

    def __getitem__(self, _: int) -> Any:
        return converted(self.port, self.device.ask(reads=[self.port.name])[0][0])


class StepDevice:
    def __init__(
        self,
        circuit: StepCircuit,
        launched: Launched,
        progress: Progress,
        values: list[Any],
        starts: Any,
    ) -> None:
        self.circuit, self.launched, self.progress = circuit, launched, progress
        # Whether the loop goes on, as far as the device decides. Each member of `vmap` has its own.
        self.goes_on = starts
        # What the next request must send first.
        self._unsent = circuit.uploads(launched, circuit.inputs, values)
        self._unsent["reset"] = circuit.needs_reset
        if circuit.needs_reset:
            launched.time = 0
        self._origin = launched.time

    def _send(self, **request: Any) -> None:
        self.launched.send(**self._unsent, **request)
        self._unsent = {}

    def _upload(self, ports: list[Port], values: list[Any]) -> None:
        copies = self.circuit.uploads(self.launched, ports, values)["copies"]
        self._unsent.setdefault("copies", {}).update(copies)

    def ask(self, **request: Any) -> tuple[list[Any], list[Any], list[Any]]:
        self._send(**request)
        return self.launched.receive(self.progress, self._origin)

    def _upload_streams(self, streams: list[list[Any]]) -> None:
        for port, values in zip(self.circuit.tables, streams, strict=True):
            table = np.zeros(port.type.shape, real_dtype(port.type.dtype, self.circuit.is_double))
            table[(self.launched.time + np.arange(len(values))) % len(table)] = values
            self._upload([port], [table])

    def _stops(self, length: int, needs: list[list[int]]) -> dict[int, list[tuple[Sample, int]]]:
        """Returns the samples to read after each number of steps, with their iterations."""
        stops: dict[int, list[tuple[Sample, int]]] = {length: []}
        for (sample, (_, is_after)), offsets in zip(
            self.circuit.samples.items(), needs, strict=True
        ):
            # A recording has no sample from before its first step.
            for offset in [0] if sample.timing is Timing.DENSE and not is_after else offsets:
                stops.setdefault(offset + is_after, []).append((sample, offset))
        return dict(sorted(stops.items()))

    def step(
        self, length: int, streams: list[list[Any]], needs: list[list[int]]
    ) -> tuple[list[Any], int]:
        """Takes some steps. Returns each sample's values by iteration, and the iterations run."""
        circuit = self.circuit
        self._upload_streams(streams)
        if circuit.can_stop:
            self._upload(
                [circuit.active, circuit.goes_on, circuit.taken], [self.goes_on, self.goes_on, 0]
            )
        dense = [sample for sample in circuit.samples if sample.timing is Timing.DENSE]
        found: dict[Sample, Any] = {x: [] if x in dense else {} for x in circuit.samples}
        waiting: collections.deque[list[tuple[Sample, int]]] = collections.deque()
        reached = 0
        for stop, due in self._stops(length, needs).items():
            request = circuit.downloads(self._ports(due), is_final=False)
            if circuit.can_stop and stop == length:
                request["reads"] += [circuit.goes_on.name, circuit.taken.name]
            recordings = [(circuit.samples[x][0].name, 1) for x in dense if stop > reached]
            self._send(steps=stop - reached, recordings=recordings, **request)
            reached = stop
            waiting.append(due)
            # Each large sample takes the device's memory until it has been fetched.
            while waiting and (stop == length or (request["keeps"] and len(waiting) > 1)):
                reads = self._receive(waiting.popleft(), dense, found)
        taken = length
        if circuit.can_stop:
            self.goes_on, taken = reads[-2], int(reads[-1].max())
        return [
            self._by_iteration(sample, values, taken) for sample, values in found.items()
        ], taken

    def _ports(self, due: list[tuple[Sample, int]]) -> list[Port]:
        return [self.circuit.samples[sample][0] for sample, _ in due]

    def _receive(
        self, due: list[tuple[Sample, int]], dense: list[Sample], found: dict[Sample, Any]
    ) -> list[Any]:
        """Adds the samples of the oldest request to `found`, and returns all its reads."""
        reads, recorded, kept = self.launched.receive(self.progress, self._origin)
        for sample, reals in zip(dense, recorded, strict=False):
            found[sample].append(reals)
        values = self.circuit.received(self._ports(due), reads, kept, is_final=False)
        for (sample, offset), value in zip(due, map(on_host, values), strict=True):
            if sample in dense:
                found[sample].append(to_reals(value, self.circuit.is_double)[None])
            else:
                found[sample][offset] = value
        return reads

    def _by_iteration(self, sample: Sample, found: Any, taken: int) -> Any:
        port = self.circuit.samples[sample][0]
        is_shared = self.circuit.is_shared(sample.node)
        if sample.timing is Timing.SPARSE and is_shared:
            return {offset: shared_value(port, value) for offset, value in found.items()}
        if sample.timing is not Timing.DENSE:
            return _Held(self, port) if sample.timing is Timing.HELD else found
        values = from_reals(np.concatenate(found)[:taken], port.type.dtype)
        if is_shared:
            return [shared_value(port, value) for value in values]
        return values.tolist() if port.type.form == Form.PYTHON and not port.has_members else values
