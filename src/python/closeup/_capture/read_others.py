"""Reads the arguments of `pytest.approx`, and of this package's own assertion."""

from __future__ import annotations

import cmath
import sys
from typing import Any

from .._npy import is_array, plain_numbers
from . import read_numpy
from .comparison import Call, Member, are_plain_numbers, paired, tolerances

# approx's defaults.
APPROX_ABS = 1e-12
APPROX_REL = 1e-6


def has_infinity(value: Any) -> bool:
    if is_array(value):
        return value.dtype.kind in "fc" and bool(sys.modules["numpy"].isinf(value).any())
    plain = plain_numbers(value)
    return plain is not None and any(cmath.isinf(item) for item in plain.items)


def approx(call: Call, approx: Any, actual: Any, /) -> list[Member]:
    atol = APPROX_ABS if approx.abs is None else approx.abs
    rtol = approx.rel
    if rtol is None:
        rtol = APPROX_REL if approx.abs is None else 0
    members = []
    for place, expected, own in paired(approx.expected, actual, lambda *_: True):
        failed = None
        if place:
            alone = sys.modules["pytest"].approx(expected, approx.rel, approx.abs, approx.nan_ok)
            failed = call.failed and alone != own
        if is_array(expected) or is_array(own):
            arrays = read_numpy.asserted(expected, own, {})
            expected, own = arrays.expected, arrays.actual
        # approx allows the larger of its two tolerances, as Polygraphy does. But Polygraphy fails equal
        # infinities, and NumPy's sum of the two is the nearest rule that does not.
        rule = "numpy" if not rtol or not atol or has_infinity(expected) else "polygraphy"
        criteria = tolerances(rule, atol, rtol, equal_nan=approx.nan_ok)
        members.append(Member(expected, own, criteria, place, failed))
    return members


def assert_close(_call: Call, /, actual: Any, expected: Any, **options: Any) -> list[Member]:
    criteria = {name.replace("_", "-"): value for name, value in options.items() if value is not None}
    for name, value in criteria.items():
        if not isinstance(value, (bool, int, float, str)):
            raise TypeError(f"a capture folder cannot hold its `{name}`")

    return [
        Member(reference, own, criteria, place)
        for place, reference, own in paired(expected, actual, are_plain_numbers)
    ]
