"""Checks a caller's values, and converts them to what the native module takes."""

from __future__ import annotations

import numbers
import os
import reprlib
from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from pinion._errors import InputError

T = TypeVar("T")
StrPath = str | os.PathLike[str]
# The shape of an array, and whether its numbers are complex.
ArrayType = tuple[list[int], bool]

_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\t": "\\t"})


def as_count(subject: str, value: object, least: int, most: int = 2**53) -> int:
    """Returns a whole number, which may be written as a float, such as 1e6."""
    if isinstance(value, np.ndarray | np.generic) and value.ndim == 0:
        value = value.item()
    if isinstance(value, int | float) and least <= value <= most and value % 1 == 0:
        return int(value)
    raise InputError(
        f"{subject} must be a whole number from {least} to {most:,}, but is {reprlib.repr(value)}"
    )


def as_path(value: object) -> str:
    if not isinstance(value, str | bytes | os.PathLike) or "\0" in os.fsdecode(value):
        raise InputError(f"a path is needed, but got {reprlib.repr(value)}")
    return os.fsdecode(value)


def by_name(subject: str, value: Mapping[str, T] | None) -> dict[str, T]:
    """Returns an optional argument whose keys must be names."""
    if value is None:
        return {}
    if not isinstance(value, Mapping) or not all(isinstance(key, str) for key in value):
        raise InputError(f"{subject} must be a dict by name, but is {reprlib.repr(value)}")
    return dict(value)


def as_literal(name: str, value: object) -> str:
    """Writes the value for a const or param as a model would."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    # A model would look for a relative path in its own folder.
    if isinstance(value, os.PathLike):
        value = os.path.abspath(value)
    if isinstance(value, str):
        if any("\ud800" <= letter <= "\udfff" for letter in value):
            raise InputError(f"'{name}' cannot be set to {value!r}, which is not valid Unicode")
        return f'"{value.translate(_ESCAPES)}"'
    if isinstance(value, list | tuple | range):
        return f"[{', '.join(as_literal(name, item) for item in value)}]"
    if isinstance(value, bool):
        return repr(value)
    if isinstance(value, numbers.Integral):
        return repr(int(value))
    if isinstance(value, numbers.Real):
        return repr(float(value))
    if isinstance(value, numbers.Complex):
        return repr(complex(value))
    raise InputError(
        f"'{name}' cannot be set to {reprlib.repr(value)}; give a number, a string, or a list or "
        "array of them"
    )


def as_sweep(name: str, value: object) -> list[float]:
    """Returns the values that a param takes in a sweep."""
    subject = f"the sweep of '{name}'"
    if not isinstance(value, list | tuple | range | np.ndarray) or getattr(value, "ndim", 1) != 1:
        raise InputError(f"{subject} must be a list of numbers, but is {reprlib.repr(value)}")
    return [float(one) for one in as_field_values(subject, value, ([len(value)], False))]


def as_format(name: str, value: object) -> str:
    """Returns the text of a field's storage format."""
    if not isinstance(value, str):
        raise InputError(
            f'the storage of \'{name}\' must be a string such as "f16" or "u8,scale=255", but is '
            f"{reprlib.repr(value)}"
        )
    return value


def as_field_values(subject: str, value: object, array_type: ArrayType) -> NDArray[Any]:
    """Returns `value` broadcast to a field's shape, in C order and in a floating-point type."""
    shape, is_complex = tuple(array_type[0]), array_type[1]
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise InputError(f"{subject} must be an array of numbers: {error}") from None
    if array.dtype.kind not in "biufc":
        raise InputError(f"{subject} must have numbers, but is {reprlib.repr(value)}")
    if array.dtype.kind == "c" and not is_complex:
        raise InputError(f"{subject} must have real numbers, but has complex ones")
    try:
        array = np.broadcast_to(array, shape)
    except ValueError:
        raise InputError(
            f"{subject} must have the shape {shape}, or broadcast to it, but has {array.shape}"
        ) from None
    is_double = array.dtype not in (np.float32, np.complex64)
    return np.asarray(array, float_type(is_double, is_complex), order="C")


def float_type(is_double: bool, is_complex: bool) -> np.dtype[Any]:
    single, double = (np.complex64, np.complex128) if is_complex else (np.float32, np.float64)
    return np.dtype(double if is_double else single)
