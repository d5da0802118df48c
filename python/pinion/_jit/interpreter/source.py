"""Finds the syntax tree of a function, and the names that are local to it."""

from __future__ import annotations

import ast
import dis
import functools
import linecache
import warnings
from collections.abc import Iterator
from types import CodeType, FunctionType

from pinion._errors import Place, UnsupportedError

Definition = ast.FunctionDef | ast.Lambda
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
OPERANDS = ("LOAD_CONST", "LOAD_SMALL_INT", "LOAD_FAST", "STORE_FAST", "LOAD_GLOBAL", "LOAD_DEREF")
LINE_OFFSET = 10_000_000


def _codes_in(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes_in(constant)


@functools.lru_cache(maxsize=64)
def _parsed(text: str) -> list[tuple[Definition, CodeType]]:
    """Returns each function of a file or a cell, with the code that Python makes of it."""
    flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        tree, named = (compile(text, "", "exec", flags | ast.PyCF_ONLY_AST, True) for _ in range(2))
        definitions = [node for node in ast.walk(tree) if isinstance(node, Definition)]
        # In the second tree, each function's line is its number, which its code then has too.
        for number, node in enumerate(x for x in ast.walk(named) if isinstance(x, Definition)):
            for part in (node, *getattr(node, "decorator_list", ())):
                part.lineno = part.end_lineno = LINE_OFFSET + number
                part.col_offset = part.end_col_offset = 0
        module = compile(named, "", "exec", flags, True)
    numbered = {code.co_firstlineno - LINE_OFFSET: code for code in _codes_in(module)}
    return [(node, numbered[k]) for k, node in enumerate(definitions) if k in numbered]


def _contents(code: CodeType) -> object:
    """Returns the names and numbers in some code, and the operations that combine them."""
    names = {name for part in _codes_in(code) for name in (*part.co_names, *part.co_varnames)}
    steps = [
        step.argrepr if step.opname.endswith("_OP") else step.argval
        for part in _codes_in(code)
        for step in dis.get_instructions(part)
        if step.opname in ("BINARY_OP", "COMPARE_OP") or step.opname.startswith(OPERANDS)
    ]
    return names, [repr(step) for step in steps if not isinstance(step, CodeType | tuple)]


def definition_of(function: FunctionType) -> Definition:
    """Returns a function's syntax. It refuses text that is not what the function was made from."""
    code = function.__code__
    place = Place(code.co_filename, code.co_firstlineno)
    # A test runner rewrites assertions, and so the code no longer follows from the text.
    is_rewritten = any(name.startswith("@py") for part in _codes_in(code) for name in part.co_names)
    for _ in range(2):
        text = "".join(linecache.getlines(code.co_filename, function.__globals__))
        try:
            parsed = _parsed(text)
        except SyntaxError:
            parsed = []
        for definition, compiled in parsed:
            first = min(
                node.lineno for node in (definition, *getattr(definition, "decorator_list", ()))
            )
            if (first, compiled.co_name) == (code.co_firstlineno, code.co_name) and (
                is_rewritten or _contents(compiled) == _contents(code)
            ):
                return definition
        linecache.checkcache(code.co_filename)
    if not text:
        raise UnsupportedError(
            f"the source of {function.__qualname__} cannot be found",
            "Define it in a file or a notebook, and not through exec or python -c.",
            place,
        )
    raise UnsupportedError(
        f"the file has changed since {function.__qualname__} was defined",
        "Reload its module, or start Python again.",
        place,
    )


def statements_in(nodes: list[ast.AST]) -> Iterator[ast.AST]:
    """Walks some syntax, but not into the functions and comprehensions that it defines."""
    for node in nodes:
        yield node
        if not isinstance(node, (ast.FunctionDef, ast.Lambda, ast.ClassDef, *COMPREHENSIONS)):
            yield from statements_in(list(ast.iter_child_nodes(node)))


@functools.lru_cache(maxsize=1024)
def names_of(definition: Definition) -> tuple[frozenset[str], frozenset[str]]:
    """Returns the names that are local to a function, and those that it declares global."""
    bound = {node.arg for node in ast.walk(definition.args) if isinstance(node, ast.arg)}
    declared: dict[type, set[str]] = {ast.Global: set(), ast.Nonlocal: set()}
    body = definition.body
    for node in statements_in(list(body) if isinstance(body, list) else [body]):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            bound.add(node.id)
        elif isinstance(node, ast.FunctionDef):
            bound.add(node.name)
        elif isinstance(node, ast.alias):
            bound.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.Global | ast.Nonlocal):
            declared[type(node)].update(node.names)
    return frozenset(bound.difference(*declared.values())), frozenset(declared[ast.Global])


@functools.lru_cache(maxsize=1024)
def is_generator(definition: Definition) -> bool:
    body = definition.body
    nodes = statements_in(list(body) if isinstance(body, list) else [body])
    return any(isinstance(node, ast.Yield | ast.YieldFrom) for node in nodes)
