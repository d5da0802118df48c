"""Records what a call does with the values that a gradient reaches, and goes back over it.

The cotangent of a complex number here is ∂/∂x + i·∂/∂y.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pinion._device_array import Stored, on_host
from pinion._jit.core.graph import map_leaves


@dataclass(eq=False, slots=True)
class Tracked:
    """A number or an array of floats that depends on an argument of a gradient."""

    value: Any
    tape: Tape

    def holding(self, value: Any) -> Tracked:
        """Returns the same numbers in another form."""
        same = Tracked(value, self.tape)
        self.tape.entries.append(lambda cotangents: cotangents.move(same, self))
        return same


def untracked(value: Any) -> Any:
    return value.value if type(value) is Tracked else value


def plain(values: Any) -> Any:
    """Returns nested values as NumPy takes them."""
    return map_leaves(lambda leaf: on_host(untracked(leaf)), values)


def cotangent_dtype(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The cotangent of float16 is float32, so that only the finished gradient is rounded."""
    return np.promote_types(dtype, np.float32)


class Cotangents:
    """Holds the cotangents of one pass backward. One that is missing is zero."""

    def __init__(self, add_stored: Callable[[Stored, Stored], Stored]) -> None:
        self._all: dict[Tracked, Any] = {}
        # Those whose arrays belong to this object alone.
        self._own: set[Tracked] = set()
        self._add_stored = add_stored

    def take(self, of: Any) -> Any:
        self._own.discard(of)
        return self._all.pop(of, None)

    def add(self, to: Any, term: Any) -> None:
        if type(to) is not Tracked or term is None:
            return
        known = self._all.get(to)
        if type(known) is Stored and type(term) is Stored:
            term = self._add_stored(known, term)
        elif known is not None:
            term = on_host(known) + on_host(term)
        self._all[to] = term

    def move(self, source: Tracked, to: Tracked) -> None:
        self.add(to, self.take(source))

    def __contains__(self, of: Tracked) -> bool:
        return of in self._all

    def writable(self, of: Tracked) -> Any:
        """Returns the cotangent of an array, for changes in place."""
        if of not in self._own or type(self._all[of]) is not np.ndarray:
            known = self._all.get(of)
            dtype = cotangent_dtype(of.value.dtype)
            self._all[of] = (
                np.zeros(of.value.shape, dtype)
                if known is None
                else known.fetch()
                if type(known) is Stored
                else np.array(known, dtype)
            )
            self._own.add(of)
        return self._all[of]


Entry = Callable[[Cotangents], None]


@dataclass(eq=False)
class Tape:
    # Differentiates a call of NumPy whose arguments are known only now. It takes the function, the
    # arguments with their tracked values, and the result's cotangent. Such a call's tape has None.
    pull_back_call: Callable[[Any, Any, Any, Any, Cotangents], None] | None
    # The most bytes for the snapshots of a loop, in place of the switch.
    memory: int | None = None
    entries: list[Entry] = field(default_factory=list)
    # What each loop has reported in the latest pass backward.
    reports: list[Any] = field(default_factory=list)

    def tracked(self, value: Any) -> Tracked:
        return value if type(value) is Tracked else Tracked(value, self)

    def go_back(self, cotangents: Cotangents) -> None:
        self.reports.clear()
        for entry in reversed(self.entries):
            entry(cotangents)
