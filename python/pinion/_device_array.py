"""Arrays that stay on a device, and the conversions between NumPy's dtypes and a device's reals."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from pinion import _native
from pinion._errors import Error


def real_dtype(dtype: np.dtype[Any], is_double: bool) -> np.dtype[Any]:
    """Returns the dtype in which a device holds numbers of some dtype."""
    return np.dtype(("F", "D")[is_double] if dtype.kind == "c" else ("f", "d")[is_double])


def _check_exact(values: NDArray[Any], real: np.dtype[Any]) -> None:
    bits = np.finfo(real).nmant + 1
    if values.size and not -(2**bits) < values.min() <= values.max() < 2**bits:
        advice = '; pass precision="f64"' if bits < 53 else ""
        raise Error(
            f"a device computes integers as {real}, which is exact only below 2**{bits}, and an "
            f"integer is beyond that or was made from a NaN{advice}"
        )


def to_reals(value: Any, is_double: bool) -> NDArray[Any]:
    """Returns a number or an array as a device takes it. It copies only if it must."""
    values = np.asarray(value)
    real = real_dtype(values.dtype, is_double)
    if values.dtype.kind in "iuO" and values.itemsize > 2 and values.ndim:
        _check_exact(values, real)
    return np.require(values, real, ("C", "A", "E"))


def from_reals(values: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    if dtype.kind in "iu":
        _check_exact(values, values.dtype)
    return values.astype(dtype, copy=False)


class Stored(NamedTuple):
    """Values that a simulation has left on its device. They never change."""

    reals: _native.StoredArray
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    is_double: bool

    def fetch(self) -> NDArray[Any]:
        values = np.empty(self.shape, real_dtype(self.dtype, self.is_double))
        self.reals.read(values)
        return from_reals(values, self.dtype)

    def fetch_into(self, target: NDArray[Any]) -> None:
        if target.dtype == real_dtype(self.dtype, self.is_double) and target.flags.carray:
            self.reals.read(target)
        else:
            target[...] = self.fetch()


def on_host(value: Any) -> Any:
    return value.fetch() if type(value) is Stored else value


class DeviceArray:
    """An array on a device, from `pinion.to_device` or from a jitted function that was given one.

    A jitted function can read it and change it in place, without a copy to the host. `np.asarray`
    fetches its values.
    """

    def __init__(self, values: Stored | NDArray[Any]) -> None:
        self._values = values

    @property
    def shape(self) -> tuple[int, ...]:
        return self._values.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._values.dtype

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def __len__(self) -> int:
        return len(np.broadcast_to(False, self.shape))

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("an array on a device cannot be read without a copy")
        values = self._values
        return np.asarray(values.fetch() if isinstance(values, Stored) else values.copy(), dtype)

    def copy(self) -> DeviceArray:
        """Returns an array with the same values, which a change of this one does not reach."""
        return DeviceArray(self._values)

    def __repr__(self) -> str:
        return f"DeviceArray(shape={self.shape}, dtype={self.dtype})"
