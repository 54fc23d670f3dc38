"""From `capture --all` to a patch that applies, in a suite that then passes on other seeds."""

import json
from pathlib import Path

import numpy as np
import pytest

SUITE = (Path(__file__).parents[2] / "assets/suite/test_numerics.py").read_text()


def rows_of(project):
    rows = json.loads(project.closeup("audit", ".closeup", "--json").stdout)["assertions"]
    return {row["tests"][0].split("::")[1].split("[")[0]: row for row in rows}


def apply_diff(project):
    (project.folder / "patch.diff").write_text(project.closeup("audit", ".closeup", "--diff").stdout)
    assert project.run("git", "apply", "patch.diff").returncode == 0
    return (project.folder / "test_it.py").read_text()


def test_the_sample_suite_is_ranked_patched_and_then_holds(project):
    project.write(SUITE)
    assert project.capture("--all", "--seeds", "20").returncode == 0
    rows = rows_of(project)
    assert {test: row["status"] for test, row in rows.items()} == {
        "test_sum": "tight",
        "test_softmax": "vacuous",
        "test_matmul": "loose",
        "test_tanh": "loose",
        "test_exp": "ok",
        "test_transpose": "exact",
    }
    assert rows["test_matmul"]["runs"] == 40
    assert rows["test_tanh"]["unpatched"] == "atol is `ATOL`, not a number"
    for each in project.entries("tune"):
        row = rows[each["test"].split("::")[1].split("[")[0]]
        assert each["direction"] == row["direction"]
        assert row["suggested"] is None or row["suggested"].items() <= each["suggested"].items()

    patched = apply_diff(project)
    assert sum(old != new for old, new in zip(SUITE.splitlines(), patched.splitlines())) == 3
    assert "its source has changed" in project.closeup("audit", ".closeup", "--diff").stderr
    assert project.capture("--seeds", "50", "--seed", "1000").returncode == 0


SPELLINGS = """
    import numpy as np
    import pytest
    from helpers import check_close, check_solver

    ref = np.linspace(1, 2, 100)
    out = ref * (1 + 1e-12)

    def test_layout():
        np.testing.assert_allclose(
            out,  # why
            ref,
            rtol = 1e-2,
        )

    def test_positional():
        assert np.allclose(out, ref, 1e-2, 0)

    def test_decimal():
        np.testing.assert_array_almost_equal(out, ref, decimal=2)

    def test_approx():
        assert out == pytest.approx(ref, abs=0.01)

    def test_helper():
        check_close(out, ref, tol=1e-2)

    def test_helpers_default():
        check_close(out, ref)

    def test_solver():
        check_solver(ref, tol=1e-2)

    @pytest.mark.parametrize("atol", [1e-2, 1e-3])
    def test_table(atol):
        np.testing.assert_allclose(out, ref, atol=atol)
"""
HELPERS = """
    import numpy as np

    def check_close(actual, expected, tol=1e-3):
        np.testing.assert_allclose(actual, expected, rtol=tol, atol=tol)

    def solve(x, tol):
        return x + tol * 1e-9

    def check_solver(x, tol):
        np.testing.assert_allclose(solve(x, tol), x, rtol=0, atol=tol)
"""


def test_only_numbers_at_the_tests_own_line_are_patched(project):
    project.write(SPELLINGS)
    project.write(HELPERS, "helpers.py")
    before = (project.folder / "test_it.py").read_text()
    assert project.capture("--all").returncode == 0
    rows = rows_of(project)
    ref = np.linspace(1, 2, 100)
    assert rows["test_layout"]["used"] == pytest.approx(np.max(abs(ref * (1 + 1e-12) - ref) / (1e-2 * ref)))
    assert rows["test_layout"]["catches"] == pytest.approx(1e-2)

    after = apply_diff(project)
    assert "helpers.py" not in (project.folder / "patch.diff").read_text()
    changed = [new.strip() for old, new in zip(before.splitlines(), after.splitlines()) if old != new]
    assert changed == [
        "rtol = 1e-7,",
        "assert np.allclose(out, ref, 1e-7, 0)",
        "np.testing.assert_array_almost_equal(out, ref, decimal=6)",
        "assert out == pytest.approx(ref, abs=2e-7)",
        "check_close(out, ref, tol=2e-7)",
    ]
    assert project.capture("--all").returncode == 0
    assert "test_it.py changed between captures" in project.closeup("audit", ".closeup").stdout


LIBRARY = """
    def prepare(x):
        return x + 0

    def double(x):
        return prepare(x) * 2.002

    def halve(x):
        return prepare(x) / 2
"""
USES = """
    import numpy as np
    import pytest
    from library import double, halve

    x = np.linspace(1, 2, 100)

    @pytest.mark.parametrize("n", [10, 50, 100])
    def test_double(n):
        np.testing.assert_allclose(double(x[:n]), 2 * x[:n])

    def test_both():
        assert double(halve(2.0)) > 0
        assert double(1.0) == 2

    def test_halve():
        np.testing.assert_allclose(halve(x), x / 2)
"""


def test_every_report_names_the_tests_and_what_was_not_captured(project):
    project.write(LIBRARY, "library.py")
    project.write(USES)
    assert project.capture("--all", "--functions").returncode == 1
    for command in ("check", "explain", "tune", "audit"):
        text = project.closeup(command, ".closeup").stdout
        assert "not captured: test_it.py::test_both at test_it.py:14" in text
        assert "captured from: " in text
        assert "test_it.py:10" in text
        assert "not captured: " in project.closeup(command, ".closeup", "--markdown").stdout
        capture = json.loads(project.closeup(command, ".closeup", "--json").stdout)["capture"]
        assert [each["test"] for each in capture["missed"]] == ["test_it.py::test_both"]

    text = project.closeup("explain", ".closeup").stdout
    assert "test_halve" not in text
    assert "double at library.py:5, called by 4 failed tests and 0 that passed" in text
    assert "prepare" not in text
    # What was captured passes under this tolerance, but not all was.
    assert project.closeup("check", ".closeup", "--rtol", "0.1").returncode == 1


def test_a_green_run_passes_every_report(project):
    project.write("def test_nothing(): pass")
    assert project.capture().returncode == 0
    for command in ("check", "explain", "tune"):
        run = project.closeup(command, ".closeup", "--markdown")
        assert (run.returncode, "1 test passed" in run.stdout) == (0, True)
    assert project.closeup("audit", ".closeup").returncode == 0
    assert "capture --all" in project.closeup("audit", ".closeup", "--max-used", "80%").stderr
