"""Gives every user of a float16 value its rounded form, if the program has that form anyway.

Otherwise `abs(new - u).max()` would compare an unrounded array with a rounded one, and a loop that
waits for it to be zero would never end.
"""

from __future__ import annotations

from pinion._jit.core.float16 import is_rounding
from pinion._jit.core.graph import Node, substitute
from pinion._jit.passes.liveness import Liveness


def _replace_operand(user: Node, old: Node, new: Node) -> None:
    user.args, user.kwargs, user.operands = substitute(
        lambda node: new if node is old else node, (user.args, user.kwargs, user.operands)
    )


def share_roundings(live: Liveness) -> None:
    for rounding in filter(is_rounding, live.nodes):
        source = rounding.operands[0]
        for user in live.users[source]:
            if not is_rounding(user):
                _replace_operand(user, source, rounding)
