"""Builds a circuit through the native module, and notes enough to recognise an equal one."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from pinion import _native
from pinion._device_array import real_dtype
from pinion._jit.core.graph import Type, map_leaves

Field = _native.Field
# The longest vector that has a plane for each component.
MAX_COMPONENTS = 32
KINDS = {"b": "bool", "i": "int", "u": "int", "f": "float", "c": "complex"}
FLOAT16_FORMAT = "f16"


class Border(NamedTuple):
    """A call of `dirichlet`, `neumann` or `robin`."""

    name: str
    args: tuple[Any, ...]
    kwargs: dict[str, Any]


class Builder:
    def __init__(self, is_double: bool = True) -> None:
        self.circuit = _native.Circuit()
        self.circuit.set_precision(is_double)
        self.is_double = is_double
        self._digest = hashlib.blake2b(bytes([is_double]))
        self._numbers: dict[int, int] = {}
        self._made: list[object] = []
        self._names = 0

    @property
    def key(self) -> bytes:
        """Equal for builders that have made the same circuit, whatever its lines."""
        return self._digest.digest()

    def note(self, result: Any, *what: Any) -> Any:
        def number(leaf: Any) -> Any:
            is_made = isinstance(leaf, Field | _native.Border)
            return ("made", self._numbers[id(leaf)]) if is_made else leaf

        def add(leaf: Any) -> None:
            self._numbers[id(leaf)] = len(self._made)
            self._made.append(leaf)

        self._digest.update(repr(map_leaves(number, what)).encode())
        map_leaves(add, result)
        return result

    def call(self, name: str, /, *args: Any, **kwargs: Any) -> Any:
        args, kwargs = self._with_borders((args, kwargs))
        return self.note(self.circuit.call(name, *args, **kwargs), name, args, kwargs)

    def _with_borders(self, value: Any) -> Any:
        if isinstance(value, Border):
            return self.call(value.name, *value.args, **value.kwargs)
        if isinstance(value, dict):
            return {key: self._with_borders(item) for key, item in value.items()}
        if isinstance(value, list | tuple | range):
            return [self._with_borders(item) for item in value]
        return value.item() if isinstance(value, np.generic) else value

    def field(self, name: str, /, *args: Any, **kwargs: Any) -> Field:
        """Calls one of NumPy's functions. It gives a field, even if it is given only numbers."""
        result = self.call(f"np.{name}", *args, **kwargs)
        return result if isinstance(result, Field) else self.constant(result)

    def constant(self, value: Any) -> Field:
        values = np.array(value, real_dtype(np.asarray(value).dtype, True), order="C")
        made: Field = self.note(self.circuit.constant(values), values.shape, values.tobytes())
        return made

    def as_kind(self, field: Field, kind: str) -> Field:
        return self.field("asarray", field, dtype=KINDS[kind])

    def zeros(self, type: Type) -> Field:
        return self.field(
            "zeros", type.shape, dtype="complex" if type.dtype.kind == "c" else "float"
        )

    def get(self, field: Field, index: tuple[Any, ...]) -> Field:
        made: Field = self.note(field.get(index), "get", field, index)
        return made

    def assign(self, field: Field, index: tuple[Any, ...], value: Field) -> Field:
        made: Field = self.note(field.assign(index, value), "assign", field, index, value)
        return made

    def _declare(
        self, role: str, declare: Callable[[str, Any], Any], value: Any
    ) -> tuple[str, Any]:
        self._names += 1
        name = f"{role}{self._names}"
        shown = value.dtype if isinstance(value, np.ndarray) else value
        return name, self.note(declare(name, value), name, shown)

    def param(self, type: Type) -> tuple[str, Field]:
        zero = np.zeros((), real_dtype(type.dtype, True))
        return self._declare("param", self.circuit.param, zero)

    def state(self, initial: Field) -> tuple[str, _native.State]:
        return self._declare("state", self.circuit.state, initial)

    def sensor(self, initial: Field) -> tuple[str, Field]:
        return self._declare("input", self.circuit.sensor, initial)

    def probe(self, value: Field) -> str:
        return self._declare("probe", self.circuit.probe, value)[0]

    def store_as_float16(self, name: str) -> None:
        self.circuit.set_storage(name, FLOAT16_FORMAT)
        self.note(None, "storage", name)

    def rounded_to_float16(self, field: Field) -> Field:
        made: Field = self.note(field.quantize(FLOAT16_FORMAT), "quantize", field)
        return made

    def set_next(self, state: _native.State, value: Field) -> None:
        state.set_next(value)
        self.note(None, "next", state, value)

    def repeat(
        self,
        count: Field | None,
        initial: list[Field],
        body: Callable[[Field, list[Field]], list[Field]],
        has_condition: bool,
    ) -> list[Field]:
        """Builds a loop. Any condition is the last of the values that it carries."""
        returned: list[Field] = []

        def noted(index: Field, carried: list[Field]) -> list[Field]:
            self.note([index, *carried], "loop", count, initial, has_condition)
            returned[:] = body(index, carried)
            return returned

        if has_condition or count is None:
            results = _native.repeat_while_last(count, initial, noted)
        else:
            results = _native.repeat(count, initial, noted)
        self.note(results, "end", returned)
        return results

    def as_tensor(self, field: Field) -> Field:
        """Makes a field's last axis the components of a vector."""
        rest = [slice(None)] * (len(field.shape) - 1)
        parts = [self.get(field, (*rest, k)) for k in range(field.shape[-1])]
        vector: Field = self.call("vector_field", parts)
        return vector

    def without_tensor(self, field: Field) -> Field:
        """Makes the axes of a field's vector or matrix its last axes."""
        if not field.tensor:
            return field
        pick = "vector_element" if len(field.tensor) == 1 else "matrix_row"
        parts = [self.without_tensor(self.call(pick, field, k)) for k in range(field.tensor[0])]
        return self.field("stack", parts, axis=len(field.shape))
