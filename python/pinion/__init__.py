"""Simulations on grids, fused into OpenCL kernels that take many time steps in one pass.

`jit` compiles a NumPy function with its time loop. `grad` differentiates one. `load` runs a
model file.
"""

from typing import Any

from pinion._callbacks import CpuKernel
from pinion._device_array import DeviceArray
from pinion._devices import Device, devices
from pinion._errors import Error, InputError, UnsupportedError
from pinion._jit.function import jit, to_device
from pinion._jit.gradients import grad, value_and_grad, vjp
from pinion._jit.vmap import vmap
from pinion._native import version as __version__
from pinion._operators import all_operators as _all_operators
from pinion._recording import Recording
from pinion._server import Server
from pinion._simulation import Simulation, load
from pinion._watching import GradientReport

__all__ = [
    "CpuKernel",
    "Device",
    "DeviceArray",
    "Error",
    "GradientReport",
    "InputError",
    "Recording",
    "Server",
    "Simulation",
    "UnsupportedError",
    "__version__",
    "devices",
    "grad",
    "jit",
    "load",
    "to_device",
    "value_and_grad",
    "vjp",
    "vmap",
]
_OPERATORS = _all_operators()


def __getattr__(name: str) -> Any:
    """Gives the operators, such as `pinion.laplacian`. A star import would let them hide `max`."""
    if name not in _OPERATORS:
        raise AttributeError(f"module 'pinion' has no attribute '{name}'")
    return _OPERATORS[name]


def __dir__() -> list[str]:
    return [*__all__, *_OPERATORS]
