"""Reads from a test's source what it does with the result of a comparison."""

from __future__ import annotations

import ast
import enum
from collections.abc import Iterator
from types import FrameType
from typing import Any

from . import source, spelling
from .stack import Place

# Calls that leave a verdict as it is, or reduce the verdicts of all elements to one.
SAME_VERDICT = ("all", "alltrue", "bool", "item", "cpu", "numpy")
ASSERTS_TRUE = ("assertTrue", "assert_", "assert_true")
ASSERTS_FALSE = ("assertFalse", "assert_false")
COMPREHENSIONS = (ast.GeneratorExp, ast.ListComp)
# Functions and methods whose result rests on the values of what they are given.
READERS = (*SAME_VERDICT, "any", "sum", "mean", "count_nonzero", "float", "int", "logical_not")
# Functions that need a number or a truth at once.
COUNTING = ("assertEqual", "assertLess", "assertLessEqual", "assertGreater", "assertGreaterEqual")
DECIDERS = (*ASSERTS_TRUE, *ASSERTS_FALSE, *COUNTING, "bool", "item")
OPERATORS = (ast.UnaryOp, ast.BinOp, ast.BoolOp, *COMPREHENSIONS)


class ResultUse(enum.Enum):
    """What becomes of a comparison's result."""

    ASSERTED = enum.auto()
    # The test asserts that it is false.
    DENIED = enum.auto()
    RETURNED = enum.auto()
    # It is stored, or it decides an `if`.
    KEPT = enum.auto()
    # Something else is computed from it, such as a count.
    PROCESSED = enum.auto()


def keeps_verdict(node: ast.AST) -> bool:
    if isinstance(node, ast.Call):
        return source.name_of(node.func) in SAME_VERDICT
    if isinstance(node, ast.Compare):
        # This is how approx is asked.
        is_approx = any(
            isinstance(side, ast.Call) and source.name_of(side.func) == "approx" for side in ast.walk(node)
        )
        return is_approx and isinstance(node.ops[0], ast.Eq)
    if isinstance(node, ast.BoolOp):
        return isinstance(node.op, ast.And)
    return source.name_of(node) in SAME_VERDICT or isinstance(node, COMPREHENSIONS)


def use_of(caller: Place, function: str) -> ResultUse:
    """What `caller` does with the result of the call of `function` that it is making."""
    written = spelling.find(caller, function)
    if written is None:
        return ResultUse.KEPT
    is_negated = False
    for node in reversed(written.path[:-1]):
        called = source.name_of(node.func) if isinstance(node, ast.Call) else ""
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            is_negated = not is_negated
        elif isinstance(node, ast.Assert) or called in ASSERTS_TRUE:
            return ResultUse.DENIED if is_negated else ResultUse.ASSERTED
        elif called in ASSERTS_FALSE:
            return ResultUse.ASSERTED if is_negated else ResultUse.DENIED
        elif isinstance(node, (ast.Return, ast.Lambda)):
            return ResultUse.RETURNED
        elif isinstance(node, ast.stmt):
            return ResultUse.KEPT
        elif not keeps_verdict(node):
            break
    return ResultUse.PROCESSED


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
    if not isinstance(target, ast.Name):
        return
    for statement in source.statements_beside(file, assignment.lineno):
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
    """Whether the result of the call of `function` that `frame` is making will decide something.

    The result of `isclose` may be a node of a graph that is being traced, a lazy array, or on a device. Asking for
    its values would add nodes, compute it, or wait for the device. So the hook asks only where the test does.
    """
    written = spelling.find(Place(frame, frame.f_lineno), function)
    return written is not None and is_needed_at(written.path, frame)
