"""Traces `array[mask]`, whose length depends on the run, by computing on all the cells."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from pinion._jit.arrays import indexing
from pinion._jit.arrays.indexing import ALL, Index, is_mask
from pinion._jit.arrays.pointwise import broadcast, pointwise
from pinion._jit.core.graph import Form, Node, Op, Type
from pinion._jit.core.trace import Trace
from pinion._jit.core.values import Array, Traced, node_of, wrap


class Masked(Traced):
    """The cells that a mask picks from `whole`, which has the mask's axes from `axis` on."""

    def __init__(self, trace: Trace, whole: Node, mask: Node, axis: int) -> None:
        super().__init__(trace)
        self.whole, self.mask, self.axis = whole, mask, axis
        self.dtype = whole.dtype
        self.ndim = len(whole.shape) - len(mask.shape) + 1
        self.later_axes = self.ndim - axis - 1
        # Set if the cells are the mask's positions along this axis, as np.nonzero gives them.
        self.position_axis: int | None = None

    @property
    def node(self) -> Node:
        """The picked cells alone. Unless the mask is known, only the host can have them."""
        index = (*[ALL] * self.axis, self.mask)
        if not self.mask.is_known:
            return self.trace.host(None, operator.getitem, self.whole, index)
        rest = [ALL] * self.later_axes
        return indexing.get(
            self.trace, self.whole, (*index[:-1], *positions(self.trace, self.mask), *rest)
        )

    def aligned_mask(self) -> Node:
        """Returns the mask with further axes, so that it broadcasts to `whole`."""
        index = (*[ALL] * len(self.mask.shape), *[None] * self.later_axes)
        return indexing.get(self.trace, self.mask, index)

    def filled(self, value: Any) -> Any:
        """Returns the whole array, with a value in the cells that are not picked."""
        other = self.trace.constant(self.dtype.type(value))
        operands = [self.aligned_mask(), self.whole, other]
        return wrap(self.trace, pointwise(self.trace, np.where, "where", operands))

    def count(self) -> Any:
        return self.trace.call(int, self.trace.call(np.sum, wrap(self.trace, self.mask)))

    def aligned(self, operand: Any) -> Node | None:
        """Returns an operand as one for `whole`, if it has no value of its own for each cell."""
        if isinstance(operand, Masked):
            is_alike = operand.mask is self.mask and operand.later_axes == self.later_axes
            return operand.whole if is_alike else None
        node = node_of(self.trace, operand)
        place = len(node.shape) - self.later_axes - 1 if node.type else 0
        if place < 0:
            return node
        if node.type is None or node.shape[place] != 1 or place > self.axis:
            return None
        index = (*[ALL] * place, 0, *[None] * len(self.mask.shape), *[ALL] * self.later_axes)
        return indexing.get(self.trace, node, index)


def _has_count(mask: Any, count: int) -> bool:
    return bool(np.count_nonzero(mask) == count)


def _positions_along(mask: Any, axis: int) -> Any:
    return np.nonzero(mask)[axis]


def positions(trace: Trace, mask: Node) -> list[Node]:
    """Returns the positions of a known mask's cells. Their count becomes part of the trace."""
    if not mask.is_known or not mask.shape:
        trace.refuse(
            "this use of a mask needs the number of its cells, which depends on the run",
            "Compute on the whole array, and choose with np.where(mask, new, old).",
        )
    count = int(np.count_nonzero(trace.example(mask)))
    trace.guard(_has_count, mask, count)
    type = Type((count,), np.dtype(np.intp))
    return [trace.host(type, _positions_along, mask, axis) for axis in range(len(mask.shape))]


def nonzero(trace: Trace, array: Any) -> tuple[Any, ...]:
    mask = trace.cast(node_of(trace, array), np.dtype(bool))
    found = []
    for axis, line in enumerate(trace.call(np.indices, mask.shape, sparse=True)):
        found.append(Masked(trace, broadcast(trace, line.node, mask.shape), mask, 0))
        found[-1].position_axis = axis
    return tuple(found)


def apply(function: Callable[..., Any], name: str, operands: tuple[Any, ...]) -> Masked | None:
    """Applies a pointwise function, if all the operands pick the same cells."""
    first = max((one for one in operands if isinstance(one, Masked)), key=lambda one: one.axis)
    aligned = [node for node in map(first.aligned, operands) if node is not None]
    if len(aligned) < len(operands):
        return None
    whole = pointwise(first.trace, function, name, aligned)
    return Masked(first.trace, whole, first.mask, first.axis)


def reduce(name: str, picked: Masked) -> Any:
    """Reduces all the picked cells. Returns None for a reduction that it does not know."""
    call = picked.trace.call
    size = picked.count() * (picked.whole.typed.size // picked.mask.typed.size)
    if name in ("sum", "any", "count_nonzero", "norm", "prod", "all"):
        function = np.linalg.norm if name == "norm" else getattr(np, name)
        return call(function, picked.filled(name in ("prod", "all")))
    if name in ("max", "amax", "min", "amin") and picked.dtype.kind != "c":
        # Any picked cell is at least the least of all, so that one can stand in for the others.
        extreme, opposite = (np.max, np.min) if name.endswith("max") else (np.min, np.max)
        if picked.dtype.kind == "f":
            return call(extreme, picked.filled(-np.inf if extreme is np.max else np.inf))
        whole, mask = wrap(picked.trace, picked.whole), wrap(picked.trace, picked.aligned_mask())
        return call(extreme, call(np.where, mask, whole, call(opposite, whole)))
    if name == "mean":
        return call(np.sum, picked.filled(0)) / size
    if name in ("var", "std"):
        variance = reduce("mean", call(abs, picked - reduce("mean", picked)) ** 2)
        return call(np.sqrt, variance) if name == "std" else variance
    return size if name == "size" else None


def with_masks_restored(index: Any) -> tuple[Any, ...]:
    """Replaces the positions from `np.nonzero(mask)` by the mask."""
    items = list(index) if isinstance(index, tuple) else [index]
    for start, item in enumerate(items):
        if isinstance(item, Masked):
            run = items[start : start + len(item.mask.shape)]
            axes = [
                one.position_axis
                for one in run
                if isinstance(one, Masked) and one.mask is item.mask
            ]
            if axes == list(range(len(item.mask.shape))):
                items[start : start + len(run)] = [wrap(item.trace, item.mask)]
    return tuple(items)


def _split(array: Array, index: Any) -> tuple[Index, Node | None, int]:
    """Returns an index without a mask, and a mask for the result's axes from some axis on."""
    trace = array.trace
    items = indexing.normalised(trace, array.ndim, with_masks_restored(index))
    masks = [place for place, item in enumerate(items) if is_mask(item)]
    if not masks:
        return items, None, 0
    for place in masks:
        first = sum(map(indexing.axes_taken, items[:place]))
        if items[place].shape != array.shape[first : first + len(items[place].shape)]:
            raise IndexError(f"a mask of shape {items[place].shape} does not match {array.shape}")
    place, mask = masks[0], items[masks[0]]
    picks = [k for k, item in enumerate(items) if item is not None and not isinstance(item, slice)]
    has_one_array = sum(isinstance(item, Node) and item.is_grid for item in items) == 1
    is_short = mask.op is Op.CONSTANT and len(mask.shape) == 1
    if has_one_array and mask.shape and picks[-1] - picks[0] < len(picks) and not is_short:
        axis = sum(k not in picks for k in range(place))
        return (*items[:place], *[ALL] * len(mask.shape), *items[place + 1 :]), mask, axis
    spread = [positions(trace, item) if is_mask(item) else [item] for item in items]
    return tuple(item for some in spread for item in some), None, 0


def read(array: Array, index: Any) -> Any:
    items, mask, axis = _split(array, index)
    given = index if isinstance(index, tuple) else (index,)
    value = indexing.read(array, items, any(item is Ellipsis for item in given))
    return value if mask is None else Masked(array.trace, value.node, mask, axis)


def write(array: Array, index: Any, value: Any) -> None:
    trace = array.trace
    items, mask, axis = _split(array, index)
    if mask is None:
        return indexing.write(array, items, value)
    view = indexing.read(array, items)
    old = Masked(trace, view.node, mask, axis)
    new = old.aligned(value)
    if new is None:
        index = (*[ALL] * axis, *positions(trace, mask), *[ALL] * old.later_axes)
        return indexing.write(view, index, value)
    new = trace.cast(new, old.dtype, max(new.typed.form, Form.NUMPY))
    whole = pointwise(trace, np.where, "where", [old.aligned_mask(), new, old.whole])
    view.write(broadcast(trace, whole, view.shape))


def read_within(picked: Masked, index: Any) -> Any:
    """Traces `array[mask][index]`."""
    trace = picked.trace
    items = indexing.normalised(trace, picked.ndim, index)
    place = [k for k, item in enumerate(items) if item is not None][picked.axis]
    arrays = [item for item in items if isinstance(item, Node) and item.is_grid]
    others = [item for item in items if item is not None and not isinstance(item, slice)]
    if items[place] != ALL or any(map(is_mask, arrays)) or (arrays and len(others) > 1):
        return trace.call(operator.getitem, wrap(trace, picked.node), index)
    wide = (*items[:place], *[ALL] * len(picked.mask.shape), *items[place + 1 :])
    axis = sum(
        len(item.shape) if isinstance(item, Node) else not isinstance(item, int)
        for item in items[:place]
    )
    return Masked(trace, indexing.get(trace, picked.whole, wide), picked.mask, axis)
