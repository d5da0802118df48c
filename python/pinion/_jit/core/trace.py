"""The state of one trace: its nodes, its guards, and the point that it has reached."""

from __future__ import annotations

import collections
import contextlib
import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, NoReturn

import numpy as np

from pinion._device_array import on_host
from pinion._errors import Place, UnsupportedError
from pinion._jit.core.float16 import ROUNDING, is_unrounded, round_on_host
from pinion._jit.core.graph import (
    BOOL,
    Condition,
    Form,
    Loop,
    Node,
    Op,
    Reads,
    Slot,
    Type,
    in_order,
    map_leaves,
    substitute,
)
from pinion._jit.core.journal import Journal

# Constant arrays of at most this size are computed at once, and become part of the kernels.
MAX_FOLDED_SIZE = 64
MAX_PEELS = 3
FIXING = (
    "Pass it as an argument, or keep shapes and slices fixed and choose the cells with a mask, "
    "as in np.where(x < front, a, b)."
)


@dataclass
class Hints:
    """What earlier attempts at a trace have shown. A site is the syntax of a loop."""

    # For each site, the iterations that are traced before the loop, as they differ from the rest.
    peels: collections.Counter[object] = field(default_factory=collections.Counter)
    # The sites that must be unrolled, each with the error to raise if it is too long for that.
    unrolled: dict[object, UnsupportedError] = field(default_factory=dict)
    # The origins of the lists whose lengths depend on the run.
    growing_lists: set[object] = field(default_factory=set)
    # For an array from outside that is a slice of another, by its identity: the node that fetched
    # the other, the other's name, and the index.
    slices: dict[int, tuple[Node, str, tuple[Any, ...]]] = field(default_factory=dict)


class Restart(BaseException):
    """The trace must begin again, because its hints have changed."""


class Checkpoint(NamedTuple):
    journal: int
    guards: int
    items: int
    when: Condition


def _key_of(leaf: Any) -> Any:
    """Returns what tells a node's argument from others. 0.0, -0.0, 0 and False all differ."""
    if isinstance(leaf, np.ndarray | np.generic):
        return leaf.dtype, leaf.shape, type(leaf), leaf.tobytes()
    if isinstance(leaf, int | float | complex | str | np.dtype):
        return type(leaf), repr(leaf)
    return id(leaf)


def is_equal(value: Any, expected: Any) -> bool:
    return bool(np.array_equal(value, expected, equal_nan=expected.dtype.kind in "fc"))


def _is_nan(value: Any, _: Any) -> bool:
    return bool(value != value)


class Trace:
    # Calls any function with traced values. The interpreter provides it.
    call: Callable[..., Any]

    def __init__(self, hints: Hints, place: Place) -> None:
        self.hints = hints
        self.place = place
        self.journal = Journal()
        self.when: Condition = ()
        self.loop: Loop | None = None
        self.top_items: list[Node | Loop] = []
        # Conditions on what is fetched from outside, and on values that the trace has relied on.
        self.input_guards: list[Node] = []
        self.value_guards: list[Node] = []
        # The values of the nodes in the call that is being traced, as far as they were needed.
        self.examples: dict[Node, Any] = {}
        # The nodes that have become constants, each with the line that needed that.
        self.fixed: list[tuple[Node, str, Place]] = []
        self.list_origins: dict[int, tuple[list[Any], object]] = {}
        # The work so far: on whole grids, on single cells, and on cells that a loop picks.
        self.grid_nodes = 0
        self.cell_accesses = 0
        self.moving_reads = 0
        self.moving_writes = 0
        # The starts of loops and the ends of iterations so far, unrolled or not.
        self.loop_boundaries = 0
        # The float16 nodes that a device computes with more digits.
        self.unrounded: set[Node] = set()
        self._interned: dict[Any, Node] = {}
        self._nodes: list[Node] = []

    @property
    def items(self) -> list[Node | Loop]:
        return self.loop.items if self.loop else self.top_items

    def refuse(self, reason: str, rewrite: str) -> NoReturn:
        raise UnsupportedError(reason, rewrite, self.place)

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(self.journal.mark(), len(self.value_guards), len(self.items), self.when)

    def roll_back(self, checkpoint: Checkpoint) -> None:
        self.journal.undo(checkpoint.journal)
        del self.value_guards[checkpoint.guards :]
        del self.items[checkpoint.items :]
        self.when = checkpoint.when

    @contextlib.contextmanager
    def assuming(self, when: Condition) -> Iterator[None]:
        outer, self.when = self.when, when
        try:
            yield
        finally:
            self.when = outer

    # Nodes

    def make(
        self,
        op: Op,
        type: Type | None,
        function: Callable[..., Any] | None,
        *args: Any,
        kwargs: dict[str, Any] | None = None,
        detail: Any = None,
        reads: Reads = Reads.NOTHING,
    ) -> Node:
        """Returns a node. Equal pure nodes are one object, and small constants are folded."""
        kwargs = kwargs or {}
        operands: list[Node] = []

        def visit(leaf: Any) -> Any:
            if isinstance(leaf, Node):
                operands.append(leaf)
            return _key_of(leaf)

        key: tuple[Any, ...] = (op, detail if op in (Op.POINTWISE, Op.CALL) else _key_of(detail))
        if op is not Op.CONSTANT:
            key += (type, id(function), repr(map_leaves(visit, (args, kwargs))), self.when)
        is_pure = op not in (Op.EFFECT, Op.ARGUMENT, Op.RESULT, Op.INPUT)
        is_work = op in (Op.POINTWISE, Op.CAST, Op.CALL, Op.HOST)
        if (
            is_work
            and function not in (np.zeros, round_on_host)
            and type is not None
            and type.shape
        ):
            self.grid_nodes += 1
        if is_pure and key in self._interned:
            return self._interned[key]

        loop = self.loop if op in (Op.EFFECT, Op.ARGUMENT, Op.RESULT) else None
        for operand in operands:
            reads |= operand.reads
            if operand.loop and (loop is None or operand.loop.depth > loop.depth):
                loop = operand.loop
        if function is None and op is not Op.CONSTANT:
            reads |= Reads.RUN
        when = () if op in (Op.CONSTANT, Op.INPUT) else self.when
        node = Node(
            op, type, function, args, kwargs, detail, self.place, when, loop, reads, operands
        )
        # Keys use the identities of functions and arguments, so each node must stay alive.
        self._nodes.append(node)
        if is_unrounded(node, self.unrounded):
            self.unrounded.add(node)
        if not is_pure:
            return node
        is_small = type is not None and type.size <= MAX_FOLDED_SIZE
        if op is not Op.CONSTANT and not reads and is_small:
            node = self.constant(self.example(node))
        self._interned[key] = node
        return node

    def constant(self, value: Any) -> Node:
        if isinstance(value, np.ndarray):
            value = value.copy()
            value.flags.writeable = False
        return self.make(Op.CONSTANT, Type.of(value), None, detail=value)

    def host(self, type: Type | None, function: Callable[..., Any], *args: Any) -> Node:
        return self.make(Op.HOST, type, function, *args)

    def effect(
        self,
        function: Callable[..., Any],
        *args: Any,
        kwargs: dict[str, Any] | None = None,
        type: Type | None = None,
        reads: Reads = Reads.RUN,
        detail: Any = None,
    ) -> Node:
        node = self.make(
            Op.EFFECT, type, function, *args, kwargs=kwargs, reads=reads, detail=detail
        )
        self.items.append(node)
        return node

    def add_slot(self, loop: Loop, initial: Node) -> Slot:
        """Makes the open loop carry a value. Until it is given a next one, it keeps its first."""
        slot = Slot(loop, initial)
        slot.next = slot.argument = self.make(Op.ARGUMENT, initial.type, None, detail=slot)
        slot.result = self.make(Op.RESULT, initial.type, None, detail=slot)
        slot.result.loop = loop.parent
        loop.slots.append(slot)
        return slot

    def zeros(self, type: Type) -> Node:
        if not type.is_array:
            return self.constant(type.zeros())
        return self.make(Op.CALL, type, np.zeros, type.shape, type.dtype, detail=("zeros", None))

    def cast(self, node: Node, dtype: np.dtype[Any], form: Form | None = None) -> Node:
        type = Type(node.shape, dtype, node.typed.form if form is None else form)
        if type == node.type:
            return node
        return self.make(Op.CAST, type, _convert, node, type.dtype, type.form)

    def rounded(self, node: Node) -> Node:
        """Returns a value as it is stored. That changes only float16."""
        if node not in self.unrounded:
            return node
        with self.assuming(node.when):
            return self.make(Op.POINTWISE, node.type, round_on_host, node, detail=ROUNDING)

    def carried(self, node: Node, made_at: int | None) -> Node:
        """Returns a value, which is rounded if it has passed a loop boundary since `made_at`."""
        return node if made_at == self.loop_boundaries else self.rounded(node)

    def select(self, condition: Node, if_true: Node, if_false: Node) -> Node:
        if condition.op is Op.CONSTANT or if_true is if_false:
            return if_false if condition.is_constant(False) else if_true
        if if_true.type == if_false.type == BOOL:
            if if_false.is_constant(False):
                return self.all_of((condition, if_true))
            if if_true.is_constant(True):
                return self.any_of([condition, if_false])
            if if_true.is_constant(False):
                return self.all_of((self.negation(condition), if_false))
        type = if_true.type if if_true.type == if_false.type else None
        return self.make(Op.SELECT, type, choose, condition, if_true, if_false)

    def negation(self, condition: Node) -> Node:
        if condition.op is Op.POINTWISE and condition.function is operator.not_:
            return condition.operands[0]
        return self.make(Op.POINTWISE, BOOL, operator.not_, condition, detail="logical_not")

    def all_of(self, conditions: Condition) -> Node:
        return self._combine(conditions, True, operator.and_, "logical_and")

    def any_of(self, conditions: list[Node]) -> Node:
        return self._combine(tuple(conditions), False, operator.or_, "logical_or")

    def _combine(self, conditions: Condition, unit: bool, function: Any, name: str) -> Node:
        result = self.constant(unit)
        for condition in conditions:
            if condition.is_constant(not unit):
                return condition
            if result.is_constant(unit):
                result = condition
            elif not condition.is_constant(unit):
                # A combination also describes the paths that do not reach the present point.
                with self.assuming(()):
                    result = self.make(Op.POINTWISE, BOOL, function, result, condition, detail=name)
        return result

    # Values

    def example(self, node: Node) -> Any:
        """Computes a node with NumPy, for the call that is being traced."""
        known = self.examples
        for one in in_order([node], lambda one: () if one in known else one.operands):
            if one.op is Op.CONSTANT:
                known[one] = one.detail
            elif one not in known:
                assert one.function is not None
                args, kwargs = substitute(self.read_only_example, (one.args, one.kwargs))
                known[one] = one.function(*args, **kwargs)
        return self.read_only_example(node)

    def read_only_example(self, node: Node) -> Any:
        value = self.examples[node]
        if node.is_array:
            value = on_host(value).view()
            value.flags.writeable = False
        return value

    def guard(self, function: Callable[..., Any], *args: Any) -> None:
        """Makes the trace hold only for the calls in which a function of some nodes is true."""
        with self.assuming(()):
            self.value_guards.append(self.host(BOOL, function, *args))

    def specialise(self, node: Node, purpose: str = "this value", rewrite: str = FIXING) -> Any:
        """Returns a node's value, and makes the trace hold only for that value."""
        if not node.is_known:
            self._fail_to_specialise(node, purpose, rewrite)
        value = self.example(node)
        if node.type is not None:
            self.fixed.append((node, purpose, self.place))
        if node.reads and node.is_array:
            self.guard(is_equal, node, value.copy())
        elif node.reads:
            self.guard(operator.eq if value == value else _is_nan, node, value)
        return value

    def _fail_to_specialise(self, node: Node, purpose: str, rewrite: str) -> NoReturn:
        error = UnsupportedError(
            f"{purpose} must be known before the run, but depends on the run",
            rewrite,
            self.place,
        )
        causes = in_order([node], lambda one: one.operands if one.reads & Reads.RUN else ())
        loops = [one.detail.loop for one in causes if one.op is Op.RESULT]
        loops = [node.loop] if node.loop else loops
        if not loops:
            raise error
        self.unroll(loops[0].site, error)

    def unroll(self, site: object, error: UnsupportedError) -> NoReturn:
        if site in self.hints.unrolled:
            raise error
        self.hints.unrolled[site] = error
        raise Restart

    def peel(self, site: object, error: UnsupportedError) -> NoReturn:
        if self.hints.peels[site] >= MAX_PEELS:
            self.unroll(site, error)
        self.hints.peels[site] += 1
        raise Restart

    def note_list(self, items: list[Any], origin: object) -> None:
        self.list_origins[id(items)] = (items, origin)

    def let_grow(self, items: list[Any]) -> NoReturn:
        """Restarts the trace, so that the host keeps a list whose length depends on the run."""
        origin = self.list_origins.get(id(items), (None, None))[1]
        if origin is None or origin in self.hints.growing_lists:
            self.refuse(
                "the length of this list depends on the run",
                "Create it with [] before the loop, and only append to it.",
            )
        self.hints.growing_lists.add(origin)
        raise Restart


def choose(condition: Any, if_true: Any, if_false: Any) -> Any:
    return if_true if condition else if_false


def _convert(value: Any, dtype: np.dtype[Any], form: Form) -> Any:
    if dtype.kind not in "cb" and np.iscomplexobj(value):
        value = value.real
    if form == Form.NUMPY:
        return np.asarray(value).astype(dtype)[()]
    return Type((), dtype, form).convert(value)
