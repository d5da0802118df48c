"""The OpenCL devices of this machine."""

from __future__ import annotations

import dataclasses

from pinion import _native
from pinion._process import process


@dataclasses.dataclass(frozen=True)
class Device:
    """An OpenCL device.

    Attributes:
        number: What selects it, as in `config={"devices": 1}`.
        kind: "gpu", "cpu", or "acc" for another accelerator.
        has_doubles: Whether it can compute in float64.
    """

    number: int
    kind: str
    name: str
    platform: str
    driver: str
    compute_units: int
    memory_bytes: int
    has_doubles: bool


def devices() -> list[Device]:
    """Lists the OpenCL devices. Without any, Pinion runs on host threads."""
    names = [field.name for field in dataclasses.fields(Device)]
    found = process().interruptibly(_native.list_devices)
    return [Device(*(getattr(info, name) for name in names)) for info in found]
