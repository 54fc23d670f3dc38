"""Finds the pair of arrays behind a failed assertion that no target saw. It never calls the user's code."""

from __future__ import annotations

import ast
import contextlib
import re
from typing import Any, NamedTuple

from .._npy import is_array, is_torch
from . import records, source, stack
from .comparison import Member, tolerances
from .evaluate import evaluate
from .stack import Place
from .staging import Record, State

EXPECTED_NAME = re.compile(r"ref|exp|desired|gold|want|true|truth|target|tgt|correct|baseline", re.IGNORECASE)
# Methods and functions that give an array's values in another type or on another device.
CONVERTING_METHODS = ("float", "double", "cpu", "detach", "numpy", "to", "astype", "contiguous")
CONVERTING_FUNCTIONS = ("asarray", "array")
CONVERSIONS = CONVERTING_METHODS + CONVERTING_FUNCTIONS
COMPARING_FUNCTIONS = re.compile(r"assert|close|equal|cos|corr|mse|snr|dist|diff|err", re.IGNORECASE)
ORDERING_FUNCTIONS = re.compile(r"less|greater", re.IGNORECASE)
# Calls that leave a difference as an absolute error, or find the largest.
ABSOLUTE = {"abs", "absolute", "max", "amax", "item", *CONVERSIONS}
MEASURES = ("abs", "absolute", "max", "amax", "mean", "sum", "norm", "all", "any", "item", "sqrt")
# An assertion on these is not about values.
ATTRIBUTES = ("shape", "dtype", "device", "ndim", "size", "len", "isinstance", "type")


class NamedArray(NamedTuple):
    name: str
    value: Any


class Guess(NamedTuple):
    member: Member
    words: dict[str, str | None]


def converted(node: ast.expr) -> ast.expr:
    """`out`, from `out.float().cpu()` or `np.asarray(out)`."""
    while isinstance(node, ast.Call) and source.name_of(node.func) in CONVERSIONS:
        if isinstance(node.func, ast.Attribute) and node.func.attr not in CONVERTING_FUNCTIONS:
            node = node.func.value
        elif node.args:
            node = node.args[0]
        else:
            break
    return node


def array_at(node: ast.expr, place: Place) -> NamedArray | None:
    node = converted(node)
    try:
        value = evaluate(node, place)
        return NamedArray(source.text_of(place.file(), node), value) if is_array(value) else None
    except (LookupError, TypeError, ValueError):
        return None


def compared_sides(node: ast.AST) -> list[ast.expr]:
    """The two operands, if this node subtracts or compares them."""
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Sub):
        return [node.left, node.right]
    if isinstance(node, ast.Compare) and isinstance(node.ops[0], (ast.Eq, ast.NotEq, ast.Is)):
        return [node.left, node.comparators[0]]
    if isinstance(node, ast.Call) and len(node.args) > 1:
        name = source.name_of(node.func)
        if COMPARING_FUNCTIONS.search(name) and not ORDERING_FUNCTIONS.search(name):
            return node.args[:2]
    return []


def is_pair(arrays: list[NamedArray]) -> bool:
    if len(arrays) != 2 or arrays[0].value is arrays[1].value:
        return False
    left, right = (tuple(found.value.shape) for found in arrays)
    return left == right and left != ()


def deciding_nodes(place: Place) -> list[ast.AST]:
    """The failing statement, and the condition that led to it."""
    statements = source.statements_at(place.file(), place.line)[-1:]
    nodes: list[ast.AST] = [s.test if isinstance(s, ast.Assert) else s for s in statements]
    nodes += [
        each for each in source.conditions_of(place.file(), place.line)[-1:] if isinstance(each, ast.expr)
    ]
    return nodes


def pairs_in(nodes: list[ast.AST], place: Place) -> tuple[list[list[NamedArray]], bool]:
    """The pairs that these nodes compare, and whether they compare an array with something unknown."""
    pairs = {}
    has_half = False
    for node in (inner for outer in nodes for inner in ast.walk(outer)):
        arrays = [found for found in (array_at(side, place) for side in compared_sides(node)) if found]
        if is_pair(arrays):
            pairs[frozenset(found.name for found in arrays)] = arrays
        elif any(tuple(found.value.shape) for found in arrays):
            has_half = True
    return list(pairs.values()), has_half


def local_arrays(place: Place) -> list[NamedArray]:
    # pytest's own variables are no identifiers.
    named = [NamedArray(name, value) for name, value in place.frame.f_locals.items() if name.isidentifier()]
    return [found for found in named if is_array(found.value) and tuple(found.value.shape)]


def pair_in(place: Place) -> list[NamedArray] | None:
    nodes = deciding_nodes(place)
    if any(source.name_of(inner) in ATTRIBUTES for node in nodes[:1] for inner in compared_attributes(node)):
        return None
    seen: set[str] = set()
    # From `assert worst < tol`, go back to `worst = error.max()`, and from there to `error = a - b`.
    while nodes:
        pairs, has_half = pairs_in(nodes, place)
        if pairs or has_half:
            return pairs[0] if len(pairs) == 1 else None
        names = {name for node in nodes for name in source.names_in(node)} - seen
        seen |= names
        nodes = list(source.setters_of(place.file(), place.line, names))
        # An array that the assertion names is a result, and its own inputs are not what is compared.
        nodes = [node for node in nodes if not isinstance(node, ast.Assign) or is_reduction(node.value)]
    local = local_arrays(place)
    return local if is_pair(local) and {found.name for found in local} <= seen else None


def compared_attributes(node: ast.AST) -> list[ast.AST]:
    """What an assertion asks about, as `shape` in `a.shape == b.shape` or `len` in `len(a) == 3`."""
    if isinstance(node, ast.Expr):
        node = node.value
    sides: list[ast.AST] = [*compared_sides(node)] or [node]
    return [side.func if isinstance(side, ast.Call) else side for side in sides]


def is_reduction(value: ast.expr) -> bool:
    """Whether an expression measures a difference, rather than computing one of the sides."""
    if compared_sides(value) or isinstance(value, (ast.Compare, ast.Name)):
        return True
    return any(source.name_of(node) in MEASURES or compared_sides(node) for node in ast.walk(value))


def is_absolute_error(measure: ast.AST, place: Place) -> bool:
    """Whether it is `abs(a - b).max()` in one of its spellings, there or in the variables that it names."""
    parts: list[ast.AST] = []
    nodes = [measure]
    seen: set[str] = set()
    while nodes:
        parts += [part for node in nodes for part in ast.walk(node)]
        if any(isinstance(part, ast.BinOp) for part in parts):
            break
        names = {name for node in nodes for name in source.names_in(node)} - seen
        seen |= names
        nodes = list(source.setters_of(place.file(), place.line, names))
    calls = {source.name_of(part.func) for part in parts if isinstance(part, ast.Call)}
    operators = [type(part.op) for part in parts if isinstance(part, ast.BinOp)]
    return operators == [ast.Sub] and calls <= ABSOLUTE


def absolute_limit(place: Place) -> float:
    """`tol`, from `assert error < tol` or `if error > tol: raise`. Otherwise 0, which fails any difference."""
    for node in deciding_nodes(place):
        for comparison in ast.walk(node):
            if isinstance(comparison, ast.Compare) and is_absolute_error(comparison.left, place):
                with contextlib.suppress(LookupError, TypeError, ValueError):
                    return max(0.0, float(evaluate(comparison.comparators[0], place)))
    return 0.0


def spelled(side: NamedArray, other: Any) -> str:
    """`side`, converted so that one library's assertion takes it beside `other`."""
    if not is_torch(side.value):
        return side.name
    if is_torch(other):
        needs_copy = side.value.device != other.device and side.value.device.type != "cpu"
        return f"{side.name}.cpu()" if needs_copy else side.name
    is_beyond_numpy = str(side.value.dtype).startswith(("torch.bfloat16", "torch.float8"))
    return f"{side.name}{'.float()' if is_beyond_numpy else ''}.numpy(force=True)"


def guess(places: list[Place]) -> Guess | None:
    """`places` are the user's frames in the traceback. The failing one comes last."""
    if not places:
        return None
    place = places[-1]
    pair = pair_in(place)
    if pair is None:
        return None
    actual, expected = pair
    if EXPECTED_NAME.search(actual.name) and not EXPECTED_NAME.search(expected.name):
        actual, expected = expected, actual
    are_tensors = is_torch(actual.value) and is_torch(expected.value)
    criteria = tolerances("torch" if are_tensors else "numpy", absolute_limit(place), 0, equal_nan=False)
    return Guess(
        Member(expected.value, actual.value, criteria),
        {"actual": spelled(actual, expected.value), "expected": spelled(expected, actual.value)},
    )


def record_guess(places: list[Place], state: State) -> Record | None:
    """The record, if the last of the user's lines names a pair of arrays."""
    found = guess(stack.of_user(places))
    if found is None:
        return None
    member, words = found
    return records.stage(state, places, lambda: [member], words, function="assert", guess=True)
