"""Pinion's own operators, such as `pinion.laplacian`, as Python functions."""

from __future__ import annotations

from typing import Any

from pinion import _native
from pinion._jit.core.builder import Border
from pinion._jit.function import jit
from pinion._jit.interpreter import calls

# These take files or functions, which only a model has. `pinion.load` is another function.
LEFT_OUT = ("load", "gpu_operator", "with_gradient")


class Operator(calls.Operator):
    """An operator. Outside a jitted function it is compiled alone, so that plain code runs too."""

    def __init__(self, name: str, description: str) -> None:
        self.name = self.__name__ = name
        self.__doc__ = description
        self._alone = jit(self)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if self.name in calls.BORDER_RULES:
            return Border(self.name, args, kwargs)
        return self._alone(*args, **kwargs)

    def __repr__(self) -> str:
        return f"<operator pinion.{self.name}>"


def all_operators() -> dict[str, Operator]:
    return {
        name: Operator(name, description)
        for name, description in _native.operators().items()
        if not name.startswith("np.") and name not in LEFT_OUT
    }
