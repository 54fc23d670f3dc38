"""Finds the narrowest float type among a test's inputs, which says how fine a shake they can feel."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from typing import Any

from .._npy import is_array
from .events import guarded
from .stack import Place

# The distance between two values at 1.
STEPS = {"bfloat16": 2**-7, "float16": 2**-10, "float32": 2**-23, "float64": 2**-52}
STEPS.update(complex64=STEPS["float32"], complex128=STEPS["float64"])
# A container's first items stand for the rest.
MOST_ITEMS = 64


def within(name: str, value: Any) -> Iterable[Any]:
    """A variable's value, or what it holds directly."""
    if type(value) in (list, tuple):
        return value[:MOST_ITEMS]  # type: ignore[no-any-return]
    if name == "self":
        value = getattr(value, "__dict__", {})
    return itertools.islice(value.values(), MOST_ITEMS) if type(value) is dict else [value]


@guarded
def narrowest_step(places: list[Place]) -> float | None:
    """Of the arrays in the variables of these frames."""
    variables = [variable for place in places for variable in list(place.frame.f_locals.items())]
    arrays = [item for name, value in variables for item in within(name, value) if is_array(item)]
    names = {str(getattr(array, "dtype", "")).rpartition(".")[2] for array in arrays}
    return max((STEPS[name] for name in names & set(STEPS)), default=None)
