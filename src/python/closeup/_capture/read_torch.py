"""Reads the arguments of PyTorch's comparisons."""

from __future__ import annotations

import functools
import sys
from typing import Any, Callable

from .._npy import is_array, is_numpy_scalar, is_torch, plain_numbers
from .comparison import Call, Member, complaint, is_sequence, paired, tolerances

# How PyTorch's messages begin when the values are at fault, or the shapes, which closeup sees for itself.
VISIBLE_FAULTS = (
    "tensor-likes are not",
    "scalars are not",
    "values are not",
    "booleans mismatch",
    "attribute 'shape'",
)


def torch() -> Any:
    return sys.modules["torch"]


def are_of_one_type(*sides: Any) -> bool:
    """Lists of numbers are one tensor if they have one type, and so one tolerance."""
    kinds: set[type] = set()
    for side in sides:
        plain = plain_numbers(side)
        if plain is None:
            return False
        kinds.update(map(type, plain.items))
    return len(kinds) <= 1


def as_compared(value: Any) -> Any:
    """PyTorch compares a NumPy scalar as the Python number that it holds."""
    return value.item() if is_numpy_scalar(value) else value


def judged(call: Call, member: Member, compare: Callable[[Any, Any], None]) -> Member:
    """Asks PyTorch about this pair alone, since a test's own `msg` hides which pair failed, and why."""
    message = complaint(compare, member.actual, member.expected) if call.failed else None
    objection = None
    if message is not None:
        first_line = message.strip().partition("\n")[0]
        if not any(fault in first_line.lower() for fault in VISIBLE_FAULTS):
            objection = first_line
    return member._replace(
        expected=as_compared(member.expected),
        actual=as_compared(member.actual),
        failed=message is not None,
        objection=objection,
    )


def assert_close(
    call: Call, /, actual: Any, expected: Any, *, msg: Any = None, **options: Any
) -> list[Member]:
    criteria = tolerances(
        "torch", options.get("atol"), options.get("rtol"), equal_nan=options.get("equal_nan")
    )
    compare = functools.partial(call.function, **options)
    return [
        judged(call, Member(reference, own, criteria, place), compare)
        for place, reference, own in paired(expected, actual, are_of_one_type)
    ]


def tolerance_dtype(side: Any) -> Any:
    """The dtype whose default tolerances `assertEqual` takes. For a Python float, that is f32."""
    if is_array(side):
        return side.dtype if is_torch(side) else getattr(torch(), side.dtype.name, torch().float64)
    plain = plain_numbers(side)
    is_inexact = plain is not None and any(isinstance(as_compared(x), (float, complex)) for x in plain.items)
    return torch().float32 if is_inexact else torch().int64


def beside(value: Any, other: Any) -> Any:
    """`value` as `assertEqual` takes it when it meets `other`."""
    if is_torch(other) and is_sequence(value):
        return torch().as_tensor(value, dtype=other.dtype, device=other.device)
    if is_array(value) and isinstance(as_compared(other), (int, float, complex)):
        return value.item() if all(length == 1 for length in value.shape) else value
    return value


def assert_equal(call: Call, case: Any, /, x: Any, y: Any, msg: Any = None, **options: Any) -> list[Member]:
    compare = functools.partial(call.function, case, **options)
    members = []
    for place, expected, actual in paired(y, x, are_of_one_type):
        rtol, atol = options.get("rtol"), options.get("atol")
        if rtol is None or atol is None:
            defaults = sys.modules["torch.testing._comparison"].default_tolerances
            rtol, atol = defaults(tolerance_dtype(expected), tolerance_dtype(actual))
        equal_nan = options.get("equal_nan", True)
        criteria = tolerances(
            "torch", max(atol, case.precision), max(rtol, case.rel_tol), equal_nan=equal_nan
        )
        member = Member(beside(expected, actual), beside(actual, expected), criteria, place)
        members.append(judged(call, member, compare))
    return members


def allclose(
    _call: Call, /, input: Any, other: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: Any = False
) -> list[Member]:
    expected, actual = torch().broadcast_tensors(other, input)
    return [Member(expected, actual, tolerances("torch", atol, rtol, equal_nan=equal_nan))]


def equal(_call: Call, /, input: Any, other: Any) -> list[Member]:
    return [Member(other, input, tolerances("torch", 0, 0, equal_nan=False))]
