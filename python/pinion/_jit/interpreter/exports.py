"""Turns traced values into real ones: results, changed arguments, and the items of lists."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from pinion._device_array import DeviceArray, Stored, on_host
from pinion._jit.core.graph import EXPORT, KEEP, Node, Op, Type, map_leaves
from pinion._jit.core.journal import MISSING
from pinion._jit.core.members import join_members
from pinion._jit.core.memory import ArrayMemory, Forward, Stale
from pinion._jit.core.trace import Trace, choose
from pinion._jit.core.values import Array, Traced, is_scalar, node_of
from pinion._jit.interpreter.objects import Function, Instance, Producer, Sequence
from pinion._jit.interpreter.outside import Outside
from pinion._jit.interpreter.overlaps import overlap
from pinion._jit.interpreter.paths import Choice


def new_array(values: Any) -> Any:
    return values.fetch() if type(values) is Stored else np.array(values)


def new_device_array(values: Any) -> DeviceArray:
    return DeviceArray(values if type(values) is Stored else np.array(values))


def settled(values: Any) -> Any:
    """Returns values that no assignment to an argument can change, and whose copy cannot fail."""
    return values if type(values) is Stored and values.dtype.kind in "fc" else new_array(values)


def assign(target: Any, values: Any) -> None:
    if type(target) is DeviceArray:
        target._values = values
    elif type(values) is Stored:
        values.fetch_into(target)
    else:
        target[...] = values


def with_members(values: Any, members: int, ndim: int) -> Any:
    """Gives a result of `vmap` its axis of members, if they all share it."""
    shape = np.shape(values)
    return values if len(shape) > ndim else np.broadcast_to(on_host(values), (members, *shape))


def view_of(array: Any, function: Any, *args: Any) -> Any:
    return function(array, *args)


def new_instance(cls: type, attributes: dict[str, Any]) -> Any:
    instance: Any = cls.__new__(cls)  # type: ignore[call-overload]
    for name, value in attributes.items():
        object.__setattr__(instance, name, value)
    return instance


def _built(value: Any) -> Any:
    return value


def _replace_items(container: Any, items: Any) -> None:
    container.clear()
    (container.extend if isinstance(container, list) else container.update)(items)


def _are_distinct(*objects: Any) -> bool:
    return len(set(map(id, objects))) == len(objects)


def _can_assign(array: Any, *others: Any) -> bool:
    if type(array) is DeviceArray:
        return True
    return array.flags.writeable and not any([overlap(array, other) for other in others])


# These only put their arguments into an object, and so can take any value as it is.
CONTAINERS = {_built, new_instance, choose}
# These take a device's values as they are. Any other host function gets a NumPy array.
TAKE_STORED = {_built, new_array, new_device_array, settled, assign, choose, with_members}


class Exporter:
    """Gives the nodes that make real objects. Each traced object becomes one."""

    def __init__(self, outside: Outside, is_final: bool = False, is_kept: bool = False) -> None:
        """`is_kept` says that a list keeps the values, so that their arrays may not change."""
        self.trace: Trace = outside.trace
        self.outside = outside
        self.is_final, self.is_kept = is_final, is_kept
        self._made: dict[int, tuple[Any, Any]] = {
            id(loaded): (loaded, node) for loaded, node, _ in outside.containers
        }
        self._stays_on_device = is_final and any(
            node.detail is DeviceArray for _, node in outside.memories
        )

    def _effect(self, function: Any, *args: Any, type: Type | None = None) -> Node:
        return self.trace.effect(
            function, *args, type=type, detail=KEEP if self.is_kept else EXPORT
        )

    def export(self, value: Any) -> Any:
        """Returns a structure of nodes and constants."""
        if isinstance(value, Stale):
            value.fail(self.trace)
        if isinstance(value, Choice):
            return self._chosen(value)
        members = self.outside.members
        if (
            self.is_final
            and members is not None
            and (isinstance(value, Traced) or is_scalar(value))
        ):
            node = node_of(self.trace, value)
            if node.type is None:
                join = functools.partial(join_members, count=members, place=self.trace.place)
                return node if node.op is Op.INPUT else self._effect(join, node)
            if not isinstance(value, Array) or value.views or not value.memory.is_mapped:
                return self._new(
                    self._effect(with_members, node, members, len(node.shape), type=node.type)
                )
        if (
            isinstance(value, Array)
            and self.is_final
            and not (value.views and self._stays_on_device)
        ):
            node = self._once(value.memory, self._memory)
            for view in value.views:
                node = self.trace.host(None, view_of, node, view.on_host, *view.args)
            return node
        if isinstance(value, Array) and self.is_kept:
            value.memory.freeze()
        if isinstance(value, Traced):
            return self._new(value.node) if value.node.is_array else self.trace.rounded(value.node)
        if isinstance(value, Instance | Function) and value.origin is not None:
            return value.origin
        if isinstance(value, list | dict | Instance):
            return self._once(value, self._container)
        if isinstance(value, Function | Producer | Sequence):
            self.trace.refuse(
                "a function or an iterator cannot leave a jitted function",
                "Return the values that it needs.",
            )
        if isinstance(value, tuple):
            items = map(self.export, value)
            return type(value)(*items) if hasattr(value, "_fields") else tuple(items)
        return map_leaves(self.export, value) if isinstance(value, slice) else value

    def _chosen(self, choice: Choice) -> Node:
        if self.outside.members is not None:
            self.trace.refuse(
                "the members of vmap may return different types or shapes",
                "Return the same on every path.",
            )
        *earlier, (_, node) = [
            (condition, self._effect(_built, self.export(value)))
            for condition, value in choice.options
        ]
        for condition, other in reversed(earlier):
            node = self.trace.select(condition, other, node)
        return node

    def _once(self, value: Any, make: Any) -> Any:
        if id(value) not in self._made:
            self._made[id(value)] = (value, make(value))
        return self._made[id(value)][1]

    def _container(self, value: Any) -> Node:
        if isinstance(value, list):
            return self._effect(_built, [self.export(item) for item in value])
        entries = value.attributes if isinstance(value, Instance) else value
        exported = {
            key.specialised() if isinstance(key, Traced) else key: self.export(item)
            for key, item in entries.items()
        }
        if isinstance(value, Instance):
            return self._effect(new_instance, value.cls, exported)
        return self._effect(_built, exported)

    def _new(self, contents: Node) -> Node:
        new = new_device_array if self._stays_on_device and contents.shape else new_array
        return self._effect(new, self.trace.rounded(contents))

    def _memory(self, memory: ArrayMemory) -> Node:
        trace = self.trace
        # A gradient changes no argument, so a result is never one of them.
        if self.outside.tracked:
            return self._new(memory.read())
        if memory.origin is not None:
            return memory.origin
        if isinstance(memory["contents"], Forward):
            *earlier, (_, last) = memory["contents"].options
            node: Node = self.export(last)
            for condition, array in reversed(earlier):
                node = trace.select(condition, self.export(array), node)
            return node
        # After a loop that swaps names, the array may be one of the arguments.
        arguments = [
            (trace.all_of(when), other.origin)
            for other, _ in self.outside.memories
            for when, option in other.options()
            if option is memory and other.origin is not None
        ]
        with trace.assuming(tuple(trace.negation(condition) for condition, _ in arguments)):
            node = self._new(memory.read())
        for condition, origin in arguments:
            node = trace.select(condition, origin, node)
        return node

    def finish(self, result: Any) -> Any:
        """Adds the effects that change what lies outside, and returns the exported result.

        All values are made before the first change, so that an error leaves everything as it was.
        """
        if self.outside.tracked:
            self._made.clear()
            return self.export(result)
        trace = self.trace
        changes: list[tuple[Any, ...]] = []
        for memory, first in self.outside.memories:
            if memory["contents"] is not first:
                self._check_assignable(memory)
                changes.append((assign, memory.origin, self._effect(settled, memory.read())))
        for namespace, put, node in self.outside.namespaces:
            for name, first in namespace.fetched.items():
                value = namespace.get(name, MISSING)
                if value is MISSING and first is not MISSING:
                    trace.refuse(
                        f"'{name}' lies outside the function, and cannot be deleted",
                        "Set it to None.",
                    )
                if value is not first:
                    changes.append((put, node, name, self.export(value)))
        for loaded, node, first in self.outside.containers:
            if list(map(id, _parts(loaded))) != list(map(id, _parts(first))):
                changes.append((_replace_items, node, self._container(loaded)))
        exported = self.export(result)
        if changes and len(self.outside.objects) > 1:
            trace.guard(_are_distinct, *self.outside.objects)
        if changes:
            # The host computes a number when it is first needed, which must be before any change.
            self._effect(_built, (exported, [args for _, *args in changes]))
        for function, *args in changes:
            self._effect(function, *args)
        return exported

    def _check_assignable(self, memory: ArrayMemory) -> None:
        trace = self.trace
        if self.outside.members is not None and not memory.is_mapped:
            trace.refuse(
                f"all the members of vmap share '{memory.path}', and so cannot change it",
                "Map over it too, or change a copy.",
            )
        others = [other for other, _ in self.outside.memories if other is not memory]
        array, *other_arrays = (
            trace.example(one.origin) for one in (memory, *others) if one.origin
        )
        if not _can_assign(array):
            raise ValueError(f"assignment destination '{memory.path}' is read-only")
        for other, other_array in zip(others, other_arrays, strict=True):
            if overlap(array, other_array):
                self.outside.restart_as_slices(memory, other)
                trace.refuse(
                    f"'{memory.path}' is changed, but shares memory with '{other.path}'",
                    "Pass the whole array and take its slices in the function, or pass a copy.",
                )
        trace.guard(_can_assign, memory.origin, *(other.origin for other in others))


def _parts(container: Any) -> list[Any]:
    return container if isinstance(container, list) else [*container, *container.values()]
