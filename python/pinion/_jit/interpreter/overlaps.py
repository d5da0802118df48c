"""Finds out how arrays from outside a function share memory."""

from __future__ import annotations

from typing import Any

import numpy as np


def overlap(a: Any, b: Any) -> bool:
    is_numpy = isinstance(a, np.ndarray) and isinstance(b, np.ndarray)
    return is_numpy and np.may_share_memory(a, b) and np.shares_memory(a, b)


def is_slice(part: Any, whole: Any, index: tuple[Any, ...]) -> bool:
    """Whether an array is the view of another that an index gives."""
    view = whole[(*index, ...)]
    where = ("data", "shape", "strides", "typestr")
    return all(view.__array_interface__[key] == part.__array_interface__[key] for key in where)


def index_in(part: Any, whole: Any) -> tuple[Any, ...] | None:
    """Returns the slices and positions that give an array from another, if it finds some."""
    if not isinstance(whole, np.ndarray) or min(whole.strides, default=0) <= 0:
        return None
    offset = part.ctypes.data - whole.ctypes.data
    axes = list(zip(part.shape, part.strides, strict=True))
    index: list[Any] = []
    for length, stride in zip(whole.shape, whole.strides, strict=True):
        first, offset = divmod(offset, stride)
        if not 0 <= first < length:
            return None
        if axes and axes[0][1] and axes[0][1] % stride == 0:
            count, own = axes.pop(0)
            stop = first + count * own // stride
            index.append(slice(first, None if stop < 0 else stop, own // stride))
        else:
            index.append(first)
    return tuple(index) if is_slice(part, whole, tuple(index)) else None
