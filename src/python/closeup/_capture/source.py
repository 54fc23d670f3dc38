"""Finds the statements around a line of a test, and those that it rests on."""

from __future__ import annotations

import ast
import bisect
import functools
import linecache
import warnings
from collections.abc import Iterator


@functools.lru_cache(maxsize=64)
def parsed(file: str) -> ast.Module | None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return ast.parse("".join(linecache.getlines(file)))
        except (SyntaxError, ValueError):
            return None


def lines_of(node: ast.stmt | ast.expr) -> range:
    return range(node.lineno, (node.end_lineno or node.lineno) + 1)


def inner_statements(node: ast.AST) -> Iterator[ast.stmt]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.stmt):
            yield child
        elif not isinstance(child, ast.expr):
            yield from inner_statements(child)


@functools.lru_cache(maxsize=256)
def index_of(node: ast.AST) -> tuple[list[int], list[ast.stmt]]:
    """The first line of each statement directly under a node, and those statements."""
    statements = list(inner_statements(node))
    return [statement.lineno for statement in statements], statements


@functools.lru_cache(maxsize=4096)
def statements_at(file: str, line: int) -> tuple[ast.stmt, ...]:
    """The statements that hold a line, from the outermost in."""
    found = []
    node: ast.AST | None = parsed(file)
    while node is not None:
        # Of several statements on one line, the assertion tends to come last.
        starts, statements = index_of(node)
        last = bisect.bisect_right(starts, line) - 1
        if last < 0 or line not in lines_of(statements[last]):
            break
        node = statements[last]
        found.append(statements[last])
    return tuple(found)


def name_of(node: ast.AST) -> str:
    """The last word of `np.testing.assert_allclose`."""
    if isinstance(node, ast.Attribute):
        return node.attr
    return node.id if isinstance(node, ast.Name) else ""


def paths_to(kind: type[ast.AST], path: tuple[ast.AST, ...]) -> Iterator[tuple[ast.AST, ...]]:
    for child in ast.iter_child_nodes(path[-1]):
        if isinstance(child, kind):
            yield (*path, child)
        if not isinstance(child, ast.stmt):
            yield from paths_to(kind, (*path, child))


@functools.lru_cache(maxsize=4096)
def calls_at(file: str, line: int) -> tuple[tuple[ast.AST, ...], ...]:
    """Each call near a line, as the nodes from its statement down to it."""
    statements = list(statements_at(file, line)[-2:])
    # In `if not close(a, b): fail()`, the line belongs to two statements.
    if len(statements) == 2 and statements[0].lineno != statements[1].lineno:
        del statements[0]
    return tuple(path for statement in statements for path in paths_to(ast.Call, (statement,)))


def expects_failure(file: str, line: int) -> bool:
    """Whether a line is under `with pytest.raises(AssertionError)`, or the like."""
    for statement in statements_at(file, line):
        for item in statement.items if isinstance(statement, ast.With) else ():
            if any(name_of(node) == "AssertionError" for node in ast.walk(item)):
                return True
    return False


def names_in(node: ast.AST) -> set[str]:
    return {inner.id for inner in ast.walk(node) if isinstance(inner, ast.Name)} - {"self"}


def names_set_by(statement: ast.stmt) -> set[str]:
    """The variables that a statement assigns, or adds to as in `errors.append(error)`."""
    if isinstance(statement, ast.Assign):
        return {name for target in statement.targets for name in names_in(target)}
    if isinstance(statement, (ast.AugAssign, ast.AnnAssign)):
        return names_in(statement.target)
    if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
        method = statement.value.func
        if isinstance(method, ast.Attribute) and method.attr in ("append", "add", "extend"):
            return names_in(method.value)
    return set()


def own_statements(scope: ast.AST) -> Iterator[ast.stmt]:
    for statement in inner_statements(scope):
        if not isinstance(statement, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            yield statement
            yield from own_statements(statement)


def statements_beside(file: str, line: int) -> list[ast.stmt]:
    """Those of the function that holds a line, or else of its module."""
    functions = [
        each
        for each in statements_at(file, line)
        if isinstance(each, (ast.FunctionDef, ast.AsyncFunctionDef))
    ]
    scope = functions[-1] if functions else parsed(file)
    return list(own_statements(scope)) if scope else []


def conditions_of(file: str, line: int) -> list[ast.stmt | ast.expr]:
    """What decided that a line ran: the tests of the `if`s around it, and the `try` that it handles."""
    conditions: list[ast.stmt | ast.expr] = []
    for statement in statements_at(file, line):
        if isinstance(statement, ast.If):
            conditions.append(statement.test)
        elif isinstance(statement, ast.Try) and line > lines_of(statement.body[-1])[-1]:
            conditions += statement.body
    return conditions


def setters_of(file: str, line: int, names: set[str]) -> list[ast.stmt]:
    """The statements before a line, and in its function, that gave these variables their values."""
    earlier = [statement for statement in statements_beside(file, line) if statement.lineno < line]
    open_names = set(names)
    setters = []
    for statement in reversed(earlier):
        if names_set_by(statement) & open_names:
            setters.append(statement)
            # A plain assignment hides the ones before it.
            if isinstance(statement, ast.Assign) and isinstance(statement.targets[0], ast.Name):
                open_names -= names_set_by(statement) - names_in(statement.value)
    return setters


def feeding_lines(file: str, line: int) -> set[int]:
    """The other lines whose results a failing line rests on."""
    feeders = conditions_of(file, line)
    tests = [node for node in feeders if isinstance(node, ast.expr)]
    used = {name for node in (*tests, *statements_at(file, line)[-1:]) for name in names_in(node)}
    for setter in setters_of(file, line, used):
        feeders += [setter, *conditions_of(file, setter.lineno)]
    return {number for node in feeders for number in lines_of(node)}


def text_of(file: str, node: ast.stmt | ast.expr) -> str:
    """A node on one line: as it was written, if it was written on one."""
    if len(lines_of(node)) == 1:
        return linecache.getline(file, node.lineno).encode()[node.col_offset : node.end_col_offset].decode()
    if not hasattr(ast, "unparse"):
        raise ValueError("Python 3.8 cannot put source on one line")
    return ast.unparse(node)
