"""The result of `Simulation.record`."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from pinion import _native
from pinion._metadata import FieldMetadata, Metadata

if TYPE_CHECKING:
    import xarray


class Recording(dict[str, NDArray[Any]]):
    """A dict of the recorded fields, each as an array with a leading axis of time.

    Attributes:
        steps: The time of each sample, in steps since the reset.
        times: The clock's value at each sample, or None if the model has no clock. It has a second
            axis if it differs between the members of a sweep.
    """

    def __init__(
        self,
        fields: Mapping[str, NDArray[Any]],
        steps: NDArray[np.int64],
        times: NDArray[np.float64] | None = None,
        metadata: Metadata | None = None,
        params: Mapping[str, NDArray[Any]] | None = None,
    ) -> None:
        super().__init__(fields)
        self.steps = steps
        self.times = times
        self._metadata = metadata or Metadata()
        self._params = params or {}

    def to_xarray(self) -> xarray.Dataset:
        """Returns the same arrays as a dataset, with the model's axes, clock and units.

        The first dimension is the clock, or `step` if there is none. An axis without coordinates
        is `dim_0`, `dim_1` and so on. Where fields differ in its length, its name has the length
        too, as in `dim_0_64`.
        """
        try:
            import xarray
        except ModuleNotFoundError as error:
            raise ModuleNotFoundError(
                f"to_xarray needs xarray, which `pip install xarray` installs ({error})"
            ) from None
        time, coordinates = self._coordinates()
        variables = {
            name: ([time, *self._dimensions(name)], array, self._attributes(name))
            for name, array in self.items()
            if name not in coordinates
        }
        params = json.dumps({name: _as_json(value) for name, value in self._params.items()})
        attributes = {**self._metadata.attributes, "pinion_params": params}
        return xarray.Dataset(variables, coordinates, attributes)

    def _coordinates(self) -> tuple[str, dict[str, Any]]:
        """Returns the dimension of time, and the coordinates. A recorded field can be one."""
        metadata, clock = self._metadata, self._metadata.clock
        step, member = self._unused("step"), self._unused("member")
        time = step if clock is None or clock.differs_by_member else clock.name
        coordinates: dict[str, Any] = {step: (time, self.steps)}
        if clock is not None:
            dimensions = [time, member] if clock.differs_by_member else time
            coordinates[clock.name] = (dimensions, self.times, self._attributes(clock.name))
        used = {axis for name in self for axis in self._field(name).axes}
        for name, values, _ in metadata.axes:
            if name in used:
                coordinates[name] = (name, np.array(values), self._attributes(name))
        for name, values, _ in metadata.sweeps:
            coordinates[member] = (member, np.arange(len(values)))
            coordinates[name] = (member, np.array(values), self._attributes(name))
        return time, coordinates

    def _field(self, name: str) -> FieldMetadata:
        return self._metadata.fields.get(name, FieldMetadata())

    def _attributes(self, name: str) -> dict[str, str]:
        _, units, long_name = self._field(name)
        return {key: text for key, text in [("units", units), ("long_name", long_name)] if text}

    def _unnamed_axes(self, name: str) -> dict[int, int]:
        """Returns the length of each axis of a field that has no coordinates, by its number."""
        names = dict(enumerate(self._field(name).axes))
        return {k: length for k, length in enumerate(self[name].shape[1:]) if not names.get(k)}

    def _dimensions(self, name: str) -> list[str]:
        dimensions = {
            k: self._unused("member") if axis == _native.member_axis else axis
            for k, axis in enumerate(self._field(name).axes)
        }
        for k, length in self._unnamed_axes(name).items():
            is_alone = all(self._unnamed_axes(other).get(k, length) == length for other in self)
            dimensions[k] = self._unused(f"dim_{k}" if is_alone else f"dim_{k}_{length}")
        return list(dimensions.values())

    def _unused(self, name: str) -> str:
        """Returns a name for a dimension that differs from those of fields and coordinates."""
        metadata = self._metadata
        taken = [*self, *(one.name for one in [*metadata.axes, *metadata.sweeps])]
        is_clock = metadata.clock is not None and metadata.clock.name == name
        return self._unused(name + "_") if name in taken or is_clock else name


def _as_json(value: NDArray[Any]) -> object:
    """Returns a param as lists of numbers, with the shortest digits for its precision."""
    if value.ndim > 0:
        return [_as_json(np.asarray(item)) for item in value]
    text = str(value[()])
    return text.strip("()") if value.dtype.kind == "c" else float(text)
