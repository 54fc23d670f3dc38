"""Reads the value of a simple expression in a test's frame, without calling any of the user's code."""

from __future__ import annotations

import ast
import numbers
from typing import Any

from .._npy import is_array
from .stack import Place

# The attributes of an array that give its values again.
VIEWS = ("T", "mT", "real", "imag", "grad", "data")


def is_index(key: Any) -> bool:
    parts = key if isinstance(key, tuple) else (key,)
    return all(
        part is None or part is ... or isinstance(part, (numbers.Integral, str, slice)) for part in parts
    )


def evaluate(node: Any, place: Place) -> Any:
    """The value of a name, or of a part of one. Raises `LookupError` for all that could have an effect."""
    if node is None:
        return None
    if isinstance(node, ast.Constant):
        return node.value
    if isinstance(node, ast.Name):
        variables = place.frame.f_locals
        return variables[node.id] if node.id in variables else place.frame.f_globals[node.id]
    if (
        isinstance(node, ast.UnaryOp)
        and isinstance(node.op, ast.USub)
        and isinstance(node.operand, ast.Constant)
    ):
        return ast.literal_eval(node)
    if isinstance(node, ast.Slice):
        return slice(*(evaluate(part, place) for part in (node.lower, node.upper, node.step)))
    if isinstance(node, ast.Tuple):
        return tuple(evaluate(part, place) for part in node.elts)
    # Python 3.8 wraps its subscripts.
    if type(node).__name__ == "Index":
        return evaluate(node.value, place)
    if type(node).__name__ == "ExtSlice":
        return tuple(evaluate(part, place) for part in node.dims)
    if isinstance(node, ast.Attribute):
        owner = evaluate(node.value, place)
        if is_array(owner) and node.attr in VIEWS:
            return getattr(owner, node.attr)
        return {**vars(type(owner)), **getattr(owner, "__dict__", {})}[node.attr]
    if isinstance(node, ast.Subscript):
        owner, key = evaluate(node.value, place), evaluate(node.slice, place)
        if (is_array(owner) or type(owner) in (list, tuple, dict)) and is_index(key):
            return owner[key]
    raise LookupError
