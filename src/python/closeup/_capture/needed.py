"""Decides whether the test itself will ask for the values of a comparison's result.

The result of `isclose` may be a node of a graph that is being traced, a lazy array, or on a device. Asking for
its values would add nodes, compute it, or wait for the device. So the hook asks only where the test does.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from types import FrameType
from typing import Any

from . import source, spelling
from .stack import Place

# Functions and methods whose result rests on the values of what they are given.
READERS = (*source.SAME_VERDICT, "any", "sum", "mean", "count_nonzero", "float", "int", "logical_not")
# Functions that need a number or a truth at once.
COUNTING = ("assertEqual", "assertLess", "assertLessEqual", "assertGreater", "assertGreaterEqual")
DECIDERS = (*source.ASSERTS_TRUE, *source.ASSERTS_FALSE, *COUNTING, "bool", "item")
OPERATORS = (ast.UnaryOp, ast.BinOp, ast.BoolOp, *source.COMPREHENSIONS)


def is_in_memory(result: Any) -> bool:
    return isinstance(result, bool) or type(result).__module__.partition(".")[0] == "numpy"


def hands_values_on(node: ast.AST) -> bool:
    """Unlike `result.shape`, `isinstance(result, Array)` or `result is None`."""
    if isinstance(node, ast.Compare):
        return not isinstance(node.ops[0], (ast.Is, ast.IsNot))
    named = node.func if isinstance(node, ast.Call) else node
    return isinstance(node, OPERATORS) or source.name_of(named) in (*READERS, *DECIDERS)


def later_uses(assignment: ast.Assign, file: str) -> Iterator[tuple[ast.AST, ...]]:
    """Each use of the variable after it, as the nodes from its statement down to it."""
    target = assignment.targets[0]
    holders = [source.parsed(file), *source.statements_at(file, assignment.lineno)]
    scopes = [
        each for each in holders if isinstance(each, (ast.Module, ast.FunctionDef, ast.AsyncFunctionDef))
    ]
    if not isinstance(target, ast.Name):
        return
    for statement in source.own_statements(scopes[-1]):
        if statement.lineno > assignment.lineno:
            paths = source.paths_to(ast.Name, (statement,))
            yield from (path for path in paths if source.name_of(path[-1]) == target.id)
            if target.id in source.names_set_by(statement):
                return


def is_needed_at(path: tuple[ast.AST, ...], frame: FrameType) -> bool:
    """`path` leads from a statement that `frame` runs down to the result."""
    statement, *between = path[:-1]
    for node in reversed(between):
        if not hands_values_on(node):
            return False
        if isinstance(node, ast.Call) and source.name_of(node.func) in DECIDERS:
            return True
    if isinstance(statement, ast.Assign):
        return any(is_needed_at(use, frame) for use in later_uses(statement, frame.f_code.co_filename))
    if isinstance(statement, ast.Return):
        return frame.f_back is not None and is_needed(frame.f_back, frame.f_code.co_name)
    return isinstance(statement, (ast.Assert, ast.If, ast.While))


def is_needed(frame: FrameType, function: str) -> bool:
    """Whether the result of the call of `function` that `frame` is making will decide something."""
    written = spelling.find(Place(frame, frame.f_lineno), function)
    return written is not None and is_needed_at(written.path, frame)
