"""Passes cotangents back through the circuit of a stage."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pinion import _native
from pinion._device_array import Stored, on_host, real_dtype, to_reals
from pinion._jit.core.tape import Tape, cotangent_dtype
from pinion._jit.passes.activity import has_branches
from pinion._jit.stages.pool import Pooled, pool
from pinion._jit.stages.stages import MAX_FETCHED_SIZE, Circuit, Port
from pinion._process import process
from pinion._watching import GradientReport, watched

# For a stream or a sample, some iterations and a value for each.
Rows = tuple[Sequence[int], Sequence[Any]]


class Query(NamedTuple):
    """Says which derivative of a circuit is wanted."""

    inputs: Sequence[Port]
    wrt: Sequence[Port]
    outputs: Sequence[Port]
    streams: Sequence[Port] = ()
    samples: Sequence[Port] = ()


class _Pullback(Pooled):
    def __init__(self, *arguments: Any) -> None:
        self.native = process().interruptibly(functools.partial(_native.Pullback, *arguments))
        self.bytes = 0

    def close(self) -> None:
        self.native.close()


@contextlib.contextmanager
def _lent(circuit: Circuit, query: Query) -> Iterator[_Pullback]:
    def names(ports: Sequence[Port]) -> tuple[str, ...]:
        return tuple(port.name for port in ports)

    key, built = circuit.finished
    given = [port for port in query.inputs if not port.is_param]
    arguments = (
        *map(names, (query.outputs, query.samples, query.wrt, given, query.streams)),
        has_branches(circuit.placement.active),
    )
    pullback = pool().take(
        (circuit.runtime, key, arguments), lambda: _Pullback(circuit.runtime, built, *arguments)
    )
    # One that fails or is interrupted may still be at work, and so is not lent again.
    yield pullback
    pool().give_back(pullback)


def plan_of(circuit: Circuit, query: Query, steps: int, memory: int | None) -> GradientReport:
    """Returns how a pullback would run, and refuses a budget that is too small."""
    with _lent(circuit, query) as pullback:
        plan = functools.partial(pullback.native.plan, steps, memory)
        return GradientReport.of(process().interruptibly(plan))


def _as_reals(port: Port, values: Any, is_double: bool) -> NDArray[Any]:
    values = np.asarray(values, port.type.dtype if port.type.dtype.kind == "c" else None)
    return to_reals(values if port.type.dtype.kind == "c" else values.real, is_double)


def pull_back(
    circuit: Circuit,
    query: Query,
    tape: Tape,
    inputs: Sequence[Any],
    cotangents: Sequence[Any],
    steps: int = 0,
    streams: Sequence[Rows] = (),
    samples: Sequence[Rows] = (),
) -> list[Any]:
    """Returns the cotangents of `query.wrt`. That of a stream has a row for each iteration."""
    is_double = circuit.is_double
    borrowed: list[NDArray[Any]] = []

    def stored(port: Port, value: Any) -> _native.StoredArray:
        if type(value) is Stored:
            return value.reals
        borrowed.append(_as_reals(port, value, is_double))
        return _native.StoredArray.borrow(borrowed[-1])

    def tables(ports: Sequence[Port], all_rows: Sequence[Rows]) -> dict[str, Any]:
        return {
            port.name: (steps, _as_reals(port, values, is_double).reshape(-1, *port.type.shape))
            for port, (steps, values) in zip(ports, all_rows, strict=True)
        }

    pairs = list(zip(query.inputs, inputs, strict=True))
    arguments = (
        {port.name: to_reals(on_host(x), True) for port, x in pairs if port.is_param},
        {port.name: stored(port, x) for port, x in pairs if not port.is_param},
        tables(query.streams, streams),
        {port.name: stored(port, x) for port, x in zip(query.outputs, cotangents, strict=True)},
        tables(query.samples, samples),
    )
    with _lent(circuit, query) as pullback:
        # The arrays stay alive with the function, which may outlast this call after Ctrl-C.
        results, report = watched(
            lambda watch: (pullback.native.run(steps, *arguments, tape.memory, watch), borrowed)[0]
        )
        pullback.bytes = report.device_bytes
    if steps:
        tape.reports.append(GradientReport.of(report))
    found: list[Any] = []
    for port, reals in zip(query.wrt, results, strict=True):
        shape = (*[steps + 1] * (port in query.streams), *port.type.shape)
        if reals.is_on_device and port.type.size > MAX_FETCHED_SIZE:
            found.append(Stored(reals, shape, cotangent_dtype(port.type.dtype), is_double))
            continue
        # A result may be one of the borrowed arrays.
        found.append(
            Stored(reals, shape, real_dtype(port.type.dtype, is_double), is_double).fetch()
        )
    return found
