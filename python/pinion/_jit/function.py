"""`jit` and `to_device`."""

from __future__ import annotations

import contextlib
import functools
import inspect
import operator
import os
import sys
import textwrap
import threading
import warnings
from collections.abc import Callable
from typing import Any, Generic, Literal, ParamSpec, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike

from pinion import _native
from pinion._device_array import DeviceArray
from pinion._errors import Error, InputError, Place, UnsupportedError
from pinion._jit.core.trace import Hints, Restart, Trace
from pinion._jit.interpreter.exports import Exporter
from pinion._jit.interpreter.outside import Outside, Wrapper, has_keys, has_length
from pinion._jit.interpreter.paths import Left
from pinion._jit.interpreter.statements import Interpreter
from pinion._jit.stages.code import add_generated_place, add_place
from pinion._jit.stages.program import MISS, Program, compile_trace
from pinion._jit.stages.stages import Settings, upload
from pinion._process import Config, process

P = ParamSpec("P")
R = TypeVar("R")
Precision = Literal["f32", "f64"] | None
# A function keeps its most recent traces. Their kernels are kept apart from them.
MAX_PROGRAMS = 64
DEFAULTS = {"context-sharing": True, "eager-build": True}


def _settings(precision: Precision, config: Config) -> Settings:
    named = {name.replace("_", "-"): value for name, value in config.items()}
    defaults = {
        name: value
        for name, value in DEFAULTS.items()
        if not os.environ.get(_native.switches()[name])
    }
    return Settings(
        process().runtime(defaults | named), None if precision is None else precision == "f64"
    )


def _place_of(function: Any) -> Place:
    code = getattr(inspect.unwrap(function), "__code__", None)
    return Place(code.co_filename, code.co_firstlineno) if code else Place("", 0)


def _argument_names(function: Any, count: int) -> list[str]:
    try:
        names = [
            x.name
            for x in inspect.signature(function).parameters.values()
            if x.kind <= x.POSITIONAL_OR_KEYWORD
        ]
    except (TypeError, ValueError):
        names = []
    return [*names, *(f"argument {k + 1}" for k in range(len(names), count))][:count]


def _trace_once(trace: Trace, call: Any, settings: Settings) -> Program:
    function, args, kwargs = call
    outside = Outside(trace, call)
    interpreter, root = Interpreter(outside), outside.root
    callee, positional, named = (outside.fetch(operator.getitem, root, k) for k in range(3))
    outside.require(has_length, positional, tuple, len(args))
    outside.require(has_keys, named, dict, tuple(kwargs))

    def argument(node: Any, key: Any, name: str) -> Any:
        return outside.load(outside.fetch(operator.getitem, node, key), name, is_argument=True)

    loaded = [
        argument(positional, *pair) for pair in enumerate(_argument_names(function, len(args)))
    ]
    keywords = {name: argument(named, name, name) for name in kwargs}
    result = None
    # A function that always raises an error has an effect that does so, and no result.
    with contextlib.suppress(Left):
        interpreter.jitted = outside.load(callee, "the function", is_argument=True)
        value = interpreter.calls.call(interpreter.jitted, *loaded, **keywords)
        trace.place = interpreter.last_return or trace.place
        result = Exporter(outside, is_final=True).finish(value)
    return compile_trace(trace, root, result, settings, outside.members, outside.tracked)


def compile_call(call: Any, settings: Settings) -> Program:
    hints = Hints()
    while True:
        trace = Trace(hints, _place_of(call[0]))
        try:
            return _trace_once(trace, call, settings)
        except Restart:
            continue
        except Exception as error:
            if not isinstance(error, Error):
                add_place(error, trace.place)
            raise
        finally:
            trace.examples.clear()


class Transformed:
    """The base of what `grad` and `value_and_grad` return, which no other function can trace."""

    def with_options(self, precision: Precision, config: Config) -> Any:
        raise NotImplementedError


class Jitted(Wrapper, Generic[P, R]):
    """A function that `pinion.jit` compiles. `__wrapped__` is the plain one."""

    def __init__(
        self, function: Callable[P, R], precision: Precision, config: Config, fallback: bool
    ) -> None:
        if not callable(function):
            raise TypeError(f"pinion.jit takes a function, but got {type(function).__name__}")
        if precision not in (None, "f32", "f64"):
            raise InputError(f'precision must be "f32" or "f64", but is {precision!r}')
        functools.update_wrapper(self, function, updated=())
        self.plain_function = function
        self._options = precision, config, fallback
        self._programs: list[Program] = []
        self._lock = threading.Lock()

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self._call(args, kwargs)  # type: ignore[no-any-return]

    def _call(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        call = (self.plain_function, args, kwargs)
        try:
            for program in self._programs:
                if (result := program.run(call)) is not MISS:
                    return result
            try:
                program = self._compile(call)
            except UnsupportedError as error:
                if not self._options[2]:
                    raise error.with_traceback(None) from None
                warnings.warn(
                    f"running as plain Python, because of {error}", RuntimeWarning, stacklevel=3
                )
                return self._call_plainly(args, kwargs)
            if (result := program.run(call)) is MISS:
                raise Error("a value that the function reads has changed while it was compiled")
            return result
        except Exception as error:
            add_generated_place(error)
            raise

    def _compile(self, call: Any) -> Program:
        program = compile_call(call, _settings(*self._options[:2]))
        with self._lock:
            self._programs = [program, *self._programs[: MAX_PROGRAMS - 1]]
        return program

    def _call_plainly(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        fetched = {
            id(x): (x, np.asarray(x))
            for x in (*args, *kwargs.values())
            if isinstance(x, DeviceArray)
        }

        def plain(value: Any) -> Any:
            return fetched[id(value)][1] if id(value) in fetched else value

        result = self.plain_function(
            *map(plain, args), **{name: plain(x) for name, x in kwargs.items()}
        )
        for array, values in fetched.values():
            array._values = values.copy()
        return result

    def explain(self, *args: P.args, **kwargs: P.kwargs) -> str:
        """Describes how a call would run, without making it.

        For each stage it gives the kernels, the steps of a launch, the memory, and the lines that
        limit its speed.
        """
        return self._explain(args, kwargs)

    def _explain(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> str:
        try:
            stages = self._compile((self.plain_function, args, kwargs)).stages
        except UnsupportedError as error:
            raise error.with_traceback(None) from None
        parts = [f"{stage.title}:\n{textwrap.indent(stage.describe(), '  ')}" for stage in stages]
        return "\n".join(parts) or "The call needs no kernel.\n"

    def __get__(self, instance: object, _: type | None = None) -> Any:
        return self if instance is None else _Bound(self, instance)

    def __reduce__(self) -> Any:
        found: Any = sys.modules.get(self.__module__)
        name = getattr(self, "__qualname__", "")
        for part in name.split("."):
            found = getattr(found, part, None)
        return name if found is self else (type(self), (self.plain_function, *self._options))


class _Bound(functools.partial[Any]):
    """A jitted method of one instance."""

    def explain(self, *args: Any, **kwargs: Any) -> str:
        return self.func.explain(*self.args, *args, **kwargs)  # type: ignore[attr-defined,no-any-return]


@overload
def jit(
    function: Callable[P, R],
    /,
    *,
    precision: Precision = None,
    config: Config | None = None,
    fallback: bool = False,
) -> Jitted[P, R]: ...
@overload
def jit(
    *, precision: Precision = None, config: Config | None = None, fallback: bool = False
) -> Callable[[Callable[P, R]], Jitted[P, R]]: ...
def jit(
    function: Any = None,
    /,
    *,
    precision: Precision = None,
    config: Config | None = None,
    fallback: bool = False,
) -> Any:
    """Compiles a NumPy function, with its loops, into kernels that take many steps in one pass.

    The result returns what the plain function would, and makes the same changes to its arguments.
    It compiles on the first call, and again for new shapes and dtypes.

    Args:
        precision: "f32" or "f64" for all arithmetic on the device. By default the dtypes decide.
        config: Switches by name, such as {"devices": [1], "fast-math": True}.
        fallback: Whether to run the plain function, with a warning, if it cannot be compiled.

    Raises:
        UnsupportedError: From a call, for code that cannot be compiled. No argument has changed.
    """
    if function is None:
        return functools.partial(jit, precision=precision, config=config, fallback=fallback)
    if isinstance(function, Transformed):
        return function.with_options(precision, dict(config or {}))
    plain = function.plain_function if type(function) is Jitted else function
    return Jitted(plain, precision, dict(config or {}), fallback)


def to_device(array: ArrayLike, *, config: Config | None = None) -> DeviceArray:
    """Copies an array to the device that jitted functions with this `config` use.

    An array of float16 takes two bytes a number there.
    """
    if isinstance(array, DeviceArray):
        return array
    return DeviceArray(upload(np.asarray(array), _settings(None, config or {})))
