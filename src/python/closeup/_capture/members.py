"""Describes the pairs of tensors that an assertion compared, as a record holds them."""

from __future__ import annotations

import math
from typing import Any

from .._npy import Array, as_array, is_torch
from .comparison import Member
from .spelling import Words

# Each member becomes a folder. Past this many, only failing ones are worth one.
MOST_MEMBERS = 1000


def as_json(value: Any) -> Any:
    """JSON has no infinity, and a tolerance file takes numbers as text too."""
    return repr(value) if isinstance(value, float) and not math.isfinite(value) else value


def spelling_within(words: Words, place: tuple[Any, ...]) -> Words:
    """The line to paste for one member of a container compares that member alone."""
    if not place:
        return words
    kept = {"arguments": words.get("arguments", [])}
    if not all(type(key) in (int, str) for key in place):
        return kept
    keys = "".join(f"[{key!r}]" for key in place)
    return {**kept, **{side: f"{words[side]}{keys}" for side in ("actual", "expected") if words.get(side)}}


def is_float8(value: Any) -> bool:
    return is_torch(value) and str(value.dtype).startswith("torch.float8")


def spelling_of(words: Words, member: Member) -> Words:
    """PyTorch allows 8-bit floats no tolerance, so their line to paste widens them."""
    words = spelling_within(words, member.place)
    sides = {"actual": member.actual, "expected": member.expected}
    if not any(map(is_float8, sides.values())):
        return words
    widened = {}
    for side, value in sides.items():
        # The binary widens the one type that a record keeps as it is.
        needs_widening = is_float8(value) and str(value.dtype) != "torch.float8_e5m2"
        text = words.get(side) or side
        widened[side] = f"{text}.float()" if needs_widening and ".float()" not in text else text
    return widened


def describe(members: list[Member], words: Words, failed: bool) -> tuple[list[dict[str, Any]], list[Array]]:
    """The fields and the arrays of each member that holds numbers.

    Raises `ValueError` if the failure lies in none of those, since the rest would open as a pass.
    """
    if len(members) > MOST_MEMBERS:
        members = [member for member in members if not failed or member.failed is not False][:MOST_MEMBERS]
    fields = []
    arrays: list[Array] = []
    problem = "none of its tensors failed"
    for member in members:
        try:
            sides = (as_array(member.expected), as_array(member.actual))
        except ValueError as error:
            if member.failed is not False:
                problem = str(error)
            continue
        arrays += sides
        fields.append(
            {
                "member": ".".join(map(str, member.place)) if member.place else None,
                "failed": member.failed,
                "objection": member.objection if failed else None,
                "criteria": {key: as_json(value) for key, value in member.criteria.items()},
                "call": spelling_of(words, member),
                "sides": [{"dtype": side.code, "shape": side.shape} for side in sides],
            }
        )
    if not fields or (failed and all(each["failed"] is False for each in fields)):
        raise ValueError(problem)
    return fields, arrays
