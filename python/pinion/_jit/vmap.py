"""`vmap`, which runs a function for many members at once."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from pinion._device_array import DeviceArray
from pinion._errors import InputError
from pinion._jit.function import Jitted, Transformed
from pinion._jit.interpreter.calls import call_plainly
from pinion._jit.interpreter.members import axes_of, count_members, one_by_one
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
        self.in_axes = in_axes

    def _mapped(self, args: tuple[Any, ...]) -> tuple[Any, ...]:
        mapped = [
            value if axis is None else Mapped(_members_first(value, axis))
            for value, axis in zip(args, axes_of(args, self.in_axes), strict=True)
        ]
        count_members(x.array for x in mapped if isinstance(x, Mapped))
        return tuple(mapped)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._call(self._mapped(args), kwargs)

    def explain(self, *args: Any, **kwargs: Any) -> str:
        return self._explain(self._mapped(args), kwargs)

    def __reduce__(self) -> Any:
        return vmap, (Jitted(self.plain_function, *self._options), self.in_axes)


def _members_first(value: Any, axis: int) -> Any:
    if not isinstance(value, DeviceArray):
        return np.moveaxis(np.asarray(value), axis, 0)
    if axis % max(value.ndim, 1):
        raise InputError("vmap maps an array on a device only over its first axis")
    return value


def vmap(function: Callable[..., Any], in_axes: int | None | tuple[int | None, ...] = 0) -> Any:
    """Returns a jitted function that runs `function` for each member along an axis, all at once.

    `in_axes` is the axis of every positional array, or has an axis or None for each positional
    argument. The members share the others. Each result gains a first axis over the members.
    """
    if isinstance(function, Transformed):
        return functools.partial(one_by_one, call_plainly, function, in_axes)
    return Vectorised(function, in_axes)
