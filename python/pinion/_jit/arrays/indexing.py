"""Traces `array[index]` and assignments to it, for every index but a mask."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np

from pinion._jit.arrays.pointwise import broadcast
from pinion._jit.core.graph import Form, Node, Op, Reads, Type
from pinion._jit.core.trace import Trace
from pinion._jit.core.values import Array, Traced, View, node_of, specialised, wrap

# Each item is None, an integer, a slice of integers, or a node. Every axis has its item.
Index = tuple[Any, ...]
ALL = slice(None)


def is_mask(item: Any) -> bool:
    return isinstance(item, Node) and item.dtype == bool


def axes_taken(item: Any) -> int:
    if item is None or item is Ellipsis:
        return 0
    return len(item.shape) if is_mask(item) else 1


def _as_item(trace: Trace, item: Any) -> Any:
    if item is None or item is Ellipsis:
        return item
    if isinstance(item, slice):
        parts = specialised((item.start, item.stop, item.step), "each bound of a slice")
        return slice(*(None if part is None else operator.index(part) for part in parts))
    if isinstance(item, list | tuple) and not item:
        item = np.zeros(0, int)
    node = node_of(trace, item)
    if node.type is None:
        trace.refuse("the length of this index depends on the run", "Use a mask as the index.")
    if node.dtype.kind not in "biu":
        raise IndexError(f"an index must have integers or booleans, but is a {node.type}")
    # A fixed position makes faster kernels, but an array's values must not cause a new build.
    if not node.is_grid and not node.reads & ~Reads.NUMBER and node.dtype != bool:
        return operator.index(trace.specialise(node))
    return node


def normalised(trace: Trace, ndim: int, index: Any) -> Index:
    items = [_as_item(trace, item) for item in (index if isinstance(index, tuple) else (index,))]
    left = ndim - sum(map(axes_taken, items))
    dots = [place for place, item in enumerate(items) if item is Ellipsis]
    if left < 0:
        raise IndexError(f"too many indices for an array with {ndim} axes")
    if len(dots) > 1:
        raise IndexError("an index can only have a single ellipsis ('...')")
    place = dots[0] if dots else len(items)
    return (*items[:place], *[ALL] * left, *items[place + 1 :])


def check_position(position: Any, length: int) -> Any:
    low = high = position
    if isinstance(position, np.ndarray):
        low, high = position.min(initial=0), position.max(initial=0)
    if low < -length or high >= length:
        wrong = low if low < -length else high
        raise IndexError(f"index {wrong} is out of bounds for an axis with size {length}")
    return position


def _shape_at(shape: tuple[int, ...], index: Index) -> tuple[int, ...]:
    def sample(item: Any) -> Any:
        if not isinstance(item, Node):
            return item
        return item.detail if item.op is Op.CONSTANT else np.broadcast_to(0, item.shape)

    return tuple(np.broadcast_to(False, shape)[tuple(map(sample, index))].shape)


def _get(array: Any, index: Index) -> Any:
    return array[index]


def _get_view(array: Any, index: Index) -> Any:
    return array[(*index, ...)]


def _set(array: Any, index: Index, value: Any) -> Any:
    array = np.array(array)
    array[index] = value
    return array


def _moves(trace: Trace, index: Index) -> bool:
    return any(isinstance(item, Node) and item.loop is trace.loop is not None for item in index)


def get(trace: Trace, node: Node, index: Index, is_view: bool = False) -> Node:
    shape = _shape_at(node.shape, index)
    if shape == node.shape and all(item == ALL for item in index) and (shape or is_view):
        return node
    type = Type(shape, node.dtype, Form.ARRAY if shape or is_view else Form.NUMPY)
    if type.size == 0:
        return trace.zeros(type)
    if not shape and (node.op is not Op.CONSTANT or _moves(trace, index)):
        trace.cell_accesses += 1
        trace.moving_reads += _moves(trace, index)
    return trace.make(Op.GET, type, _get_view if is_view else _get, node, index)


def put(trace: Trace, node: Node, index: Index, value: Node) -> Node:
    """Returns what an array is after an assignment."""
    shape = _shape_at(node.shape, index)
    if value.type is None:
        trace.refuse(
            "only the host can have this value, and it cannot be assigned into an array",
            "Assign an array of a fixed shape, or return the value.",
        )
    if value.dtype.kind == "c" and node.dtype.kind != "c" and value.typed.form == Form.PYTHON:
        raise TypeError("a complex number cannot be assigned into a real array")
    while len(value.shape) > len(shape) and value.shape[0] == 1:
        value = get(trace, value, (0, *[ALL] * (len(value.shape) - 1)))
    try:
        np.broadcast_to(np.broadcast_to(False, value.shape), shape)
    except ValueError:
        message = f"could not broadcast input array from shape {value.shape} into shape {shape}"
        raise ValueError(message) from None
    value = trace.rounded(value) if value.dtype == node.dtype else value
    value = trace.cast(value, node.dtype, max(value.typed.form, Form.NUMPY))
    if 0 in shape:
        return node
    if all(item == ALL for item in index):
        return broadcast(trace, value, shape)
    if not shape and (node.reads or value.reads or node.op is not Op.CONSTANT):
        trace.cell_accesses += 1
        trace.moving_writes += _moves(trace, index)
    trace.grid_nodes += bool(shape)
    return trace.make(Op.SET, node.typed, _set, node, index, value)


def checked(trace: Trace, shape: tuple[int, ...], index: Index) -> Index:
    """Makes the host check each position that it computes. A device cannot raise an error."""
    lengths = iter(shape)
    items = []
    for item in index:
        length = 0 if item is None else next(lengths)
        if isinstance(item, Node):
            item = trace.make(Op.POINTWISE, item.type, check_position, item, length, detail="index")
        items.append(item)
    return tuple(items)


def _flattened(array: Array, index: Index) -> tuple[Array, Index]:
    """Turns `x[k][i]` into `x[k, i]`, which needs no copy of the row."""
    if not array.views or array.views[-1].on_host is not _get_view:
        return array, index
    outer = array.views[-1].args[0]
    positions = outer[: len(outer) - array.ndim]
    is_plain = all(not isinstance(item, slice) and item is not None for item in positions)
    has_arrays = any(isinstance(item, Node) and item.is_grid for item in index)
    if not is_plain or has_arrays or any(item != ALL for item in outer[len(positions) :]):
        return array, index
    return Array(array.memory, array.views[:-1]), (*positions, *index)


def read(array: Array, index: Index, has_ellipsis: bool = False) -> Any:
    trace = array.trace
    array, index = _flattened(array, checked(trace, array.shape, index))
    is_copy = any(isinstance(item, Node) and item.is_grid for item in index)
    if is_copy or not (has_ellipsis or _shape_at(array.shape, index)):
        return wrap(trace, get(trace, array.node, index))
    return array.viewed(
        View(
            lambda base: get(trace, base, index, True),
            lambda base, value: put(trace, base, index, value),
            _get_view,
            (index,),
        )
    )


def write(array: Array, index: Index, value: Any) -> None:
    trace = array.trace
    node = node_of(trace, value)
    if not isinstance(value, Traced) and node.typed.form == Form.PYTHON:
        np.zeros((), array.dtype)[()] = value
    array, index = _flattened(array, checked(trace, array.shape, index))
    array.write(put(trace, array.node, index, node))
