"""Keeps the simulations of jitted functions between calls, and lends each to one call at a time."""

from __future__ import annotations

import collections
import functools
import threading
import time
from collections.abc import Callable
from typing import Any, TypeVar, cast

from pinion import _native
from pinion._errors import Error, InputError
from pinion._process import SLICE_SECONDS, Closing, process
from pinion._progress import Progress

MAX_IDLE = 32
# Idle simulations may take this part of the largest device's memory.
IDLE_FRACTION = 0.4
# After a stop, a step that has a long loop in it is waited for so long, and then cut short.
STOP_SECONDS = 1.0


class Pooled:
    """What has kernels and memory on a device. Those with equal keys can replace each other."""

    key: Any
    bytes: int

    def close(self) -> None:
        raise NotImplementedError


P = TypeVar("P", bound=Pooled)


class Launched(Pooled):
    """A simulation, with the requests that it has not yet answered."""

    def __init__(self, runtime: _native.Runtime, circuit: _native.Circuit) -> None:
        self.simulation = process().interruptibly(functools.partial(runtime.launch, circuit))
        self.bytes = self.simulation.status().device_bytes
        self.time = 0
        self._pending: collections.deque[_native.Pending] = collections.deque()
        # The arrays that those requests copy from.
        self.borrowed: list[Any] = []
        self._is_answered = False

    def send(self, **request: Any) -> None:
        self._pending.append(self.simulation.submit(**request))

    def receive(self, progress: Progress, origin: int) -> tuple[list[Any], list[Any], list[Any]]:
        """Returns the reads, recordings and kept arrays of the oldest request."""
        progress.wait(self.simulation, self._pending[0], origin)
        # A request that has failed stays among the pending ones, but cannot be waited for again.
        self._is_answered = True
        self.time, reads, recordings, kept = self._pending[0].take()
        self._is_answered = False
        self._pending.popleft()
        if not self._pending:
            self.borrowed.clear()
        return reads, recordings, kept

    def close(self) -> None:
        self.simulation.close()

    def give_back(self) -> None:
        if self._pending:
            process().start(self.abandon)
        else:
            pool().give_back(self)

    def abandon(self) -> None:
        """Stops and closes the simulation. The borrowed arrays stay alive until then."""
        self.simulation.stop()
        # A device that is still building kernels has yet to copy from them.
        while self.simulation.status().is_building:
            time.sleep(SLICE_SECONDS)
        if not self._is_answered:
            self._pending[-1].wait(STOP_SECONDS)
        self.simulation.close()


class Pool(Closing):
    def __init__(self) -> None:
        super().__init__()
        self._lock = threading.Lock()
        # The least recently used comes first.
        self._idle: list[Pooled] = []
        sizes = [device.memory_bytes for device in _native.list_devices()]
        self._budget = IDLE_FRACTION * max(sizes, default=1 << 32)

    def take(self, key: Any, make: Callable[[], P]) -> P:
        process().check()
        with self._lock:
            for place in reversed(range(len(self._idle))):
                if self._idle[place].key == key:
                    return cast(P, self._idle.pop(place))
        try:
            made = make()
        except InputError:
            raise
        except Error:
            if not self._idle:
                raise
            # The device may lack memory only because idle simulations hold it.
            self.close()
            made = make()
        made.key = key
        return made

    def give_back(self, pooled: Pooled) -> None:
        surplus = []
        with self._lock:
            self._idle.append(pooled)
            while len(self._idle) > MAX_IDLE or (
                len(self._idle) > 1 and sum(x.bytes for x in self._idle) > self._budget
            ):
                surplus.append(self._idle.pop(0))
        for one in surplus:
            one.close()

    def close(self) -> None:
        with self._lock:
            idle, self._idle = self._idle, []
        for one in idle:
            one.close()


@functools.cache
def pool() -> Pool:
    return Pool()
