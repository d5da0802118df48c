"""Traces those of Python's built-in functions that need more than a value's operators."""

from __future__ import annotations

import functools
import itertools
import operator
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from pinion._jit.arrays import making
from pinion._jit.arrays.masks import Masked
from pinion._jit.arrays.methods import python_number
from pinion._jit.core.graph import BOOL, INT, Form, Node, Op
from pinion._jit.core.memory import Stale
from pinion._jit.core.trace import Trace
from pinion._jit.core.values import (
    Array,
    Opaque,
    Scalar,
    Traced,
    has_traced,
    node_of,
    nodes_in,
    type_of,
    wrap,
)
from pinion._jit.interpreter.objects import GrowingList, Instance, Producer, Sequence
from pinion._jit.interpreter.paths import merge

Function = Callable[..., Any]
HANDLERS: dict[Any, Function] = {}
# A list of numbers that is longer than this is read by position, and not unrolled.
MAX_UNROLLED_ITEMS = 32
MAX_LISTED_ITEMS = 4096


class Super(NamedTuple):
    after: type
    instance: Instance


def handles(*functions: Any) -> Callable[[Function], Function]:
    def register(handler: Function) -> Function:
        HANDLERS.update(dict.fromkeys(functions, handler))
        return handler

    return register


def sample_of(value: Any) -> Any:
    """Returns a real object of the class that a traced value stands for."""
    if isinstance(value, GrowingList):
        return []
    if isinstance(value, Array | Masked):
        return np.zeros(0, value.dtype)
    if isinstance(value, Traced):
        return (
            value.node.type.zeros()
            if value.node.type
            else value.specialised("the type of this value")
        )
    return value.cls.__new__(value.cls) if isinstance(value, Instance) else value  # type: ignore[call-overload]


def truth(trace: Trace, value: Any) -> Node:
    if isinstance(value, Stale):
        value.fail(trace)
    if isinstance(value, GrowingList | Sequence):
        value = length(trace, value) > 0
    return (
        python_number(trace, value, bool)
        if isinstance(value, Traced)
        else trace.constant(bool(value))
    )


def _number(kind: type, trace: Trace, *args: Any) -> Any:
    if not has_traced(args):
        return kind(*args)
    if len(args) == 2:
        return wrap(
            trace,
            trace.cast(
                making.join_parts(trace, *(node_of(trace, x) for x in args)),
                np.dtype(complex),
                Form.PYTHON,
            ),
        )
    return wrap(trace, python_number(trace, args[0], kind))


HANDLERS |= {kind: functools.partial(_number, kind) for kind in (int, float, complex)}
HANDLERS[bool] = lambda trace, value=False: wrap(trace, truth(trace, value))
HANDLERS[operator.not_] = lambda trace, value: wrap(trace, trace.negation(truth(trace, value)))
HANDLERS[isinstance] = lambda _, value, kinds: isinstance(sample_of(value), kinds)
HANDLERS[type] = lambda _, value: type(sample_of(value))
HANDLERS[super] = lambda _, after, instance: Super(after, instance)
HANDLERS[divmod] = lambda trace, a, b: (
    trace.call(operator.floordiv, a, b),
    trace.call(operator.mod, a, b),
)


def as_numpy_type(trace: Trace, kind: type, value: Any) -> Any:
    """Traces a call such as `np.float32(value)`."""
    dtype = making.dtype_of(trace, kind)
    if isinstance(value, Traced | list | tuple):
        converted = making.array(trace, value, dtype)
        return converted if converted.ndim else converted[()]
    return kind(value)


def text(trace: Trace, function: Function, *args: Any, **kwargs: Any) -> Any:
    """Traces a function that makes a string."""
    if not has_traced((args, kwargs)):
        return function(*args, **kwargs)
    args, kwargs = nodes_in(trace, (args, kwargs))
    return Opaque(trace, trace.make(Op.HOST, None, function, *args, kwargs=kwargs))


HANDLERS |= {
    function: lambda trace, *args, _function=function: text(trace, _function, *args)
    for function in (str, repr, format)
}


@handles(len)
def length(trace: Trace, value: Any) -> Any:
    if isinstance(value, GrowingList):
        return value.state["length"]
    if isinstance(value, Sequence):
        return extreme(operator.gt, trace, value.count, 0)
    if isinstance(value, Opaque):
        node = value.node
        return wrap(
            trace,
            trace.host(INT, len, node) if node.is_known else trace.effect(len, node, type=INT),
        )
    if isinstance(value, Instance):
        return trace.call(trace.call(getattr, value, "__len__"))
    if isinstance(value, Traced) and not getattr(value, "ndim", 0):
        raise TypeError("len() of unsized object")
    return value.shape[0] if isinstance(value, Traced) else len(value)


def extreme(is_better: Function, trace: Trace, *args: Any, **options: Any) -> Any:
    plain, along = (max, np.max) if is_better is operator.gt else (min, np.min)
    if len(args) == 1 and isinstance(args[0], Opaque):
        return wrap(trace, trace.effect(plain, args[0].node, kwargs=options))
    if len(args) == 1 and isinstance(args[0], Traced) and args[0].ndim == 1:
        return trace.call(along, args[0])
    items = list(args[0] if len(args) == 1 else args)
    if not has_traced(items) or options:
        return plain(items, **options)
    return functools.reduce(
        lambda best, item: merge(
            trace, truth(trace, trace.call(is_better, item, best)), item, best
        ),
        items,
    )


HANDLERS |= {
    max: functools.partial(extreme, operator.gt),
    min: functools.partial(extreme, operator.lt),
}


@handles(sum)
def total(trace: Trace, items: Any, start: Any = 0) -> Any:
    if isinstance(items, Opaque):
        return wrap(trace, trace.effect(sum, *nodes_in(trace, (items, start))))
    if isinstance(items, Traced):
        items = [trace.call(np.sum, items, *([0] if items.ndim > 1 else []))]
    return functools.reduce(functools.partial(trace.call, operator.add), items, start)


def _quantifier(along: Function, trace: Trace, items: Any) -> Any:
    if isinstance(items, Traced) and not isinstance(items, Opaque) and items.ndim == 1:
        return trace.call(bool, trace.call(along, items))
    truths = [truth(trace, item) for item in items]
    return wrap(trace, trace.any_of(truths) if along is np.any else trace.all_of(tuple(truths)))


HANDLERS |= {
    any: functools.partial(_quantifier, np.any),
    all: functools.partial(_quantifier, np.all),
}


@handles(round)
def rounded(trace: Trace, number: Any, ndigits: Any = None) -> Any:
    if not isinstance(number, Scalar):
        return round(number, ndigits)
    digits = () if ndigits is None else (operator.index(ndigits),)
    type = number.node.type if digits else INT
    return wrap(trace, trace.make(Op.POINTWISE, type, round, number.node, *digits, detail="round"))


def as_sequence(trace: Trace, value: Any) -> Sequence | None:
    """Returns what a loop can run over without being unrolled, or None."""
    if isinstance(value, range):
        value = _range(trace, value.start, value.stop, value.step)
    is_long = isinstance(value, list | tuple) and len(value) > MAX_UNROLLED_ITEMS
    if (is_long and all(type_of(x) and not isinstance(x, Array) for x in value)) or isinstance(
        value, Array
    ):
        return Sequence(len(value), functools.partial(trace.call, operator.getitem, value))
    return value if isinstance(value, Sequence) else None


def _linear(trace: Trace, start: Any, step: Any, k: Any) -> Any:
    distance = k if type(step) is int and step == 1 else trace.call(operator.mul, k, step)
    return (
        distance if type(start) is int and start == 0 else trace.call(operator.add, distance, start)
    )


def _range(trace: Trace, start: Any, stop: Any, step: Any) -> Sequence:
    if type(step) is int and step == 1:
        count = stop if type(start) is int and start == 0 else stop - start
    else:
        count = -((start - stop) // step)
    return Sequence(count, functools.partial(_linear, trace, start, step))


@handles(range)
def make_range(trace: Trace, *args: Any) -> Any:
    range(*(sample_of(x) + 1 if isinstance(x, Traced) else x for x in args))
    if not has_traced(args):
        return range(*args)
    whole = [trace.call(int, x) for x in args]
    return _range(trace, *([0, whole[0], 1] if len(whole) == 1 else [*whole, 1][:3]))


HANDLERS[itertools.count] = lambda trace, start=0, step=1: Sequence(
    None, functools.partial(_linear, trace, start, step)
)


@handles(enumerate)
def numbered(trace: Trace, iterable: Any, start: Any = 0) -> Any:
    if isinstance(iterable, Producer):
        return iterable.numbered(start)
    items = as_sequence(trace, iterable)
    if items is None:
        return enumerate(iterable, start)
    return Sequence(items.count, lambda k: (_linear(trace, start, 1, k), items.item(k)))


@handles(zip)
def zipped(trace: Trace, *iterables: Any, strict: bool = False) -> Any:
    all_items = [
        items for items in (as_sequence(trace, one) for one in iterables) if items is not None
    ]
    if len(all_items) < len(iterables) or not iterables:
        return zip(*iterables, strict=strict)
    counts = [items.count for items in all_items if items.count is not None]
    if strict and len({len(items) for items in all_items}) > 1:
        raise ValueError("the arguments of zip() have different lengths")
    count = extreme(operator.lt, trace, counts) if counts else None
    return Sequence(count, lambda k: tuple(items.item(k) for items in all_items))


@handles(reversed)
def backwards(trace: Trace, iterable: Any) -> Any:
    items = as_sequence(trace, iterable)
    if items is None:
        return reversed(iterable)
    return Sequence(items.count, lambda k: items.item(_linear(trace, items.count - 1, -1, k)))


def _collect(kind: type, trace: Trace, items: Any = ()) -> Any:
    if isinstance(items, Opaque):
        return wrap(trace, trace.effect(kind, items.node))
    if isinstance(items, Producer):
        listed = trace.call(list)
        items.run(functools.partial(trace.call, trace.call(getattr, listed, "append")))
        return listed if kind is list else _collect(kind, trace, listed)
    return trace.call(operator.add, kind(), kind(iterate(trace, items)))


HANDLERS |= {kind: functools.partial(_collect, kind) for kind in (list, tuple)}


def iterate(trace: Trace, iterable: Any) -> Iterator[Any]:
    """Yields the items of something that is about to be unrolled."""
    if isinstance(iterable, Instance):
        iterable = trace.call(trace.call(getattr, iterable, "__iter__"))
    for count, item in enumerate(iterable):
        if count == MAX_LISTED_ITEMS:
            trace.refuse(
                f"this would be unrolled, but has more than {MAX_LISTED_ITEMS} items",
                "Write a `for` over a range, or compute on whole arrays.",
            )
        yield item


def is_identical(trace: Trace, a: Any, b: Any, wanted: bool) -> Any:
    """Traces `a is b`, or `a is not b`."""
    if any(type(x) is Opaque for x in (a, b)) and any(x is None for x in (a, b)):
        function = operator.is_ if wanted else operator.is_not
        return wrap(trace, trace.host(BOOL, function, *nodes_in(trace, (a, b))))
    for flag, other in ((a, b), (b, a)):
        if isinstance(flag, bool) and type_of(other) == BOOL:
            return trace.call(operator.eq if wanted else operator.ne, other, flag)
    return (a.is_same(b) if isinstance(a, Array) else a is b) == wanted


def contains(trace: Trace, items: Any, item: Any) -> Any:
    """Traces `item in items`."""
    if isinstance(items, Array):
        return trace.call(bool, trace.call(np.any, items == item))
    if not isinstance(item, Scalar) and not has_traced(
        items if isinstance(items, list | tuple) else ()
    ):
        return item in items
    matches = [truth(trace, trace.call(operator.eq, one, item)) for one in iterate(trace, items)]
    return wrap(trace, trace.any_of(matches))
