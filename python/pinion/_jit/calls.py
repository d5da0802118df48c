"""Traces calls: of the user's functions and classes, of Python's built-ins, and of libraries."""

from __future__ import annotations

import copy
import dataclasses
import enum
import functools
import inspect
import logging
import operator
import sys
import time
import types
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from pinion._errors import UnsupportedError
from pinion._jit import builtins, filters, making, masks, numpy_calls, operators, pointwise
from pinion._jit.builder import Border
from pinion._jit.exports import Exporter
from pinion._jit.graph import FLOAT, Form, map_leaves
from pinion._jit.journal import MISSING
from pinion._jit.masks import Masked
from pinion._jit.numpy_calls import Method
from pinion._jit.objects import Function, GrowingList, Instance, Namespace, Sequence
from pinion._jit.outside import Outside, Wrapper, is_from_library
from pinion._jit.paths import merge
from pinion._jit.storage import Stale
from pinion._jit.values import Array, Opaque, Scalar, Traced, node_of, specialised, type_of, wrap

CLOCKS = (time.time, time.perf_counter, time.monotonic, time.process_time)
# Their functions only arrange what they are given, so they can work on traced values.
PLAIN_MODULES = {"builtins", "itertools", "functools", "operator", "collections", "typing", "types"}
NUMERIC_MODULES = {"numpy", "scipy", "math", "cmath", "random", "statistics"}
REFUSED_BUILTINS = (open, input, exec, eval, compile, globals, locals, vars, id, breakpoint)
TYPE_QUESTIONS = (np.result_type, np.isscalar, np.can_cast, np.finfo, np.iinfo, np.issubdtype)
BORDER_RULES = ("dirichlet", "neumann", "robin")
INDEX_HELPERS = (np.mgrid, np.ogrid, np.r_, np.c_)


class Operator:
    """The base of Pinion's own operators, such as `pinion.shift`."""

    name: str


def _call(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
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
    """The part of the interpreter that needs no syntax."""

    def __init__(self, outside: Outside, run_function: Callable[..., Any]) -> None:
        self.outside, self.trace = outside, outside.trace
        self._run_function = run_function
        # The syntax that is being traced, which tells apart the lists that a function makes.
        self.origin: object = None
        self._own: dict[Any, Callable[..., Any]] = {
            getattr: self.attribute,
            setattr: self.set_attribute,
            hasattr: lambda value, name: self.attribute(value, name, MISSING) is not MISSING,
            operator.getitem: self.item,
            operator.setitem: self.set_item,
            copy.copy: functools.partial(self._copy, lambda item: item),
            copy.deepcopy: self._deep_copy,
            dataclasses.replace: lambda old, **new: self.call(old.cls, **self._fields(old) | new),
        }

    def call(self, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        trace = self.trace
        if isinstance(function, Function):
            return self._run_function(function, args, kwargs)
        if isinstance(function, Method):
            return function(*args, **kwargs)
        if isinstance(function, Instance):
            return self.call(self.attribute(function, "__call__"), *args, **kwargs)
        if isinstance(function, Opaque):
            return numpy_calls.on_host(trace, _call, (function, *args), kwargs)
        if isinstance(function, Traced | Stale) or not callable(function):
            node_of(trace, function)
            raise TypeError("this object is not callable")
        if isinstance(function, Operator):
            if function.name in BORDER_RULES:
                return Border(function.name, args, kwargs)
            return operators.pinion_call(trace, function.name, *args, **kwargs)
        if isinstance(function, functools.partial):
            return self.call(function.func, *function.args, *args, **function.keywords | kwargs)
        owner = getattr(function, "__self__", None)
        if isinstance(owner, list | dict):
            return self._container_method(function, owner, args, kwargs)
        if function in self._own:
            return self._own[function](*args, **kwargs)
        if (
            function in pointwise.IN_PLACE
            or function in pointwise.OPERATORS
            or function is operator.matmul
        ):
            return self._operate(function, *args)
        if function in builtins.HANDLERS:
            return builtins.HANDLERS[function](trace, *args, **kwargs)
        if isinstance(function, type) and not is_from_library(function):
            return self._instantiate(function, args, kwargs)
        return self._library_call(function, owner, args, kwargs)

    def _library_call(self, function: Any, owner: Any, args: Any, kwargs: Any) -> Any:
        trace = self.trace
        name = filters.public_name(function)
        package = name.partition(".")[0]
        if (
            function in (print, warnings.warn)
            or package == "logging"
            or isinstance(owner, logging.Logger)
        ):
            exported, named = (
                Exporter(self.outside).export(args),
                Exporter(self.outside).export(tuple(kwargs.values())),
            )
            trace.effect(function, *exported, kwargs=dict(zip(kwargs, named, strict=True)))
            return None
        if function is next and (trace.loop or trace.when):
            error = UnsupportedError(
                "an iterator cannot advance in a compiled loop or branch",
                "Index a list or an array by the step.",
                trace.place,
            )
            if trace.loop:
                trace.unroll(trace.loop.site, error)
            raise error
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
        if (
            isinstance(owner, (np.ufunc, np.generic, *numpy_calls.GENERATORS))
            or isinstance(function, np.ufunc)
            or package in NUMERIC_MODULES
        ):
            return numpy_calls.call(trace, function, args, kwargs)
        is_plain = isinstance(
            owner, str | tuple | range | slice | frozenset | int | float | complex
        )
        if (is_plain or package in PLAIN_MODULES) and function not in REFUSED_BUILTINS:
            result = function(*args, **kwargs)
            return result if function is next else self._noted(result)
        trace.refuse(
            f"Pinion cannot compile a call of {name}",
            "Call it before or after the jitted function. To see values on the way, append them to a list.",
        )

    def _noted(self, result: Any) -> Any:
        """Tells the trace of an object that plain Python has made."""
        if type(result) in (list, dict):
            return self.new_container(result)
        if isinstance(result, np.ndarray):
            return wrap(self.trace, node_of(self.trace, result))
        if isinstance(result, types.SimpleNamespace):
            return self._new_instance(types.SimpleNamespace, vars(result))
        return result

    def new_container(self, made: Any) -> Any:
        """Notes a new list or dict, and returns what stands for it."""
        trace = self.trace
        trace.journal.note_new(made)
        if isinstance(made, dict):
            return made
        origin = self.origin
        if origin in trace.hints.growing_lists:
            return GrowingList.of(
                trace, made, [Exporter(self.outside, is_kept=True).export(item) for item in made]
            )
        trace.note_list(made, origin)
        return made

    def _container_method(self, method: Any, owner: Any, args: Any, kwargs: Any) -> Any:
        result = self.trace.journal.around(owner, lambda: method(*args, **kwargs))
        return self.new_container(result) if method.__name__ == "copy" else result

    # Operators

    def _operate(self, function: Any, *args: Any) -> Any:
        trace = self.trace
        plain = pointwise.IN_PLACE.get(function, function)
        for value in args:
            if isinstance(value, Stale):
                value.fail(trace)
        if any(isinstance(value, Instance) for value in args):
            return self._operate_on_instance(function, plain, args)
        if isinstance(args[0], GrowingList) and function is operator.iadd:
            self._extend(args[0], args[1])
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
                return self.call(self.attribute(first, method), *others)
        return plain(*args)

    # Items

    def item(self, base: Any, index: Any) -> Any:
        trace = self.trace
        if (
            isinstance(base, GrowingList)
            and trace.loop is not None
            and type(index) is int
            and index == -1
            and "last" in base.state
        ):
            return base.state["last"]
        if isinstance(base, Instance):
            return self.call(self.attribute(base, "__getitem__"), index)
        if isinstance(base, Traced) or any(base is helper for helper in INDEX_HELPERS):
            return numpy_calls.subscript(trace, base, index)
        if isinstance(base, Sequence):
            base = list(base) if isinstance(index, slice) else base
            return (
                base[index]
                if isinstance(base, list)
                else base.item(index if index >= 0 else index + base.count)
            )
        if isinstance(base, list | tuple) and isinstance(index, Scalar) and not index.node.is_known:
            return self._chosen_item(base, index)
        if base is np.s_ or base is np.index_exp:
            return base[index]
        found = base[specialised(index, "the key of a list or a dict")]
        if isinstance(found, Stale):
            found.fail(trace)
        return (
            self.new_container(found)
            if isinstance(index, slice) and isinstance(found, list)
            else found
        )

    def _chosen_item(self, items: Any, index: Scalar) -> Any:
        """Traces `items[index]` for an index that the run decides."""
        trace = self.trace
        kinds = {type_of(item) for item in items}
        if all(kind is not None and not kind.is_array for kind in kinds):
            number = making.array(trace, items)[index]
            return (
                number.item()
                if all(kind and kind.form == Form.PYTHON for kind in kinds)
                else number
            )
        if (
            len(kinds) > 1
            or None in kinds
            or len(items) > 4
            or trace.loop is None
            or trace.loop.parent
        ):
            return items[index.specialised("the index of a list")]
        chosen = items[-1]
        for place, item in enumerate(items[:-1]):
            chosen = merge(trace, (index % len(items) == place).node, item, chosen)
        return chosen

    def set_item(self, base: Any, index: Any, value: Any) -> None:
        trace = self.trace
        if isinstance(base, Array):
            masks.write(base, index, value)
        elif isinstance(base, Instance):
            self.call(self.attribute(base, "__setitem__"), index, value)
        elif isinstance(base, list | dict):
            key = specialised(index, "the key of a list or a dict")
            trace.journal.around(base, lambda: base.__setitem__(key, value))
        elif isinstance(base, Masked | Opaque):
            trace.refuse(
                "the length of what this assigns into depends on the run",
                "Assign into the whole array, as in u[mask] = value.",
            )
        else:
            builtins.sample_of(base)[index] = value

    # Attributes

    def attribute(self, value: Any, name: str, *default: Any) -> Any:
        try:
            found = self._attribute(value, name)
        except AttributeError:
            if not default:
                raise
            return default[0]
        if isinstance(found, Stale):
            found.fail(self.trace)
        return found

    def _attribute(self, value: Any, name: str) -> Any:
        trace = self.trace
        if isinstance(value, GrowingList) and name in ("append", "extend"):
            return (
                Method(self._extend, value)
                if name == "extend"
                else Method(lambda item: self._extend(value, [item]))
            )
        if isinstance(value, GrowingList) and name not in ("copy", "index", "count"):
            trace.refuse(
                f"a list that grows in a loop cannot take .{name}()",
                "Only append to it, and keep recent arrays under names.",
            )
        if isinstance(value, Traced):
            return numpy_calls.attribute(value, name)
        if isinstance(value, Instance):
            return self.member(value, value.cls, name)
        if isinstance(value, builtins.Super):
            return self.member(value.instance, value.instance.cls, name, value.after)
        if isinstance(value, type) and not is_from_library(value):
            return self.member(None, value, name)
        if isinstance(value, Function):
            return {"__name__": value.name}.get(name) or getattr(object(), name)
        if value is sys and name in ("stdout", "stderr"):
            return wrap(trace, trace.effect(getattr, sys, name))
        is_method = isinstance(getattr(type(value), name, None), types.FunctionType | property)
        if isinstance(value, tuple) and is_method and not name.startswith("_"):
            return self.member(value, type(value), name)
        found = getattr(value, name)
        return wrap(trace, node_of(trace, found)) if isinstance(found, np.ndarray) else found

    def member(self, instance: Any, cls: type, name: str, after: type | None = None) -> Any:
        """Looks a name up in an instance and its classes, or only in the classes behind `after`."""
        classes = cls.__mro__[cls.__mro__.index(after) + 1 :] if after else cls.__mro__
        owner = next((one for one in classes if name in vars(one)), None)
        static = vars(owner)[name] if owner else MISSING
        is_code = isinstance(
            static,
            types.FunctionType
            | property
            | staticmethod
            | classmethod
            | functools.cached_property
            | Wrapper,
        )
        if isinstance(instance, Instance) and after is None:
            is_shadowed = instance.origin is None or name in getattr(
                self.trace.example(instance.origin), "__dict__", ()
            )
            if (
                is_shadowed or not is_code or name in instance.attributes
            ) and instance.attributes.look_up(name) is not MISSING:
                return instance.attributes[name]
        if owner is None or isinstance(static, types.MemberDescriptorType):
            if name in ("__class__", "__name__"):
                return cls if name == "__class__" else cls.__name__
            raise AttributeError(f"'{cls.__name__}' object has no attribute '{name}'")
        if owner is object:
            return Method(lambda *_: None) if name == "__init__" else static
        found = self.outside.class_attribute(owner, name)
        if isinstance(static, property | functools.cached_property):
            return self.call(found, instance)
        if isinstance(static, classmethod):
            return Method(self.call, found, cls)
        return (
            Method(self.call, found, instance)
            if is_code and instance is not None and not isinstance(static, staticmethod)
            else found
        )

    def set_attribute(self, value: Any, name: str, new: Any) -> None:
        if isinstance(value, Array) and name in ("real", "imag", "flat"):
            return self.set_item(self.attribute(value, name), ..., new)
        if not isinstance(value, Instance):
            self.trace.refuse(
                f"Pinion cannot compile an assignment to .{name} here",
                "Use a variable, or an attribute of one of your objects.",
            )
        static = inspect.getattr_static(value.cls, name, None)
        if isinstance(static, property):
            self.call(self.outside.constant(static.fset, name), value, new)
        else:
            value.attributes.bind(self.trace, name, new)

    def _extend(self, target: GrowingList, items: Any) -> None:
        for item in items:
            target.append(item, Exporter(self.outside, is_kept=True).export(item))

    # Instances

    def _new_instance(self, cls: type, attributes: dict[str, Any]) -> Instance:
        instance = Instance(cls, Namespace())
        instance.attributes.update(attributes)
        self.trace.journal.note_new(instance.attributes)
        return instance

    def _instantiate(self, cls: type, args: Any, kwargs: Any) -> Any:
        if issubclass(cls, tuple | BaseException | enum.Enum):
            return cls(*args, **kwargs)
        instance = self._new_instance(cls, {})
        if not dataclasses.is_dataclass(cls) or cls.__init__.__code__.co_filename != "<string>":
            self.call(self.member(instance, cls, "__init__"), *args, **kwargs)
            return instance
        given = inspect.signature(cls).bind(*args, **kwargs).arguments
        for field in dataclasses.fields(cls):
            if field.name in given:
                self.set_attribute(instance, field.name, given[field.name])
            elif field.default is not dataclasses.MISSING:
                self.set_attribute(
                    instance, field.name, self.outside.constant(field.default, field.name)
                )
            elif field.default_factory is not dataclasses.MISSING:
                self.set_attribute(
                    instance,
                    field.name,
                    self.call(self.outside.constant(field.default_factory, field.name)),
                )
        if hasattr(cls, "__post_init__"):
            self.call(self.member(instance, cls, "__post_init__"))
        return instance

    def _fields(self, instance: Instance) -> dict[str, Any]:
        return {
            field.name: self.attribute(instance, field.name)
            for field in dataclasses.fields(instance.cls)
            if field.init
        }

    def _copy(self, of_item: Callable[[Any], Any], value: Any) -> Any:
        if isinstance(value, Instance):
            names = [
                *(vars(self.trace.example(value.origin)) if value.origin else ()),
                *value.attributes,
            ]
            return self._new_instance(
                value.cls, {name: of_item(value.attributes.look_up(name)) for name in names}
            )
        if isinstance(value, list):
            return self.new_container([of_item(item) for item in value])
        if isinstance(value, dict):
            return self.new_container({key: of_item(item) for key, item in value.items()})
        return value.copy() if isinstance(value, Array) else value

    def _deep_copy(self, value: Any) -> Any:
        return (
            map_leaves(self._deep_copy, value)
            if isinstance(value, tuple)
            else self._copy(self._deep_copy, value)
        )
