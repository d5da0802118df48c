"""The host's values under `vmap`, for those that have no fixed shape: lists and what reads them.

Nothing in the shape of such a value tells the members' axis from another, so `Members` marks it.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pinion._errors import Place, UnsupportedError
from pinion._jit.core.graph import Form, Type, map_leaves


class Members:
    """A value that differs between the members. It may stand inside lists, tuples and dicts."""

    def member(self, k: int) -> Any:
        raise NotImplementedError

    def joined(self, count: int | None, place: Place) -> Any:
        raise NotImplementedError


class Rows(Members):
    """An array whose first axis runs over the members. Each row has the given form."""

    def __init__(self, values: Any, form: Form) -> None:
        self.values, self.form = values, form

    def member(self, k: int) -> Any:
        row = self.values[k, ...] if self.form == Form.ARRAY else self.values[k]
        return row.item() if self.form == Form.PYTHON else row

    def joined(self, count: int | None, place: Place) -> Any:
        # A list keeps numbers without a copy, so they may still be the rows of an argument.
        return self.values if self.form == Form.ARRAY else self.values.copy()


class Results(Members):
    """What a function has returned for each member."""

    def __init__(self, values: list[Any]) -> None:
        self.values = values

    def member(self, k: int) -> Any:
        return self.values[k]

    def joined(self, count: int | None, place: Place) -> Any:
        return _stacked(self.values, place)


class Unbuilt(Members):
    """An object of the user's class, which is built once it is known for which members."""

    def __init__(self, build: Callable[..., Any], args: Sequence[Any]) -> None:
        self.build, self.args = build, args

    def member(self, k: int) -> Any:
        return self.build(*member_of(self.args, k))

    def joined(self, count: int | None, place: Place) -> Any:
        return self.build(*join_members(self.args, count, place))


def member_of(value: Any, k: int) -> Any:
    return map_leaves(lambda x: x.member(k) if isinstance(x, Members) else x, value)


def join_members(value: Any, count: int | None, place: Place) -> Any:
    """Puts the members along a first axis. With their count, it also repeats what they share."""

    def join(leaf: Any) -> Any:
        if isinstance(leaf, Members):
            return leaf.joined(count, place)
        if count is None or Type.of(leaf) is None:
            return leaf
        return np.broadcast_to(leaf, (count, *np.shape(leaf))).copy()

    return map_leaves(join, value)


def _stacked(values: Sequence[Any], place: Place) -> Any:
    first = values[0]
    if all(isinstance(x, np.ndarray) or Type.of(x) for x in values):
        if len(set(map(np.shape, values))) == 1:
            return np.stack(values)
    elif len(set(map(type, values))) == 1:
        if isinstance(first, list | tuple) and len(set(map(len, values))) == 1:
            items = [_stacked(column, place) for column in zip(*values, strict=True)]
            return type(first)(*items) if hasattr(first, "_fields") else type(first)(items)
        if isinstance(first, dict) and all(x.keys() == first.keys() for x in values):
            return {key: _stacked([x[key] for x in values], place) for key in first}
        if isinstance(first, str | np.dtype | None) and all(x == first for x in values):
            return first
    raise UnsupportedError(
        "the members of vmap give values that cannot be stacked, as their shapes or kinds differ",
        "Give each member numbers or arrays of the same shape, or return the list itself.",
        place,
    )
