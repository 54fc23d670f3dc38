"""Reads the arguments of NumPy's comparisons, and of JAX's, which follow them."""

from __future__ import annotations

import sys
from typing import Any

from .comparison import Call, Member, are_plain_numbers, complaint, paired, tolerances

# Above this, NumPy's rule rounds integers, and the standard rule does not.
LARGEST_EXACT_FLOAT = 2**53
PYTHON_NUMBERS = (int, float, complex)


def numpy() -> Any:
    return sys.modules["numpy"]


def unmasked(sides: list[Any], plain: list[Any]) -> list[Any]:
    """Puts zeros on both sides wherever either is masked, since NumPy does not compare those."""
    np = numpy()
    for side in sides:
        if hasattr(side, "_mask") and plain[0].shape == plain[1].shape:
            plain = [np.where(side.mask, np.zeros_like(each), each) for each in plain]
    return plain


def asserted(expected: Any, actual: Any, criteria: dict[str, Any], *, strict: bool = False) -> Member:
    """A pair as `numpy.testing` sees it: only a scalar is broadcast, and under `strict` not even that."""
    np = numpy()
    sides = [np.asanyarray(expected), np.asanyarray(actual)]
    plain = [np.asarray(side) for side in sides]
    objection = None
    if strict and plain[0].dtype != plain[1].dtype:
        objection = f"the dtypes differ: actual is {plain[1].dtype}, and expected is {plain[0].dtype}"
    if not strict and 0 in (plain[0].ndim, plain[1].ndim):
        plain = list(np.broadcast_arrays(*plain))
    expected, actual = unmasked(sides, plain)
    return Member(expected, actual, criteria, objection=objection)


def exactly(member: Member, *, equal_nan: Any) -> Member:
    sides = (member.expected, member.actual)
    are_integers = all(side.dtype.kind in "iu" and side.size for side in sides)
    are_large = are_integers and any(
        max(int(side.max()), -int(side.min())) > LARGEST_EXACT_FLOAT for side in sides
    )
    return member._replace(
        criteria=tolerances("standard" if are_large else "numpy", 0, 0, equal_nan=equal_nan)
    )


def assert_allclose(
    _call: Call,
    /,
    actual: Any,
    desired: Any,
    rtol: Any = 1e-7,
    atol: Any = 0,
    equal_nan: Any = True,
    err_msg: Any = "",
    verbose: Any = True,
    *,
    strict: bool = False,
) -> list[Member]:
    return [asserted(desired, actual, tolerances("numpy", atol, rtol, equal_nan=equal_nan), strict=strict)]


def sides_of(actual: Any, desired: Any, others: dict[str, Any]) -> tuple[Any, Any]:
    """Before NumPy 2, some assertions called their arguments `x` and `y`."""
    return others.get("x", actual), others.get("y", desired)


def assert_array_equal(
    _call: Call, /, actual: Any = None, desired: Any = None, *_: Any, strict: bool = False, **others: Any
) -> list[Member]:
    actual, desired = sides_of(actual, desired, others)
    return [exactly(asserted(desired, actual, {}, strict=strict), equal_nan=True)]


def assert_equal(
    call: Call, /, actual: Any, desired: Any, *_: Any, strict: bool = False, **_others: Any
) -> list[Member]:
    members = []
    for place, expected, own in paired(desired, actual, are_plain_numbers):
        # NumPy does not hand `strict` down into containers.
        member = exactly(asserted(expected, own, {}, strict=strict and not place), equal_nan=True)
        if place:
            failed = call.failed and complaint(call.function, own, expected) is not None
            member = member._replace(place=place, failed=failed)
        members.append(member)
    return members


def assert_almost_equal(
    _call: Call, /, actual: Any, desired: Any, decimal: Any = 7, *_: Any, **_others: Any
) -> list[Member]:
    np = numpy()
    member = asserted(desired, actual, {})
    bound = 1.5 * 10.0**-decimal
    if member.expected.shape == member.actual.shape and member.expected.dtype.kind in "iufc":
        with np.errstate(all="ignore"):
            errors = abs(member.actual - member.expected.astype(np.result_type(member.expected, 1.0)))
            rounded = errors.dtype.type(bound)
            # This assertion fails on its bound, where the rule passes. A round number is kept if it can be.
            if rounded > 0 and np.any(errors == rounded):
                bound = float(np.nextafter(rounded, errors.dtype.type(0)))
    return [member._replace(criteria=tolerances("numpy", bound, 0, equal_nan=True))]


def assert_array_almost_equal(
    call: Call, /, actual: Any = None, desired: Any = None, decimal: Any = 6, *_: Any, **others: Any
) -> list[Member]:
    actual, desired = sides_of(actual, desired, others)
    return assert_almost_equal(call, actual, desired, decimal)


def in_steps(expected: Any, actual: Any, ulps: Any, *, equal_nan: bool) -> Member:
    common = numpy().common_type(expected, actual)
    criteria = {"rule": "ulp", "ulps": int(ulps), "equal-nan": equal_nan}
    return Member(expected.astype(common), actual.astype(common), criteria)


def assert_array_almost_equal_nulp(_call: Call, /, x: Any, y: Any, nulp: Any = 1) -> list[Member]:
    expected, actual = broadcast(y, x)
    return [in_steps(expected, actual, nulp, equal_nan=False)]


def assert_array_max_ulp(_call: Call, /, a: Any, b: Any, maxulp: Any = 1, dtype: Any = None) -> list[Member]:
    return [in_steps(numpy().asarray(b, dtype), numpy().asarray(a, dtype), maxulp, equal_nan=True)]


def broadcast(expected: Any, actual: Any) -> list[Any]:
    """A pair as a ufunc sees it, where a Python number takes the other side's float type."""
    np = numpy()
    sides = [side if type(side) in PYTHON_NUMBERS else np.asanyarray(side) for side in (expected, actual)]
    if any(type(side) in PYTHON_NUMBERS for side in sides):
        common = np.result_type(*sides)
        if common.kind in "fc":
            with np.errstate(all="ignore"):
                sides = [common.type(side) if type(side) in PYTHON_NUMBERS else side for side in sides]
    return unmasked(sides, list(np.broadcast_arrays(*sides)))


def allclose(
    _call: Call, /, a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: Any = False
) -> list[Member]:
    expected, actual = broadcast(b, a)
    return [Member(expected, actual, tolerances("numpy", atol, rtol, equal_nan=equal_nan))]


def array_equal(_call: Call, /, a1: Any, a2: Any, equal_nan: Any = False) -> list[Member]:
    return [exactly(Member(numpy().asarray(a2), numpy().asarray(a1), {}), equal_nan=equal_nan)]
