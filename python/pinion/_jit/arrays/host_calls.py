"""Traces the calls that NumPy makes on the host: set-up, random numbers, and work on results."""

from __future__ import annotations

import copy
import functools
import operator
import random
from collections.abc import Callable
from typing import Any

import numpy as np

from pinion._jit.arrays import filters
from pinion._jit.core.graph import (
    DRAW,
    SHOW,
    Node,
    Op,
    Reads,
    Type,
    leaves_of,
    substitute,
)
from pinion._jit.core.trace import Trace
from pinion._jit.core.values import nodes_in, wrap

Function = Callable[..., Any]
GENERATORS = (np.random.RandomState, np.random.Generator, random.Random)
RANDOM_SETUP = (np.random.seed, np.random.default_rng, np.random.RandomState)
# These are called for what they do, and so at their place in each run.
ACTIONS = (np.save, np.savez, np.savez_compressed, np.savetxt, np.seterr, np.set_printoptions)
ASSIGNING = (np.copyto, np.put, np.putmask, np.place, np.put_along_axis, np.fill_diagonal)
READERS = (np.load, np.loadtxt, np.genfromtxt, np.fromfile)


def _has_type(value: Any, type: Type | None) -> bool:
    return Type.of(value) == type


def _has_length(value: Any, length: int) -> bool:
    return len(value) == length


def _wrap_computed(trace: Trace, node: Node, value: Any) -> Any:
    """Returns what stands for the value of a host function, which has been computed once."""
    if isinstance(value, tuple | list) and node.is_known:
        trace.guard(_has_length, node, len(value))
        trace.examples[node] = value
        items = [
            _typed(trace, operator.getitem, (node, k), {}, item) for k, item in enumerate(value)
        ]
        return type(value)(*items) if hasattr(value, "_fields") else type(value)(items)
    if node.type and node.is_known:
        trace.guard(_has_type, node, node.type)
    return wrap(trace, node)


def _typed(trace: Trace, function: Function, args: Any, kwargs: Any, value: Any) -> Any:
    reads = Reads.ARRAY if function in READERS else Reads.NOTHING
    node = trace.make(Op.HOST, Type.of(value), function, *args, kwargs=kwargs, reads=reads)
    trace.examples[node] = value
    if not node.reads and node.type is None and not isinstance(value, tuple | list):
        return value
    return _wrap_computed(trace, node, value)


def _is_at(function: Any) -> bool:
    return isinstance(getattr(function, "__self__", None), np.ufunc) and function.__name__ == "at"


def written_by(function: Any, args: Any, kwargs: Any) -> list[Node]:
    """Returns the arrays that a call of NumPy assigns into."""
    outputs = args[function.nin :] if isinstance(function, np.ufunc) else ()
    changed = args[:1] if _is_at(function) or function in ASSIGNING else ()
    return [x for x in leaves_of((outputs, changed, kwargs.get("out"))) if isinstance(x, Node)]


def on_host(trace: Trace, function: Function, args: Any, kwargs: Any, how: str = "") -> Any:
    """Leaves a call to the host, if it is set-up or works on results. Otherwise it is refused."""
    args, kwargs = nodes_in(trace, (args, kwargs))
    nodes = [leaf for leaf in leaves_of((args, kwargs)) if isinstance(leaf, Node)]
    reads = functools.reduce(operator.or_, (node.reads for node in nodes), Reads.NOTHING)
    if function in ACTIONS or any(node.type is None and not node.is_known for node in nodes):
        if any(node.type for node in written_by(function, args, kwargs)):
            trace.refuse(
                "only the host can have this value, and it cannot be assigned into an array",
                "Compute it from arrays of fixed shapes, or return the value.",
            )
        detail = SHOW if function in ACTIONS else None
        return wrap(trace, trace.effect(function, *args, kwargs=kwargs, detail=detail))
    name = filters.public_name(function)
    if name.startswith(("scipy.io", "numpy.memmap")) or name.endswith(".rvs"):
        trace.refuse(
            f"Pinion cannot compile {name}", "Call it before or after the jitted function."
        )
    if _is_at(function):
        trace.refuse(
            f"Pinion cannot compile {name}{how}",
            "Of the .at methods, only np.add.at and np.subtract.at compile. If no position "
            "repeats, assign instead, as in u[i] = np.maximum(u[i], values).",
        )
    if not reads & (Reads.ARGUMENT | Reads.RUN | Reads.MEMBER):
        examples, named = substitute(trace.example, (args, kwargs))
        try:
            return _typed(trace, function, args, kwargs, function(*examples, **named))
        except ValueError as error:
            if "read-only" not in str(error):
                raise
    if not any(node.is_grid for node in nodes):
        # A function of numbers alone costs little, wherever it stands.
        with np.errstate(all="ignore"):
            examples, named = substitute(lambda node: node.typed.convert(1), (args, kwargs))
            type = Type.of(function(*examples, **named))
        if type is not None and not type.shape:
            return wrap(trace, trace.make(Op.HOST, type, function, *args, kwargs=kwargs))
    trace.refuse(
        f"Pinion cannot compile {name}{how}",
        "Call it before or after the jitted function, or write it with slices, np.where, np.roll "
        "and reductions.",
    )


def _scaled_normal(unit: Function, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
    """NumPy's `normal` uses the same stream, and so gives the same numbers."""
    shape = np.broadcast_shapes(np.shape(loc), np.shape(scale)) if size is None else size
    return loc + scale * unit((shape,))


def draw(trace: Trace, function: Function, args: Any, kwargs: Any, generator: Any = None) -> Any:
    """Traces a call that draws or seeds random numbers. NumPy makes it in each run."""
    name = function.__name__
    given = args, kwargs
    args, kwargs = nodes_in(trace, given)
    nodes = [leaf for leaf in leaves_of((args, kwargs)) if isinstance(leaf, Node)]
    needs_device = any(
        node.reads & Reads.MEMBER or (node.reads & Reads.RUN and node.is_grid) for node in nodes
    )
    if needs_device and name == "normal":
        standard = function.__self__.standard_normal  # type: ignore[attr-defined]
        unit = functools.partial(draw, trace, standard, kwargs={}, generator=generator)
        return _scaled_normal(unit, *given[0], **given[1])
    if needs_device or name == "shuffle":
        trace.refuse(
            f"Pinion cannot compile this call of {name}",
            "Draw numbers that depend on no array, and compute on them, as in "
            "np.random.rand(*p.shape) < p.",
        )
    for node in nodes:
        # The integers include the shape of the result.
        if name not in ("seed", "default_rng", "RandomState") and node.dtype.kind in "iu":
            trace.specialise(node)
    examples, named = substitute(
        lambda x: x.typed.convert(1) if x.reads & Reads.RUN else trace.example(x), (args, kwargs)
    )
    owner = getattr(function, "__self__", None)
    if name == "seed":
        value = None
    elif isinstance(owner, GENERATORS):
        value = getattr(copy.deepcopy(owner), name)(*examples, **named)
    else:
        value = function(*examples, **named)
    if generator is not None:
        function, args = call_method, (generator, name, *args)
    if trace.loop and Type.of(value) is None:
        trace.refuse(f"Pinion cannot compile {name} in a loop", "Call it before the loop.")
    reads = Reads.RANDOM | Reads.RUN if trace.loop else Reads.RANDOM
    node = trace.effect(
        function, *args, kwargs=kwargs, type=Type.of(value), reads=reads, detail=DRAW
    )
    trace.examples[node] = value
    return None if value is None else wrap(trace, node)


def call_method(owner: Any, name: str, /, *args: Any, **kwargs: Any) -> Any:
    return getattr(owner, name)(*args, **kwargs)
