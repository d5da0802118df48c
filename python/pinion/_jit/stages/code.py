"""Writes the Python that the host runs at each call. Values are never written into its text."""

from __future__ import annotations

import contextlib
import linecache
import operator
import traceback
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from pinion._device_array import on_host
from pinion._errors import Place
from pinion._jit.core.graph import Node, Op, leaves_of
from pinion._jit.interpreter.exports import TAKE_STORED

FILE_NAME = "<pinion.jit>"
INFIX = {
    operator.add: "+", operator.sub: "-", operator.mul: "*", operator.truediv: "/",
    operator.floordiv: "//", operator.mod: "%", operator.lt: "<", operator.le: "<=",
    operator.gt: ">", operator.ge: ">=", operator.eq: "==", operator.ne: "!=",
    operator.and_: "&", operator.or_: "|", operator.is_: "is",
}  # fmt: skip
# These operations can raise an error, and so must not be computed on a path that is not taken.
PARTIAL = (Op.POINTWISE, Op.CAST, Op.GET, Op.SET, Op.HOST, Op.CALL)


def add_place(error: BaseException, place: Place) -> None:
    """Names the user's line in an error, since the traceback cannot."""
    source = linecache.getline(place.file, place.line).strip()
    note = f"In a jitted function, at {place.file}:{place.line}: {source}"
    if not any(one.startswith("In a jitted") for one in getattr(error, "__notes__", ())):
        error.__dict__.setdefault("__notes__", []).append(note)


def add_generated_place(error: BaseException) -> None:
    frames = [
        entry
        for entry in traceback.walk_tb(error.__traceback__)
        if entry[0].f_code.co_filename == FILE_NAME
    ]
    place = frames[-1][0].f_globals["places"].get(frames[-1][1]) if frames else None
    if place:
        add_place(error, place)


# Returns what computes a node in place of its own function, for a tape or for `vmap`.
Taper = Callable[[Node], Callable[..., Any] | None]


class Code:
    """The text of one function, and the objects that it names."""

    def __init__(self, parameters: str, taper: Taper) -> None:
        self._taper = taper
        self._lines = [f"def function({parameters}):"]
        self._depth = 1
        self._places: dict[int, Place] = {}
        self._objects: dict[str, Any] = {"places": self._places}
        self._names: dict[Node, str] = {}

    def line(self, text: str, place: Place | None = None) -> None:
        self._lines.append("    " * self._depth + text)
        if place:
            self._places[len(self._lines)] = place

    @contextlib.contextmanager
    def block(self, head: str) -> Iterator[None]:
        self.line(head + ":")
        self._depth += 1
        length = len(self._lines)
        yield
        if len(self._lines) == length:
            self.line("pass")
        self._depth -= 1

    def provided(self, conditions: Iterable[Node]) -> contextlib.AbstractContextManager[None]:
        test = " and ".join(map(self.name, conditions))
        return self.block(f"if {test}") if test else contextlib.nullcontext()

    def object(self, value: Any) -> str:
        name = f"c{len(self._objects)}"
        self._objects[name] = value
        return name

    def name(self, node: Node) -> str:
        if node not in self._names:
            self._names[node] = (
                self.object(node.detail) if node.op is Op.CONSTANT else f"v{len(self._names)}"
            )
        return self._names[node]

    def names(self, nodes: Iterable[Node]) -> str:
        """Returns a tuple, which may also be the target of an assignment."""
        return "(" + "".join(f"{self.name(node)}, " for node in nodes) + ")"

    def value(self, value: Any, takes_stored: bool = False) -> str:
        if isinstance(value, Node):
            is_plain = takes_stored or not value.is_grid or value.op is Op.CONSTANT
            return self.name(value) if is_plain else f"{self.object(on_host)}({self.name(value)})"
        if type(value) is dict:
            return (
                "{"
                + "".join(
                    f"{self.object(key)}: {self.value(item)}, " for key, item in value.items()
                )
                + "}"
            )
        if type(value) is not list and not any(isinstance(leaf, Node) for leaf in leaves_of(value)):
            return self.object(value)
        items = (value.start, value.stop, value.step) if type(value) is slice else value
        text = "".join(f"{self.value(item)}, " for item in items)
        if type(value) in (list, tuple):
            return f"[{text}]" if type(value) is list else f"({text})"
        return f"{self.object(type(value))}({text})"

    def expression(self, node: Node) -> str:
        args = [
            self.value(one, node.function in TAKE_STORED or node.op is Op.SAME) for one in node.args
        ]
        taped = self._taper(node)
        if node.function in INFIX and not taped:
            return f" {INFIX[node.function]} ".join(args)
        if node.op is Op.SELECT and not taped:
            return f"{args[1]} if {args[0]} else {args[2]}"
        named = [f"**{self.value(node.kwargs)}"] if node.kwargs else []
        return f"{self.object(taped or node.function)}({', '.join(args + named)})"

    def compute(self, node: Node, conditions: Iterable[Node] = ()) -> None:
        """Writes a node's statement. Unless the conditions hold, its value is zero or None."""
        if node.op is Op.CONSTANT:
            return
        text, test = self.expression(node), " and ".join(map(self.name, conditions))
        if test and node.op in (*PARTIAL, Op.EFFECT):
            zero = (
                f"{self.object(node.typed.zeros)}()"
                if node.is_array
                else self.object(node.type and node.type.zeros())
            )
            text = f"({text}) if {test} else {zero}"
        self.line(f"{self.name(node)} = {text}", node.place)

    def compiled(self) -> Callable[..., Any]:
        exec(compile("\n".join(self._lines), FILE_NAME, "exec"), self._objects)
        function: Callable[..., Any] = self._objects["function"]
        return function
