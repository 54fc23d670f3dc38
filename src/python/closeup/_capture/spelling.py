"""Finds a call in the test's source, so that the line to paste can use the test's own words."""

from __future__ import annotations

import ast
import contextlib
import inspect
import itertools
from collections.abc import Mapping
from typing import Any, Dict, NamedTuple

from . import source, stack, tolerances
from .comparison import Target
from .scope import SESSION
from .stack import Place

# Expressions that need no brackets before `.max()`.
PRIMARIES = (ast.Name, ast.Attribute, ast.Subscript, ast.Call, ast.List, ast.Dict)
# A longer line is a table of values, and nobody wants that printed back.
LONGEST_TEXT = 300
# These have frames of their own, and are part of the line that holds them.
COMPREHENSIONS = ("<genexpr>", "<listcomp>")
# chex compares trees, and any other assertion needs arrays.
FLATTENED_TREE = "np.concatenate([np.ravel(leaf) for leaf in jax.tree_util.tree_leaves({})])"
# What source raises that does not have the expected form.
UNREADABLE = (ValueError, KeyError, AttributeError)

# The keys of `[call]` in `capture.toml`.
Words = Dict[str, Any]
# The words of each stack that has been read, since a suite passes through one line many times. Its code
# is kept too, so that no other takes its `id`.
KNOWN: dict[Any, tuple[Words, list[Any]]] = {}


class SourceCall(NamedTuple):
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


def find(place: Place, name: str) -> SourceCall | None:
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
    return SourceCall(place.file(), named[0]) if len(named) == 1 else None


def find_statement(place: Place) -> SourceCall | None:
    """The call that makes up a whole statement, as that of a library's helper does."""
    for path in source.calls_at(place.file(), place.line):
        if len(path) == 2 and isinstance(path[0], ast.Expr):
            return SourceCall(place.file(), path)
    return None


def arguments(call: ast.Call, parameters: list[str]) -> dict[str, ast.expr]:
    if len(call.args) > len(parameters) or any(isinstance(each, ast.Starred) for each in call.args):
        raise ValueError("the arguments cannot be told apart")
    return {
        **dict(zip(parameters, call.args)),
        **{each.arg: each.value for each in call.keywords if each.arg},
    }


def template(written: SourceCall, parameters: list[str], settings: Mapping[str, str]) -> str | None:
    """The statement with a hole, such as `{atol}`, for each of the parameters in `settings`."""
    statement, call = written.path[0], written.path[-1]
    hides_keywords = any(keyword.arg is None for keyword in call.keywords)
    if not settings or hides_keywords or not isinstance(statement, (ast.Assert, ast.Expr, ast.Assign)):
        return None
    given = arguments(call, parameters)
    holes = tolerances.holes(settings, given)
    positional = list(itertools.takewhile(lambda name: name not in holes, parameters[: len(call.args)]))
    parts = [written.text(given[name]) for name in positional]
    parts += [f"{name}={written.text(given[name])}" for name in given if name not in (*positional, *holes)]
    parts += [f"{name}={{{hole}}}" for name, hole in holes.items()]
    new_call = f"{written.text(call.func)}({', '.join(parts)})"
    if isinstance(statement, ast.Expr) and statement.value is call:
        return new_call
    is_one_line = len(source.lines_of(statement)) == 1
    whole = written.text(statement)
    return whole.replace(written.text(call) if is_one_line else ast.unparse(call), new_call, 1)


def of_tolerances(written: SourceCall, parameters: list[str], settings: Mapping[str, str]) -> Words:
    call = written.path[-1]
    words: Words = {
        "arguments": tolerances.describe(written.file, call, arguments(call, parameters), settings)
    }
    # A statement that is too long to quote can still be patched.
    with contextlib.suppress(*UNREADABLE):
        words["template"] = template(written, parameters, settings)
    return words


def of_sides(written: SourceCall, actual: ast.expr, expected: ast.expr) -> Words:
    with contextlib.suppress(*UNREADABLE):
        return {"actual": written.operand(actual), "expected": written.operand(expected)}
    return {}


def of_approx(written: SourceCall, target: Target) -> Words:
    parameters = ["expected", "rel", "abs", "nan_ok"]
    comparison, call = written.path[-2:]
    if not isinstance(comparison, ast.Compare):
        return {}
    actual = comparison.comparators[0] if comparison.left is call else comparison.left
    sides = of_sides(written, actual, arguments(call, parameters)["expected"])
    return {**of_tolerances(written, parameters, target.tolerances), **sides}


def parameters_of(code: Any) -> list[str]:
    names = code.co_varnames[code.co_posonlyargcount : code.co_argcount]
    return [name for name in names if name not in ("self", "cls")]


def of_call(written: SourceCall, target: Target) -> Words:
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
    sides = of_sides(written, given[parameters[0]], given[parameters[1]])
    return {**of_tolerances(written, explicit, target.tolerances), **sides}


def is_wrapper(place: Place) -> bool:
    """Whether it is a library's function of `*args` and `**kwargs`, which hands them on."""
    code = place.frame.f_code
    return place.is_library() and code.co_argcount == 0 and bool(code.co_flags & inspect.CO_VARKEYWORDS)


def of_helper(caller: Place, inner: list[Place]) -> Words:
    """The words of `caller`'s call of a helper, such as `self.assertAllClose`, which runs in `inner`."""
    # The first frame may be a decorator's.
    calls = ((find(caller, place.function()), place) for place in inner)
    written, helper = next((call for call in calls if call[0]), (find_statement(caller), inner[0]))
    if written is None:
        return {}
    helper = next((place for place in inner[inner.index(helper) :] if not is_wrapper(place)), helper)
    call = written.path[-1]
    parameters = parameters_of(helper.frame.f_code)
    # Those that went into `*args` have no name.
    parameters += [f"argument {place}" for place in range(len(parameters), len(call.args))]
    words = of_tolerances(written, parameters, tolerances.of_helper(helper, arguments(call, parameters)))
    if not helper.is_library() or len(call.args) != 2:
        return words
    actual, expected = call.args
    if parameters[0] in ("expected", "desired"):
        actual, expected = expected, actual
    sides = of_sides(written, actual, expected)
    if helper.module().startswith("chex."):
        sides = {side: FLATTENED_TREE.format(text) for side, text in sides.items()}
    return {**words, **sides}


def of_place(target: Target, places: list[Place]) -> Words:
    """How the first of `places` spelled the call that led to `target`, which the last one made."""
    with contextlib.suppress(*UNREADABLE):
        if len(places) > 1:
            return of_helper(places[0], places[1:])
        written = find(places[0], target.name())
        return of_call(written, target) if written else {}
    return {}


def read_stack(target: Target, places: list[Place]) -> Words:
    """`places` start at the test's own line."""
    while len(places) > 1 and places[1].function() in COMPREHENSIONS:
        places = places[1:]
    own = stack.of_user(places)
    if not own:
        return {}
    at_test = of_place(target, places)
    if own[-1] is places[0]:
        return at_test
    # Other tests share a helper, so its own call is the line to paste only where the test's takes no tolerance.
    in_helper = of_place(target, places[places.index(own[-1]) :])
    own_line = at_test.get("template")
    return {
        **in_helper,
        "template": own_line or in_helper.get("template"),
        "arguments": at_test.get("arguments", []),
    }


def of_stack(target: Target, places: list[Place]) -> Words:
    """How the test spelled the call, as far as that can be read."""
    places = places[places.index(stack.line_in_test(places, SESSION.scope.function)) :]
    spots = ((id(place.frame.f_code), place.frame.f_lasti) for place in places)
    key = (target.module, target.path, *spots)
    if key not in KNOWN:
        KNOWN[key] = read_stack(target, places), [place.frame.f_code for place in places]
    return dict(KNOWN[key][0])
