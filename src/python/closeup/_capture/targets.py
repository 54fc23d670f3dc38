"""The functions to watch. TensorFlow's, chex's and SciPy's assertions all end in one of these."""

from __future__ import annotations

from . import read_numpy, read_others, read_torch
from .comparison import Kind, Target

BOTH = {"rtol": "rtol", "atol": "atol"}
APPROX = {"rel": "rtol", "abs": "atol"}
DECIMAL = {"decimal": "decimal"}
TESTING = "numpy.testing"

TARGETS = [
    Target(TESTING, "assert_allclose", Kind.RAISES, read_numpy.assert_allclose, BOTH),
    Target(TESTING, "assert_array_equal", Kind.RAISES, read_numpy.assert_array_equal, {}),
    Target(TESTING, "assert_equal", Kind.RAISES, read_numpy.assert_equal, {}),
    Target(TESTING, "assert_almost_equal", Kind.RAISES, read_numpy.assert_almost_equal, DECIMAL),
    Target(TESTING, "assert_array_almost_equal", Kind.RAISES, read_numpy.assert_array_almost_equal, DECIMAL),
    Target(TESTING, "assert_array_max_ulp", Kind.RAISES, read_numpy.assert_array_max_ulp, {"maxulp": "ulps"}),
    Target(
        TESTING,
        "assert_array_almost_equal_nulp",
        Kind.RAISES,
        read_numpy.assert_array_almost_equal_nulp,
        {"nulp": "ulps"},
    ),
    Target("numpy", "allclose", Kind.RETURNS, read_numpy.allclose, BOTH),
    Target("numpy", "isclose", Kind.ELEMENTWISE, read_numpy.allclose, BOTH),
    Target("numpy", "array_equal", Kind.RETURNS, read_numpy.array_equal, {}),
    Target("jax.numpy", "allclose", Kind.RETURNS, read_numpy.allclose, BOTH),
    Target("jax.numpy", "isclose", Kind.ELEMENTWISE, read_numpy.allclose, BOTH),
    Target("jax.numpy", "array_equal", Kind.RETURNS, read_numpy.array_equal, {}),
    Target("torch.testing", "assert_close", Kind.RAISES, read_torch.assert_close, BOTH),
    Target(
        "torch.testing._internal.common_utils",
        "TestCase.assertEqual",
        Kind.RAISES,
        read_torch.assert_equal,
        BOTH,
    ),
    Target("torch", "allclose", Kind.RETURNS, read_torch.allclose, BOTH),
    Target("torch", "isclose", Kind.ELEMENTWISE, read_torch.allclose, BOTH),
    Target("torch", "equal", Kind.RETURNS, read_torch.equal, {}),
    Target("torch", "Tensor.allclose", Kind.RETURNS, read_torch.allclose, BOTH),
    Target("torch", "Tensor.isclose", Kind.ELEMENTWISE, read_torch.allclose, BOTH),
    Target("torch", "Tensor.equal", Kind.RETURNS, read_torch.equal, {}),
    Target("pytest", "approx", Kind.RETURNS, read_others.approx, APPROX),
    Target("closeup", "assert_close", Kind.RAISES, read_others.assert_close, {}),
]
