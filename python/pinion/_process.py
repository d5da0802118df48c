"""What the simulations of one process share: runtimes, background threads, and their end."""

from __future__ import annotations

import atexit
import contextlib
import os
import signal
import sys
import threading
import warnings
import weakref
from collections.abc import Callable, Iterator, Mapping
from typing import TypeVar

import numpy as np

from pinion import _native
from pinion._errors import Error

T = TypeVar("T")
Config = Mapping[str, object]

# The longest time for which a wait does not look for Ctrl-C.
SLICE_SECONDS = 0.04


def _as_text(value: object) -> str:
    if isinstance(value, list | tuple):
        return ",".join(map(str, value))
    return str(value).lower() if isinstance(value, bool | np.bool_) else str(value)


def _levels_to_caller() -> int:
    """Returns the `stacklevel` at which a warning names the user's line."""
    frame, level = sys._getframe(1), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("pinion."):
        frame, level = frame.f_back, level + 1
    return level


class Process:
    """Owns the threads of the native module, which neither a fork nor the exit may meet running."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._runtimes: dict[frozenset[tuple[str, str]], _native.Runtime] = {}
        self._ranks: _native.Ranks | None = None
        self._closers: weakref.WeakSet[Closing] = weakref.WeakSet()
        self._threads: weakref.WeakSet[threading.Thread] = weakref.WeakSet()
        self._has_looked_for_driver = False
        self._has_ended = False
        atexit.register(self._end)
        os.register_at_fork(after_in_child=self._replace_lock)

    def _replace_lock(self) -> None:
        """A thread that the forked process lacks may have held the old lock."""
        self._lock = threading.Lock()

    @property
    def is_forked(self) -> bool:
        """Whether this process was forked after its parent had first called `check`."""
        return _native.is_forked()

    def check(self) -> None:
        """Raises an error in a process that cannot use devices. Every use begins with this."""
        _native.check_not_forked()
        if self._has_ended:
            raise Error("Pinion has ended, since the interpreter is exiting")

    def runtime(self, config: Config) -> _native.Runtime:
        """Returns the runtime for these switches, on top of those of the environment."""
        self.check()
        settings = {
            name: os.environ[variable]
            for name, variable in _native.switches().items()
            if os.environ.get(variable)
        }
        settings |= {
            name.replace("_", "-"): _as_text(value)
            for name, value in config.items()
            if value is not None
        }
        key = frozenset(settings.items())
        with self._lock:
            if key not in self._runtimes:
                ranks = self._join_job(settings) if _native.uses_mpi(settings) else None
                self._runtimes[key] = _native.Runtime(settings, ranks)
            runtime = self._runtimes[key]
        needs_driver = not (runtime.uses_mpi or settings.keys() & {"execution-mode", "workers"})
        if needs_driver and not self._has_looked_for_driver:
            self._warn_without_driver()
        return runtime

    def _join_job(self, settings: Mapping[str, str]) -> _native.Ranks:
        """Returns the MPI job on rank 0. Any other rank lends its devices, and then exits."""
        self._ranks = ranks = self._ranks or _native.Ranks(settings)
        if ranks.rank == 0:
            return ranks
        # Rank 0 may need this rank's values for a checkpoint, so a signal is only passed on.
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, lambda *_: ranks.interrupt())
        while not ranks.wait_for_end(SLICE_SECONDS):
            pass
        raise SystemExit(0)

    def _warn_without_driver(self) -> None:
        has_driver = bool(self.interruptibly(_native.list_devices))
        with self._lock:
            is_first, self._has_looked_for_driver = not self._has_looked_for_driver, True
        if has_driver or not is_first:
            return
        advice = _native.driver_advice() or (
            "install your GPU's driver, or PoCL for the CPU (on Debian and Ubuntu: "
            "apt install pocl-opencl-icd)"
        )
        warnings.warn(
            f"Pinion found no OpenCL driver, so it runs slowly, on host threads; {advice}",
            RuntimeWarning,
            stacklevel=_levels_to_caller(),
        )

    def close_at_exit(self, closing: Closing) -> None:
        with self._lock:
            self._closers.add(closing)

    def start(self, work: Callable[[], object]) -> threading.Thread:
        """Starts a thread, which the exit waits for."""
        thread = threading.Thread(target=work, daemon=True)
        with self._lock:
            self.check()
            self._threads.add(thread)
            thread.start()
        return thread

    def interruptibly(
        self, work: Callable[[], T], meanwhile: Callable[[], object] = lambda: None
    ) -> T:
        """Calls a function that blocks in native code. After Ctrl-C, it ends in the background."""
        results: list[T] = []
        errors: list[Exception] = []
        # A `join` that Ctrl-C interrupts can mark its thread as ended, and the exit would not wait.
        has_returned = threading.Event()
        is_wanted = True

        def attempt() -> None:
            try:
                results.append(work())
                if not is_wanted:
                    results.clear()
            except Exception as error:
                errors.append(error)
            finally:
                has_returned.set()

        try:
            self.start(attempt)
            while not has_returned.wait(SLICE_SECONDS):
                meanwhile()
        except BaseException:
            # A traceback would keep the result alive, and that may be a whole simulation.
            is_wanted = False
            results.clear()
            raise
        if errors:
            raise errors.pop()
        return results.pop()

    @property
    def has_ended(self) -> bool:
        return self._has_ended

    def _end(self) -> None:
        if self.is_forked:
            return
        with self._lock:
            self._has_ended = True
            closers, threads = list(self._closers), list(self._threads)
        with _ctrl_c_ending_the_process():
            # A thread may be waiting for a simulation, so those are closed first.
            for closing in closers:
                closing.close()
            for thread in threads:
                thread.join()
            for runtime in self._runtimes.values():
                runtime.close()
            if self._ranks:
                self._ranks.close()


@contextlib.contextmanager
def _ctrl_c_ending_the_process() -> Iterator[None]:
    """The exit waits for a driver's compiler, which can neither be stopped nor be left running."""
    if (
        threading.current_thread() is not threading.main_thread()
        or signal.getsignal(signal.SIGINT) is not signal.default_int_handler
    ):
        yield
        return
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)


_PROCESS = Process()


def process() -> Process:
    """Returns the one `Process`."""
    return _PROCESS


class Closing:
    """The base of objects that have native threads, and so must be closed before the exit."""

    def __init__(self) -> None:
        process().close_at_exit(self)

    def close(self) -> None:
        raise NotImplementedError
