"""Chooses how the host computes each node that a gradient or `vmap` reaches."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from pinion._jit.core.graph import Node, Op, leaves_of
from pinion._jit.core.tape import Tracked, plain
from pinion._jit.passes import histories
from pinion._jit.passes.activity import stores_inside
from pinion._jit.passes.placement import Placement
from pinion._jit.stages import host_rules
from pinion._jit.stages.member_calls import member_call
from pinion._jit.stages.stages import FusedStage, Settings
from pinion._jit.stages.taped_stages import TapedFusedStage
from pinion._process import process

Function = Callable[..., Any]
STORE_RULES: dict[Any, Function] = {
    histories.assign_to_history: host_rules.assign,
    histories.store_row: host_rules.store_row,
}


def _plainly(function: Function, *args: Any, **kwargs: Any) -> Any:
    return function(*plain(args), **plain(kwargs))


class _TypedCall:
    """Computes one node with NumPy. The interpreter gives its derivative, in double precision."""

    def __init__(self, placement: Placement, node: Node) -> None:
        self._node = node
        settings = Settings(
            process().runtime({"execution-mode": "seq", "precision": "f64", "mpi": False}), True
        )
        self._stage = TapedFusedStage(
            FusedStage(placement, settings, [node], lambda x: x is not node)
        )

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        node, stage = self._node, self._stage
        assert node.function is not None
        result = _plainly(node.function, *args, **kwargs)
        pairs = zip(leaves_of((node.args, node.kwargs)), leaves_of((args, kwargs)), strict=True)
        given = {leaf: value for leaf, value in pairs if isinstance(leaf, Node)}
        values = [given[operand] for operand in stage.inputs]
        tape = next((x.tape for x in values if type(x) is Tracked), None)
        return result if tape is None else stage.note(tape, values, stage.save(values), [result])[0]


class Taping:
    def __init__(self, placement: Placement, arguments: dict[Node, Node]) -> None:
        """`arguments` has the node that fetches the `Tracked` of each argument."""
        self._placement, self.arguments = placement, arguments

    def __call__(self, node: Node) -> Function | None:
        """Returns what computes a node in place of its own function, if that is needed."""
        if self._placement.members is not None:
            return member_call(self._placement, node)
        active, function = self._placement.active, node.function
        if active.isdisjoint(node.operands) or node.op in (Op.SELECT, Op.SAME):
            return None
        assert function is not None
        if stores_inside(node):
            return STORE_RULES.get(function)
        if node not in active or function is list.append:
            return functools.partial(_plainly, function)
        if node.op is Op.GET:
            return functools.partial(host_rules.pick, function)
        if node.op in (Op.HOST, Op.EFFECT):
            return functools.partial(host_rules.HostCall(node.place), function)
        return _TypedCall(self._placement, node)
