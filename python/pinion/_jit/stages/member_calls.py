"""Chooses how the host computes each node under `vmap`, so that it never mixes the members."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from pinion._device_array import on_host
from pinion._jit.core.graph import DRAW, EXPORT, KEEP, SHOW, Form, Node, Op, leaves_of
from pinion._jit.core.members import Members, Results, Rows, Unbuilt, join_members, member_of
from pinion._jit.interpreter.exports import new_array, new_instance
from pinion._jit.passes.placement import Placement

Function = Callable[..., Any]
STACKING = (np.array, np.asarray, np.stack)


def member_call(placement: Placement, node: Node) -> Function | None:
    """Returns what computes a node in place of its own function, if that is needed."""
    if node not in placement.batched or node.op in (Op.INPUT, Op.SAME):
        return None
    is_plain = node.op is Op.EFFECT and node.detail in (DRAW, EXPORT)
    return None if is_plain else _MemberCall(placement, node)


def _has_members(value: Any) -> bool:
    return any(isinstance(leaf, Members) for leaf in leaves_of(value))


def _are_like_rows(items: Any) -> bool:
    are_rows = type(items) is list and all(type(x) is Rows for x in items)
    return are_rows and len({x.values.shape for x in items}) == 1


class _MemberCall:
    def __init__(self, placement: Placement, node: Node) -> None:
        assert node.function is not None and placement.members is not None
        self._node, self._function = node, node.function
        self._count = placement.members

    def _marked(self, given: Any, value: Any) -> Any:
        """Marks the members' axis in the value of each node that `given` has."""
        if isinstance(given, Node):
            if given.type is None:
                return value
            value = on_host(value)
            return value if np.ndim(value) == len(given.shape) else Rows(value, given.type.form)
        if type(given) is dict:
            return {key: self._marked(given[key], item) for key, item in value.items()}
        if type(given) is slice:
            parts = operator.attrgetter("start", "stop", "step")
            return slice(*self._marked(parts(given), parts(value)))
        if type(given) in (list, tuple) or (isinstance(given, tuple) and hasattr(given, "_fields")):
            items = map(self._marked, given, value)
            return type(given)(*items) if hasattr(given, "_fields") else type(given)(items)
        return value

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        node, function = self._node, self._function
        args, kwargs = self._marked(node.args, args), self._marked(node.kwargs, kwargs)
        if node.op is Op.EFFECT and node.detail == KEEP:
            return self._keep(*args)
        if node.op is Op.EFFECT and node.detail == SHOW:
            args, kwargs = join_members((args, kwargs), None, node.place)
            return function(*args, **kwargs)
        if self._only_arranges(args) or not _has_members((args, kwargs)):
            return function(*args, **kwargs)
        if function in STACKING and len(args) == 1 and not kwargs and _are_like_rows(args[0]):
            # The usual use of a list needs no loop over the members.
            return Rows(np.stack([x.values for x in args[0]], 1), Form.ARRAY)
        results = [
            function(*member_of(args, k), **member_of(kwargs, k)) for k in range(self._count)
        ]
        return Results(results) if node.type is None else np.array(results, node.dtype)

    def _only_arranges(self, args: tuple[Any, ...]) -> bool:
        """Whether one call serves all members. Then a list's item costs no copy of the list."""
        if self._node.op is Op.SELECT:
            return self._node.type is None and not isinstance(args[0], Members)
        return (
            self._function in (operator.getitem, len, list, tuple)
            and type(args[0]) in (list, tuple, dict)
            and not _has_members(args[1:])
        )

    def _keep(self, *args: Any) -> Any:
        node, function = self._node, self._function
        if function is new_array and isinstance(args[0], Rows):
            return Rows(np.array(args[0].values), Form.ARRAY)
        if function is new_instance:
            return Unbuilt(function, args)
        if function is list.append and node.args[0].op is Op.INPUT:
            # The caller reads this list.
            return function(args[0], join_members(args[1], None, node.place))
        return function(*args)
