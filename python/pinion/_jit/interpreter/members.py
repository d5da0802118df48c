"""The axes that `vmap` maps over, and a way to map that takes the members one after another."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from pinion._device_array import DeviceArray
from pinion._errors import InputError
from pinion._jit.core.graph import leaves_of, map_leaves
from pinion._jit.core.values import Array


def axes_of(args: Sequence[Any], in_axes: Any) -> Sequence[Any]:
    """Returns an axis or None for each argument."""
    if not isinstance(in_axes, list | tuple):
        # One axis for all leaves out the numbers, such as the count of steps.
        arrays = np.ndarray | DeviceArray | Array
        return [in_axes if isinstance(x, arrays) and x.shape else None for x in args]
    if len(in_axes) != len(args):
        raise InputError(f"in_axes has {len(in_axes)} entries, for {len(args)} arguments")
    return in_axes


def count_members(arrays: Iterable[Any]) -> int:
    counts: list[int] = sorted({array.shape[0] for array in arrays})
    if len(counts) != 1 or counts == [0]:
        raise InputError(f"vmap needs axes of one length above 0, but their lengths are {counts}")
    return counts[0]


def one_by_one(
    call: Callable[..., Any], function: Any, in_axes: Any, /, *args: Any, **kwargs: Any
) -> Any:
    """Calls a function for each member, and stacks the results. `call` may trace its calls."""
    mapped = {
        k: call(np.moveaxis, call(np.asarray, args[k]), axis, 0)
        for k, axis in enumerate(axes_of(args, in_axes))
        if axis is not None
    }
    results = []
    for member in range(count_members(mapped.values())):
        own = {k: call(operator.getitem, array, member) for k, array in mapped.items()}
        results.append(call(function, *(own.get(k, x) for k, x in enumerate(args)), **kwargs))
    columns = zip(*map(leaves_of, results), strict=True)
    stacked = (None if column[0] is None else call(np.stack, column) for column in columns)
    return map_leaves(lambda _: next(stacked), results[0])
