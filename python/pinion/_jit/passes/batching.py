"""Finds the nodes that differ between the members of `vmap`, and so have an axis of members."""

from __future__ import annotations

from pinion._errors import UnsupportedError
from pinion._jit.arrays.host_calls import written_by
from pinion._jit.core.graph import (
    EXPORT,
    SHOW,
    Loop,
    Node,
    Op,
    Reads,
    dependencies,
)
from pinion._jit.passes.liveness import Liveness, Mode

# These methods change a list, a dict or an array in place.
CHANGING = {"append", "extend", "insert", "pop", "remove", "clear", "reverse", "sort", "update"}
CHANGING |= {"setdefault", "popitem", "fill", "put", "partition", "resize"}


def find_batched(live: Liveness, modes: dict[Loop, Mode]) -> set[Node]:
    batched = {node for node in live.nodes if node.reads & Reads.MEMBER}
    appends = [node for node in live.nodes if node.function is list.append]
    known = 0
    while known < len(batched):
        known = len(batched)
        batched |= {node for node in live.nodes if not batched.isdisjoint(dependencies(node))}
        batched |= {x.args[0] for x in appends if x in batched and x.args[0].op is not Op.INPUT}
        for loop in modes:
            if not batched.isdisjoint(live.body(loop)):
                # All the states of an ensemble have an axis of members.
                stops_apart = not batched.isdisjoint(loop.controls)
                batched |= {
                    x.argument for x in live.slots(loop) if x.argument.is_grid or stops_apart
                }
    _check(live, modes, batched)
    for append in appends:
        _check_readers(live, batched, append)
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
            changes = _changes_in_place(node) and not batched.isdisjoint([node, *live.users[node]])
            differs = changes or not batched.isdisjoint(node.when)
        elif node.type is None and node.op in (Op.ARGUMENT, Op.RESULT):
            differs = node.detail.next in batched and node.detail.next.type is not None
        elif node.op in (Op.SELECT, Op.SAME):
            differs = False
        else:
            differs = node in batched and (node.op is Op.HOST or node.type is None)
        if differs:
            raise UnsupportedError(
                "under vmap, this would need the host to treat each member differently",
                "Return the values, and use them after the call.",
                node.place,
            )


def _changes_in_place(effect: Node) -> bool:
    """Whether a host call writes into a value, which the members might share."""
    if effect.function is getattr:
        return effect.args[1] in CHANGING
    return bool(written_by(effect.function, effect.args, effect.kwargs))


def _check_readers(live: Liveness, batched: set[Node], append: Node) -> None:
    """Refuses a list from which the host could not give each member its own items."""
    items, loop = append.args[0], append.loop
    is_outside = items.op is Op.INPUT
    readers = [x for x in live.users[items] if x.function is not list.append]
    if loop and not batched.isdisjoint(loop.controls) and (readers or is_outside):
        raise UnsupportedError(
            "the members of vmap may leave this loop at different steps, so their lists would "
            "have different lengths",
            "Fill an array of a fixed length, as in trace[k] = value, and count the steps.",
            append.place,
        )
    for reader in readers if is_outside and append in batched else ():
        if reader.op is Op.EFFECT and reader.detail not in (SHOW, EXPORT):
            raise UnsupportedError(
                "all the members of vmap append to this list from outside, and so cannot read it",
                "Create the list in the function.",
                reader.place,
            )
