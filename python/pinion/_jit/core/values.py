"""The objects that stand for numbers and arrays while a function is traced.

They pass every operation on to `Trace.call`, so that plain Python code can compute with them too.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from pinion._jit.core.graph import NUMBERS, Node, Op, Type, leaves_of, map_leaves
from pinion._jit.core.memory import ArrayMemory, Forward, Stale
from pinion._jit.core.trace import Trace

BINARY = "add sub mul truediv floordiv mod pow matmul and or xor lshift rshift".split()
OTHERS = "lt le gt ge eq ne neg pos abs invert getitem setitem".split()


class Traced:
    """A value that is not known, or not fixed, while the function is traced."""

    __array_priority__ = 1000

    def __init__(self, trace: Trace) -> None:
        self.trace = trace

    @property
    def node(self) -> Node:
        raise NotImplementedError

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self.trace.call(getattr, self, name)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *args: Any, **kwargs: Any) -> Any:
        function = ufunc if method == "__call__" else getattr(ufunc, method)
        return self.trace.call(function, *args, **kwargs)

    def __array_function__(self, function: Any, _: Any, args: Any, kwargs: Any) -> Any:
        return self.trace.call(function, *args, **kwargs)

    def __array__(self, *_: Any, **__: Any) -> Any:
        return np.asarray(self.specialised())

    def specialised(self, purpose: str = "this value") -> Any:
        return self.trace.specialise(self.node, purpose)

    def __bool__(self) -> bool:
        holds = self.trace.call(bool, self)
        return bool(holds.specialised("this condition") if isinstance(holds, Traced) else holds)

    def __index__(self) -> int:
        return operator.index(self.specialised("this integer"))

    def __float__(self) -> float:
        return float(self.specialised())

    def __hash__(self) -> int:
        return hash(self.specialised("this key"))

    def __len__(self) -> int:
        return operator.index(self.trace.call(len, self))

    def __iter__(self) -> Iterator[Any]:
        return (self.trace.call(operator.getitem, self, k) for k in range(len(self)))


def _add_operators() -> None:
    def forward(function: Callable[..., Any]) -> Callable[..., Any]:
        return lambda self, *others: self.trace.call(function, self, *others)

    def reflected(function: Callable[..., Any]) -> Callable[..., Any]:
        return lambda self, other: self.trace.call(function, other, self)

    for name in BINARY + OTHERS + [f"i{name}" for name in BINARY]:
        setattr(Traced, f"__{name}__", forward(getattr(operator, f"__{name}__")))
    for name in BINARY:
        setattr(Traced, f"__r{name}__", reflected(getattr(operator, f"__{name}__")))


_add_operators()


class Fixed(Traced):
    """A value that no statement can change."""

    def __init__(self, trace: Trace, node: Node) -> None:
        super().__init__(trace)
        self._node = node
        self._made_at = trace.loop_boundaries

    @property
    def node(self) -> Node:
        return self.trace.carried(self._node, self._made_at)


class Scalar(Fixed):
    """A Python number or a NumPy scalar."""


class Opaque(Fixed):
    """A value that only the host can have, such as a string, or an array of unknown length."""

    def __len__(self) -> int:
        length = self.trace.call(len, self)
        if not isinstance(length, Traced):
            return operator.index(length)
        rewrite = "Make an array of it, as in np.array(frames), and compute on that as a whole."
        return operator.index(self.trace.specialise(length.node, "the number of items", rewrite))


class View(NamedTuple):
    """One step from an array to a view of it."""

    get: Callable[[Node], Node]
    # Returns the array with the view's cells replaced. A read-only view has none.
    put: Callable[[Node, Node], Node] | None
    # Takes the same view of a NumPy array.
    on_host: Callable[..., Any]
    args: tuple[Any, ...]


class Array(Traced):
    def __init__(self, memory: ArrayMemory, views: tuple[View, ...] = ()) -> None:
        super().__init__(memory.trace)
        self.memory = memory
        self.views = views
        self.type = self.node.typed if views else memory.type
        self.shape, self.dtype = self.type.shape, self.type.dtype
        self.ndim, self.size = len(self.shape), self.type.size

    @staticmethod
    def new(trace: Trace, contents: Node | Forward | Stale, type: Type) -> Array:
        memory = ArrayMemory(trace, contents, type)
        trace.journal.note_new(memory)
        return Array(memory)

    @property
    def node(self) -> Node:
        node = self.memory.read()
        for view in self.views:
            node = view.get(node)
        return node

    def write(self, node: Node) -> None:
        """Replaces all the cells. The node must have the array's type."""
        bases = [self.memory.read()] if self.views else []
        for view in self.views[:-1]:
            bases.append(view.get(bases[-1]))
        for view, base in zip(reversed(self.views), reversed(bases), strict=True):
            if view.put is None:
                raise ValueError("assignment destination is read-only")
            node = view.put(base, node)
        self.memory.write(node)

    def viewed(self, view: View) -> Array:
        return Array(self.memory, (*self.views, view))

    def is_same(self, other: object) -> bool:
        return (
            isinstance(other, Array)
            and other.memory is self.memory
            and (other.views is self.views or not (other.views or self.views))
        )


def wrap(trace: Trace, node: Node) -> Any:
    """Returns the value for a node. An array gets a new memory."""
    if node.is_array:
        return Array.new(trace, node, node.typed)
    if node.op is Op.CONSTANT:
        return node.detail
    return Scalar(trace, node) if node.type else Opaque(trace, node)


def node_of(trace: Trace, value: Any) -> Node:
    """Returns the node for an operand. A list or a tuple counts as an array."""
    if isinstance(value, Node):
        return value
    if isinstance(value, Stale):
        value.fail(trace)
    if isinstance(value, list | tuple | range):
        value = trace.call(np.asarray, value)
    if isinstance(value, Traced):
        return value.node
    if Type.of(value) is None:
        trace.refuse(
            f"Pinion computes with numbers and arrays of them, but this is {describe(value)}",
            "Pass a NumPy array of bool, integers, or real or complex floats of up to 64 bits.",
        )
    return trace.constant(value)


def nodes_in(trace: Trace, value: Any) -> Any:
    """Replaces each traced value in a nested structure by its node."""

    def convert(leaf: Any) -> Any:
        return node_of(trace, leaf) if isinstance(leaf, Traced | np.ndarray | Stale) else leaf

    return map_leaves(convert, value)


def specialised(value: Any, purpose: str) -> Any:
    """Replaces each traced value in a nested structure by its value."""
    return map_leaves(lambda x: x.specialised(purpose) if isinstance(x, Traced) else x, value)


def has_traced(value: Any) -> bool:
    return any(isinstance(leaf, Traced) for leaf in leaves_of(value))


def is_scalar(value: Any) -> bool:
    return isinstance(value, (Scalar, *NUMBERS))


def type_of(value: Any) -> Type | None:
    if isinstance(value, Array):
        return value.type
    return value.node.type if isinstance(value, Fixed) else Type.of(value)


def describe(value: Any) -> str:
    if value is None:
        return "None"
    text = str(type_of(value) or getattr(value, "__dict__", {}).get("cls", type(value)).__name__)
    if isinstance(value, np.ndarray | np.generic) and not type_of(value):
        text = f"{'array' if type(value) is np.ndarray else text} of {value.dtype}"
    if isinstance(value, list | tuple):
        text += f" of {len(value)} items"
    return f"{'an' if text[0] in 'aeio' else 'a'} {text}"
