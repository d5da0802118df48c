"""The interpreter: it runs a function's statements on traced values."""

from __future__ import annotations

import ast
import functools
import importlib.util
import inspect
import operator
import sys
from dataclasses import dataclass, field
from typing import Any, NoReturn

from pinion._errors import Place, UnsupportedError
from pinion._jit.core.graph import SHOW
from pinion._jit.core.journal import MISSING
from pinion._jit.core.memory import Stale
from pinion._jit.core.values import Array, node_of, specialised, wrap
from pinion._jit.interpreter import builtins, source
from pinion._jit.interpreter.calls import Calls
from pinion._jit.interpreter.exports import Exporter
from pinion._jit.interpreter.expressions import Expressions, function_of
from pinion._jit.interpreter.loops import LoopSource, LoopTracer
from pinion._jit.interpreter.objects import Function, Producer, Scope, Sequence
from pinion._jit.interpreter.outside import Outside
from pinion._jit.interpreter.paths import Left, Paths, Target

MAX_CALL_DEPTH = 40
# These only set how problems are reported, so their blocks are traced without them.
IGNORED_CONTEXTS = ("errstate", "catch_warnings", "nullcontext")
REFUSED = {
    ast.Try: ("try", "Test for the problem with `if`, or catch it outside the jitted function."),
    ast.With: ("with", "Put the `with` around the call of the jitted function."),
    ast.ClassDef: ("class", "Define the class outside the jitted function."),
    ast.Match: ("match", "Use `if` and `elif`."),
}


@dataclass
class Frame:
    scope: Scope
    returned: Target
    loops: list[ast.stmt] = field(default_factory=list)
    # The targets of `break` and `continue` in the innermost of those loops.
    targets: tuple[Target, ...] = ()


def _raise(kind: Any, *args: Any) -> NoReturn:
    raise kind(*args)


def _signature(function: Function) -> inspect.Signature:
    arguments, kinds = function.definition.args, inspect.Parameter
    positional = [(x, kinds.POSITIONAL_ONLY) for x in arguments.posonlyargs]
    positional += [(x, kinds.POSITIONAL_OR_KEYWORD) for x in arguments.args]  # type: ignore[misc]
    defaults = dict(
        zip([x.arg for x, _ in positional][::-1], function.defaults[::-1], strict=False)
    )
    defaults |= function.keyword_defaults
    others = [
        (arguments.vararg, kinds.VAR_POSITIONAL),
        *((x, kinds.KEYWORD_ONLY) for x in arguments.kwonlyargs),
        (arguments.kwarg, kinds.VAR_KEYWORD),
    ]
    return inspect.Signature(
        [
            kinds(x.arg, kind, default=defaults.get(x.arg, kinds.empty))
            for x, kind in (*positional, *others)
            if x
        ]
    )


class Interpreter(Expressions):
    """Each method `_Name` traces that kind of syntax."""

    def __init__(self, outside: Outside) -> None:
        super().__init__(Paths(outside.trace))
        self.outside = outside
        self.calls = Calls(outside, self._call_function)
        self.trace.call = self.calls.call
        self._depth = 0
        self.jitted: Any = None
        self.last_return: Place | None = None

    def _call_function(self, function: Function, args: Any, kwargs: Any) -> Any:
        run = functools.partial(self._run_function, function, args, kwargs)
        return Producer(self.trace, run) if source.is_generator(function.definition) else run(None)

    def _run_function(self, function: Function, args: Any, kwargs: Any, consume: Any) -> Any:
        trace, definition, caller = self.trace, function.definition, self.trace.place
        try:
            bound = _signature(function).bind(*args, **kwargs)
        except TypeError as error:
            raise TypeError(f"{function.name}(): {error}") from None
        bound.apply_defaults()
        scope = self.new_scope(function.scope, *source.names_of(definition))
        scope.variables.update(bound.arguments)
        scope.consume = consume
        if definition.args.kwarg:
            trace.journal.note_new(scope.variables[definition.args.kwarg.arg])

        def body(returned: Target) -> Any:
            if isinstance(definition, ast.Lambda):
                return self.evaluate(definition.body, scope)
            return self.execute(definition.body, Frame(scope, returned))

        if self._depth == MAX_CALL_DEPTH:
            trace.refuse(
                f"calls are nested more than {MAX_CALL_DEPTH} deep",
                "Write the recursion as a loop, or end it by a shape.",
            )
        self._depth += 1
        try:
            value = self.paths.region(body, is_final=function is self.jitted and self._depth == 1)
        except UnsupportedError as error:
            # A line deep in an installed package tells its user less than the line that calls it.
            if (
                "site-packages" in scope.file
                and "site-packages" not in caller.file
                and self._depth > 1
            ):
                raise UnsupportedError(
                    f"Pinion cannot compile {function.name} ({error.reason})",
                    "Call it before or after the jitted function.",
                    caller,
                ) from None
            raise
        finally:
            self._depth -= 1
        if isinstance(value, Stale):
            value.fail(trace)
        trace.place = caller
        return value

    def execute(self, statements: list[ast.stmt], frame: Frame) -> None:
        for statement in statements:
            self.trace.place = Place(frame.scope.file, statement.lineno)
            when = self.trace.when
            try:
                getattr(self, "_" + type(statement).__name__, self._refuse)(statement, frame)
            except (TypeError, ValueError, LookupError, ZeroDivisionError) as error:
                if not when:
                    raise
                # The run may never take this path.
                self.trace.when = when
                self._fail(type(error), error.args)

    def _refuse(self, statement: ast.stmt, frame: Frame) -> NoReturn:
        word, rewrite = REFUSED.get(
            type(statement), (type(statement).__name__, "Move it out of the jitted function.")
        )
        self.trace.refuse(f"Pinion cannot compile this `{word}`", rewrite)

    def _Pass(self, statement: ast.stmt, frame: Frame) -> None:
        pass

    _Global = _Nonlocal = _Pass

    def _Expr(self, statement: ast.Expr, frame: Frame) -> None:
        self.evaluate(statement.value, frame.scope)

    def _Assign(self, statement: ast.Assign, frame: Frame) -> None:
        mark = self.trace.journal.mark()
        value = self.evaluate(statement.value, frame.scope)
        is_unpacked = [type(target) for target in statement.targets] in ([ast.Tuple], [ast.List])
        if is_unpacked and self._is_temporary(value, mark):
            # The rows of `old, new = np.zeros((2, n))` need their own memories to trade names.
            value = [wrap(self.trace, node_of(self.trace, row)) for row in value]
        for target in statement.targets:
            self.assign(target, value, frame.scope)

    def _is_temporary(self, value: Any, mark: int) -> bool:
        """Whether a value is an array that was made after a mark, and that nothing else holds."""
        journal = self.trace.journal
        changes = journal.changes(mark)
        return (
            isinstance(value, Array)
            and id(value.memory) in changes.made
            and value.memory.origin is None
            and value.memory.neighbours() == {value.memory}
            and all(
                journal.is_own(cell) or id(cell.container) in changes.made
                for cell, _ in changes.values.values()
            )
        )

    def _AnnAssign(self, statement: ast.AnnAssign, frame: Frame) -> None:
        if statement.value:
            self.assign(statement.target, self.evaluate(statement.value, frame.scope), frame.scope)

    def _AugAssign(self, statement: ast.AugAssign, frame: Frame) -> None:
        scope, target = frame.scope, statement.target
        call = functools.partial(self.call, statement, scope)

        def updated(old: Any) -> Any:
            return call(function_of(statement.op, "i"), old, self.evaluate(statement.value, scope))

        if isinstance(target, ast.Name):
            self.assign(target, updated(self.evaluate(target, scope)), scope)
        elif isinstance(target, ast.Attribute):
            base = self.evaluate(target.value, scope)
            call(setattr, base, target.attr, updated(call(getattr, base, target.attr)))
        else:
            base, index = self.items([target.value, target.slice], scope)
            old = call(operator.getitem, base, index)
            new = updated(old)
            # A view has passed the change on to its array already.
            if not (
                isinstance(base, Array) and isinstance(new, Array) and new.memory is base.memory
            ):
                call(operator.setitem, base, index, new)

    def _Delete(self, statement: ast.Delete, frame: Frame) -> None:
        for target in statement.targets:
            if isinstance(target, ast.Subscript):
                base, index = self.items([target.value, target.slice], frame.scope)
                self.calls.call(
                    self.calls.instances.attribute(base, "__delitem__"),
                    specialised(index, "this key"),
                )
            else:
                self.assign(target, MISSING, frame.scope)

    def _FunctionDef(self, statement: ast.FunctionDef, frame: Frame) -> None:
        function: Any = self.define(statement, frame.scope)
        for decorator in reversed(self.items(statement.decorator_list, frame.scope)):
            function = self.call(statement, frame.scope, decorator, function)
        self.assign(ast.Name(statement.name), function, frame.scope)

    def _Import(self, statement: ast.Import, frame: Frame) -> None:
        for alias in statement.names:
            module = importlib.import_module(alias.name)
            name = alias.asname or alias.name.partition(".")[0]
            loaded = self.outside.constant(module if alias.asname else sys.modules[name], name)
            self.assign(ast.Name(name), loaded, frame.scope)

    def _ImportFrom(self, statement: ast.ImportFrom, frame: Frame) -> None:
        package = frame.scope.globals.look_up("__package__") if statement.level else None
        name = importlib.util.resolve_name(
            "." * statement.level + (statement.module or ""), package
        )
        module = __import__(name, fromlist=[alias.name for alias in statement.names])
        for alias in statement.names:
            value = self.calls.instances.attribute(self.outside.constant(module, name), alias.name)
            self.assign(ast.Name(alias.asname or alias.name), value, frame.scope)

    def _With(self, statement: ast.With, frame: Frame) -> None:
        for item in statement.items:
            called = getattr(item.context_expr, "func", item.context_expr)
            if ast.unparse(called).rpartition(".")[2] not in IGNORED_CONTEXTS or item.optional_vars:
                self._refuse(statement, frame)
        self.execute(statement.body, frame)

    def _If(self, statement: ast.If, frame: Frame) -> None:
        arms = (
            functools.partial(self.execute, arm, frame)
            for arm in (statement.body, statement.orelse)
        )
        self.paths.branch(self.test(statement.test, frame.scope), *arms)

    def _fail(self, kind: Any, args: Any) -> NoReturn:
        """Makes the run raise an error at this point, before any argument has changed."""
        self.trace.effect(_raise, kind, *Exporter(self.outside).export(tuple(args)), detail=SHOW)
        raise Left

    def _Raise(self, statement: ast.Raise, frame: Frame) -> None:
        error = self.evaluate(statement.exc, frame.scope) if statement.exc else RuntimeError()
        self._fail(*((error, ()) if isinstance(error, type) else (type(error), error.args)))

    def _Assert(self, statement: ast.Assert, frame: Frame) -> None:
        def fail() -> None:
            self._fail(
                AssertionError, self.items([statement.msg] if statement.msg else [], frame.scope)
            )

        if __debug__:
            self.paths.branch(self.test(statement.test, frame.scope), lambda: None, fail)

    def _Return(self, statement: ast.Return, frame: Frame) -> None:
        value = self.evaluate(statement.value, frame.scope) if statement.value else None
        self.last_return = Place(frame.scope.file, statement.lineno)
        raise self.paths.jump(frame.returned, value)

    def _Break(self, statement: ast.Break, frame: Frame) -> None:
        raise self.paths.jump(frame.targets[0])

    def _Continue(self, statement: ast.Continue, frame: Frame) -> None:
        raise self.paths.jump(frame.targets[1])

    def _loop(
        self,
        statement: ast.For | ast.While,
        frame: Frame,
        count: Any,
        begin: Any,
        is_irregular: bool = False,
    ) -> None:
        nest = [*frame.loops, statement]

        def iterate(done: Any, broken: Target, continued: Target) -> None:
            begin(done)
            self.execute(
                statement.body, Frame(frame.scope, frame.returned, nest, (broken, continued))
            )

        def condition() -> Any:
            is_while = isinstance(statement, ast.While)
            return self.test(statement.test, frame.scope) if is_while else self.trace.constant(True)  # type: ignore[union-attr]

        orelse = functools.partial(self.execute, statement.orelse, frame)
        LoopTracer(
            self.paths, LoopSource(statement, nest, count, condition, iterate, orelse, is_irregular)
        ).run()

    def _While(self, statement: ast.While, frame: Frame) -> None:
        self._loop(statement, frame, None, lambda _: None)

    def _For(self, statement: ast.For, frame: Frame) -> None:
        iterable = self.evaluate(statement.iter, frame.scope)
        if isinstance(iterable, Producer):
            return self._consume(iterable, statement, frame)
        regular = builtins.as_sequence(self.trace, iterable)
        listed = [] if regular is not None else list(builtins.iterate(self.trace, iterable))
        items = Sequence(len(listed), listed.__getitem__) if regular is None else regular
        self.trace.place = Place(frame.scope.file, statement.lineno)

        def begin(done: Any) -> None:
            self.assign(statement.target, items.item(done), frame.scope)

        self._loop(statement, frame, items.count, begin, regular is None)

    def _consume(self, producer: Producer, statement: ast.For, frame: Frame) -> None:
        def whole(broken: Target) -> None:
            def iterate(item: Any, continued: Target) -> None:
                self.assign(statement.target, item, frame.scope)
                inner = Frame(frame.scope, frame.returned, frame.loops, (broken, continued))
                self.execute(statement.body, inner)

            producer.run(lambda item: self.paths.region(functools.partial(iterate, item)))
            self.execute(statement.orelse, frame)

        self.paths.region(whole)
