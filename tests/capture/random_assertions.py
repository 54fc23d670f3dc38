"""Random assertions near the edge of their tolerances. `test_never_a_pass.py` runs them under capture."""

import os
import random

import numpy as np
import numpy.testing as npt
import pytest
import torch

DTYPES = ["f2", "f4", "f8", "c8", "c16", "i1", "u1", "i8", "?", "g"]
ODD_VALUES = [0.0, -0.0, np.nan, np.inf, -np.inf, 1e-40, 65504.0, 2.0**60]
FIRST_SEED = int(os.environ.get("FIRST_SEED", "0"))


def draw_pair(pick, tolerance):
    shape = pick.choice([(), (1,), (5,), (2, 3), (0,)])
    size = int(np.prod(shape))
    expected = np.array([pick.choice([1, pick.gauss(0, 3), pick.gauss(0, 100)]) for _ in range(size)], "f8")
    actual = expected.copy()
    if size:
        at = pick.randrange(size)
        edge = pick.choice([0, 0.5, 1 - 1e-7, 1, 1 + 1e-7, 1 + 1e-3, 1.5, 3, 1e4])
        actual[at] += edge * tolerance * pick.choice([1, -1, expected[at]])
        for side in (expected, actual):
            if pick.random() < 0.1:
                side[at] = pick.choice(ODD_VALUES)
    usual = pick.choice(DTYPES)
    sides = []
    for side in (actual, expected):
        dtype = np.dtype(usual if pick.random() < 0.8 else pick.choice(DTYPES))
        sides.append((side * (0.6 + 0.8j) if dtype.kind == "c" else side).astype(dtype).reshape(shape))
    return sides


def disguise(pick, side):
    """The same values, as a list, a scalar, one element or a view."""
    ways = [side] * 6 + [side.tolist(), side[()], side.T.copy().T, side.flat[0] if side.size else side]
    return pick.choice(ways)


def nest(pick, actual, expected, filler):
    key = pick.choice(["a", 0, "", "../x"])
    extra = pick.choice([filler, filler, None, 1.0, "text"])
    return pick.choice(
        [
            (actual, expected),
            ({key: actual, "b": extra}, {key: expected, "b": extra}),
            ([extra, [actual]], [extra, [expected]]),
            ((expected, "one"), (expected, "another")),
        ]
    )


def with_numpy(pick, actual, expected, tolerance):
    near = {"rtol": pick.choice([0, tolerance]), "atol": pick.choice([0, tolerance, np.float64(tolerance)])}
    near["equal_nan"] = pick.random() < 0.5
    strict = {"strict": pick.random() < 0.3} if np.__version__ >= "2" else {}
    decimal = round(-np.log10(tolerance / 1.5))
    a, e = disguise(pick, actual), disguise(pick, expected)
    way = pick.randrange(12)
    if way == 0:
        npt.assert_allclose(a, e, **near, **strict)
    elif way == 1:
        npt.assert_array_equal(a, e, **strict)
    elif way == 2:
        npt.assert_equal(*nest(pick, a, e, np.ones(2)), **strict)
    elif way == 3:
        npt.assert_almost_equal(a, e, decimal)
    elif way == 4:
        npt.assert_array_almost_equal(a, e, decimal)
    elif way == 5:
        npt.assert_array_almost_equal_nulp(actual, expected, pick.choice([1, 2.5, 100]))
    elif way == 6:
        npt.assert_array_max_ulp(actual, expected, pick.choice([1, 100]))
    elif way == 7:
        assert np.allclose(a, e, **near)
    elif way == 8:
        assert np.isclose(a, e, **near).all()
    elif way == 9:
        assert np.array_equal(a, e)
    elif way == 10:
        assert a == pytest.approx(e, pick.choice([None, tolerance]), pick.choice([None, tolerance]))
    else:
        assert np.abs(actual - expected).max() < tolerance


def with_torch(pick, actual, expected, tolerance):
    a, e = torch.from_numpy(actual.copy()), torch.from_numpy(expected.copy())
    if a.is_floating_point() and pick.random() < 0.3:
        a, e = a.bfloat16(), e.bfloat16()
    near = pick.choice([{}, {"rtol": 0, "atol": tolerance}, {"rtol": tolerance, "atol": 0}])
    way = pick.randrange(5)
    if way < 2:
        sides = (a, e) if way == 0 else (disguise(pick, actual), disguise(pick, expected))
        options = {"msg": pick.choice([None, "mine"]), "check_dtype": pick.random() < 0.7}
        torch.testing.assert_close(*nest(pick, *sides, torch.ones(2)), **near, **options)
    elif way == 2:
        assert torch.allclose(a, e, **near)
    elif way == 3:
        assert a.allclose(e, **near)
    else:
        assert torch.equal(a, e)


@pytest.mark.parametrize("seed", range(FIRST_SEED, FIRST_SEED + int(os.environ.get("SEEDS", "400"))))
def test_random(seed):
    pick = random.Random(seed)
    tolerance = pick.choice([1.5e-6, 1.5e-3, 0.15, 1.5])
    compare = pick.choice([with_numpy, with_numpy, with_torch])
    try:
        with np.errstate(all="ignore"):
            compare(pick, *draw_pair(pick, tolerance), tolerance)
    except (TypeError, ValueError, RuntimeError, OverflowError):
        pytest.skip("the library refuses these arguments")
