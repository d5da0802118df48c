"""The graph that a trace builds. Every node has NumPy's meaning, so the host can compute it too."""

from __future__ import annotations

import enum
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from pinion._errors import Place

NUMBERS = (bool, int, float, complex, np.bool_, np.number)


class Form(enum.IntEnum):
    """What Python would see: its own number, a NumPy scalar or an array."""

    PYTHON = 0
    NUMPY = 1
    ARRAY = 2


class Type(NamedTuple):
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    form: Form = Form.ARRAY

    @staticmethod
    def of(value: Any) -> Type | None:
        """Returns the type of a number or an array of numbers, and None for anything else."""
        if isinstance(value, np.ndarray | np.generic):
            form = Form.ARRAY if isinstance(value, np.ndarray) else Form.NUMPY
            is_plain = form == Form.NUMPY or type(value) in (np.ndarray, np.memmap)
            is_numeric = value.dtype.char in "?bBhHiIlLqQefdFD"
            return Type(value.shape, value.dtype, form) if is_plain and is_numeric else None
        for kind in (bool, int, float, complex):
            if isinstance(value, kind):
                return Type((), np.dtype(kind), Form.PYTHON)
        return None

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def is_array(self) -> bool:
        return self.form == Form.ARRAY

    def convert(self, value: Any) -> Any:
        """Gives a number or an array this dtype and form."""
        if self.is_array:
            return np.asarray(value).astype(self.dtype)
        if self.form == Form.NUMPY:
            return self.dtype.type(value)
        return {"b": bool, "i": int, "f": float, "c": complex}[self.dtype.kind](value)

    def zeros(self) -> Any:
        return np.zeros(self.shape, self.dtype) if self.is_array else self.convert(0)

    def __str__(self) -> str:
        if self.form == Form.PYTHON:
            return type(self.zeros()).__name__
        return f"{self.dtype} array of shape {self.shape}" if self.is_array else str(self.dtype)


BOOL = Type((), np.dtype(bool), Form.PYTHON)
INT = Type((), np.dtype(int), Form.PYTHON)
FLOAT = Type((), np.dtype(float), Form.PYTHON)


class Reads(enum.IntFlag):
    """What a node depends on, through all of its operands."""

    NOTHING = 0
    NUMBER = enum.auto()  # Anything from outside the function but an array.
    ARRAY = enum.auto()  # An array from outside.
    ARGUMENT = enum.auto()  # An array that was reached through the arguments.
    RANDOM = enum.auto()
    RUN = enum.auto()  # A loop, an effect or a Pinion operator, so that only a run gives its value.
    MEMBER = enum.auto()  # An argument that `vmap` maps over.


class Op(enum.Enum):
    CONSTANT = enum.auto()  # `detail` is the value.
    INPUT = enum.auto()  # A value that `function` fetches from outside.
    HOST = enum.auto()  # A pure function that only the host can compute.
    EFFECT = enum.auto()  # A function that the host calls once, in the program's order.
    POINTWISE = enum.auto()  # `detail` names the ufunc.
    CAST = enum.auto()
    SELECT = enum.auto()  # One of two values, by a scalar condition.
    GET = enum.auto()  # array[index]
    SET = enum.auto()  # The array after array[index] = value.
    CALL = enum.auto()  # `detail` is the name of an operator, and the place among its results.
    ARGUMENT = enum.auto()  # What a loop's body gets. `detail` is the slot, or None for the index.
    RESULT = enum.auto()  # The last value of the slot in `detail`.
    SAME = enum.auto()  # A node that a pass has replaced by its only operand.


# The `detail` of an effect that draws random numbers.
DRAW = "draw"
# The details of the effects that `vmap` runs once for all members. They make an item of a list,
# show values as `print` does, or make what the caller gets. Any other runs for each member.
KEEP, SHOW, EXPORT = "keep", "show", "export"
# The detail of a call of `pinion.stop_gradient`.
STOP_GRADIENT = ("stop_gradient", None)
Condition = tuple["Node", ...]


@dataclass(eq=False, repr=False, slots=True)
class Node:
    op: Op
    # None for a value that is neither a number nor an array with a known shape.
    type: Type | None
    function: Callable[..., Any] | None
    # Nodes may stand anywhere in these, also inside tuples, lists and slices.
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    detail: Any
    place: Place
    # The scalars that all hold whenever the program reaches the node.
    when: Condition
    # The innermost loop in which the value changes.
    loop: Loop | None
    reads: Reads
    operands: list[Node]

    @property
    def typed(self) -> Type:
        assert self.type is not None
        return self.type

    @property
    def shape(self) -> tuple[int, ...]:
        return self.typed.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.typed.dtype

    @property
    def is_array(self) -> bool:
        return self.type is not None and self.type.is_array

    @property
    def is_grid(self) -> bool:
        return self.type is not None and self.type.shape != ()

    @property
    def is_known(self) -> bool:
        """Whether the value can be computed before a run, and so be part of a guard."""
        return not self.reads & (Reads.RANDOM | Reads.RUN | Reads.MEMBER)

    def is_constant(self, value: object) -> bool:
        return self.op is Op.CONSTANT and not self.is_grid and self.detail == value

    def become(self, other: Node) -> None:
        self.op, self.function, self.detail = Op.SAME, _same, None
        self.args, self.kwargs, self.operands = (other,), {}, [other]


def _same(value: Any) -> Any:
    return value


@dataclass(eq=False, repr=False)
class Slot:
    """A value that a loop carries from one iteration to the next."""

    loop: Loop
    initial: Node
    argument: Node = field(init=False)
    next: Node = field(init=False)
    result: Node = field(init=False)


@dataclass(eq=False, repr=False)
class Loop:
    """A loop that runs `count` times, but only if `starts`, and only while `goes_on`."""

    site: object
    place: Place
    parent: Loop | None
    count: Node | None
    starts: Node
    goes_on: Node = field(init=False)
    # The number of earlier iterations.
    index: Node = field(init=False)
    slots: list[Slot] = field(default_factory=list)
    # The effects and the loops of the body, in order.
    items: list[Node | Loop] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.depth: int = self.parent.depth + 1 if self.parent else 1

    def contains(self, other: Loop | None) -> bool:
        while other is not None and other is not self:
            other = other.parent
        return other is self

    @property
    def controls(self) -> list[Node]:
        return [node for node in (self.count, self.starts, self.goes_on) if node is not None]

    def has_effects(self) -> bool:
        return any(not isinstance(item, Loop) or item.has_effects() for item in self.items)


def map_leaves(change: Callable[[Any], Any], value: Any) -> Any:
    """Applies a function to whatever stands in nested tuples, lists, dicts and slices."""
    if type(value) in (tuple, list):
        return type(value)([map_leaves(change, item) for item in value])
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return type(value)(*[map_leaves(change, item) for item in value])
    if type(value) is dict:
        return {key: map_leaves(change, item) for key, item in value.items()}
    if type(value) is slice:
        return slice(*map_leaves(change, (value.start, value.stop, value.step)))
    return change(value)


def leaves_of(value: Any) -> list[Any]:
    found: list[Any] = []
    map_leaves(found.append, value)
    return found


def substitute(value_of: Callable[[Node], Any], value: Any) -> Any:
    return map_leaves(lambda leaf: value_of(leaf) if isinstance(leaf, Node) else leaf, value)


def in_order(roots: Iterable[Node], operands: Callable[[Node], Iterable[Node]]) -> list[Node]:
    """Lists what the roots need. Operands come before their users, unless they form a cycle."""
    order: list[Node] = []
    seen: set[Node] = set()
    stack: list[tuple[Node | None, Iterator[Node]]] = [(None, iter(roots))]
    while stack:
        node = next((one for one in stack[-1][1] if one not in seen), None)
        if node is not None:
            seen.add(node)
            stack.append((node, iter(operands(node))))
        elif (finished := stack.pop()[0]) is not None:
            order.append(finished)
    return order


def dependencies(node: Node) -> list[Node]:
    """Returns a node's operands, and for a value of a loop whatever decides it."""
    if node.op is Op.EFFECT:
        return [*node.when, *node.operands]
    if node.op is Op.RESULT:
        return [node.detail.argument, *node.detail.loop.controls]
    if node.op is Op.ARGUMENT and node.detail is not None:
        return [node.detail.initial, node.detail.next]
    return node.operands


def resolved(node: Node) -> Node:
    while node.op is Op.SAME:
        node = node.operands[0]
    return node
