"""What a model says about its fields: their axes, its clock and their units."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pinion import _native


class Axis(NamedTuple):
    name: str
    values: Sequence[float]
    units: str


class FieldMetadata(NamedTuple):
    axes: Sequence[str] = ()
    units: str = ""
    long_name: str = ""


class Clock(NamedTuple):
    name: str
    units: str
    differs_by_member: bool


@dataclass(frozen=True)
class Metadata:
    """What a model says about its fields, and which model it is."""

    axes: Sequence[Axis] = ()
    clock: Clock | None = None
    sweeps: Sequence[Axis] = ()
    fields: Mapping[str, FieldMetadata] = field(default_factory=dict)
    attributes: Mapping[str, str] = field(default_factory=dict)

    @staticmethod
    def of(simulation: _native.Simulation, attributes: Mapping[str, str]) -> Metadata:
        axes, clock, sweeps, fields = simulation.metadata()
        return Metadata(
            [Axis(*axis) for axis in axes],
            None if clock is None else Clock(*clock),
            [Axis(*sweep) for sweep in sweeps],
            {name: FieldMetadata(*one) for name, one in fields.items()},
            attributes,
        )


def provenance(path: str, consts: Mapping[str, str]) -> dict[str, str]:
    """Returns the attributes that name the release and the model. `consts` are in JSON."""
    members = ",".join(f"{json.dumps(name)}:{value}" for name, value in consts.items())
    return {
        "source": f"Pinion {_native.version}",
        "pinion_model": os.path.basename(path).encode(errors="replace").decode(),
        "pinion_consts": f"{{{members}}}",
    }
