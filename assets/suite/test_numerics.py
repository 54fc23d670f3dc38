"""A small suite with one tolerance of each kind, to try `closeup audit` on."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

ATOL = 1e-2


def normal(*shape):
    return np.random.default_rng().standard_normal(shape, dtype="f4")


def softmax(x):
    powers = np.exp(x - x.max())
    return powers / powers.sum()


@pytest.mark.parametrize("depth", [16, 64])
def test_matmul(depth):
    a, b = normal(32, depth), normal(depth, 32)
    assert_allclose(a @ b, a.astype("f8") @ b, rtol=1e-2, atol=1e-2)


def test_sum():
    x = normal(256, 500)
    assert_allclose(x.sum(axis=0), x.sum(axis=0, dtype="f8"), rtol=1e-6, atol=2e-5)


def test_softmax():
    x = normal(10_000)
    assert_allclose(softmax(x), softmax(x.astype("f8")), atol=0.1)


def test_tanh():
    x = normal(1000)
    assert_allclose(np.tanh(x), np.tanh(x.astype("f8")), atol=ATOL)


def test_exp():
    x = normal(1000)
    assert_allclose(np.exp(x), np.exp(x.astype("f8")), rtol=2e-6)


def test_transpose():
    x = normal(8, 8)
    assert_array_equal(x.T.T, x)
