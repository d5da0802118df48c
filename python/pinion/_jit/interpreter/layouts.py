"""The form that a variable keeps while a loop carries it: its structure, shapes and dtypes."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from pinion._jit.core.graph import Type
from pinion._jit.core.memory import Stale
from pinion._jit.core.trace import Trace
from pinion._jit.core.values import Array, is_scalar, type_of
from pinion._jit.interpreter.objects import Instance
from pinion._jit.interpreter.paths import common_type, is_same, parts_of, rebuilt


@dataclass
class Layout:
    """A number or an array of some `type`, a container of some `kind`, or a fixed `example`."""

    example: Any
    type: Type | None = None
    kind: Any = None
    items: list[Layout] = field(default_factory=list)

    @staticmethod
    def of(value: Any) -> Layout:
        if isinstance(value, Array):
            contents = [memory["contents"] for memory in value.memory.candidates()]
            stale = next((one for one in contents if isinstance(one, Stale)), None)
            return Layout(stale) if stale else Layout(value, value.type)
        if is_scalar(value):
            return Layout(value, type_of(value))
        parts = parts_of(value)
        if parts and isinstance(value, Instance):
            # The journal takes back the attributes of an object that the loop's body has made.
            value = Instance(value.cls, copy.copy(value.attributes))
        return (
            Layout(value, None, parts[0], list(map(Layout.of, parts[1])))
            if parts
            else Layout(value)
        )

    def widened(self, other: Layout) -> Layout | None:
        """Returns the layout that holds the values of both, if there is one."""
        if self.type and other.type:
            if self.type.is_array or other.type.is_array:
                return self if self.type == other.type else None
            return Layout(self.example, common_type(self.type, other.type))
        if self.type or other.type or self.kind != other.kind:
            return None
        if self.kind is None:
            return self if is_same(self.example, other.example) else None
        items = [item for item in map(Layout.widened, self.items, other.items) if item]
        return (
            Layout(self.example, None, self.kind, items) if len(items) == len(self.items) else None
        )

    def types(self) -> list[Type]:
        return [self.type] if self.type else [type for item in self.items for type in item.types()]

    def fixed_parts(self) -> list[Any]:
        own = [self.example] if self.kind is None and self.type is None else []
        return own + [part for item in self.items for part in item.fixed_parts()]

    def leaves(self, value: Any) -> list[Any]:
        """Returns the numbers and arrays in a value that this layout holds."""
        if self.kind is None:
            return [value] if self.type else []
        parts = parts_of(value)
        assert parts is not None
        return [
            leaf
            for item, part in zip(self.items, parts[1], strict=True)
            for leaf in item.leaves(part)
        ]

    def build(self, trace: Trace, leaves: Iterator[Any]) -> Any:
        if self.kind is None:
            return next(leaves) if self.type else self.example
        return rebuilt(trace, self.example, [item.build(trace, leaves) for item in self.items])
