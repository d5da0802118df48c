"""`vmap`, which runs a function for many members at once."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from pinion._device_array import DeviceArray
from pinion._errors import InputError
from pinion._jit.core.graph import leaves_of, map_leaves
from pinion._jit.function import Jitted, Transformed
from pinion._jit.interpreter.outside import Mapped


class Vectorised(Jitted[..., Any]):
    """A function that `pinion.vmap` maps over an axis of its arguments."""

    def __init__(self, function: Any, in_axes: Any) -> None:
        options = function._options[:2] if isinstance(function, Jitted) else (None, {})
        if isinstance(function, Vectorised):
            raise InputError(
                "vmap cannot be nested; reshape the arguments so that one axis has all members"
            )
        super().__init__(
            function.plain_function if isinstance(function, Jitted) else function, *options, False
        )
        self._in_axes = in_axes

    def _mapped(self, args: tuple[Any, ...]) -> tuple[Any, ...]:
        given = self._in_axes
        if isinstance(given, list | tuple):
            if len(given) != len(args):
                raise InputError(f"in_axes has {len(given)} entries, for {len(args)} arguments")
        else:
            # One axis for all leaves out the numbers, such as the count of steps.
            given = [
                given
                if isinstance(x, DeviceArray) or (isinstance(x, np.ndarray) and x.ndim)
                else None
                for x in args
            ]
        mapped = [
            value if axis is None else Mapped(_members_first(value, axis))
            for value, axis in zip(args, given, strict=True)
        ]
        counts = sorted({len(x.array) for x in mapped if isinstance(x, Mapped)})
        if len(counts) != 1 or counts == [0]:
            raise InputError(
                f"vmap needs axes of one length above 0, but their lengths are {counts}"
            )
        return tuple(mapped)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._call(self._mapped(args), kwargs)

    def explain(self, *args: Any, **kwargs: Any) -> str:
        return self._explain(self._mapped(args), kwargs)

    def __reduce__(self) -> Any:
        return vmap, (Jitted(self.plain_function, *self._options), self._in_axes)


def _members_first(value: Any, axis: int) -> Any:
    if not isinstance(value, DeviceArray):
        return np.moveaxis(np.asarray(value), axis, 0)
    if axis % max(value.ndim, 1):
        raise InputError("vmap maps an array on a device only over its first axis")
    return value


def _one_by_one(function: Any, in_axes: Any) -> Any:
    """Maps a gradient by calling it for each member."""
    mapping = Vectorised(function, in_axes)

    @functools.wraps(function, updated=())
    def for_all(*args: Any, **kwargs: Any) -> Any:
        mapped = [
            Mapped(np.asarray(x.array)) if type(x) is Mapped else x for x in mapping._mapped(args)
        ]
        count = next(len(x.array) for x in mapped if type(x) is Mapped)
        results = [
            function(*(x.array[k] if type(x) is Mapped else x for x in mapped), **kwargs)
            for k in range(count)
        ]
        columns = zip(*map(leaves_of, results), strict=True)
        return map_leaves(lambda _: np.stack(next(columns)), results[0])

    return for_all


def vmap(function: Callable[..., Any], in_axes: int | None | tuple[int | None, ...] = 0) -> Any:
    """Returns a jitted function that runs `function` for each member along an axis, all at once.

    `in_axes` is the axis of every positional array, or has an axis or None for each positional
    argument. The members share the others. Each result gains a first axis over the members.
    """
    return (_one_by_one if isinstance(function, Transformed) else Vectorised)(function, in_axes)
