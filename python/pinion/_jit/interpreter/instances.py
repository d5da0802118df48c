"""Traces attributes, and the objects of the user's classes."""

from __future__ import annotations

import dataclasses
import enum
import functools
import inspect
import sys
import types
from collections.abc import Callable
from typing import Any

import numpy as np

from pinion._jit.arrays import (
    methods,
)
from pinion._jit.arrays.methods import Method
from pinion._jit.core.graph import map_leaves
from pinion._jit.core.journal import MISSING
from pinion._jit.core.memory import Stale
from pinion._jit.core.values import (
    Array,
    Traced,
    node_of,
    wrap,
)
from pinion._jit.interpreter import builtins
from pinion._jit.interpreter.containers import Containers
from pinion._jit.interpreter.objects import Function, GrowingList, Instance, Namespace
from pinion._jit.interpreter.outside import Wrapper, is_from_library

PROPERTIES = (property, functools.cached_property)
CODE = (types.FunctionType, Wrapper, staticmethod, classmethod, *PROPERTIES)


class Instances:
    def __init__(self, containers: Containers) -> None:
        self.containers, self.outside = containers, containers.outside
        self.trace = containers.trace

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
        if isinstance(value, GrowingList):
            return self.containers.growing_method(value, name)
        if isinstance(value, Traced):
            return methods.attribute(value, name)
        if isinstance(value, Instance):
            return self._member(value, value.cls, name)
        if isinstance(value, builtins.Super):
            return self._member(value.instance, value.instance.cls, name, value.after)
        if isinstance(value, type) and not is_from_library(value):
            return self._member(None, value, name)
        if isinstance(value, Function):
            return {"__name__": value.name}.get(name) or getattr(object(), name)
        if value is sys and name in ("stdout", "stderr"):
            return wrap(trace, trace.effect(getattr, sys, name))
        is_method = isinstance(getattr(type(value), name, None), types.FunctionType | property)
        if isinstance(value, tuple) and is_method and not name.startswith("_"):
            return self._member(value, type(value), name)
        found = getattr(value, name)
        return wrap(trace, node_of(trace, found)) if isinstance(found, np.ndarray) else found

    def _has_own(self, instance: Instance, name: str, is_code: bool) -> bool:
        """Whether an attribute is data, or hides a method of the class."""
        if is_code and name not in instance.attributes:
            real = self.trace.example(instance.origin) if instance.origin else None
            if name not in getattr(real, "__dict__", ()):
                return False
        return instance.attributes.look_up(name) is not MISSING

    def _member(self, instance: Any, cls: type, name: str, after: type | None = None) -> Any:
        """Looks a name up in an instance and its classes, or only in the classes behind `after`."""
        call = self.trace.call
        classes = cls.__mro__[cls.__mro__.index(after) + 1 :] if after else cls.__mro__
        owner = next((one for one in classes if name in vars(one)), None)
        defined = vars(owner)[name] if owner else MISSING
        is_code = isinstance(defined, CODE)
        if isinstance(instance, Instance) and not after and self._has_own(instance, name, is_code):
            return instance.attributes[name]
        if name in ("__class__", "__name__"):
            return cls if name == "__class__" else cls.__name__
        if owner is None or isinstance(defined, types.MemberDescriptorType):
            raise AttributeError(f"'{cls.__name__}' object has no attribute '{name}'")
        if owner is object:
            return Method(lambda *_: None) if name == "__init__" else defined
        found = self.outside.class_attribute(owner, name)
        if isinstance(defined, PROPERTIES):
            return call(found, instance)
        if isinstance(defined, classmethod):
            return Method(call, found, cls)
        is_bound = is_code and instance is not None and not isinstance(defined, staticmethod)
        return Method(call, found, instance) if is_bound else found

    def set_attribute(self, value: Any, name: str, new: Any) -> None:
        if isinstance(value, Array) and name in ("real", "imag", "flat"):
            return self.containers.set_item(self.attribute(value, name), ..., new)
        if not isinstance(value, Instance):
            self.trace.refuse(
                f"Pinion cannot compile an assignment to .{name} here",
                "Use a variable, or an attribute of one of your objects.",
            )
        static = inspect.getattr_static(value.cls, name, None)
        if isinstance(static, property):
            self.trace.call(self.outside.constant(static.fset, name), value, new)
        else:
            value.attributes.bind(self.trace, name, new)

    def new(self, cls: type, attributes: dict[str, Any]) -> Instance:
        instance = Instance(cls, Namespace())
        instance.attributes.update(attributes)
        self.trace.journal.note_new(instance.attributes)
        return instance

    def instantiate(self, cls: Any, args: Any, kwargs: Any) -> Any:
        if issubclass(cls, tuple | BaseException | enum.Enum):
            return cls(*args, **kwargs)
        instance = self.new(cls, {})
        # Python writes the `__init__` of a dataclass itself, and keeps no source of it.
        if (
            dataclasses.is_dataclass(instance.cls)
            and cls.__init__.__code__.co_filename[:8] == "<string>"
        ):
            self._fill(instance, inspect.signature(instance.cls).bind(*args, **kwargs).arguments)
        else:
            self.trace.call(self.attribute(instance, "__init__"), *args, **kwargs)
        return instance

    def _fill(self, instance: Instance, given: dict[str, Any]) -> None:
        for field in dataclasses.fields(instance.cls):
            if field.name in given:
                value = given[field.name]
            elif field.default is not dataclasses.MISSING:
                value = self.outside.constant(field.default, field.name)
            elif field.default_factory is not dataclasses.MISSING:
                value = self.trace.call(self.outside.constant(field.default_factory, field.name))
            else:
                continue
            self.set_attribute(instance, field.name, value)
        if hasattr(instance.cls, "__post_init__"):
            self.trace.call(self.attribute(instance, "__post_init__"))

    def replace(self, old: Instance, /, **changes: Any) -> Any:
        """Traces `dataclasses.replace`."""
        names = [field.name for field in dataclasses.fields(old.cls) if field.init]
        return self.trace.call(old.cls, **{x: self.attribute(old, x) for x in names} | changes)

    def copy(self, value: Any, of_item: Callable[[Any], Any] = lambda item: item) -> Any:
        if isinstance(value, Instance):
            real = vars(self.trace.example(value.origin)) if value.origin else {}
            names = [*real, *value.attributes]
            return self.new(value.cls, {x: of_item(value.attributes.look_up(x)) for x in names})
        if isinstance(value, list):
            return self.containers.new([of_item(item) for item in value])
        if isinstance(value, dict):
            return self.containers.new({key: of_item(item) for key, item in value.items()})
        return value.copy() if isinstance(value, Array) else value

    def deep_copy(self, value: Any) -> Any:
        if isinstance(value, tuple):
            return map_leaves(self.deep_copy, value)
        return self.copy(value, self.deep_copy)
