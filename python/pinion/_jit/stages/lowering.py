"""Turns nodes into the fields of a circuit. Every field is real or complex, whatever the dtype."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from pinion._errors import InputError, UnsupportedError
from pinion._jit.arrays.operators import call_natively
from pinion._jit.core.builder import Builder, Field
from pinion._jit.core.float16 import is_float16, is_rounding
from pinion._jit.core.graph import Loop, Node, Op, in_order, leaves_of, substitute
from pinion._jit.passes.liveness import Mode
from pinion._jit.passes.patterns import positions_in
from pinion._jit.passes.placement import Placement
from pinion._jit.stages.integers import Integers

ON_BOOLEANS = {"add": "logical_or", "multiply": "logical_and", "invert": "logical_not"}
ON_BOOLEANS |= {f"bitwise_{name}": f"logical_{name}" for name in ("and", "or", "xor")}
SUMS = {
    f"np.{name}" for name in "sum prod cumsum cumprod dot matmul tensordot einsum outer".split()
}


def device_operands(placement: Placement, node: Node) -> list[Node]:
    """Returns what a circuit needs in order to compute a node."""
    if node.op is Op.RESULT:
        loop = node.detail.loop
        return [
            *loop.controls,
            *(x for slot in placement.live.slots(loop) for x in (slot.initial, slot.next)),
        ]
    if node.op is Op.CALL and "_index" in node.kwargs:
        return [x for x in node.operands if x not in node.kwargs["_index"]]
    return node.operands


def circuit_nodes(
    placement: Placement, roots: Iterable[Node], is_leaf: Callable[[Node], bool]
) -> list[Node]:
    return in_order(roots, lambda node: () if is_leaf(node) else device_operands(placement, node))


class Lowering:
    def __init__(
        self,
        builder: Builder,
        placement: Placement,
        fields: dict[Node, Field],
        rounds_to_single: bool,
    ) -> None:
        """`fields` has the field of each leaf but the constants.

        With `rounds_to_single`, a conversion to float32 rounds, although the circuit has doubles.
        """
        self.rounds_to_single = rounds_to_single
        self.builder, self.placement, self.fields = builder, placement, fields
        self.np = builder.field
        self.integers = Integers(builder)

    def field(self, root: Node) -> Field:
        def operands(node: Node) -> list[Node]:
            is_ready = node in self.fields or node.op is Op.RESULT
            return [] if is_ready else device_operands(self.placement, node)

        for node in in_order([root], operands):
            if node not in self.fields:
                self.builder.circuit.set_place(
                    f"{node.place.file.rpartition('/')[2]}:{node.place.line}"
                )
                try:
                    self.fields[node] = self._conformed(self._lower(node), node)
                except InputError as error:
                    raise UnsupportedError(
                        str(error), "Compute this before or after the jitted function.", node.place
                    ) from None
        return self.fields[root]

    def _conformed(self, field: Field, node: Node) -> Field:
        field = self.builder.as_kind(field, "c" if node.dtype.kind == "c" else "f")
        return (
            field
            if tuple(field.shape) == node.shape
            else self.np("broadcast_to", field, node.shape)
        )

    def _lower(self, node: Node) -> Field:
        fields = self.fields
        if node.op is Op.CONSTANT:
            values = np.asarray(node.detail)
            first = values.ravel()[:1]
            is_uniform = values.tobytes() == first.tobytes() * values.size
            return self.builder.constant(first[0] if is_uniform else values)
        if node.op is Op.RESULT:
            self._loop(node.detail.loop)
            return fields[node]
        if node.op is Op.CALL:
            return self._call(node)
        if node.op is Op.SET:
            return self._assignment(node)
        if node.op is Op.GET:
            return self.builder.get(fields[node.operands[0]], self._index(node))
        operands = [fields[one] for one in node.operands]
        if node.op is Op.SELECT:
            return self.np("where", *operands)
        if node.op is Op.CAST:
            return self._cast(operands[0], node.operands[0], node)
        if node.op is Op.POINTWISE:
            return self._pointwise(operands, node)
        assert node.op is Op.SAME, node.op
        return operands[0]

    def _index(self, node: Node) -> tuple[Any, ...]:
        index: tuple[Any, ...] = substitute(
            lambda x: self.builder.as_kind(self.fields[x], "i"), node.args[1]
        )
        return index

    def _assignment(self, node: Node) -> Field:
        base, index, value = node.args
        whole, at = self.fields[base], self._index(node)
        stored, value = value, value.operands[0] if is_rounding(value) else value
        old = value.operands[0] if value.op is Op.POINTWISE and len(value.operands) == 2 else None
        positions = positions_in(node)
        is_update = (
            old is not None
            and old.op is Op.GET
            and old.operands == [base, *positions]
            and repr(old.args[1]) == repr(index)
        )
        if (
            not is_update
            or value.operands[1] not in self.fields
            or not positions
            or any(self.placement.mode_of(x) is Mode.DEVICE for x in positions)
        ):
            return self.builder.assign(whole, at, self.fields[stored])
        # A read at computed positions would end a launch, so `x[i] += y` is computed on all cells.
        other = self.fields[value.operands[1]]
        spread = self.builder.assign(
            self.builder.zeros(value.operands[1].typed._replace(shape=base.shape)), at, other
        )
        picked = self.builder.assign(self.np("zeros", base.shape), at, self.builder.constant(1))
        new = self._pointwise([whole, spread], value)
        new = new if stored is value else self.builder.rounded_to_float16(new)
        return self.np("where", picked, new, whole)

    def _cast(self, field: Field, source: Node, node: Node) -> Field:
        kind = node.dtype.kind
        if kind == "b":
            return field if source.dtype == bool else self.np("not_equal", field, 0.0)
        if kind != "c" and field.is_complex:
            field = self.np("real", field)
        if is_float16(node.type) and not is_float16(source.type):
            return self.builder.rounded_to_float16(field)
        if node.dtype.char == "f" and source.dtype.char not in "ef" and self.rounds_to_single:
            return self._rounded_to_single(field)
        if kind in "iu" and source.dtype.kind in "fc":
            field = self.np("add", self.np("trunc", field), 0.0)
        is_narrower = kind in "iu" and not np.can_cast(source.dtype, node.dtype)
        return self.integers.wrapped(field, node.typed) if is_narrower else field

    def _rounded_to_single(self, x: Field) -> Field:
        """Keeps 24 bits of a double, by Veltkamp's splitting. An fma changes nothing here."""
        scaled = self.np("add", self.np("multiply", x, 2.0**29), x)
        rounded = self.np("subtract", scaled, self.np("subtract", scaled, x))
        fits = self.np("less", self.np("abs", x), 2.0**128)
        return self.np("where", fits, rounded, self.np("multiply", x, np.inf))

    def _pointwise(self, operands: list[Field], node: Node) -> Field:
        name, kind = node.detail, node.dtype.kind
        if name == "index":
            return operands[0]
        if is_rounding(node):
            return self.builder.rounded_to_float16(operands[0])
        if name == "round":
            return self.np("round", operands[0], *node.args[1:])
        if name in ("erf", "complex"):
            made: Field = self.builder.call(name, *operands)
            return made
        if kind == "b":
            return self.np(ON_BOOLEANS.get(name, name), *operands)
        if kind in "iu":
            return self.integers.apply(name, operands, node)
        if kind == "c" and name == "power":
            operands = [self.builder.as_kind(operands[0], "c"), operands[1]]
        return self.np(name, *operands)

    def _call(self, node: Node) -> Field:
        name, place = node.detail
        if name == "zeros":
            return self.builder.zeros(node.typed)
        named = {key: value for key, value in node.kwargs.items() if not key.startswith("_")}
        result = call_natively(
            self.builder, name, *substitute(self.fields.__getitem__, (node.args, named))
        )
        field: Field = leaves_of(result)[place or 0]
        if name in SUMS and node.dtype == bool:
            return self.np("not_equal", field, 0.0)
        if name in SUMS and node.dtype.kind in "iu":
            return self.integers.wrapped(self.integers.exact(field), node.typed)
        # A constant of np.pad takes the array's dtype.
        return self.np("trunc", field) if name == "np.pad" and node.dtype.kind in "iu" else field

    def _loop(self, loop: Loop) -> None:
        slots = self.placement.live.slots(loop)
        has_condition = loop.count is None or not loop.goes_on.is_constant(True)

        def body(index: Field, carried: list[Field]) -> list[Field]:
            self.fields[loop.index] = index
            self.fields.update(zip([slot.argument for slot in slots], carried, strict=False))
            return [
                self.field(node)
                for node in [*(slot.next for slot in slots), *[loop.goes_on] * has_condition]
            ]

        initial = [
            self.field(node)
            for node in [*(slot.initial for slot in slots), *[loop.starts] * has_condition]
        ]
        count = None if loop.count is None else self.field(loop.count)
        self.builder.circuit.set_place(f"{loop.place.file.rpartition('/')[2]}:{loop.place.line}")
        results = self.builder.repeat(count, initial, body, has_condition)
        self.fields.update(zip([slot.result for slot in slots], results, strict=False))
