"""A capture holds what made the test fail, at the test's own line, and nothing else."""

import re

import numpy as np
import pytest

HELPERS = """
    import numpy as np

    def check(out, ref):
        np.testing.assert_allclose(out, ref)

    def is_near(out, ref):
        return np.allclose(out, ref)

    def own_check(got, want, tol):
        error = np.abs(got - want)
        worst = error.max()
        if worst > tol:
            raise AssertionError(f"off by {worst}")

    def solve(x):
        if np.allclose(x, 0):
            return 0
        return 1
"""
TESTS = """
    import numpy as np
    import pytest
    from helpers import check, is_near, own_check, solve

    E = np.arange(4.0)
    A = E + [0, 0, 1, 2]

    def test_helper():
        check(E, E)
        check(A, E)

    def test_predicate():
        assert is_near(A, E)

    def test_if():
        if not np.allclose(A, E):
            pytest.fail("far")

    def test_reraised():
        try:
            check(A, E)
        except AssertionError as error:
            raise RuntimeError("far") from error

    def test_collected():
        errors = []
        for out in (A, E, E + 1):
            try:
                check(out, E)
            except AssertionError as error:
                errors.append(error)
        assert not errors

    def test_fallback():
        try:
            check(A, E)
        except AssertionError:
            check(A + 1, E)

    def test_after_expected_failures():
        assert not np.allclose(A, E)
        with pytest.raises(AssertionError):
            check(A, E)
        check(E + 1, E)

    def test_max():
        ref, out, other = E, A, -E
        assert np.abs(ref - out).max() < 1.5

    def test_own_helper():
        own_check(A, E, 0.1)

    def test_operator():
        assert (A[1:] == E[1:]).all()

    def test_count():
        assert np.count_nonzero(~np.isclose(A, E)) <= 1

    def test_cosine():
        out, ref = A, E
        assert out @ ref / np.linalg.norm(out) / np.linalg.norm(ref) > 0.9999

    def test_missed_unrelated():
        if np.allclose(A, E):
            print("close")
        pytest.raises(AssertionError, check, A, E)
        assert solve(A) == 0

    def test_missed_input():
        x, ref = A, E
        assert np.abs(np.sqrt(x) - ref).max() < 0.1

    def test_missed_shape():
        out, ref = A, E
        assert out.shape == (5,)

    def test_missed_tolerances():
        assert np.allclose(A, E, atol=E / 10)

    def test_missed_error():
        np.allclose(A, E) + None

    def test_passes_by_raising():
        with pytest.raises(AssertionError):
            check(A, E)
        pytest.raises(AssertionError, check, A, E)

    def test_passes_after_a_long_search():
        x = 0
        while not np.allclose(x, 1000):
            x += 1

    @pytest.mark.xfail
    def test_expected_to_fail():
        check(A, E)
"""


@pytest.fixture(scope="module")
def captured(shared_project):
    shared_project.write(HELPERS, "helpers.py")
    shared_project.write(TESTS)
    return shared_project.capture_unchanged()


def test_only_causes_are_saved_and_guesses_are_marked(shared_project, captured):
    assert shared_project.mismatches() == {
        "test_helper": 2,
        "test_predicate": 2,
        "test_if": 2,
        "test_reraised": 2,
        "test_collected": 2,
        "test_collected-2": 4,
        "test_fallback": 4,
        "test_after_expected_failures": 4,
        "test_max-guess": 1,
        "test_own_helper-guess": 2,
        "test_operator-guess": 2,
        "test_count-guess": 2,
        "test_cosine-guess": 2,
    }
    assert shared_project.tensors()["test_max-guess"]["max_abs"]["expected"] == 3
    assert shared_project.criteria()["test_own_helper-guess"] == "numpy, atol 0.1, rtol 0"
    assert shared_project.criteria()["test_cosine-guess"] == "numpy, atol 0, rtol 0"
    assert "It is a guess" in shared_project.closeup("check", *shared_project.folder.glob("*/*max*")).stdout


def test_the_line_is_the_tests_own(shared_project, captured):
    assert shared_project.source_of("test_helper") == "check(A, E)"
    assert shared_project.manifest("test_helper")["helper"] == "helpers.py:5"
    assert shared_project.source_of("test_own_helper-guess") == "own_check(A, E, 0.1)"


def test_the_summary_names_what_was_missed(captured):
    assert dict(
        re.findall(r"missed test_it.py::test_missed_(\w+) at test_it.py:\d+: (.*)", captured.stderr)
    ) == {
        "unrelated": "no clear pair of arrays was found",
        "input": "no clear pair of arrays was found",
        "shape": "no clear pair of arrays was found",
        "tolerances": "atol is an array, and closeup takes one number",
        "error": "it raised TypeError",
    }
    assert "17 tests failed, 12 captured, with 13 assertions in all. Next" in captured.stderr


@pytest.mark.skipif(np.__version__ < "2", reason="`strict` and these rules of promotion came with NumPy 2")
def test_what_the_values_do_not_show_still_fails_for_its_own_reason(project):
    project.write("""
        import numpy as np

        def test_shape():
            np.testing.assert_allclose(np.ones(3), 1.0, strict=True)

        def test_dtype():
            np.testing.assert_array_equal(np.ones(2, "f4"), np.ones(2), strict=True)

        def test_rounding():
            assert np.allclose(np.float16([1.25]), np.float16([1]), rtol=0, atol=np.float64(0.24999))
    """)
    project.capture()
    assert project.mismatches() == {"test_shape": 0, "test_dtype": 0, "test_rounding": 0}
    assert project.tensors()["test_shape"]["status"] == "shape-mismatch"
    assert "disputed" not in project.manifest("test_shape")
    assert "float32" in project.manifest("test_dtype")["objection"]
    assert project.manifest("test_rounding")["disputed"] == [1]
    assert project.closeup("check", ".closeup", "--only", "*rounding*", "--atol", "0.3").returncode == 0
    assert project.closeup("tune", ".closeup", "--only", "*rounding*", "--force").returncode == 0
