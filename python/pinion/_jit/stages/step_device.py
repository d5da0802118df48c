"""The device's side of one run of a stepped loop: its requests, and the samples that it gets."""

from __future__ import annotations

from typing import Any

import numpy as np

from pinion._device_array import from_reals, real_dtype
from pinion._jit.core.graph import Form
from pinion._jit.stages.pool import Launched
from pinion._jit.stages.stages import Port, converted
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
        names = {sample: port.name for sample, (port, _) in circuit.samples.items()}
        dense = [sample for sample in names if sample.timing is Timing.DENSE]
        stops, reached = self._stops(length, needs), 0
        for stop, due in stops.items():
            reads = [names[sample] for sample, _ in due]
            if circuit.can_stop and stop == length:
                reads += [circuit.goes_on.name, circuit.taken.name]
            recordings = [(names[sample], 1) for sample in dense if stop > reached]
            self._send(steps=stop - reached, recordings=recordings, reads=reads)
            reached = stop

        found: dict[Sample, Any] = {sample: [] if sample in dense else {} for sample in names}
        for due in stops.values():
            values, recorded, _ = self.launched.receive(self.progress, self._origin)
            for sample, reals in zip(dense, recorded, strict=False):
                found[sample].append(reals)
            for (sample, offset), reals in zip(due, values, strict=False):
                if sample in dense:
                    found[sample].append(reals[None])
                else:
                    found[sample][offset] = reals
        taken = length
        if circuit.can_stop:
            self.goes_on, taken = values[-2], int(values[-1].max())
        return [self._by_iteration(sample, found[sample], taken) for sample in names], taken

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
