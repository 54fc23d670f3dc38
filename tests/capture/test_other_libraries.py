"""JAX, chex and TensorFlow, wherever they are installed."""

from importlib.util import find_spec

import pytest


@pytest.mark.skipif(not find_spec("chex"), reason="chex is not installed")
def test_jax_and_chex(project):
    project.write("""
        import chex
        import jax
        import jax.numpy as jnp

        E = jnp.arange(4.0)

        def test_allclose():
            assert jnp.allclose(E * 1.1, E, atol=0.15)

        def test_isclose():
            assert jnp.isclose(E.astype("bfloat16") + 1, E).all()

        def test_equal():
            assert jnp.array_equal(E, -E)

        def test_chex():
            chex.assert_trees_all_close({"w": E + 1}, {"w": E}, rtol=0.4)

        def test_traced():
            assert jax.jit(lambda x: jnp.allclose(x, x))(E)
            assert jax.jit(jnp.allclose)(E, E)
            assert jax.vmap(jnp.isclose)(E, E).all()
    """)
    assert "4 tests failed, 4 captured. " in project.capture_unchanged().stderr
    assert project.mismatches() == {"test_allclose": 2, "test_isclose": 4, "test_equal": 3, "test_chex": 3}
    assert project.source_of("test_chex").startswith("chex.assert_trees_all_close")


@pytest.mark.skipif(not find_spec("tensorflow"), reason="TensorFlow is not installed")
def test_tensorflow(project):
    project.write("""
        import tensorflow as tf

        class Ops(tf.test.TestCase):
            def test_close(self):
                out, ref = tf.range(4.0) * 1.1, tf.range(4.0)
                self.assertAllClose(out, ref, atol=0.15)

            def test_equal(self):
                self.assertAllEqual(tf.range(4), [0, 1, 2, 4])

        tf.test.main()
    """)
    assert "2 tests failed, 2 captured. " in project.capture_python("test_it.py").stderr
    assert project.mismatches() == {"Ops-test_close": 2, "Ops-test_equal": 1}
    assert project.source_of("Ops-test_equal").startswith("self.assertAllEqual")
    template = project.manifest("Ops-test_close")["template"]
    assert template == "self.assertAllClose(out, ref, atol={atol})"
