"""Splits arrays along a short axis of components, such as the nine directions of a lattice.

NumPy code keeps them in one array, but kernels are fastest with a grid for each component. A loop
then carries those grids, and indexing or summing along the axis needs no kernel of its own.
"""

from __future__ import annotations

import functools
import inspect
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from pinion._jit.arrays import indexing
from pinion._jit.arrays.indexing import ALL, Index
from pinion._jit.arrays.operators import numpy_call
from pinion._jit.arrays.pointwise import broadcast, pointwise
from pinion._jit.core.builder import MAX_COMPONENTS
from pinion._jit.core.graph import Form, Loop, Node, Op, Slot, Type, in_order, resolved
from pinion._jit.core.trace import Trace
from pinion._jit.passes import contractions
from pinion._jit.passes.liveness import Liveness

# An axis that is longer than this and is sliced is taken for a thin axis of the grid.
MAX_SLICED_COMPONENTS = 5
COMBINERS = {np.sum: np.add, np.max: np.maximum, np.min: np.minimum, np.prod: np.multiply}


def _without(items: tuple[Any, ...], place: int) -> tuple[Any, ...]:
    return (*items[:place], *items[place + 1 :])


def _arguments(node: Node) -> dict[str, Any]:
    assert node.function is not None
    try:
        return dict(inspect.signature(node.function).bind(*node.args, **node.kwargs).arguments)
    except (TypeError, ValueError):
        return {}


def _listed(index: Index) -> Index | None:
    """Returns an index whose items each give at most one axis, in order. One may be a list."""
    nodes = [item for item in index if isinstance(item, Node)]
    if not nodes:
        return index
    is_alone = not any(isinstance(item, int) for item in index) and len(nodes) == 1
    if not is_alone or nodes[0].op is not Op.CONSTANT or len(nodes[0].shape) != 1:
        return None
    return tuple(item.detail.tolist() if item is nodes[0] else item for item in index)


def _place_of_axis(index: Index, axis: int, skipped: type) -> int:
    """Returns which item stands for an axis, of the array or of the result."""
    return [k for k, item in enumerate(index) if not isinstance(item, skipped)][axis]


def _picked(item: Any, length: int) -> list[int]:
    positions = range(length)[item] if isinstance(item, slice) else np.atleast_1d(item)
    return [int(position) % length for position in positions]


class Splitter:
    def __init__(self, trace: Trace, live: Liveness, loop: Loop) -> None:
        self.trace, self.live, self.loop = trace, live, loop
        self.body = in_order(live.body(loop), lambda x: [y for y in x.operands if y.loop is loop])
        self._parts: dict[tuple[Node, int, int], Node] = {}
        # The lengths of the axes that the body slices, and of those that it takes apart.
        self.sliced: set[int] = set()
        self.indexed: set[int] = set()
        for node in self.body:
            # The host may call the same functions on a list, which has no shape.
            if node.type is not None:
                self._survey(node)

    def _survey(self, node: Node) -> None:
        if node.op in (Op.GET, Op.SET):
            items = [item for item in node.args[1] if item is not None]
            for item, length in zip(items, node.operands[0].shape, strict=True):
                if isinstance(item, int):
                    self.indexed.add(length)
                elif item != ALL and (isinstance(item, slice) or item.op is not Op.CONSTANT):
                    self.sliced.add(length)
        elif node.function is np.roll:
            self.sliced |= {node.shape[axis] for axis in self._axes(node)}
        elif node.function in COMBINERS and len(self._axes(node)) == 1:
            self.indexed.add(node.operands[0].shape[self._axes(node)[0]])
        elif node.function is np.stack:
            self.indexed.add(len(node.args[0]))

    @staticmethod
    def _axes(node: Node) -> tuple[int, ...]:
        ndim, given = len(node.operands[0].shape), _arguments(node).get("axis")
        return normalize_axis_tuple(range(ndim) if given is None else given, ndim, None, True)

    def _is_short(self, length: int) -> bool:
        return length <= (MAX_SLICED_COMPONENTS if length in self.sliced else MAX_COMPONENTS)

    def _component_axes(self, shape: tuple[int, ...]) -> list[int]:
        is_grid = max(shape, default=0) > MAX_COMPONENTS
        return [k for k, length in enumerate(shape) if is_grid and self._is_short(length)]

    def run(self) -> None:
        slots = [slot for slot in self.live.slots(self.loop) if slot.result.op is Op.RESULT]
        for node in self.body:
            self._enter(node)
            if (product := contractions.as_sum(self.trace, node, self._is_short)) is not None:
                self.indexed |= {length for x in node.operands for length in x.shape}
                node.become(product)
        chosen = {slot: self._axis_for(slot) for slot in slots}
        split = {slot: self._split(slot, axis) for slot, axis in chosen.items() if axis is not None}
        for node in in_order(self.body, lambda x: [y for y in x.operands if y.loop is self.loop]):
            self._enter(node)
            if (simpler := self._from_parts(node)) is not None and simpler is not node:
                node.become(self.trace.cast(simpler, node.dtype, node.typed.form))
        for slot, (axis, parts) in split.items():
            for position, part in enumerate(parts):
                part.next = self.part(slot.next, axis, position)

    def _enter(self, node: Node) -> None:
        self.trace.place, self.trace.loop, self.trace.when = node.place, self.loop, ()

    def _axis_for(self, slot: Slot) -> int | None:
        shape = slot.argument.shape
        axes = [k for k in self._component_axes(shape) if shape[k] in self.indexed]
        return axes[0] if axes else None

    def _split(self, slot: Slot, axis: int) -> tuple[int, list[Slot]]:
        trace = self.trace
        self._enter(slot.argument)
        firsts = [self.part(slot.initial, axis, k) for k in range(slot.argument.shape[axis])]
        parts = [trace.add_slot(self.loop, first) for first in firsts]
        slot.argument.become(numpy_call(trace, np.stack, [x.argument for x in parts], axis))
        slot.result.become(numpy_call(trace, np.stack, [x.result for x in parts], axis))
        return axis, parts

    def _from_parts(self, node: Node) -> Node | None:
        """Returns a node that takes an array apart as one that uses its components."""
        base = node.operands[0] if node.operands else node
        axes = self._component_axes(base.shape) if base.type else []
        if node.op is Op.GET and not any(isinstance(x, Node) and x.is_grid for x in node.args[1]):
            for axis in axes:
                place = _place_of_axis(node.args[1], axis, type(None))
                if isinstance(position := node.args[1][place], int):
                    part = self.part(base, axis, position % base.shape[axis])
                    return self._get(part, _without(node.args[1], place))
        if node.op is not Op.CALL or node.function not in COMBINERS or base.dtype != node.dtype:
            return None
        reduced = self._axes(node)
        short = [axis for axis in axes if axis in reduced and base.shape[axis] in self.indexed]
        if not short:
            return None
        ufunc, axis = COMBINERS[node.function], short[0]
        parts = [self.part(base, axis, k) for k in range(base.shape[axis])]
        total = functools.reduce(
            lambda a, b: pointwise(self.trace, ufunc, ufunc.__name__, [a, b]), parts
        )
        if others := tuple(k - (k > axis) for k in reduced if k != axis):
            total = numpy_call(self.trace, node.function, total, others)
            total = self._from_parts(total) or total
        if total.shape == node.shape:
            return total
        return self._get(
            total, tuple(None if k in reduced else ALL for k in range(len(base.shape)))
        )

    def _get(self, node: Node, index: Index) -> Node:
        made = indexing.get(self.trace, node, index)
        return made if made is node or made.op is not Op.GET else self._from_parts(made) or made

    def part(self, node: Node, axis: int, position: int) -> Node:
        """Returns `node.take(position, axis)`, from the parts of its operands where it can."""
        key = (resolved(node), axis, position)
        if key not in self._parts:
            outer, self.trace.place = self.trace.place, node.place
            index = tuple(position if k == axis else ALL for k in range(len(node.shape)))
            made = self._make_part(*key) or indexing.get(self.trace, key[0], index)
            self._parts[key], self.trace.place = made, outer
        return self._parts[key]

    def _stretched_part(self, operand: Node, ndim: int, axis: int, position: int) -> Node:
        """Returns the part of an operand that is broadcast to `ndim` axes."""
        own = axis - (ndim - len(operand.shape))
        return operand if own < 0 else self.part(operand, own, position % operand.shape[own])

    def _make_part(self, node: Node, axis: int, position: int) -> Node | None:
        trace, shape = self.trace, _without(node.shape, axis)
        type = Type(shape, node.dtype, Form.ARRAY if shape else Form.NUMPY)

        def stretched(operand: Node) -> Node:
            return self._stretched_part(operand, len(node.shape), axis, position)

        if node.op is Op.CAST:
            return trace.cast(stretched(node.operands[0]), type.dtype, type.form)
        if node.op in (Op.POINTWISE, Op.SELECT) and len(node.args) == len(node.operands):
            return trace.make(
                node.op, type, node.function, *map(stretched, node.operands), detail=node.detail
            )
        if node.op in (Op.GET, Op.SET) and (index := _listed(node.args[1])) is not None:
            make = self._part_of_get if node.op is Op.GET else self._part_of_set
            return make(node, index, axis, position)
        if node.op is not Op.CALL:
            return None
        if node.function is np.zeros:
            return trace.zeros(type)
        if node.function is np.broadcast_to:
            return trace.cast(
                broadcast(trace, stretched(node.operands[0]), shape), type.dtype, type.form
            )
        made: Node | None = self._part_of_call(node, _arguments(node), axis, position)
        return made

    def _part_of_get(self, node: Node, index: Index, axis: int, position: int) -> Node:
        base, place = node.operands[0], _place_of_axis(index, axis, int)
        rest = _without(node.args[1], place)
        if index[place] is None:
            return self._get(base, rest)
        own = sum(item is not None for item in index[:place])
        return self._get(
            self.part(base, own, _picked(index[place], base.shape[own])[position]), rest
        )

    def _part_of_set(self, node: Node, index: Index, axis: int, position: int) -> Node:
        base, _, value = node.args
        place, old = _place_of_axis(index, axis, type(None)), self.part(base, axis, position)
        picked = _picked(index[place], base.shape[axis])
        if position not in picked:
            return old
        if not isinstance(index[place], int):
            gives_axis = [not isinstance(item, int) for item in index]
            last = len(picked) - 1 - picked[::-1].index(position)
            value = self._stretched_part(value, sum(gives_axis), sum(gives_axis[:place]), last)
        new = indexing.put(self.trace, old, _without(node.args[1], place), value)
        return self.trace.cast(new, new.dtype, old.typed.form)

    def _part_of_call(self, node: Node, given: dict[str, Any], axis: int, position: int) -> Any:
        trace, function, base = self.trace, node.function, node.operands[0]

        def shifted(axes: Any) -> tuple[int, ...]:
            return tuple(k - (k > axis) for k in axes if k != axis)

        if function is np.stack and all(x.dtype == node.dtype for x in node.args[0]):
            own = given.get("axis", 0) % len(node.shape)
            if own == axis:
                return node.args[0][position]
            parts = [self.part(x, axis - (axis > own), position) for x in node.args[0]]
            return numpy_call(trace, np.stack, parts, *shifted([own]))
        if function is np.roll and given.get("axis") is not None and axis not in self._axes(node):
            return numpy_call(
                trace,
                np.roll,
                self.part(base, axis, position),
                given["shift"],
                shifted(self._axes(node)),
            )
        if function is np.transpose:
            own = node.args[1][axis]
            order = tuple(k - (k > own) for k in _without(node.args[1], axis))
            part = self.part(base, own, position)
            return (
                part if order == tuple(sorted(order)) else numpy_call(trace, function, part, order)
            )
        if function is np.reshape and [n for n in base.shape if n > 1] == [node.shape[axis]]:
            index = tuple(position if length > 1 else 0 for length in base.shape)
            return self._get(self._get(base, index), (None,) * (len(node.shape) - 1))
        return None
