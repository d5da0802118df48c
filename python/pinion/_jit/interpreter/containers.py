"""Traces the items of lists, dicts and arrays, and lists whose lengths depend on the run."""

from __future__ import annotations

from typing import Any

import numpy as np

from pinion._jit.arrays import (
    making,
    masks,
    methods,
)
from pinion._jit.arrays.masks import Masked
from pinion._jit.arrays.methods import Method
from pinion._jit.core.graph import Form, map_leaves
from pinion._jit.core.memory import Stale
from pinion._jit.core.values import (
    Array,
    Opaque,
    Scalar,
    Traced,
    specialised,
    type_of,
)
from pinion._jit.interpreter import builtins
from pinion._jit.interpreter.exports import Exporter
from pinion._jit.interpreter.objects import GrowingList, Instance, Sequence
from pinion._jit.interpreter.outside import Outside
from pinion._jit.interpreter.paths import merge

INDEX_HELPERS = (np.mgrid, np.ogrid, np.r_, np.c_)
# A list of at most so many arrays may be indexed by the step, as in `buffers[step % 2]`.
MAX_CHOICES = 4
KEY_REWRITE = "Append pairs to a list, as in frames.append((step, u.copy())), and convert it later."
LOOKUP_REWRITE = "Put the values into an array with a row for each step, and index that."


class Containers:
    def __init__(self, outside: Outside) -> None:
        self.outside, self.trace = outside, outside.trace
        # The syntax that is being traced, which tells apart the lists that a function makes.
        self.origin: object = None

    def _kept(self, item: Any) -> Any:
        return Exporter(self.outside, is_kept=True).export(item)

    def new(self, made: Any) -> Any:
        """Notes a new list or dict, and returns what stands for it."""
        trace = self.trace
        trace.journal.note_new(made)
        if isinstance(made, list) and self.origin in trace.hints.growing_lists:
            return GrowingList.of(trace, made, list(map(self._kept, made)))
        if isinstance(made, list):
            trace.note_list(made, self.origin)
        return made

    def call_method(self, method: Any, args: Any, kwargs: Any) -> Any:
        result = self.trace.journal.around(method.__self__, lambda: method(*args, **kwargs))
        return self.new(result) if method.__name__ == "copy" else result

    def extend(self, target: GrowingList, items: Any) -> None:
        for item in items:
            target.append(item, self._kept(item))

    def growing_method(self, target: GrowingList, name: str) -> Any:
        if name == "append":
            return Method(lambda item: self.extend(target, [item]))
        if name == "extend":
            return Method(self.extend, target)
        if name not in ("copy", "index", "count"):
            self.trace.refuse(
                f"a list that grows in a loop cannot take .{name}()",
                "Only append to it, and keep recent arrays under names.",
            )
        return methods.attribute(target, name)

    def item(self, base: Any, index: Any) -> Any:
        trace = self.trace
        is_last = type(index) is int and index == -1
        if isinstance(base, GrowingList) and is_last and "last" in base.state:
            # After a loop the host has the item, so the device need not carry it.
            is_after_loop = not trace.loop and isinstance(base.state["length"], Traced)
            if not is_after_loop:
                return base.state["last"]
        if isinstance(base, Instance):
            return trace.call(trace.call(getattr, base, "__getitem__"), index)
        if isinstance(base, Traced) or any(base is helper for helper in INDEX_HELPERS):
            return methods.subscript(trace, base, index)
        if isinstance(base, Sequence) and isinstance(index, slice):
            return list(base)[index]
        if isinstance(base, Sequence):
            return base.item(index if index >= 0 else index + base.count)
        if isinstance(base, list | tuple) and isinstance(index, Scalar) and not index.node.is_known:
            return self._chosen_item(base, index)
        if base is np.s_ or base is np.index_exp:
            return base[index]
        if isinstance(base, dict) and isinstance(index, Scalar):
            index = trace.specialise(index.node, "the key of a dict", LOOKUP_REWRITE)
        found = base[specialised(index, "the key of a list or a dict")]
        if isinstance(found, Stale):
            found.fail(trace)
        return self.new(found) if isinstance(index, slice) and isinstance(found, list) else found

    def _chosen_item(self, items: Any, index: Any) -> Any:
        """Traces `items[index]` for an index that the run decides."""
        trace = self.trace
        types = {type_of(item) for item in items}
        if all(type and not type.is_array for type in types):
            number = making.array(trace, items)[index]
            return number.item() if all(x and x.form == Form.PYTHON for x in types) else number
        are_alike = len(types) == 1 and None not in types and len(items) <= MAX_CHOICES
        if not are_alike or trace.loop is None or trace.loop.parent:
            return items[index.specialised("the index of a list")]
        chosen = items[-1]
        for place, item in enumerate(items[:-1]):
            chosen = merge(trace, (index % len(items) == place).node, item, chosen)
        return chosen

    def _assigned_key(self, key: Any) -> Any:
        if not isinstance(key, Traced):
            return key
        return self.trace.specialise(key.node, "the key of a list or a dict", KEY_REWRITE)

    def set_item(self, base: Any, index: Any, value: Any) -> None:
        trace = self.trace
        if isinstance(base, Array):
            masks.write(base, index, value)
        elif isinstance(base, Instance):
            trace.call(trace.call(getattr, base, "__setitem__"), index, value)
        elif isinstance(base, list | dict):
            key = map_leaves(self._assigned_key, index)
            trace.journal.around(base, lambda: base.__setitem__(key, value))
        elif isinstance(base, Masked | Opaque):
            trace.refuse(
                "the length of what this assigns into depends on the run",
                "Assign into the whole array, as in u[mask] = value.",
            )
        else:
            builtins.sample_of(base)[index] = value
