"""Traces a call of any kind, by passing it to the part of the tracer that knows the callee."""

from __future__ import annotations

import copy
import dataclasses
import functools
import inspect
import operator
import time
import types
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from pinion._errors import UnsupportedError
from pinion._jit.arrays import (
    filters,
    host_calls,
    numpy_calls,
    operators,
    pointwise,
)
from pinion._jit.arrays.masks import Masked
from pinion._jit.arrays.methods import Method
from pinion._jit.core.builder import Border
from pinion._jit.core.graph import FLOAT, SHOW, Form
from pinion._jit.core.journal import MISSING
from pinion._jit.core.memory import Stale
from pinion._jit.core.values import (
    Opaque,
    Scalar,
    Traced,
    node_of,
    type_of,
    wrap,
)
from pinion._jit.interpreter import builtins
from pinion._jit.interpreter.containers import Containers
from pinion._jit.interpreter.exports import Exporter
from pinion._jit.interpreter.instances import Instances
from pinion._jit.interpreter.members import one_by_one
from pinion._jit.interpreter.objects import Function, GrowingList, Instance
from pinion._jit.interpreter.outside import Outside, is_from_library

CLOCKS = (time.time, time.perf_counter, time.monotonic, time.process_time)
# Their functions only arrange what they are given, so they can work on traced values.
PLAIN_MODULES = {"builtins", "itertools", "functools", "operator", "collections", "typing", "types"}
NUMERIC_MODULES = {"numpy", "scipy", "math", "cmath", "random", "statistics"}
REFUSED_BUILTINS = (open, input, exec, eval, compile, globals, locals, vars, id, breakpoint)
TYPE_QUESTIONS = (np.result_type, np.isscalar, np.can_cast, np.finfo, np.iinfo, np.issubdtype)
BORDER_RULES = ("dirichlet", "neumann", "robin")
ARITHMETIC = {*pointwise.IN_PLACE, *pointwise.OPERATORS, operator.matmul}
UNCHANGING = (str, tuple, range, slice, frozenset, int, float, complex)


class Operator:
    """The base of Pinion's own operators, such as `pinion.shift`."""

    name: str


def call_plainly(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    return function(*args, **kwargs)


def _is_for_python(operands: tuple[Any, ...]) -> bool:
    """Whether an operator's result needs no node, as when it joins lists or compares with None."""
    if not any(isinstance(value, Traced) for value in operands):
        return True
    if any(isinstance(value, Opaque) for value in operands):
        return False
    has_numpy = any(
        isinstance(x, Masked) or (type_of(x) or FLOAT).form != Form.PYTHON for x in operands
    )
    others = (str, type(None)) if has_numpy else (str, type(None), list, tuple)
    return any(isinstance(value, others) for value in operands)


class Calls:
    def __init__(self, outside: Outside, run_function: Callable[..., Any]) -> None:
        self.outside, self.trace = outside, outside.trace
        self._run_function = run_function
        self.containers = Containers(outside)
        self.instances = instances = Instances(self.containers)
        self._own: dict[Any, Callable[..., Any]] = {
            getattr: instances.attribute,
            setattr: instances.set_attribute,
            hasattr: lambda value, name: instances.attribute(value, name, MISSING) is not MISSING,
            operator.getitem: self.containers.item,
            operator.setitem: self.containers.set_item,
            copy.copy: instances.copy,
            copy.deepcopy: instances.deep_copy,
            dataclasses.replace: instances.replace,
            next: self._next,
        }

    def call(self, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        trace = self.trace
        if isinstance(function, Function):
            return self._run_function(function, args, kwargs)
        if isinstance(function, Method):
            return function(*args, **kwargs)
        if isinstance(function, Instance):
            return self.call(self.instances.attribute(function, "__call__"), *args, **kwargs)
        if isinstance(function, Opaque):
            return host_calls.on_host(trace, call_plainly, (function, *args), kwargs)
        if isinstance(function, Traced | Stale) or not callable(function):
            node_of(trace, function)
            raise TypeError("this object is not callable")
        if isinstance(function, Operator):
            if function.name in BORDER_RULES:
                return Border(function.name, args, kwargs)
            if function.name == "stop_gradient":
                return operators.stop_gradient(trace, *args, **kwargs)
            return operators.pinion_call(trace, function.name, *args, **kwargs)
        if isinstance(function, functools.partial):
            return self.call(function.func, *function.args, *args, **function.keywords | kwargs)
        owner = getattr(function, "__self__", None)
        if isinstance(owner, list | dict):
            return self.containers.call_method(function, args, kwargs)
        if function in self._own:
            return self._own[function](*args, **kwargs)
        if function in ARITHMETIC:
            return self._operate(function, *args)
        if function in builtins.HANDLERS:
            return builtins.HANDLERS[function](trace, *args, **kwargs)
        if isinstance(function, type) and not is_from_library(function):
            return self.instances.instantiate(function, args, kwargs)
        return self._library_call(function, owner, args, kwargs)

    def _library_call(self, function: Any, owner: Any, args: Any, kwargs: Any) -> Any:
        trace = self.trace
        name = filters.public_name(function)
        package = name.partition(".")[0]
        if function in (print, warnings.warn) or package == "logging":
            exported, named = Exporter(self.outside).export((args, tuple(kwargs.values())))
            named = dict(zip(kwargs, named, strict=True))
            trace.effect(function, *exported, kwargs=named, detail=SHOW)
            return None
        if name == "pinion.vmap":
            return self._vmap(*args, **kwargs)
        if function in CLOCKS:
            return wrap(trace, trace.effect(function, type=FLOAT))
        if package == "tqdm" and args:
            return self.call(range, *args) if name.endswith("trange") else args[0]
        if function in TYPE_QUESTIONS:
            return function(*map(builtins.sample_of, args))
        if isinstance(function, type) and issubclass(function, np.generic) and args:
            return builtins.as_numpy_type(trace, function, args[0])
        if isinstance(owner, str) and function.__name__ in ("format", "join"):
            return builtins.text(trace, function, *args, **kwargs)
        is_numpys = isinstance(
            function if owner is None else owner, (np.ufunc, np.generic, *host_calls.GENERATORS)
        )
        if is_numpys or package in NUMERIC_MODULES:
            return numpy_calls.call(trace, function, args, kwargs)
        is_plain = isinstance(owner, UNCHANGING) or package in PLAIN_MODULES
        if not is_plain or function in REFUSED_BUILTINS:
            trace.refuse(
                f"Pinion cannot compile a call of {name}",
                "Call it before or after the jitted function. To keep values on the way, append "
                "them to a list.",
            )
        return self._noted(function(*args, **kwargs))

    def _vmap(self, function: Any, in_axes: Any = 0) -> Method:
        return Method(one_by_one, self.call, function, in_axes)

    def _next(self, iterator: Any, *default: Any) -> Any:
        """The journal cannot undo an iterator's advance, so the run must not decide it."""
        trace = self.trace
        if trace.loop or trace.when:
            error = UnsupportedError(
                "an iterator cannot advance in a compiled loop or branch",
                "Index a list or an array by the step.",
                trace.place,
            )
            if trace.loop:
                trace.unroll(trace.loop.site, error)
            raise error
        return next(iterator, *default)

    def _noted(self, result: Any) -> Any:
        """Tells the trace of an object that plain Python has made."""
        if type(result) in (list, dict):
            return self.containers.new(result)
        if isinstance(result, np.ndarray):
            return wrap(self.trace, node_of(self.trace, result))
        if isinstance(result, types.SimpleNamespace):
            return self.instances.new(types.SimpleNamespace, vars(result))
        return result

    def _operate(self, function: Any, *args: Any) -> Any:
        trace = self.trace
        plain = pointwise.IN_PLACE.get(function, function)
        for value in args:
            if isinstance(value, Stale):
                value.fail(trace)
        if any(isinstance(value, Instance) for value in args):
            return self._operate_on_instance(function, plain, args)
        if isinstance(args[0], GrowingList) and function is operator.iadd:
            self.containers.extend(args[0], args[1])
            return args[0]
        if isinstance(args[0], str) and plain is operator.mod:
            return builtins.text(trace, operator.mod, *args)
        if _is_for_python(args):
            return self._operate_plainly(function, plain, args)
        if function is not plain:
            return numpy_calls.in_place(trace, plain, *args)
        return numpy_calls.call(trace, function, args, {})

    def _operate_plainly(self, function: Any, plain: Any, args: Any) -> Any:
        if plain is operator.mul:
            args = [x.specialised("this count") if isinstance(x, Scalar) else x for x in args]
        args = [builtins.sample_of(x) if isinstance(x, Traced) else x for x in args]
        if isinstance(args[0], list | dict) and function is not plain:
            return self.trace.journal.around(args[0], lambda: function(*args))
        return self._noted(function(*args))

    def _operate_on_instance(self, function: Any, plain: Any, args: tuple[Any, ...]) -> Any:
        name = plain.__name__.strip("_")
        attempts = [
            (f"__{function.__name__.strip('_')}__", args),
            (f"__{name}__", args),
            (f"__r{name}__", args[::-1]),
        ]
        for method, (first, *others) in attempts:
            if isinstance(first, Instance) and inspect.isfunction(getattr(first.cls, method, None)):
                return self.call(self.instances.attribute(first, method), *others)
        return plain(*args)
