"""Two tests that fail now and then. One has only a tight tolerance, and the other has found a bug."""

import numpy as np
from numpy.testing import assert_allclose


def layer_norm(x: np.ndarray, epsilon: float = 1e-6) -> np.ndarray:
    centred = x - x.mean(axis=-1, keepdims=True)
    return centred / np.sqrt(x.var(axis=-1, keepdims=True) + epsilon)


def test_linear() -> None:
    x = np.random.randn(8, 256).astype(np.float32)
    weights = np.random.randn(256, 8).astype(np.float32)
    out = (x[:, :, None] * weights).sum(axis=1)
    assert_allclose(out, x.astype(np.float64) @ weights, rtol=1e-6, atol=1e-5)


def test_layer_norm() -> None:
    x = np.random.randn(8, 64).astype(np.float32)
    reference = layer_norm(x.astype(np.float64), epsilon=1e-5)
    assert_allclose(layer_norm(x), reference, rtol=1e-6, atol=1.8e-5)
