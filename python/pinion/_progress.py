"""Waits for a simulation, and shows how far a long call has come."""

from __future__ import annotations

import sys
import time

from pinion import _native
from pinion._process import SLICE_SECONDS

QUIET_SECONDS = 1.0
REDRAW_SECONDS = 0.2


def _is_watched() -> bool:
    """Whether standard error is a terminal, or a notebook's cell."""
    stream = sys.stderr
    return stream is not None and (stream.isatty() or type(stream).__name__ == "OutStream")


class Progress:
    """A line on standard error, which appears once a call has lasted a second."""

    def __init__(self, total: int | None, unit: str = "step") -> None:
        self.total, self._unit = total, unit
        self._next_draw = time.monotonic() + QUIET_SECONDS
        # The clock and the step from which the rate is measured, which leaves out the builds.
        self._measured_from: tuple[float, int] | None = None
        self._width = 0

    def __enter__(self) -> Progress:
        return self

    def __exit__(self, *_: object) -> None:
        self.erase()

    def wait(self, simulation: _native.Simulation, pending: _native.Pending, origin: int) -> None:
        """Waits for a reply. `origin` is the simulation's time before the first of the steps."""
        while not pending.wait(SLICE_SECONDS):
            if self.is_due():
                status = simulation.status()
                self.draw(max(status.time - origin, 0), status.is_building)

    def is_due(self) -> bool:
        now = time.monotonic()
        if now < self._next_draw:
            return False
        self._next_draw = now + REDRAW_SECONDS
        return _is_watched()

    def draw(self, done: int, is_building: bool = False) -> None:
        text = f"pinion: {self._unit} {done:,}"
        if self.total:
            text += f" of {self.total:,} ({done / self.total:.0%})"
        if is_building:
            text += ", building kernels"
            self._measured_from = None
        elif self._measured_from is None:
            self._measured_from = time.monotonic(), done
        elif self.total and self._measured_from[1] < done <= self.total:
            start, first = self._measured_from
            seconds = (time.monotonic() - start) * (self.total - done) / (done - first)
            text += f", {seconds:.0f} s left"
        self._show(text)

    def announce(self, activity: str) -> None:
        """Names work that has no steps, once it has taken long."""
        if not self._width and self.is_due():
            self._show(f"pinion: {activity}")

    def _show(self, text: str) -> None:
        print(f"\r{text:{self._width}}", end="", file=sys.stderr, flush=True)
        self._width = len(text)

    def erase(self) -> None:
        """Removes the line, so that other output starts at the margin."""
        if self._width:
            print(f"\r{'':{self._width}}\r", end="", file=sys.stderr, flush=True)
            self._width = 0
