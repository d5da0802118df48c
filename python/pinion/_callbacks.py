"""Python functions that a simulation calls, as sensors and CPU kernels."""

from __future__ import annotations

import reprlib
import threading
import traceback
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from pinion import _native
from pinion._conversions import ArrayType, as_count, as_field_values
from pinion._errors import Error, InputError

SensorFunction = Callable[[int], ArrayLike | None]
KernelFunction = Callable[..., Any]


class CpuKernel:
    """A CPU kernel for `pinion.load` whose results differ in type from its first argument.

    Args:
        function: A pure function of NumPy arrays.
        shapes: The shape of each result, where () is a single number. With several, the function
            returns a tuple.
        dtype: `float` or `complex`. The results have the simulation's precision.
    """

    def __init__(
        self, function: KernelFunction, *shapes: Sequence[int], dtype: DTypeLike = float
    ) -> None:
        if not shapes or not all(isinstance(shape, tuple | list) for shape in shapes):
            raise InputError(
                "a CpuKernel needs the shape of each result as a tuple, as in CpuKernel(f, (64,))"
            )
        kind = np.dtype(dtype).kind
        if kind not in "fc":
            raise InputError(f"the dtype of a CpuKernel is float or complex, but got {dtype!r}")
        self._function = function
        self._results: list[ArrayType] = [
            ([as_count("the length of an axis", length, 1) for length in shape], kind == "c")
            for shape in shapes
        ]


class Callback:
    """Answers a simulation's calls to one function, on a thread of its own."""

    def __init__(self, title: str, function: Callable[..., Any]) -> None:
        if not callable(function):
            raise InputError(f"{title} must be a function, but is {reprlib.repr(function)}")
        self.queue = _native.CallQueue()
        self._title = title
        self._function = function
        self._failures: dict[str, BaseException] = {}
        # The function may refer to its simulation, which the thread must not keep alive.
        self.thread = threading.Thread(
            target=_serve, args=(self.queue, weakref.ref(self)), name=title, daemon=True
        )

    def compute(
        self, time: int, inputs: list[NDArray[Any]], outputs: list[ArrayType]
    ) -> list[NDArray[Any]]:
        raise NotImplementedError

    def answer(self, time: int, inputs: list[NDArray[Any]], outputs: list[ArrayType]) -> None:
        try:
            self.queue.answer(self.compute(time, inputs, outputs))
        except BaseException as error:
            text = "".join(traceback.format_exception_only(error)).strip().replace("\0", " ")
            reason = text.encode(errors="backslashreplace").decode()
            self._failures = {reason: error}
            self.queue.fail(reason)

    def take_cause(self, failure: Error) -> BaseException | None:
        """Returns the function's exception, once, if that is why the simulation has failed."""
        for reason in list(self._failures):
            if self._title in str(failure) and reason in str(failure):
                return self._failures.pop(reason, None)
        return None


def _serve(queue: _native.CallQueue, reference: weakref.ref[Callback]) -> None:
    while (call := queue.next()) and (callback := reference()):
        callback.answer(*call)
        del call, callback


class SensorCallback(Callback):
    def __init__(self, name: str, function: SensorFunction) -> None:
        super().__init__(f"the sensor '{name}'", function)

    def compute(
        self, time: int, inputs: list[NDArray[Any]], outputs: list[ArrayType]
    ) -> list[NDArray[Any]]:
        frame = self._function(time)
        if frame is None:
            return []
        return [as_field_values(f"the frame of {self._title}", frame, outputs[0])]


class KernelCallback(Callback):
    def __init__(self, name: str, kernel: KernelFunction | CpuKernel) -> None:
        function, self.results = (
            (kernel._function, kernel._results) if isinstance(kernel, CpuKernel) else (kernel, [])
        )
        super().__init__(f"the CPU kernel '{name}'", function)

    def compute(
        self, time: int, inputs: list[NDArray[Any]], outputs: list[ArrayType]
    ) -> list[NDArray[Any]]:
        returned = self._function(*(array if array.ndim else array[()] for array in inputs))
        results = [returned] if len(outputs) == 1 else returned
        if not isinstance(results, tuple | list) or len(results) != len(outputs):
            raise InputError(
                f"{self._title} must return a tuple of {len(outputs)} results, but returned "
                f"{reprlib.repr(returned)}"
            )
        return [
            as_field_values(f"the result of {self._title}", result, output)
            for result, output in zip(results, outputs, strict=True)
        ]
