"""A stage is one circuit of a compiled function. This file has what all share, and the simplest."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pinion import _native
from pinion._device_array import Stored, from_reals, on_host, to_reals
from pinion._errors import InputError, Place
from pinion._jit.core.builder import MAX_COMPONENTS, Builder, Field
from pinion._jit.core.float16 import is_float16
from pinion._jit.core.graph import Node, Op, Reads, Type
from pinion._jit.passes.liveness import Liveness
from pinion._jit.passes.placement import Placement
from pinion._jit.passes.precision import needs_doubles
from pinion._jit.stages.lowering import Lowering, circuit_nodes
from pinion._jit.stages.pool import Launched, pool
from pinion._progress import Progress

# A result of at most this size is fetched with the reply, and a larger one when it is needed.
MAX_FETCHED_SIZE = 1 << 15
Request = dict[str, Any]


class Settings(NamedTuple):
    runtime: _native.Runtime
    # None leaves the precision to the dtypes.
    is_double: bool | None


class Port(NamedTuple):
    """A named field of a circuit, through which values enter or leave it."""

    name: str
    type: Type
    is_param: bool = False
    has_members: bool = False


class Circuit:
    """A circuit under construction, and the conversions of the values at its ports."""

    def __init__(
        self,
        placement: Placement,
        settings: Settings,
        nodes: list[Node],
        kept: Iterable[Node],
        given: Iterable[Node],
    ) -> None:
        self.placement, self.runtime = placement, settings.runtime
        self.is_double = (
            needs_doubles(nodes, kept, given) if settings.is_double is None else settings.is_double
        )
        self.members = None if placement.batched.isdisjoint(nodes) else placement.members
        self.builder = Builder(self.is_double)
        self.lowering = Lowering(
            self.builder, placement, {}, self.is_double and not settings.is_double
        )
        self.recorded: list[str] = []

    def input(self, type: Type, has_members: bool = False) -> tuple[Port, Field]:
        builder = self.builder
        is_param = not type.shape and not has_members
        declare: Any = builder.state if has_members else builder.sensor
        name, field = builder.param(type) if is_param else declare(builder.zeros(type))
        return self._with_storage(Port(name, type, is_param, has_members)), field

    def add_inputs(self, nodes: Iterable[Node]) -> list[Port]:
        ports = []
        for node in nodes:
            port, self.lowering.fields[node] = self.input(
                node.typed, node in self.placement.batched
            )
            ports.append(port)
        return ports

    def state(self, type: Type, initial: Field | None = None) -> tuple[Port, _native.State]:
        name, state = self.builder.state(initial or self.builder.zeros(type))
        return self._with_storage(Port(name, type, False, self.members is not None)), state

    def _with_storage(self, port: Port) -> Port:
        """Keeps an array of float16 in 16 bits."""
        if is_float16(port.type) and (port.type.shape or port.has_members):
            self.builder.store_as_float16(port.name)
        return port

    def probe(self, type: Type, value: Field) -> Port:
        if is_float16(type):
            value = self.builder.rounded_to_float16(value)
        return Port(self.builder.probe(value), type, False, self.members is not None)

    @functools.cached_property
    def finished(self) -> tuple[bytes, _native.Circuit]:
        circuit = self.builder.circuit
        circuit.expect_recordings(dict.fromkeys(self.recorded, 1))
        self.builder.note(None, self.recorded, self.members)
        return self.builder.key, circuit if self.members is None else circuit.with_members(
            self.members
        )

    def launch(self) -> Launched:
        key, circuit = self.finished
        return pool().take((self.runtime, key), lambda: Launched(self.runtime, circuit))

    def describe(self) -> str:
        """Returns the runtime's account of the circuit, without the fields' made-up names."""
        head, _, rest = self.runtime.describe(self.finished[1]).partition("fields:\n")
        return head + "".join(
            itertools.dropwhile(lambda line: line[0] == " ", rest.splitlines(True))
        )

    def uploads(self, launched: Launched, ports: Sequence[Port], values: Sequence[Any]) -> Request:
        sets, copies = {}, {}
        for port, value in zip(ports, values, strict=True):
            if port.is_param:
                sets[port.name] = to_reals(on_host(value), True)
                continue
            if port.has_members and len(getattr(value, "shape", ())) == len(port.type.shape):
                value = np.broadcast_to(on_host(value), (self.members or 0, *port.type.shape))
            if type(value) is Stored:
                copies[port.name] = value.reals
            else:
                launched.borrowed.append(
                    to_reals(
                        np.asarray(value, port.type.dtype if port.type.dtype.kind == "c" else None),
                        self.is_double,
                    )
                )
                copies[port.name] = _native.StoredArray.borrow(launched.borrowed[-1])
        return {"sets": sets, "copies": copies}

    def downloads(self, ports: Sequence[Port], is_final: bool = True) -> Request:
        """`is_final` says that the values are a stage's results, which may stay on the device."""
        kept = [port.name for port in ports if self.is_kept(port, is_final)]
        return {"reads": [port.name for port in ports if port.name not in kept], "keeps": kept}

    def is_kept(self, port: Port, is_final: bool = True) -> bool:
        is_large = port.type.size * (self.members or 1) > MAX_FETCHED_SIZE
        return bool(port.type.shape) and (is_large or (is_final and self.placement.stays_on_device))

    def is_shared(self, node: Node) -> bool:
        """Whether an ensemble gives a node's value for each member, though all are the same."""
        return self.members is not None and node not in self.placement.batched

    def received(
        self, ports: Sequence[Port], reads: list[Any], kept: list[Any], is_final: bool = True
    ) -> list[Any]:
        """Returns the values that a request with `downloads(ports)` has given."""
        fetched, stored = iter(reads), iter(kept)
        members = () if self.members is None else (self.members,)
        return [
            Stored(next(stored), (*members, *port.type.shape), port.type.dtype, self.is_double)
            if self.is_kept(port, is_final)
            else converted(port, next(fetched))
            for port in ports
        ]


def converted(port: Port, reals: Any) -> Any:
    values = from_reals(reals, port.type.dtype)
    return values if port.type.is_array or port.has_members else port.type.convert(values[()])


def shared_value(port: Port, values: Any) -> Any:
    """Drops the axis of members from a value that they all share."""
    return port.type.convert(on_host(values)[0])


class Stage:
    """Runs a circuit, given the values of `inputs`, and returns those of `outputs`."""

    inputs: list[Node]
    outputs: list[Node]
    title: str

    def build(self) -> None:
        raise NotImplementedError

    def describe(self) -> str:
        raise NotImplementedError

    def __call__(self, *values: Any) -> Sequence[Any]:
        raise NotImplementedError


def lines_of(places: Iterable[Place]) -> str:
    by_file: dict[str, set[int]] = {}
    for file, line in places:
        by_file.setdefault(file.rpartition("/")[2], set()).add(line)
    return ", ".join(
        f"{file}:{min(x)}" + (f"-{max(x)}" if len(x) > 1 else "") for file, x in by_file.items()
    )


class FusedStage(Stage):
    """Computes nodes that stand in no loop. Those of one shape are one probe, and share work."""

    def __init__(
        self,
        placement: Placement,
        settings: Settings,
        outputs: list[Node],
        is_leaf: Callable[[Node], bool],
    ) -> None:
        self.placement, self.settings = placement, settings
        alike: dict[Any, list[Node]] = {}
        for node in outputs:
            key = node if node.dtype.kind == "c" else (node.shape, is_float16(node.type))
            alike.setdefault(key, []).append(node)
        self._groups = [
            nodes[first : first + MAX_COMPONENTS]
            for nodes in alike.values()
            for first in range(0, len(nodes), MAX_COMPONENTS)
        ]
        self.outputs = [node for group in self._groups for node in group]
        self.nodes = circuit_nodes(placement, outputs, is_leaf)
        self.inputs = [node for node in self.nodes if is_leaf(node) and node.op is not Op.CONSTANT]
        self.title = "the work at " + lines_of(
            node.place for node in self.nodes if not is_leaf(node)
        )

    def build(self) -> None:
        self._circuit = circuit = Circuit(
            self.placement, self.settings, self.nodes, self.outputs, self.inputs
        )
        self._inputs = circuit.add_inputs(self.inputs)
        self._probes = []
        for group in self._groups:
            fields = [circuit.lowering.field(node) for node in group]
            joined = circuit.builder.call("vector_field", fields) if group[1:] else fields[0]
            self._probes.append(circuit.probe(group[0].typed, joined))
        self._downloads = circuit.downloads(self._probes)

    def describe(self) -> str:
        lines = self._circuit.describe().splitlines(True)
        return "".join(line for line in lines if not line.startswith("time blocking"))

    def __call__(self, *values: Any) -> Sequence[Any]:
        circuit = self._circuit
        launched = circuit.launch()
        try:
            launched.send(**circuit.uploads(launched, self._inputs, values), **self._downloads)
            with Progress(None) as progress:
                reads, _, kept = launched.receive(progress, launched.time)
        finally:
            launched.give_back()
        ports: list[Port] = []
        parts: tuple[list[Any], list[Any]] = ([], [])
        given = iter(reads), iter(kept)
        for probe, group in zip(self._probes, self._groups, strict=True):
            is_kept = circuit.is_kept(probe)
            whole = next(given[is_kept])
            for k, node in enumerate(group):
                ports.append(probe._replace(type=node.typed))
                part = (
                    whole if len(group) == 1 else whole.component(k) if is_kept else whole[..., k]
                )
                parts[is_kept].append(part)
        return circuit.received(ports, *parts)


def upload(values: NDArray[Any], settings: Settings) -> Stored | NDArray[Any]:
    """Copies an array to the device. One without cells or axes stays on the host."""
    type = Type.of(values)
    if type is None:
        raise InputError(
            f"a device cannot hold an array of {values.dtype}; convert it with .astype"
        )
    if not values.size or not values.ndim:
        return values.copy()
    node = Node(Op.INPUT, type, None, (), {}, None, Place("", 0), (), None, Reads.ARGUMENT, [])
    placement = Placement(Liveness([], []), {}, None)
    placement.stays_on_device = True
    circuit = Circuit(placement, settings, [node], [node], [node])
    ports = circuit.add_inputs([node])
    launched = circuit.launch()
    try:
        launched.send(**circuit.uploads(launched, ports, [values]), **circuit.downloads(ports))
        reads, _, kept = launched.receive(Progress(None), 0)
    finally:
        launched.give_back()
    stored: Stored = circuit.received(ports, reads, kept)[0]
    return stored
