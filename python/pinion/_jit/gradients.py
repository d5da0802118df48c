"""`grad`, `value_and_grad` and `vjp`."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pinion._device_array import DeviceArray, Stored, on_host
from pinion._errors import InputError
from pinion._jit.core.graph import Type, leaves_of, map_leaves
from pinion._jit.core.tape import Cotangents, Tape, Tracked, cotangent_dtype, plain, untracked
from pinion._jit.function import Jitted, Precision, Transformed
from pinion._process import Config
from pinion._watching import GradientReport, Memory, as_bytes

Function = Callable[..., Any]


def _conjugate(values: Any) -> Any:
    """A complex gradient is the conjugate of the tape's cotangent, as in JAX."""
    return np.conj(on_host(values)) if values.dtype.kind == "c" else values


def _type_of(value: Any) -> Type | None:
    return Type(value.shape, value.dtype) if isinstance(value, DeviceArray) else Type.of(value)


def _check_loss(value: Any) -> None:
    type, hint = _type_of(value), ""
    if isinstance(value, tuple):
        hint = "; to return more than the loss, pass has_aux=True"
    elif type and type.shape:
        hint = "; reduce it with np.sum, or use pinion.vjp"
    elif type and type.dtype.kind == "f":
        return
    raise TypeError(
        "a gradient needs a function that returns one real float, but it returned "
        f"{type or value.__class__.__name__}{hint}"
    )


def _tracked(value: Any, tape: Tape, position: int = 0) -> Tracked:
    type = _type_of(value)
    if type is None or type.dtype.kind not in "fc":
        raise TypeError(
            "a gradient is with respect to floats, such as 1.0, or plain arrays, lists, tuples and "
            f"dicts of them, but argument {position} has {type or value.__class__.__name__}"
        )
    # Another argument may be the same array, and gets no gradient.
    if isinstance(value, np.ndarray | DeviceArray):
        value = value.view() if isinstance(value, np.ndarray) else value.copy()
    return Tracked(value, tape)


def _as_gradient(reverser: Reverser, argument: Tracked, cotangent: Any) -> Any:
    like = argument.value
    dtype = like.dtype if isinstance(like, DeviceArray) else np.result_type(like)
    cotangent = np.zeros(np.shape(like), dtype) if cotangent is None else cotangent
    cotangent = _conjugate(cotangent if type(cotangent) is Stored else np.asarray(cotangent))
    if isinstance(like, DeviceArray) and type(cotangent) is Stored:
        if dtype == np.float16:
            return reverser.convert(DeviceArray(cotangent), dtype)
        return DeviceArray(cotangent._replace(dtype=dtype))
    values = cotangent.fetch() if type(cotangent) is Stored else np.array(cotangent)
    values = (values if dtype.kind == "c" else values.real).astype(dtype, copy=False)
    if isinstance(like, DeviceArray):
        return DeviceArray(values)
    return values if isinstance(like, np.ndarray) else values[()]


def _as_seed(reverser: Reverser, result: Any, given: Any) -> Any:
    values = given._values if isinstance(given, DeviceArray) else np.asarray(given)
    shape = np.shape(untracked(result))
    if values.shape != shape or values.dtype.kind not in "biufc":
        raise InputError(
            f"the gradient for a result of shape {shape} must be numbers of that shape, but is "
            f"{values.dtype} of shape {values.shape}"
        )
    if values.dtype == np.float16:
        wide = cotangent_dtype(values.dtype)
        is_stored = type(values) is Stored
        return reverser.convert(given, wide)._values if is_stored else np.asarray(values, wide)
    return _conjugate(np.asarray(given, float) if values.dtype.kind in "biu" else values)


class Reverser:
    """Runs a function with a tape, and goes back over it."""

    def __init__(self, function: Any, memory: Memory, is_nested: bool = False) -> None:
        if isinstance(function, Transformed):
            raise InputError("a gradient cannot be taken of another gradient")
        if not callable(function):
            raise TypeError(f"a gradient is of a function, but got {type(function).__name__}")
        is_jitted = isinstance(function, Jitted)
        self._options: tuple[Precision, Config] = function._options[:2] if is_jitted else (None, {})
        self.jitted = self._jit(function.plain_function if type(function) is Jitted else function)
        self.memory, self._is_nested = as_bytes(memory), is_nested
        self._add = self._jit(np.add)
        # Gives a device array another dtype, on its device.
        self.convert = self._jit(np.asarray)
        self._nested: dict[Function, Reverser] = {}

    def _jit(self, function: Function) -> Jitted[..., Any]:
        return Jitted(function, self._options[0], self._options[1], False)

    def new_tape(self) -> Tape:
        return Tape(None if self._is_nested else self._pull_back_call, self.memory)

    def _add_stored(self, a: Stored, b: Stored) -> Any:
        return self._add(DeviceArray(a), DeviceArray(b))._values

    def go_back(self, tape: Tape, results: Sequence[Any], seeds: Sequence[Any]) -> Cotangents:
        cotangents = Cotangents(self._add_stored)
        for result, seed in zip(results, seeds, strict=True):
            cotangents.add(result, seed)
        tape.go_back(cotangents)
        return cotangents

    def _pull_back_call(
        self, function: Function, args: Any, kwargs: Any, cotangent: Any, outer: Cotangents
    ) -> None:
        if function not in self._nested:
            self._nested[function] = Reverser(self._jit(function), None, True)
        nested = self._nested[function]
        tape = nested.new_tape()
        pairs: list[tuple[Tracked, Tracked]] = []

        def again(leaf: Any) -> Any:
            if type(leaf) is Tracked:
                pairs.append((leaf, _tracked(plain(leaf), tape)))
            return pairs[-1][1] if type(leaf) is Tracked else on_host(leaf)

        result = nested.jitted._call(*map_leaves(again, (tuple(args), kwargs)))
        inner = nested.go_back(tape, [result], [cotangent])
        for own, tracked in pairs:
            outer.add(own, inner.take(tracked))


class VjpFunction:
    """Takes a cotangent for the result of `vjp`, and returns a gradient for each argument."""

    def __init__(self, reverser: Reverser, tape: Tape, arguments: Any, result: Any) -> None:
        self._reverser, self._tape = reverser, tape
        self._arguments, self._result = arguments, result

    def __del__(self) -> None:
        # The entries refer to their tape, and would keep a device's memory until a collection.
        self._tape.entries.clear()

    @property
    def reports(self) -> list[GradientReport]:
        """Says how the latest call went back over each loop, the last loop first."""
        return self._tape.reports

    def __call__(self, cotangent: Any) -> tuple[Any, ...]:
        results: list[Any] = []
        seeds: list[Any] = []

        def visit(result: Any, given: Any) -> None:
            if isinstance(result, list | tuple | dict):
                keys = result.keys() if isinstance(result, dict) else range(len(result))
                if not isinstance(given, list | tuple | dict) or len(given) != len(result):
                    raise InputError("the gradient for a result must be nested as that result is")
                for key in keys:
                    visit(result[key], given[key])
            elif type(result) is Tracked and given is not None:
                results.append(result)
                seeds.append(_as_seed(self._reverser, result, given))

        visit(self._result, cotangent)
        found = self._reverser.go_back(self._tape, results, seeds)
        gradients: tuple[Any, ...] = map_leaves(
            lambda x: _as_gradient(self._reverser, x, found.take(x)), self._arguments
        )
        return gradients


def _released(result: Any) -> Any:
    """Returns a result for the caller, who may then change it."""

    def release(leaf: Any) -> Any:
        if hasattr(leaf, "__dict__") and not isinstance(leaf, DeviceArray | type):
            vars(leaf).update(_released(vars(leaf)))
        value = untracked(leaf)
        return (
            value.copy()
            if type(leaf) is Tracked and isinstance(value, np.ndarray)
            else on_host(value)
        )

    return map_leaves(release, result)


def _forward(
    reverser: Reverser, args: Sequence[Any], kwargs: Any, argnums: Sequence[int], has_aux: bool
) -> tuple[Any, VjpFunction, Any]:
    tape = reverser.new_tape()
    args = _with_tracked(tape, args, argnums)
    result, aux = reverser.jitted._call(args, kwargs), None
    if has_aux:
        if not isinstance(result, tuple | list) or len(result) != 2:
            raise TypeError("with has_aux, the function must return a pair: a result, and the rest")
        result, aux = result
    pull = VjpFunction(reverser, tape, tuple(args[k] for k in argnums), result)
    return _released(result), pull, _released(aux)


def _with_tracked(tape: Tape, args: Sequence[Any], argnums: Sequence[int]) -> tuple[Any, ...]:
    if not all(-len(args) <= k < len(args) for k in argnums):
        raise TypeError(
            f"argnums is {tuple(argnums)}, but the call has {len(args)} positional arguments"
        )
    chosen = {k % len(args) for k in argnums}
    if len(chosen) < len(argnums) or not leaves_of([args[k] for k in chosen]):
        raise TypeError("a gradient needs at least one argument, and none of them twice")
    return tuple(
        map_leaves(functools.partial(_tracked, tape=tape, position=k), x) if k in chosen else x
        for k, x in enumerate(args)
    )


class Differentiated(Transformed):
    """What `grad` and `value_and_grad` return."""

    def __init__(
        self, function: Any, argnums: Any, has_aux: bool, memory: Memory, gives_value: bool
    ) -> None:
        self._reverser = Reverser(function, memory)
        functools.update_wrapper(self, function, updated=())
        self._is_single = not isinstance(argnums, Sequence)
        positions = [argnums] if self._is_single else argnums
        if not all(isinstance(k, int | np.integer) for k in positions):
            raise TypeError(
                f"argnums is an argument's position or a tuple of them, but is {argnums!r}"
            )
        self._argnums = list(map(int, positions))
        self._settings = argnums, has_aux, memory, gives_value
        # How the latest call went back over each loop, the last loop first.
        self.reports: list[GradientReport] = []

    def with_options(self, precision: Precision, config: Config) -> Differentiated:
        plain_function = self._reverser.jitted.plain_function
        return Differentiated(Jitted(plain_function, precision, config, False), *self._settings)

    def __reduce__(self) -> Any:
        return Differentiated, (self._reverser.jitted, *self._settings)

    def __get__(self, instance: object, _: type | None = None) -> Any:
        return self if instance is None else functools.partial(self, instance)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        _, has_aux, _, gives_value = self._settings
        value, pull, aux = _forward(self._reverser, args, kwargs, self._argnums, has_aux)
        _check_loss(value)
        gradients = pull(1.0)
        self.reports = pull.reports
        gradient = gradients[0] if self._is_single else gradients
        if gives_value:
            return ((value, aux) if has_aux else value), gradient
        return (gradient, aux) if has_aux else gradient

    def explain(self, *args: Any, **kwargs: Any) -> str:
        """Describes how a call would run forward, without making it."""
        tracked = _with_tracked(self._reverser.new_tape(), args, self._argnums)
        return self._reverser.jitted._explain(tracked, kwargs)


def value_and_grad(
    function: Function,
    argnums: int | Sequence[int] = 0,
    has_aux: bool = False,
    *,
    memory: Memory = None,
) -> Differentiated:
    """Returns a function that gives both the result of `function`, a real number, and its gradient.

    It compiles as `pinion.jit` does, with the options of a jitted `function`. It changes none of
    its arguments.

    Args:
        argnums: The positional argument that the gradient is with respect to, or a tuple of them.
            Each is a float, an array, or a list, tuple or dict of those.
        has_aux: Whether `function` returns a pair, of which only the first is differentiated.
        memory: The most memory for the snapshots of a loop, in bytes or as in "8GiB".
    """
    return Differentiated(function, argnums, has_aux, memory, True)


def grad(
    function: Function,
    argnums: int | Sequence[int] = 0,
    has_aux: bool = False,
    *,
    memory: Memory = None,
) -> Differentiated:
    """Works like `value_and_grad`, but its function gives only the gradient."""
    return Differentiated(function, argnums, has_aux, memory, False)


@functools.lru_cache(maxsize=32)
def _reverser_for(function: Function, memory: Memory) -> Reverser:
    return Reverser(function, memory)


def vjp(function: Function, *primals: Any, has_aux: bool = False, memory: Memory = None) -> Any:
    """Returns `function(*primals)`, and a function from its cotangent to a tuple of gradients.

    That function may be called any number of times. With `has_aux`, `function` returns a pair, and
    its second item comes as a third result.
    """
    reverser = _reverser_for(function, memory)
    result, pull, aux = _forward(reverser, primals, {}, range(len(primals)), has_aux)
    return (result, pull, aux) if has_aux else (result, pull)
