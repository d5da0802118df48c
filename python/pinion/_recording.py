"""The result of `Simulation.record`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import xarray


class Recording(dict[str, NDArray[Any]]):
    """A dict of the recorded fields, each as an array with a leading axis of time.

    Attributes:
        steps: The time of each sample, in steps since the reset.
    """

    def __init__(self, fields: Mapping[str, NDArray[Any]], steps: NDArray[np.int64]) -> None:
        super().__init__(fields)
        self.steps = steps

    def to_xarray(self) -> xarray.Dataset:
        """Returns the same arrays as a dataset, with the coordinate `step`.

        The other dimensions are `dim_0`, `dim_1` and so on. Where fields differ in the length of
        an axis, its name has the length too, as in `dim_0_64`.
        """
        try:
            import xarray
        except ModuleNotFoundError as error:
            raise ModuleNotFoundError(
                f"to_xarray needs xarray, which `pip install xarray` installs ({error})"
            ) from None

        def dimension(axis: int, length: int) -> str:
            lengths = {array.shape[axis + 1] for array in self.values() if array.ndim > axis + 1}
            return self._unused(f"dim_{axis}" if len(lengths) == 1 else f"dim_{axis}_{length}")

        step = self._unused("step")
        variables = {
            name: ([step, *(dimension(*axis) for axis in enumerate(array.shape[1:]))], array)
            for name, array in self.items()
        }
        return xarray.Dataset(variables, coords={step: self.steps})

    def _unused(self, name: str) -> str:
        """Returns a name for a dimension, which xarray needs to differ from those of the fields."""
        return self._unused(name + "_") if name in self else name
