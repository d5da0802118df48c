"""Brings arguments, globals and attributes into a trace, with the guards that each needs."""

from __future__ import annotations

import enum
import functools
import logging
import operator
import os
import sys
import types
from collections.abc import Callable
from typing import Any

import numpy as np

from pinion._device_array import DeviceArray
from pinion._jit.arrays import indexing
from pinion._jit.arrays.host_calls import GENERATORS
from pinion._jit.arrays.methods import Method
from pinion._jit.core.graph import BOOL, Form, Node, Op, Reads, Type, substitute
from pinion._jit.core.journal import MISSING
from pinion._jit.core.memory import ArrayMemory, Stale
from pinion._jit.core.tape import Tracked
from pinion._jit.core.trace import Restart, Trace
from pinion._jit.core.values import Array, Opaque, Scalar, describe
from pinion._jit.interpreter import overlaps, source
from pinion._jit.interpreter.members import one_by_one
from pinion._jit.interpreter.objects import Function, GrowingList, Instance, Namespace, Scope

# The functions and attributes of these packages are taken never to change.
LIBRARIES = {"numpy", "scipy", "pinion", "tqdm"}
PYTHON_HOME = os.path.dirname(os.__file__)
UNCHANGING = (types.ModuleType, logging.Logger)
SETTINGS = (str, bytes, bool, type(None), type(...), slice, range, np.dtype, enum.Enum, frozenset)


def is_from_library(value: Any) -> bool:
    if isinstance(value, types.MethodType):
        value = value.__func__
    if isinstance(value, types.FunctionType):
        name = value.__globals__.get("__name__", "")
    elif isinstance(value, types.ModuleType):
        name = value.__name__
    else:
        name = getattr(value, "__module__", None) or type(value).__module__
    package = name.partition(".")[0]
    # A user's own module may have the name of one of Python's, as wave.py does.
    file = getattr(sys.modules.get(package), "__file__", None)
    is_pythons = package in sys.stdlib_module_names and (file or PYTHON_HOME).startswith(
        PYTHON_HOME
    )
    return package in LIBRARIES or is_pythons


def is_array_like(value: Any, kind: type, shape: tuple[int, ...], dtype: np.dtype[Any]) -> bool:
    return type(value) is kind and value.shape == shape and value.dtype == dtype  # type: ignore[attr-defined]


def has_type(value: Any, kind: type) -> bool:
    return type(value) is kind


def has_length(value: Any, kind: Any, length: int) -> bool:
    return type(value) is kind and len(value) == length


def has_keys(value: Any, kind: Any, keys: tuple[Any, ...]) -> bool:
    return type(value) is kind and tuple(value) == keys


def is_setting(value: Any, expected: Any) -> bool:
    return type(value) is type(expected) and bool(value == expected)


def has_code(value: Any, code: types.CodeType, scope: Callable[[], Any]) -> bool:
    return getattr(value, "__code__", None) is code and value.__globals__ is scope()


def _entry(mapping: dict[str, Any], name: str) -> Any:
    return mapping.get(name, MISSING)


def _attribute(owner: Any, name: str) -> Any:
    return getattr(owner, name, MISSING)


def _defined_in(cls: type, name: str) -> Any:
    found = vars(cls)[name]
    if isinstance(found, staticmethod | classmethod):
        return found.__func__
    if isinstance(found, functools.cached_property):
        return found.func
    return found.fget if isinstance(found, property) else found


def _closed(function: types.FunctionType, place: int) -> types.CellType:
    return (function.__closure__ or ())[place]


def _contents(cell: types.CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return MISSING


def _values_of(array: Any) -> Any:
    return array._values if type(array) is DeviceArray else array


class Mapped:
    """An argument of `vmap` whose first axis runs over the members."""

    def __init__(self, array: Any) -> None:
        self.array = array


class Wrapper:
    """The base of a jitted function. Another one that calls it traces the plain function."""

    plain_function: Callable[..., Any]
    # Those of `vmap`, if it has made this function.
    in_axes: Any = None


class Outside:
    """What a trace has taken from outside the function."""

    def __init__(self, trace: Trace, call: tuple[Any, ...]) -> None:
        self.trace = trace
        # Everything is fetched from the call: the function, its arguments and its keywords.
        self.root = self.fetch(tuple)
        trace.examples[self.root] = call
        # Under `vmap`, the count of members.
        self.members: int | None = None
        # Under a gradient, the value of each argument, with the node that fetches its `Tracked`.
        self.tracked: dict[Node, Node] = {}
        self.memories: list[tuple[ArrayMemory, Node]] = []
        # Each namespace, with the function that assigns an entry of the real one, and its node.
        self.namespaces: list[tuple[Namespace, Callable[..., None], Node]] = []
        # Each list or dict, with its node and its first contents.
        self.containers: list[tuple[Any, Node, Any]] = []
        # The nodes of the distinct objects that could be changed.
        self.objects: list[Node] = []
        self._loaded: dict[int, tuple[Node, Any]] = {}
        self._globals: dict[int, Namespace] = {}

    def fetch(self, function: Callable[..., Any], *args: Any, reads: Reads = Reads.NUMBER) -> Node:
        return self.trace.make(Op.INPUT, None, function, *args, reads=reads)

    def require(self, function: Callable[..., bool], node: Node, *args: Any) -> None:
        self.trace.input_guards.append(self.trace.make(Op.INPUT, BOOL, function, node, *args))

    def load(self, node: Node, path: str, is_argument: bool = False) -> Any:
        """Returns what stands for the value that a node fetches. The code calls it `path`."""
        value = self.trace.example(node)
        type = Type.of(value)
        if isinstance(value, SETTINGS):
            self.require(is_setting, node, value)
            return value
        if type is not None and not type.is_array:
            self.require(has_type, node, value.__class__)
            node.type = type
            return Scalar(self.trace, node)
        if isinstance(value, tuple):
            self.require(has_length, node, value.__class__, len(value))
            items = self._load_items(node, range(len(value)), path, is_argument)
            return value.__class__(*items) if hasattr(value, "_fields") else tuple(items)
        if isinstance(value, Tracked):
            self.require(has_type, node, Tracked)
            loaded = self.load(self.fetch(getattr, node, "value"), path, is_argument)
            self.tracked[loaded.node] = node
            return loaded
        if isinstance(value, Wrapper):
            self.require(is_setting, self.fetch(getattr, node, "in_axes"), value.in_axes)
            plain = self.load(self.fetch(getattr, node, "plain_function"), path, is_argument)
            is_mapped = value.in_axes is not None
            return Method(one_by_one, self.trace.call, plain, value.in_axes) if is_mapped else plain
        if id(value) not in self._loaded:
            return self._load_object(node, value, path, is_argument)
        first, loaded = self._loaded[id(value)]
        self.require(operator.is_, node, first)
        return loaded

    def _fetch_again(self, earlier: Node) -> Node:
        """Returns a node that fetches what one of an earlier attempt at the trace did."""
        if earlier.function is tuple:
            return self.root
        assert earlier.function is not None
        return self.fetch(earlier.function, *substitute(self._fetch_again, earlier.args))

    def restart_as_slices(self, a: ArrayMemory, b: ArrayMemory) -> None:
        """Restarts the trace with two arrays that overlap as slices of one, if they are such."""
        assert a.origin is not None and b.origin is not None
        arrays = [self.trace.example(one) for one in (a.origin, b.origin)]
        owner = self.fetch(getattr, a.origin, "base"), f"{a.path}.base"
        for node, name in [(a.origin, a.path), (b.origin, b.path), owner] * (self.members is None):
            whole = self.trace.example(node)
            indices = {id(x): overlaps.index_in(x, whole) for x in arrays if x is not whole}
            found = {key: (node, name, index) for key, index in indices.items() if index}
            if len(found) == len(indices) and id(whole) not in self.trace.hints.slices:
                self.trace.hints.slices |= found
                raise Restart

    def _load_items(self, node: Node, keys: Any, path: str, is_argument: bool) -> list[Any]:
        return [
            self.load(self.fetch(operator.getitem, node, key), f"{path}[{key!r}]", is_argument)
            for key in keys
        ]

    def _remember(self, node: Node, loaded: Any, is_mutable: bool = True) -> Any:
        self._loaded[id(self.trace.example(node))] = (node, loaded)
        if is_mutable:
            self.objects.append(node)
        return loaded

    def _load_object(self, node: Node, value: Any, path: str, is_argument: bool) -> Any:
        def part(name: str) -> Any:
            return self.load(self.fetch(getattr, node, name), f"{path}.{name}", is_argument)

        if isinstance(value, Mapped):
            self.require(has_type, node, Mapped)
            array = self.fetch(getattr, node, "array")
            self.objects.append(array)
            return self._load_array(array, value.array, path, True, True)
        if id(value) in self.trace.hints.slices:
            earlier, name, index = self.trace.hints.slices[id(value)]
            fetched = self._fetch_again(earlier)
            whole = self.load(fetched, name, is_argument)
            self.require(overlaps.is_slice, node, fetched, index)
            return self._remember(node, indexing.read(whole, index, True), is_mutable=False)
        if isinstance(value, np.ndarray | DeviceArray):
            return self._remember(node, self._load_array(node, value, path, is_argument))
        if isinstance(value, list | dict):
            return self._load_container(node, value, path, is_argument)
        if isinstance(value, types.FunctionType) and not is_from_library(value):
            return self._load_function(node, value, path)
        if isinstance(value, types.MethodType) and not is_from_library(value):
            self.require(has_type, node, types.MethodType)
            return Method(self.trace.call, part("__func__"), part("__self__"))
        if isinstance(value, functools.partial):
            self.require(has_type, node, value.__class__)
            return Method(self.trace.call, part("func"), *part("args"), **part("keywords"))
        if isinstance(value, GENERATORS):
            self.require(has_type, node, value.__class__)
            return Opaque(self.trace, node)
        is_numpys = value.__class__.__module__.partition(".")[0] == "numpy"
        is_instance = (
            isinstance(value, types.SimpleNamespace) or value.__class__.__name__ == "Namespace"
        )
        if (
            value is MISSING
            or isinstance(value, type)
            or (is_from_library(value) and not is_instance)
        ):
            self.require(operator.is_, node, value)
            if value is MISSING or callable(value) or isinstance(value, UNCHANGING) or is_numpys:
                return value
            return Stale(
                f"'{path}' is {describe(value)}, which Pinion cannot compute with",
                "Pass numbers, arrays, lists, dicts or objects of your own classes.",
            )
        self.require(has_type, node, value.__class__)
        attributes = self._namespace(node, _attribute, setattr, path + ".", is_argument)
        return self._remember(node, Instance(value.__class__, attributes, node))

    def _load_array(
        self, node: Node, value: Any, path: str, is_argument: bool, is_mapped: bool = False
    ) -> Any:
        trace = self.trace
        self.require(is_array_like, node, value.__class__, value.shape, value.dtype)
        type = Type(value.shape, value.dtype) if isinstance(value, DeviceArray) else Type.of(value)
        if type is None:
            return Stale(
                f"'{path}' is {describe(value)}, which Pinion cannot compute with",
                "Convert it first, as with np.asarray(x, np.float32).",
            )
        type = type._replace(dtype=type.dtype.newbyteorder("="))
        reads = Reads.ARRAY | Reads.ARGUMENT if is_argument else Reads.ARRAY
        if is_mapped:
            self.members, type, reads = (
                type.shape[0],
                type._replace(shape=type.shape[1:]),
                reads | Reads.MEMBER,
            )
        if is_mapped and not type.shape:
            return Scalar(
                trace,
                trace.make(Op.INPUT, type._replace(form=Form.NUMPY), _values_of, node, reads=reads),
            )
        contents = trace.make(Op.INPUT, type, _values_of, node, detail=value.__class__, reads=reads)
        memory = ArrayMemory(trace, contents, type)
        memory.origin, memory.path, memory.is_mapped = node, path, is_mapped
        self.memories.append((memory, contents))
        return Array(memory)

    def _load_container(self, node: Node, value: Any, path: str, is_argument: bool) -> Any:
        if isinstance(value, list) and path in self.trace.hints.growing_lists:
            self.require(has_type, node, list)
            length = self.load(self.fetch(len, node), path)
            return self._remember(node, GrowingList.from_outside(self.trace, node, length))
        loaded: Any = self._remember(node, [] if isinstance(value, list) else {})
        if isinstance(value, list):
            self.require(has_length, node, value.__class__, len(value))
            self.trace.note_list(loaded, path)
            loaded += self._load_items(node, range(len(value)), path, is_argument)
        else:
            self.require(has_keys, node, value.__class__, tuple(value))
            loaded.update(zip(value, self._load_items(node, value, path, is_argument), strict=True))
        self.containers.append((loaded, node, loaded.copy()))
        return loaded

    def _namespace(
        self, node: Node, get: Any, assign: Any, prefix: str, is_argument: bool = False
    ) -> Namespace:
        namespace = Namespace(
            lambda name: self.load(self.fetch(get, node, name), prefix + name, is_argument)
        )
        self.namespaces.append((namespace, assign, node))
        return namespace

    def class_attribute(self, cls: type, name: str) -> Any:
        """Returns an attribute as a class defines it. For a descriptor, that is its function."""
        return self.load(self.fetch(_defined_in, cls, name), f"{cls.__name__}.{name}")

    def constant(self, value: Any, path: str) -> Any:
        """Loads an object that no call can replace, although its contents may change."""
        return self.load(self.fetch(lambda: value), path)

    def _load_function(self, node: Node, value: types.FunctionType, path: str) -> Function:
        code, names = value.__code__, value.__globals__
        self.require(has_code, node, code, lambda: names)
        if id(names) not in self._globals:
            self._globals[id(names)] = self._namespace(
                self.fetch(lambda: names), _entry, operator.setitem, ""
            )
        scope = Scope(
            Namespace(), frozenset(), frozenset(), None, self._globals[id(names)], code.co_filename
        )
        for place, name in enumerate(code.co_freevars):
            variables = self._load_cell(self.fetch(_closed, node, place))
            scope = Scope(
                variables, frozenset([name]), frozenset(), scope, scope.globals, scope.file
            )
        function = Function(self.trace, source.definition_of(value), scope, (), {}, node)
        self._remember(node, function, is_mutable=False)
        if value.__defaults__:
            function.defaults = self.load(self.fetch(getattr, node, "__defaults__"), path)
        if value.__kwdefaults__:
            function.keyword_defaults = self.load(self.fetch(getattr, node, "__kwdefaults__"), path)
        return function

    def _load_cell(self, node: Node) -> Namespace:
        """Returns a namespace for one variable of an enclosing function."""
        known = self._loaded.get(id(self.trace.example(node)))
        if known is not None:
            self.require(operator.is_, node, known[0])
            return known[1]  # type: ignore[no-any-return]
        variables = self._namespace(
            node,
            lambda cell, _: _contents(cell),
            lambda cell, _, value: setattr(cell, "cell_contents", value),
            "",
        )
        self._remember(node, variables, is_mutable=False)
        return variables
