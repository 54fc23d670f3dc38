"""The line that `tune` prints is in the test's own words, and it cures the test."""

import json
import re
import sys
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]

SPELLINGS = """
    import numpy as np
    import numpy.testing as npt
    import pytest
    from numpy import allclose as near

    ref = np.random.default_rng(0).normal(size=500).astype("f4")
    out = ref + np.spacing(ref) * np.random.default_rng(1).integers(-3, 4, 500).astype("f4")

    def test_module():
        npt.assert_allclose(out, ref, 1e-9, err_msg="{why}")

    def test_keywords():
        np.testing.assert_allclose(desired=ref, actual=out, rtol=0)

    def test_alias():
        assert near(out * 1, ref, 0, 0, equal_nan=True), "too far"

    def test_isclose():
        assert np.isclose(out, ref, atol=0, rtol=0).all()

    def test_approx():
        assert out == pytest.approx(ref, rel=1e-9)

    def test_ulps():
        npt.assert_array_max_ulp(out, ref)

    def test_no_tolerance():
        npt.assert_array_equal(out + 0, ref[:])

    def test_member():
        both = [{"y": out}, {"y": ref}]
        npt.assert_equal(both[0], both[1])

    def test_guess():
        assert abs(ref - out).max() < 1e-9
"""
PASTED = {
    "test_module": 'npt.assert_allclose(out, ref, err_msg="{why}", rtol=#, atol=#)',
    "test_keywords": "np.testing.assert_allclose(desired=ref, actual=out, rtol=#, atol=#)",
    "test_alias": 'assert near(out * 1, ref, equal_nan=True, rtol=#, atol=#), "too far"',
    "test_isclose": "assert np.isclose(out, ref, rtol=#, atol=#).all()",
    "test_approx": "assert out == pytest.approx(ref, rel=#, abs=#)",
    "test_ulps": "npt.assert_array_max_ulp(out, ref, maxulp=#)",
    "test_no_tolerance": "np.testing.assert_allclose((out + 0), ref[:], rtol=#, atol=#)",
    "test_member/y": "np.testing.assert_allclose(both[0]['y'], both[1]['y'], rtol=#, atol=#)",
    "test_guess-guess": "np.testing.assert_allclose(out, ref, rtol=#, atol=#, equal_nan=False)",
}


def test_each_line_keeps_the_tests_words_and_cures_it(project):
    project.write(SPELLINGS)
    assert "9 failed" in project.capture().stdout
    # An exact assertion gets a tolerance only by force.
    lines = {name: each["snippet"] for name, each in project.tensors("tune", "--force").items()}
    assert {name: re.sub(r"(?<==)\d[\d.e-]*", "#", line) for name, line in lines.items()} == PASTED
    cured = SPELLINGS
    for name, line in lines.items():
        cured = cured.replace(project.source_of(name), line)
    project.write(cured)
    assert "9 passed" in project.pytest().stdout


AWKWARD_SIDES = """
    import chex, jax
    import numpy as np
    import torch

    ref = np.random.default_rng(0).normal(size=500).astype("f4")
    out = ref + np.spacing(ref) * np.random.default_rng(1).integers(-3, 4, 500).astype("f4")
    REF, OUT = torch.tensor(ref), torch.tensor(out, requires_grad=True)

    def test_trees():
        chex.assert_trees_all_close({"w": [out]}, {"w": [ref]}, rtol=1e-9)

    def test_trees_with_defaults():
        chex.assert_trees_all_close({"w": ref.astype("f2").astype("f4")}, {"w": ref})

    def test_equal_trees():
        chex.assert_trees_all_equal({"w": out}, {"w": ref})

    def test_tensor_and_array():
        assert abs(OUT.detach().numpy() - ref).max() < 1e-9

    def test_array_and_narrow_tensor():
        want = REF.bfloat16()
        assert abs(out - want.float().numpy()).max() < 1e-9

    def test_e4m3():
        torch.testing.assert_close(REF.bfloat16().to(torch.float8_e4m3fn), REF.to(torch.float8_e4m3fn))

    def test_e5m2():
        torch.testing.assert_close(REF.bfloat16().to(torch.float8_e5m2), REF.to(torch.float8_e5m2))

    def test_sparse():
        torch.testing.assert_close(OUT.detach().to_sparse(), REF.to_sparse(), rtol=1e-9, atol=0)
"""


def test_lines_for_trees_mixed_sides_float8_and_sparse_tensors_cure_their_tests(project):
    pytest.importorskip("chex")
    pytest.importorskip("torch")
    project.write(AWKWARD_SIDES)
    assert "8 failed" in project.capture().stdout
    cured = AWKWARD_SIDES
    for name, each in project.tensors("tune", "--force").items():
        cured = cured.replace(project.source_of(name), each["snippet"])
    project.write(cured)
    assert "8 passed" in project.pytest().stdout, cured


FLAKY = """
    import itertools, os
    import numpy as np
    import pytest

    @pytest.mark.parametrize("trial", range(int(os.environ.get("TRIALS", 1))))
    def test_sum(trial):
        seed = next(n for n in itertools.count() if not os.path.exists(f"seed{n}"))
        open(f"seed{seed}", "w").close()
        parts = np.random.default_rng(seed).normal(size=(8, 2000))
        expected, actual = parts.sum(0), sum(parts.astype("f2"))
        LINE
"""


def test_a_flaky_test_is_cured_by_the_suggested_line(project):
    project.write(FLAKY.replace("LINE", "np.testing.assert_allclose(actual, expected, rtol=1e-3, atol=5e-3)"))
    run = project.capture("--repeat", "12")
    assert run.returncode == 1
    tuned = json.loads(project.closeup(*run.stderr.split()[-2:], "--json").stdout)["tensors"][0]
    assert tuned["runs"] == 12
    assert 0 < tuned["failing_runs"] < 12
    assert f"{tuned['failing_runs']} of 12 runs failed" in run.stderr
    project.write(FLAKY.replace("LINE", tuned["snippet"]))
    assert "100 passed" in project.run(sys.executable, "-m", "pytest", "-q", TRIALS="100").stdout


@pytest.mark.parametrize(
    "flags",
    [
        "--rule numpy",
        "--rule numpy --ratio 1%",
        "--rule numpy --max-mismatches 3",
        "--rule polygraphy --ratio 1%",
    ],
)
def test_pasted_lines_pass_in_numpy_and_are_tight(project, flags):
    files = [ROOT / "tests/data/samples/flaky-splitk" / name for name in ("expected.npy", "run-03.npy")]
    run = project.closeup("tune", *files, *flags.split(), "--margin", "1", "--json")
    tuned = json.loads(run.stdout)["tensors"][0]
    names = {"np": np, "expected": np.load(files[0]), "actual": np.load(files[1])}
    exec(tuned["snippet"], names)
    written = re.search(r"(?:atol=|\) <= )([\d.e-]+)", tuned["snippet"]).group(1)
    with pytest.raises(AssertionError):
        exec(tuned["snippet"].replace(written, f"0.9 * {written}", 1), names)
