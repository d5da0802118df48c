"""Runs a native derivative, shows its progress, and stops it at Ctrl-C."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import NamedTuple, SupportsIndex, TypeVar

from pinion import _native
from pinion._errors import InputError
from pinion._process import Closing, process
from pinion._progress import Progress

T = TypeVar("T")
Memory = int | str | None


class GradientReport(NamedTuple):
    """How the gradient through one loop or run was computed."""

    # The most states that were held at once, and the memory that they took in all.
    snapshots: int
    snapshot_bytes: int
    # A bound on the device's memory in use, including the snapshots.
    device_bytes: int
    # The steps forward that were taken again to make snapshots.
    recomputed_steps: int
    # The steps that one pass goes back over.
    steps_per_block: int
    build_seconds: float
    seconds: float

    @staticmethod
    def of(report: _native.GradientReport) -> GradientReport:
        return GradientReport(*(getattr(report, name) for name in GradientReport._fields))


def as_bytes(memory: Memory) -> int | None:
    if isinstance(memory, float) and memory.is_integer():
        memory = int(memory)
    if memory is not None and not isinstance(memory, str | SupportsIndex):
        raise InputError(f'memory is a number of bytes or a size such as "8GiB", but is {memory!r}')
    if memory is None:
        return None
    return _native.parse_size(memory if isinstance(memory, str) else str(operator.index(memory)))


class Watcher(Closing):
    """Stops a derivative when it is closed, so that the exit does not wait for all its steps."""

    def __init__(self) -> None:
        self.watch = _native.Watch()
        super().__init__()

    def close(self) -> None:
        self.watch.stop()


def watched(work: Callable[[_native.Watch], T], watcher: Watcher | None = None) -> T:
    watcher = watcher or Watcher()
    watch = watcher.watch

    def show() -> None:
        if progress.is_due():
            done, progress.total = watch.progress
            progress.draw(done, is_building=not done)

    with Progress(None, "gradient step") as progress:
        try:
            return process().interruptibly(lambda: work(watch), show)
        finally:
            watcher.close()
