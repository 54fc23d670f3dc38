import numpy as np
from numpy.testing import assert_allclose


def test_gelu() -> None:
    x = np.random.randn(4, 8).astype("f4")
    exact = 0.5 * x * (1 + np.tanh(0.7978845608 * (x + 0.044715 * x**3)))
    assert_allclose(x / (1 + np.exp(-1.702 * x)), exact, atol=0.02, rtol=1e-6)


def test_sum() -> None:
    x = np.random.default_rng(0).random((4, 64), "f4")
    assert_allclose(x.sum(1), x.sum(1, dtype="f8"), atol=0.1, rtol=0)


def test_mean() -> None:
    x = np.random.default_rng(0).random((4, 64), "f4")
    assert_allclose(x.mean(1), x.mean(1, dtype="f8"), atol=0.01, rtol=0)
