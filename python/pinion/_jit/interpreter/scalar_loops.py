"""Explains how to write a loop over single cells with slices."""

from __future__ import annotations

import ast
import copy

from pinion._errors import Place, UnsupportedError

GENERAL_ADVICE = (
    "Work on slices, as in u[1:-1] = 0.5 * (v[2:] + v[:-2]), and turn each `if` into np.where."
)


def _shifted(bound: ast.expr, offset: int) -> ast.expr:
    if isinstance(bound, ast.Constant) and isinstance(bound.value, int):
        return ast.Constant(bound.value + offset)
    base, own = _split_offset(bound)
    total = own + offset
    operation = ast.Add() if total > 0 else ast.Sub()
    return ast.BinOp(base, operation, ast.Constant(abs(total))) if total else base


def _split_offset(node: ast.expr) -> tuple[ast.expr, int]:
    """Splits `i + 1` into `i` and 1."""
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
        number = getattr(node.right, "value", None)
        if isinstance(number, int):
            return node.left, number if isinstance(node.op, ast.Add) else -number
    return node, 0


class _Slicer(ast.NodeTransformer):
    """Replaces each index that a loop counts by a slice over the loop's range."""

    def __init__(self, ranges: dict[str, list[ast.expr]]) -> None:
        self.ranges = ranges

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        items = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        items = list(map(self._as_slice, items))
        if isinstance(node.value, ast.Subscript):
            inner = self.visit_Subscript(node.value)
            assert isinstance(inner, ast.Subscript)
            earlier = inner.slice.elts if isinstance(inner.slice, ast.Tuple) else [inner.slice]
            node, items = inner, [*earlier, *items]
        return ast.Subscript(node.value, ast.Tuple(items) if len(items) > 1 else items[0])

    def _as_slice(self, item: ast.expr) -> ast.expr:
        base, offset = _split_offset(item)
        if not isinstance(base, ast.Name) or base.id not in self.ranges:
            return item
        given = self.ranges[base.id]
        start, stop = (ast.Constant(0), given[0]) if len(given) == 1 else given[:2]
        return ast.Slice(_shifted(start, offset), _shifted(stop, offset), *given[2:])


def _sliced(loops: list[ast.For]) -> str | None:
    """Returns the innermost loop's assignments with slices, if that is all that they need."""
    ranges = {
        loop.target.id: loop.iter.args
        for loop in loops
        if isinstance(loop.target, ast.Name)
        and isinstance(loop.iter, ast.Call)
        and ast.unparse(loop.iter.func) == "range"
    }
    body = loops[-1].body
    if not all(isinstance(statement, ast.Assign | ast.AugAssign) for statement in body):
        return None
    lines = [_Slicer(ranges).visit(copy.deepcopy(statement)) for statement in body]
    names = {node.id for line in lines for node in ast.walk(line) if isinstance(node, ast.Name)}
    return None if names & set(ranges) or not ranges else "\n    ".join(map(ast.unparse, lines))


def refusal(loops: list[ast.stmt], file: str) -> UnsupportedError:
    """Returns the error for the last of some nested loops."""
    nest = [loop for loop in loops[-1:] if isinstance(loop, ast.For)]
    for outer in reversed(loops[:-1]):
        # A loop that has more than the nest in it, or an unused index, is the time loop.
        uses = [node.id for node in ast.walk(outer) if isinstance(node, ast.Name)]
        if not nest or not isinstance(outer, ast.For) or outer.body != nest[:1]:
            break
        if uses.count(ast.unparse(outer.target)) < 2:
            break
        nest.insert(0, outer)
    while nest and len(nest[-1].body) == 1 and isinstance(nest[-1].body[0], ast.For):
        nest.append(nest[-1].body[0])
    sliced = _sliced(nest) if nest else None
    advice = (
        "If a cell needs one that this loop has just written, update red and black cells in turn.\n"
        f"Otherwise use slices:\n    {sliced}"
    )
    place = Place(file, (nest[0] if nest else loops[-1]).lineno)
    return UnsupportedError(
        "this loop visits single cells, one after another",
        advice if sliced else GENERAL_ADVICE,
        place,
    )
