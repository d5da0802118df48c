"""Finds the nodes that differ between the members of `vmap`, and so have an axis of members."""

from __future__ import annotations

from pinion._errors import UnsupportedError
from pinion._jit.core.graph import (
    Loop,
    Node,
    Op,
    Reads,
    dependencies,
)
from pinion._jit.passes.liveness import Liveness, Mode


def find_batched(live: Liveness, modes: dict[Loop, Mode]) -> set[Node]:
    batched = {node for node in live.nodes if node.reads & Reads.MEMBER}
    known = 0
    while known < len(batched):
        known = len(batched)
        batched |= {node for node in live.nodes if not batched.isdisjoint(dependencies(node))}
        for loop in modes:
            if not batched.isdisjoint(live.body(loop)):
                # All the states of an ensemble have an axis of members.
                stops_apart = not batched.isdisjoint(loop.controls)
                batched |= {
                    x.argument for x in live.slots(loop) if x.argument.is_grid or stops_apart
                }
    _check(live, modes, batched)
    return batched


def _check(live: Liveness, modes: dict[Loop, Mode], batched: set[Node]) -> None:
    """Refuses what the host would have to decide for each member."""
    for loop, mode in modes.items():
        decisions = loop.controls if mode is Mode.HOST else [loop.count]
        if mode is not Mode.DEVICE and not batched.isdisjoint(decisions):
            raise UnsupportedError(
                "under vmap, the count of this loop must be the same for all members",
                "Pass the count with in_axes=None, and leave the loop with `break`.",
                loop.place,
            )
    for node in live.nodes:
        if node.op is Op.EFFECT:
            differs = not batched.isdisjoint(node.when)
        else:
            differs = node in batched and (node.op is Op.HOST or node.type is None)
        if differs:
            raise UnsupportedError(
                "under vmap, this would need the host to treat each member differently",
                "Return the values, and use them after the call.",
                node.place,
            )
