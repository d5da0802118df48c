"""The derivatives of what the host does with tracked values: lists, histories and NumPy's calls."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from pinion._device_array import on_host
from pinion._errors import Place, UnsupportedError
from pinion._jit.arrays.host_calls import call_method
from pinion._jit.arrays.indexing import ALL
from pinion._jit.core.graph import leaves_of, map_leaves
from pinion._jit.core.tape import Cotangents, Tracked, plain, untracked
from pinion._jit.interpreter import exports
from pinion._jit.passes import histories

Function = Callable[..., Any]
# These give the numbers of their first argument, in the same shape.
COPIES: set[Function] = {exports.new_array, exports.new_device_array, exports.settled}
COPIES |= {
    histories.begin_history,
    histories.end_history,
    float,
    complex,
    np.float16,
    np.float32,
    np.float64,
    np.copy,
}
AS_ARRAYS = {np.array, np.asarray, np.asanyarray, np.ascontiguousarray}
# These only pick and arrange the numbers of their first argument.
MOVES = {np.stack, np.vstack, np.hstack, np.column_stack, np.concatenate, np.transpose, np.reshape}
MOVES |= {np.ravel, np.squeeze, np.flip, operator.getitem, exports.view_of}
MOVING_METHODS = {"reshape", "transpose", "ravel", "flatten", "squeeze", "swapaxes"}
OVER_ITEMS: dict[Function, Function] = {max: np.max, min: np.min}


def _is_floating(value: Any) -> bool:
    if isinstance(value, np.ndarray | np.generic):
        return value.dtype.kind in "fc"
    return isinstance(value, float | complex)


def _tracked_in(values: Any) -> list[Tracked]:
    return [leaf for leaf in leaves_of(values) if type(leaf) is Tracked]


def _summed_to(value: Any, cotangent: Any) -> Any:
    """Returns the cotangent of a value that was broadcast, and perhaps made complex."""
    shape = np.shape(value)
    if np.shape(cotangent) != shape:
        padded = (1,) * (np.ndim(cotangent) - len(shape)) + shape
        padded = padded[len(padded) - np.ndim(cotangent) :]
        axes = tuple(k for k, length in enumerate(padded) if length == 1)
        cotangent = np.sum(cotangent, axes).reshape(shape)
    return cotangent if np.iscomplexobj(value) else cotangent.real


def pick(function: Function, array: Any, index: Any) -> Any:
    """Computes `array[index]`, which may be a small part that is read at each step."""
    values = function(on_host(untracked(array)), index)
    if type(array) is not Tracked:
        return values
    picked = Tracked(values.copy(), array.tape)

    def go_back(cotangents: Cotangents) -> None:
        if picked not in cotangents:
            return
        whole, term = cotangents.writable(array), on_host(cotangents.take(picked))
        if any(isinstance(item, np.ndarray | list) for item in leaves_of(index)):
            np.add.at(whole, index, term)
        else:
            whole[index] += term

    array.tape.entries.append(go_back)
    return picked


def assign(history: Tracked, index: Any, value: Any) -> None:
    """Computes `history[index] = value`."""
    history.value[index] = given = on_host(untracked(value))

    def go_back(cotangents: Cotangents) -> None:
        if history in cotangents:
            whole = cotangents.writable(history)
            cotangents.add(value, _summed_to(given, whole[index].copy()))
            whole[index] = 0

    history.tape.entries.append(go_back)


def store_row(history: Tracked, axis: int, position: int, row: Any) -> None:
    if -history.value.shape[axis] <= position < history.value.shape[axis]:
        assign(history, (*[ALL] * axis, position), row)


def _go_back_over_move(
    function: Function, data: Any, cotangent: Any, cotangents: Cotangents
) -> None:
    """Finds where each number has gone, by moving the numbers' places in the same way."""
    sources: list[tuple[Tracked, int]] = []
    count = 1

    def places(leaf: Any) -> Any:
        nonlocal count
        shape = np.shape(untracked(leaf))
        if type(leaf) is not Tracked:
            return np.zeros(shape, int)
        sources.append((leaf, count))
        count += int(np.prod(shape))
        return np.arange(sources[-1][1], count).reshape(shape)

    moved = function(map_leaves(places, data))
    totals = np.zeros(count, np.result_type(cotangent))
    np.add.at(totals, np.ravel(moved), np.ravel(cotangent))
    for leaf, first in sources:
        value = on_host(leaf.value)
        own = totals[first : first + np.size(value)].reshape(np.shape(value))
        cotangents.add(leaf, _summed_to(value, own))


class HostCall:
    """Makes a call that only the host can, at one line. The tracked values among its arguments say
    whether it needs a derivative, and the pass backward finds that only if it is used."""

    def __init__(self, place: Place) -> None:
        self._place = place

    def __call__(self, function: Function, *args: Any, **kwargs: Any) -> Any:
        first = args[0] if args else None
        if type(first) is _Method:
            return first(*args[1:], **kwargs)
        holds_items = isinstance(first, list | tuple | dict)
        if function in exports.CONTAINERS or (
            holds_items and function in (list, tuple, len, operator.getitem)
        ):
            return function(*args, **kwargs)
        tracked = _tracked_in((args, kwargs))
        if not tracked:
            return function(*args, **kwargs)
        if function in COPIES | AS_ARRAYS and type(first) is Tracked:
            value = first.value if function in exports.TAKE_STORED else on_host(first.value)
            result = function(value, *args[1:], **kwargs)
            return first.holding(result) if function in COPIES or _is_floating(result) else result
        if function is getattr:
            return self._attribute(*args)
        if function is operator.getitem:
            return pick(function, first, plain(args[1]))
        if holds_items and function in (sum, *OVER_ITEMS):
            over_items = self(OVER_ITEMS.get(function, np.sum), self(np.array, first), 0)
            return self(operator.add, args[1], over_items) if args[1:] else over_items
        return self._noted(function, args, kwargs, tracked, function in MOVES | AS_ARRAYS)

    def _attribute(self, owner: Any, name: str) -> Any:
        found = getattr(plain(owner), name)
        if callable(found):
            return _Method(self, owner, name)
        if name in ("T", "real", "imag"):
            return self(np.transpose if name == "T" else getattr(np, name), owner)
        return found

    def method(self, owner: Any, name: str, args: Any, kwargs: Any) -> Any:
        if name in ("copy", "item", "astype"):
            result = getattr(plain(owner), name)(*args, **kwargs)
            if type(owner) is Tracked and np.shape(result) == np.shape(owner.value):
                return owner.holding(result) if _is_floating(result) else result
        if name not in MOVING_METHODS and hasattr(np, name):
            return self(getattr(np, name), owner, *args, **kwargs)
        function = operator.methodcaller(name, *plain(args), **plain(kwargs))
        return self._noted(function, (owner,), {}, _tracked_in(owner), name in MOVING_METHODS)

    def _noted(
        self, function: Function, args: Any, kwargs: Any, tracked: list[Tracked], is_move: bool
    ) -> Any:
        tape = tracked[0].tape
        result = function(*plain(args), **plain(kwargs))
        if not any(map(_is_floating, leaves_of(result))):
            return result
        # A list may grow later, and NumPy would make an array of it anyway.
        if is_move:
            args = map_leaves(lambda leaf: leaf, args)
        else:
            args = [self(np.array, x) if type(x) is list and _tracked_in(x) else x for x in args]

        def track(leaf: Any) -> Any:
            if not _is_floating(leaf):
                return leaf
            made = Tracked(leaf, tape)

            def go_back(cotangents: Cotangents) -> None:
                if made not in cotangents:
                    return
                if is_move and leaf is result:
                    self._undo_move(function, args, kwargs, cotangents.take(made), cotangents)
                elif function is np.linalg.inv:
                    adjoint = np.conj(leaf).mT
                    cotangents.add(args[0], -adjoint @ on_host(cotangents.take(made)) @ adjoint)
                elif tape.pull_back_call and leaf is result:
                    self._pull_back(tape.pull_back_call, function, args, kwargs, made, cotangents)
                else:
                    raise self._refusal(function, args)

            tape.entries.append(go_back)
            return made

        return map_leaves(track, result)

    @staticmethod
    def _undo_move(
        function: Function, args: Any, kwargs: Any, cotangent: Any, cotangents: Cotangents
    ) -> None:
        data, cotangent = args[0], on_host(cotangent)
        stacks = function in AS_ARRAYS or (function is np.stack and not args[1:] and not kwargs)
        if stacks and all(type(item) is Tracked for item in data) and len(data) == len(cotangent):
            for item, row in zip(data, cotangent, strict=True):
                cotangents.add(item, _summed_to(on_host(item.value), row))
            return
        named = {key: value for key, value in kwargs.items() if key != "dtype"}
        rest = () if function in AS_ARRAYS else plain(args[1:])
        _go_back_over_move(lambda x: function(x, *rest, **named), data, cotangent, cotangents)

    def _pull_back(
        self, pull: Any, function: Function, args: Any, kwargs: Any, made: Tracked, all: Cotangents
    ) -> None:
        try:
            pull(function, args, kwargs, all.take(made), all)
        except UnsupportedError:
            raise self._refusal(function, args) from None

    def _refusal(self, function: Function, args: Any) -> UnsupportedError:
        name = args[1] if function is call_method else getattr(function, "__name__", function)
        return UnsupportedError(
            f"the gradient passes through {name}, which only the host can compute, and for "
            "which Pinion has no derivative",
            "Write it with slices, np.where, arithmetic and reductions, or pass its operands "
            "through pinion.stop_gradient.",
            self._place,
        )


class _Method(functools.partial[Any]):
    """A method of a tracked array, or of a list with tracked items."""

    def __new__(cls, call: HostCall, owner: Any, name: str) -> _Method:
        return super().__new__(cls, lambda *args, **kwargs: call.method(owner, name, args, kwargs))
