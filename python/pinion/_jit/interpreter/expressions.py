"""The half of the interpreter that traces expressions."""

from __future__ import annotations

import ast
import builtins as python_builtins
import functools
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from pinion._errors import Place, UnsupportedError
from pinion._jit.core.graph import Node
from pinion._jit.core.journal import MISSING
from pinion._jit.core.memory import Stale
from pinion._jit.core.values import Scalar, specialised, wrap
from pinion._jit.interpreter import builtins
from pinion._jit.interpreter.calls import Calls
from pinion._jit.interpreter.objects import Function, Namespace, Scope
from pinion._jit.interpreter.paths import Paths
from pinion._jit.interpreter.source import Definition

OPERATORS: dict[type, str] = {
    ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.FloorDiv: "floordiv",
    ast.Mod: "mod", ast.Pow: "pow", ast.MatMult: "matmul", ast.BitAnd: "and", ast.BitOr: "or",
    ast.BitXor: "xor", ast.LShift: "lshift", ast.RShift: "rshift", ast.USub: "neg", ast.UAdd: "pos",
    ast.Invert: "invert", ast.Not: "not", ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge",
    ast.Eq: "eq", ast.NotEq: "ne",
}  # fmt: skip
CONVERSIONS: dict[int, Callable[[Any], Any]] = {ord("s"): str, ord("r"): repr, ord("a"): ascii}


def function_of(operation: ast.AST, prefix: str = "") -> Any:
    return getattr(operator, f"__{prefix}{OPERATORS[type(operation)]}__")


def _concatenated(*parts: str) -> str:
    return "".join(parts)


class Expressions:
    """Each method `_Name` traces that kind of syntax."""

    calls: Calls

    def __init__(self, paths: Paths) -> None:
        self.paths, self.trace = paths, paths.trace

    def evaluate(self, node: ast.expr, scope: Scope) -> Any:
        method = getattr(self, "_" + type(node).__name__, None)
        if method is None:
            self.trace.refuse(
                "Pinion cannot compile this kind of expression",
                "Use a plain `for` with `yield`, or move it out of the jitted function.",
            )
        return method(node, scope)

    def call(self, node: ast.AST, scope: Scope, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        """Calls a function on behalf of some syntax, whose line any error then names."""
        self.trace.place = Place(scope.file, getattr(node, "lineno", self.trace.place.line))
        self.calls.containers.origin = node
        return self.calls.call(function, *args, **kwargs)

    def assign(self, target: ast.expr, value: Any, scope: Scope) -> None:
        if isinstance(target, ast.Name):
            scope.owner_of(target.id).bind(self.trace, target.id, value)
        elif isinstance(target, ast.Attribute):
            self.call(
                target, scope, setattr, self.evaluate(target.value, scope), target.attr, value
            )
        elif isinstance(target, ast.Subscript):
            base = self.evaluate(target.value, scope)
            self.call(
                target, scope, operator.setitem, base, self.evaluate(target.slice, scope), value
            )
        else:
            assert isinstance(target, ast.Tuple | ast.List)
            self._unpack(target.elts, list(value), scope)

    def _unpack(self, targets: list[ast.expr], items: list[Any], scope: Scope) -> None:
        for place, target in enumerate(targets):
            if isinstance(target, ast.Starred) and len(items) >= len(targets) - 1:
                end = len(items) - (len(targets) - place - 1)
                items[place:end] = [self.calls.containers.new(items[place:end])]
        if len(items) != len(targets):
            raise ValueError(f"expected {len(targets)} values to unpack, but got {len(items)}")
        for target, item in zip(targets, items, strict=True):
            self.assign(target.value if isinstance(target, ast.Starred) else target, item, scope)

    def test(self, node: ast.expr, scope: Scope) -> Node:
        """Traces an expression whose truth alone matters."""
        if isinstance(node, ast.BoolOp):
            parts = [functools.partial(self._truth_of, value, scope) for value in node.values]
            return builtins.truth(
                self.trace, self._short_circuit(isinstance(node.op, ast.And), parts)
            )
        return builtins.truth(self.trace, self.evaluate(node, scope))

    def _truth_of(self, node: ast.expr, scope: Scope) -> Any:
        return wrap(self.trace, self.test(node, scope))

    def _short_circuit(self, is_and: bool, parts: Sequence[Callable[[], Any]]) -> Any:
        first = parts[0]()
        if len(parts) == 1:
            return first
        holds = builtins.truth(self.trace, first)
        own = (not is_and) if isinstance(first, Scalar) and first.node is holds else first
        arms = [lambda: self._short_circuit(is_and, parts[1:]), lambda: own]
        return self.paths.branch(holds, *(arms if is_and else arms[::-1]))

    def items(self, nodes: list[ast.expr], scope: Scope) -> list[Any]:
        found: list[Any] = []
        for node in nodes:
            if isinstance(node, ast.Starred):
                found += list(self.evaluate(node.value, scope))
            else:
                found.append(self.evaluate(node, scope))
        return found

    def define(self, definition: Definition, scope: Scope) -> Function:
        arguments = definition.args
        named = zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)
        keywords = {one.arg: self.evaluate(default, scope) for one, default in named if default}
        return Function(
            self.trace, definition, scope, tuple(self.items(arguments.defaults, scope)), keywords
        )

    def new_scope(
        self, parent: Scope, local_names: frozenset[str], global_names: frozenset[str] = frozenset()
    ) -> Scope:
        variables = Namespace()
        self.trace.journal.note_new(variables)
        return Scope(variables, local_names, global_names, parent, parent.globals, parent.file)

    def _Constant(self, node: ast.Constant, scope: Scope) -> Any:
        return node.value

    def _Name(self, node: ast.Name, scope: Scope) -> Any:
        owner = scope.owner_of(node.id)
        self.trace.place = Place(scope.file, node.lineno)
        value = owner.look_up(node.id)
        if isinstance(value, Stale):
            value.fail(self.trace)
        if value is not MISSING:
            return value
        if owner is scope.globals and hasattr(python_builtins, node.id):
            return getattr(python_builtins, node.id)
        if self.trace.when:
            error = UnsupportedError(
                f"'{node.id}' may have no value here",
                "Give it one before the loop or the branch.",
                self.trace.place,
            )
            loop = self.trace.loop
            while loop and node.id not in _names_bound_in(loop.site):
                loop = loop.parent
            if loop:
                self.trace.peel(loop.site, error)
            raise error
        raise (NameError if owner is scope.globals else UnboundLocalError)(
            f"name '{node.id}' is not defined"
        )

    def _NamedExpr(self, node: ast.NamedExpr, scope: Scope) -> Any:
        value = self.evaluate(node.value, scope)
        self.assign(node.target, value, scope)
        return value

    def _Attribute(self, node: ast.Attribute, scope: Scope) -> Any:
        return self.call(node, scope, getattr, self.evaluate(node.value, scope), node.attr)

    def _Subscript(self, node: ast.Subscript, scope: Scope) -> Any:
        return self.call(
            node, scope, operator.getitem, *self.items([node.value, node.slice], scope)
        )

    def _Slice(self, node: ast.Slice, scope: Scope) -> Any:
        return slice(
            *(part and self.evaluate(part, scope) for part in (node.lower, node.upper, node.step))
        )

    def _BinOp(self, node: ast.BinOp, scope: Scope) -> Any:
        return self.call(
            node, scope, function_of(node.op), *self.items([node.left, node.right], scope)
        )

    def _UnaryOp(self, node: ast.UnaryOp, scope: Scope) -> Any:
        is_not = isinstance(node.op, ast.Not)
        operand = (
            self._truth_of(node.operand, scope) if is_not else self.evaluate(node.operand, scope)
        )
        return self.call(node, scope, function_of(node.op), operand)

    def _BoolOp(self, node: ast.BoolOp, scope: Scope) -> Any:
        parts = [functools.partial(self.evaluate, value, scope) for value in node.values]
        return self._short_circuit(isinstance(node.op, ast.And), parts)

    def _Compare(self, node: ast.Compare, scope: Scope) -> Any:
        values = [self.evaluate(node.left, scope)]

        def compare(operation: ast.cmpop, right: ast.expr) -> Any:
            values.append(self.evaluate(right, scope))
            a, b = values[-2:]
            if isinstance(operation, ast.Is | ast.IsNot):
                return builtins.is_identical(self.trace, a, b, isinstance(operation, ast.Is))
            if isinstance(operation, ast.In | ast.NotIn):
                found = builtins.contains(self.trace, b, a)
                return (
                    found
                    if isinstance(operation, ast.In)
                    else self.calls.call(operator.not_, found)
                )
            return self.call(node, scope, function_of(operation), a, b)

        pairs = zip(node.ops, node.comparators, strict=True)
        return self._short_circuit(True, [functools.partial(compare, *pair) for pair in pairs])

    def _IfExp(self, node: ast.IfExp, scope: Scope) -> Any:
        arms = (functools.partial(self.evaluate, arm, scope) for arm in (node.body, node.orelse))
        value = self.paths.branch(self.test(node.test, scope), *arms)
        return value.fail(self.trace) if isinstance(value, Stale) else value

    def _Call(self, node: ast.Call, scope: Scope) -> Any:
        function, args = self.evaluate(node.func, scope), self.items(node.args, scope)
        if function is super and not args:
            args = [
                scope.owner_of("__class__").look_up("__class__"),
                next(iter(scope.variables.values())),
            ]
        kwargs: dict[str, Any] = {}
        for keyword in node.keywords:
            value = self.evaluate(keyword.value, scope)
            kwargs |= {keyword.arg: value} if keyword.arg else value
        return self.call(node, scope, function, *args, **kwargs)

    def _Yield(self, node: ast.Yield, scope: Scope) -> None:
        assert scope.consume is not None
        scope.consume(node.value and self.evaluate(node.value, scope))

    def _Lambda(self, node: ast.Lambda, scope: Scope) -> Any:
        return self.define(node, scope)

    def _Tuple(self, node: ast.Tuple, scope: Scope) -> Any:
        return tuple(self.items(node.elts, scope))

    def _made(self, node: ast.AST, container: Any) -> Any:
        self.calls.containers.origin = node
        return self.calls.containers.new(container)

    def _List(self, node: ast.List, scope: Scope) -> Any:
        return self._made(node, self.items(node.elts, scope))

    def _Set(self, node: ast.Set, scope: Scope) -> Any:
        return frozenset(specialised(self.items(node.elts, scope), "an item of a set"))

    def _Dict(self, node: ast.Dict, scope: Scope) -> Any:
        made: dict[Any, Any] = {}
        for key, value in zip(node.keys, node.values, strict=True):
            if key is None:
                made |= self.evaluate(value, scope)
            else:
                name = specialised(self.evaluate(key, scope), "the key of a dict")
                made[name] = self.evaluate(value, scope)
        return self._made(node, made)

    def _comprehend(self, clauses: list[ast.comprehension], scope: Scope) -> Iterator[Scope]:
        """Yields a scope for each item of a comprehension."""
        if not clauses:
            yield scope
            return
        clause = clauses[0]
        names = frozenset(one.id for one in ast.walk(clause.target) if isinstance(one, ast.Name))
        inner = self.new_scope(scope, names)
        for item in builtins.iterate(self.trace, self.evaluate(clause.iter, scope)):
            self.assign(clause.target, item, inner)
            if all(
                self.trace.specialise(self.test(test, inner), "this condition")
                for test in clause.ifs
            ):
                yield from self._comprehend(clauses[1:], inner)

    def _GeneratorExp(
        self, node: ast.GeneratorExp | ast.ListComp | ast.SetComp, scope: Scope
    ) -> Any:
        return iter(
            [self.evaluate(node.elt, inner) for inner in self._comprehend(node.generators, scope)]
        )

    def _ListComp(self, node: ast.ListComp, scope: Scope) -> Any:
        return self._made(node, list(self._GeneratorExp(node, scope)))

    def _SetComp(self, node: ast.SetComp, scope: Scope) -> Any:
        return frozenset(specialised(list(self._GeneratorExp(node, scope)), "an item of a set"))

    def _DictComp(self, node: ast.DictComp, scope: Scope) -> Any:
        pairs = (
            self.items([node.key, node.value], inner)
            for inner in self._comprehend(node.generators, scope)
        )
        return self._made(
            node, {specialised(key, "the key of a dict"): value for key, value in pairs}
        )

    def _JoinedStr(self, node: ast.JoinedStr, scope: Scope) -> Any:
        return builtins.text(self.trace, _concatenated, *self.items(node.values, scope))

    def _FormattedValue(self, node: ast.FormattedValue, scope: Scope) -> Any:
        value = self.evaluate(node.value, scope)
        if node.conversion in CONVERSIONS:
            value = builtins.text(self.trace, CONVERSIONS[node.conversion], value)
        form = self.evaluate(node.format_spec, scope) if node.format_spec else ""
        return builtins.text(self.trace, format, value, form)


def _names_bound_in(syntax: Any) -> set[str]:
    return {
        node.id
        for node in ast.walk(syntax)
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    }
