"""Each of NumPy's and pytest's ways to assert closeness, with its own tolerance and verdict."""

import pytest

MANY_WAYS = """
    import pickle
    import sys
    import numpy as np
    import numpy.testing as npt
    import pytest
    from numpy import allclose as near
    from numpy.testing import assert_allclose

    E, A = np.array([1.0, 2.0, np.nan]), np.array([1.0, 2.5, np.nan])
    ONES = np.ones(3, "f4")
    STEPS = ONES + np.float32([0, 2, 5]) * np.spacing(ONES)

    def test_positional():
        assert_allclose(A, E, 0.21)

    def test_keywords():
        np.testing.assert_allclose(desired=E, actual=A, atol=1, equal_nan=False)

    def test_allclose():
        assert near(A[:2], E[:2])

    def test_scalar():
        assert_allclose(np.ones((4, 6), "f2")[::2, ::3], 1.5)

    def test_complex():
        assert_allclose(E * 1j, E * -1j)

    def test_long_double():
        assert_allclose(A.astype(np.longdouble), E.astype(">f4"))

    def test_masked():
        assert_allclose(np.ma.array([1.0, 5, 7], mask=[0, 1, 0]), [1, 2, 3])

    def test_array_equal():
        npt.assert_array_equal(A, E)

    def test_large_integers():
        npt.assert_array_equal([2**60 + 1, 5], [2**60, 5])

    def test_equal():
        npt.assert_equal({"same": E, "other": [A, 1]}, {"same": E, "other": [E, 1]})

    def test_zeros():
        npt.assert_equal(0.0, -0.0)

    def test_almost_equal():
        npt.assert_almost_equal(1.02, 1.0, 2)

    def test_array_almost_equal():
        npt.assert_array_almost_equal([1, 1.001, 1.002], ONES, decimal=3)

    def test_on_the_bound():
        npt.assert_array_almost_equal([1.5, 1.4], [0, 0], decimal=0)

    def test_nulp():
        npt.assert_array_almost_equal_nulp(STEPS, ONES, 2)

    def test_complex_nulp():
        npt.assert_array_almost_equal_nulp(STEPS * 1j, ONES * 1j, 2)

    def test_max_ulp():
        npt.assert_array_max_ulp(STEPS, ONES)

    def test_is_equal():
        assert np.array_equal(A, E)

    def test_isclose():
        assert np.isclose(A, E, atol=0.1, equal_nan=True).all()

    def test_all_isclose():
        assert np.all(np.isclose(A[:2], 1))

    def test_approx():
        # NumPy's sum of the two tolerances would pass this.
        assert np.array([1.0, 1.15]) == pytest.approx(np.ones(2), rel=0.1, abs=0.1)

    def test_approx_list():
        assert pytest.approx([1, 2, float("inf")]) == [1, 2.1, float("inf")]

    def test_approx_scalar():
        assert A[:2] == pytest.approx(1, abs=0.5)

    def test_approx_mapping():
        assert {"a": 1.0, "b": 2.0} == pytest.approx({"a": 1.0, "b": 3.0})

    def test_mutated_afterwards():
        actual = np.zeros(5)
        same = np.allclose(actual, np.ones(5))
        actual += 1
        assert same

    def test_python_scalar():
        assert np.allclose(np.float16([0.3001]), 0.2999, rtol=0, atol=2e-4)

    @pytest.mark.parametrize("name", ["a/../b c", "$(x)\\x1b"])
    def test_ids(name):
        assert_allclose([1, 2], [1, 3])

    def test_torch_stays_out():
        assert "torch" not in sys.modules

    def test_identity():
        class Duck:
            def __array_function__(self, func, *_):
                return func is np.allclose

        assert np.allclose(Duck(), 1)
        assert pickle.loads(pickle.dumps(np.isclose)) is np.isclose
        assert type(np.__loader__).__name__ == "SourceFileLoader"
"""
MISMATCHES = {
    "test_positional": 1,
    "test_keywords": 1,
    "test_allclose": 1,
    "test_scalar": 4,
    "test_complex": 2,
    "test_long_double": 1,
    "test_masked": 1,
    "test_array_equal": 1,
    "test_large_integers": 1,
    "test_equal/same": "PASS",
    "test_equal/other.0": 1,
    "test_equal/other.1": "PASS",
    "test_zeros": 0,
    "test_almost_equal": 1,
    "test_array_almost_equal": 1,
    "test_on_the_bound": 1,
    "test_nulp": 1,
    "test_complex_nulp": 1,
    "test_max_ulp": 2,
    "test_is_equal": 2,
    "test_isclose": 1,
    "test_all_isclose": 1,
    "test_approx": 1,
    "test_approx_list": 1,
    "test_approx_scalar": 1,
    "test_approx_mapping/a": "PASS",
    "test_approx_mapping/b": 1,
    "test_mutated_afterwards": 5,
    "test_python_scalar": 1,
    "test_ids-a-b-c": 1,
    "test_ids-x-x1b": 1,
}


@pytest.fixture(scope="module")
def captured(shared_project):
    shared_project.write(MANY_WAYS)
    return shared_project.capture_unchanged("-W", "error")


def test_each_failure_is_saved_with_its_own_verdict(shared_project, captured):
    assert captured.returncode == 1
    assert "28 failed, 2 passed" in captured.stdout
    assert captured.stderr == "closeup: 28 tests failed, 28 captured. Next, run:\n  closeup .closeup\n"
    assert shared_project.mismatches() == MISMATCHES
    assert shared_project.tensors()["test_positional"]["max_abs"]["expected"] == 2.0


def test_each_has_its_own_tolerances(shared_project, captured):
    criteria = shared_project.criteria()
    assert criteria["test_allclose"] == "numpy, atol 1e-8, rtol 1e-5"
    assert criteria["test_array_equal"] == "numpy, atol 0, rtol 0"
    assert criteria["test_almost_equal"] == "numpy, atol 0.015, rtol 0"
    assert criteria["test_approx"] == "polygraphy, atol 0.1, rtol 0.1"
    assert shared_project.tensors()["test_nulp"]["criteria"]["ulps"] == 2


def test_a_folder_of_many_names_each_by_its_test_and_line(shared_project, captured):
    text = shared_project.closeup("check", ".closeup").stdout
    assert "test_it.py::test_allclose at test_it.py:21" in text
    assert "note:" not in text
    (folder,) = (name for name in shared_project.folders() if "test_equal" in name)
    alone = shared_project.closeup("check", f".closeup/{folder}", "-v")
    assert alone.returncode == 1
    assert ", member " in alone.stdout
    assert "assertion  numpy.testing.assert_equal" in alone.stdout


@pytest.mark.parametrize(("plugin", "flag"), [("xdist", "-n2"), ("pytest_forked", "--forked")])
def test_workers_lose_nothing(project, plugin, flag):
    pytest.importorskip(plugin)
    project.write(MANY_WAYS)
    assert "28 tests failed, 28 captured" in project.capture(arguments=[flag]).stderr
    assert project.mismatches() == MISMATCHES
