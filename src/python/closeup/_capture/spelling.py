"""Finds a call in the test's source, so that the line to paste can use the test's own words."""

from __future__ import annotations

import ast
import contextlib
import itertools
from collections.abc import Mapping
from typing import Any, NamedTuple

from . import source, stack
from .comparison import Target
from .source import Usage
from .stack import Place

# Expressions that need no brackets before `.max()`.
PRIMARIES = (ast.Name, ast.Attribute, ast.Subscript, ast.Call, ast.List, ast.Dict)
# A longer line is a table of values, and nobody wants that printed back.
LONGEST_TEXT = 300


class Written(NamedTuple):
    """A call in a file, as the nodes from its statement down to it."""

    file: str
    path: tuple[Any, ...]

    def text(self, node: ast.expr | ast.stmt) -> str:
        text = source.text_of(self.file, node)
        if len(text) > LONGEST_TEXT:
            raise ValueError("the source is too long to quote")
        return text

    def operand(self, node: ast.expr) -> str:
        return self.text(node) if isinstance(node, PRIMARIES) else f"({self.text(node)})"


def running_column(place: Place) -> int | None:
    """Where the running call ends in its line, which Python knows from 3.11 on."""
    positions = getattr(place.frame.f_code, "co_positions", None)
    if positions is None:
        return None
    # Each instruction has two bytes, and a position that ends with this column.
    position = next(itertools.islice(positions(), place.frame.f_lasti // 2, None))
    column: int | None = position[-1]
    return column


def find(place: Place, name: str) -> Written | None:
    """The call that `place` is making, of a function with this name or imported under another."""

    def is_called(function: ast.expr) -> bool:
        alias = place.frame.f_globals.get(function.id) if isinstance(function, ast.Name) else None
        return name in (source.name_of(function), getattr(alias, "__name__", None))

    paths: list[Any] = list(source.calls_at(place.file(), place.line))
    named = [path for path in paths if is_called(path[-1].func)]
    if len(named) > 1:
        named = [path for path in named if place.line in source.lines_of(path[-1])] or named
    if len(named) > 1:
        column = running_column(place)
        named = [path for path in named if path[-1].end_col_offset == column]
    return Written(place.file(), named[0]) if len(named) == 1 else None


def find_statement(place: Place) -> Written | None:
    """The call that makes up a whole statement, as that of a library's helper does."""
    for path in source.calls_at(place.file(), place.line):
        if len(path) == 2 and isinstance(path[0], ast.Expr):
            return Written(place.file(), path)
    return None


def usage(written: Written | None) -> Usage:
    return Usage.KEPT if written is None else source.usage_of(written.path)


def arguments(call: ast.Call, parameters: list[str]) -> dict[str, ast.expr]:
    if len(call.args) > len(parameters) or any(isinstance(each, ast.Starred) for each in call.args):
        raise ValueError("the arguments cannot be told apart")
    return {
        **dict(zip(parameters, call.args)),
        **{each.arg: each.value for each in call.keywords if each.arg},
    }


def template(written: Written, parameters: list[str], sides: int, holes: Mapping[str, str]) -> str | None:
    """The statement with a hole, such as `{atol}`, for each tolerance. `sides` arguments are tensors."""
    statement, call = written.path[0], written.path[-1]
    hides_keywords = any(keyword.arg is None for keyword in call.keywords)
    if not holes or hides_keywords or not isinstance(statement, (ast.Assert, ast.Expr, ast.Assign)):
        return None
    given = list(arguments(call, parameters).items())
    positional = min(sides, len(call.args))
    parts = [written.text(value) for _, value in given[:positional]]
    parts += [f"{name}={written.text(value)}" for name, value in given[positional:] if name not in holes]
    parts += [f"{name}={{{hole}}}" for name, hole in holes.items()]
    new_call = f"{written.text(call.func)}({', '.join(parts)})"
    if isinstance(statement, ast.Expr) and statement.value is call:
        return new_call
    is_one_line = len(source.lines_of(statement)) == 1
    whole = written.text(statement)
    return whole.replace(written.text(call) if is_one_line else ast.unparse(call), new_call, 1)


def of_approx(written: Written, target: Target) -> dict[str, str | None]:
    parameters = ["expected", "rel", "abs", "nan_ok"]
    comparison, call = written.path[-2:]
    if not isinstance(comparison, ast.Compare):
        return {}
    actual = comparison.comparators[0] if comparison.left is call else comparison.left
    return {
        "template": template(written, parameters, 1, target.tolerances),
        "actual": written.operand(actual),
        "expected": written.operand(arguments(call, parameters)["expected"]),
    }


def parameters_of(code: Any) -> list[str]:
    names = code.co_varnames[code.co_posonlyargcount : code.co_argcount]
    return [name for name in names if name not in ("self", "cls")]


def of_call(written: Written, target: Target) -> dict[str, str | None]:
    """The words of a direct call. Every target takes actual first."""
    if target.module == "pytest":
        return of_approx(written, target)
    call = written.path[-1]
    parameters = parameters_of(target.read.__code__)
    receiver = {}
    if target.path.startswith("Tensor."):
        receiver = {parameters[0]: call.func.value}
    explicit = parameters[len(receiver) :]
    given = {**receiver, **arguments(call, explicit)}
    return {
        "template": template(written, explicit, 2 - len(receiver), target.tolerances),
        "actual": written.operand(given[parameters[0]]),
        "expected": written.operand(given[parameters[1]]),
    }


def of_helper(written: Written, inner: list[Place], target: Target) -> dict[str, str | None]:
    """The words of a call of a library's helper, such as `self.assertAllClose`, that led to `target`."""
    call = written.path[-1]
    if len(call.args) != 2:
        return {}
    # The first frame may be a decorator's.
    named = [place for place in inner if place.function() == source.name_of(call.func)]
    code = (named or inner)[0].frame.f_code
    parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    keywords = {*parameters, *(keyword.arg for keyword in call.keywords)}
    holes = target.tolerances if keywords.issuperset(target.tolerances) else {}
    actual, expected = call.args
    if parameters_of(code)[:1] in (["expected"], ["desired"]):
        actual, expected = expected, actual
    return {
        "template": template(written, ["first", "second"], 2, holes),
        "actual": written.operand(actual),
        "expected": written.operand(expected),
    }


def of_stack(target: Target, places: list[Place]) -> dict[str, str | None]:
    """How the user's innermost frame spelled the call, as far as that can be read."""
    own = stack.of_user(places)
    with contextlib.suppress(ValueError, KeyError, AttributeError):
        if own and own[-1] is places[-1]:
            written = find(own[-1], target.name())
            return of_call(written, target) if written else {}
        if own:
            written = find_statement(own[-1])
            inner = places[places.index(own[-1]) + 1 :]
            return of_helper(written, inner, target) if written else {}
    return {}


def of_member(words: dict[str, str | None], place: tuple[Any, ...]) -> dict[str, str | None]:
    """One member's tolerance says nothing of the others', so its line compares that member alone."""
    if not place:
        return words
    if not all(type(key) in (int, str) for key in place):
        return {}
    keys = "".join(f"[{key!r}]" for key in place)
    return {side: f"{words[side]}{keys}" for side in ("actual", "expected") if words.get(side)}
