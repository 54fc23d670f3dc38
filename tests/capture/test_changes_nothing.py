"""A test does under capture just what it does alone, and what it does to its process hides no failure."""

import pytest


def test_a_result_that_nobody_asserts_is_not_evaluated(project):
    pytest.importorskip("torch")
    pytest.importorskip("dask")
    project.write("""
        import dask, dask.array as da
        import numpy as np
        import torch
        from torch.fx.experimental.proxy_tensor import make_fx

        X = torch.arange(4.0)

        def masked(a, b):
            close = torch.isclose(a, b)
            return torch.where(close, a, b)

        def everywhere(a, b):
            return a.isclose(b).all()

        def operations(graph):
            return [str(node.target) for node in graph.nodes if node.op.startswith("call")]

        def test_fx():
            assert len(operations(torch.fx.symbolic_trace(masked).graph)) == 2

        def test_make_fx():
            assert not any("all" in name for name in operations(make_fx(masked)(X, X + 1).graph))
            assert str(operations(make_fx(everywhere)(X, X + 1).graph)).count("aten.all") == 1

        def test_device():
            asked = []

            class Remote(torch.Tensor):
                @classmethod
                def __torch_function__(cls, func, types, args=(), kwargs=None):
                    asked.append(func.__name__)
                    return super().__torch_function__(func, types, args, kwargs)

            mask = torch.isclose(X.as_subclass(Remote), X + 1)
            assert mask is not None and asked == ["isclose"]

        def test_dask():
            computed = []
            with dask.config.set(scheduler=lambda *args, **_: computed.append(args)):
                lazy = np.isclose(da.ones(4), 2)
                assert lazy.shape == (4,) and isinstance(np.allclose(da.ones(4), 2), da.Array)
            assert not computed

        def test_kept():
            close = torch.isclose(X * 2, X, atol=1.5)
            print(close.shape)
            assert close.all()

        def test_counted():
            wrong = (~torch.isclose(X * 2, X, atol=2.5)).sum()
            if wrong > 0:
                raise AssertionError

        def test_returned():
            assert everywhere(X * 2, X)

        def test_lazy():
            assert np.isclose(da.ones(4), 2).all()
    """)
    run = project.capture("--all")
    assert "4 failed, 4 passed" in run.stdout
    assert "closeup: warning" not in run.stderr
    assert project.mismatches() == {
        "test_kept": 2,
        "test_counted-guess": 1,
        "test_returned": 3,
        "test_lazy": 4,
    }


def test_each_test_keeps_its_own_children_of_a_fork_server(project):
    project.write("""
        import multiprocessing
        import numpy as np
        import pytest

        def differ(size):
            np.testing.assert_allclose(np.ones(size), 0)

        @pytest.mark.parametrize("size", [1, 2])
        def test_process(size):
            process = multiprocessing.get_context("forkserver").Process(target=differ, args=[size])
            process.start()
            process.join()
            assert process.exitcode == 0
    """)
    assert "2 tests failed, 2 captured" in project.capture().stderr
    assert project.mismatches() == {"test_process-1": 1, "test_process-2": 2}


def test_a_fake_file_system_hides_no_failure(project):
    pytest.importorskip("pyfakefs")
    project.write("""
        import os
        from unittest import mock
        import numpy as np

        def test_faked(fs):
            np.testing.assert_allclose(np.ones(3), 0)

        def test_guessed(fs):
            out, ref = np.ones(2), np.zeros(2)
            assert abs(out - ref).max() < 0.5

        def test_missed(fs):
            assert os.path.exists("/etc")

        def test_nothing_is_written_there(fs):
            before = os.listdir("/")
            same = np.allclose(1, 2)
            assert not same and os.listdir("/") == before

        def test_mocked():
            with mock.patch("builtins.open"), mock.patch("os.rename"):
                np.testing.assert_allclose(np.ones(4), 0)
    """)
    run = project.capture_unchanged()
    assert "4 tests failed, 3 captured" in run.stderr
    assert "missed test_it.py::test_missed" in run.stderr
    assert project.mismatches() == {"test_faked": 3, "test_guessed-guess": 2, "test_mocked": 4}
