import json
import re
import sys
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]

MANY_WAYS = """
    import sys
    import numpy as np
    import pytest
    from numpy import allclose as near
    from numpy.testing import assert_allclose

    E, A = np.array([1.0, 2.0, np.nan]), np.array([1.0, 2.5, np.nan])

    def test_positional():
        assert_allclose(A, E, 0.21)

    def test_keywords():
        np.testing.assert_allclose(desired=E, actual=A, atol=1, equal_nan=False)

    def test_allclose():
        assert near(A[:2], E[:2])

    def test_false_but_passing():
        assert not np.allclose(A, E)

    def test_scalar():
        assert_allclose(np.ones((4, 6), "f2")[::2, ::3], 1.5)

    def test_mutated_afterwards():
        actual = np.zeros(5)
        same = np.allclose(actual, np.ones(5))
        actual += 1
        assert same

    def test_strict():
        assert_allclose(np.ones(2, "f4"), np.ones(2), strict=True)

    @pytest.mark.parametrize("name", ["a/../b c", "$(x)\\x1b"])
    def test_ids(name):
        assert_allclose([1, 2], [1, 3])

    def test_torch_stays_out():
        assert "torch" not in sys.modules
"""


@pytest.mark.parametrize("arguments", [(), ("-n", "2")])
def test_each_failure_is_saved_with_its_own_criteria(project, arguments):
    project.write(MANY_WAYS)
    run = project.capture(arguments=arguments)
    assert run.returncode == 1
    assert "8 failed, 2 passed" in run.stdout
    assert run.stderr.endswith("closeup .closeup\n")
    seen = {name: (each["passed"], each["mismatches"]) for name, each in project.tensors().items()}
    assert seen == {
        "test_positional": (False, 1),
        "test_keywords": (False, 1),
        "test_allclose": (False, 1),
        "test_scalar": (False, 4),
        "test_mutated_afterwards": (False, 5),
        "test_strict": (False, 0),
        "test_ids-a-b-c": (False, 1),
        "test_ids-x-x1b": (False, 1),
    }
    assert project.tensors()["test_allclose"]["criteria"]["text"] == "numpy, atol 1e-8, rtol 1e-5"
    assert project.tensors()["test_positional"]["max_abs"]["expected"] == 2.0


def test_outcomes_and_messages_stay_as_they_were(project):
    project.write(MANY_WAYS)
    runs = [project.pytest("-W", "error"), project.capture(arguments=("-W", "error"))]
    plain, captured = (re.sub(r"0x[0-9a-f]+|[\d.]+s\b", "", run.stdout) for run in runs)
    assert plain == captured


def test_earlier_captures_stay_and_the_cap_only_warns(project):
    project.write("import numpy as np\ndef test_a(): np.testing.assert_allclose(np.ones(9999), 2)")
    project.capture()
    second = project.capture(PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    assert project.closeup("check", second.stderr.split()[-1]).returncode == 1
    capped = project.capture("--max-size", "400K")
    assert (capped.returncode, "size cap" in capped.stderr, "1 failed" in capped.stdout) == (1, True, True)
    names = sorted(path.name for path in (project.folder / ".closeup").iterdir())
    assert names == ["001-test_a-L2", "002-test_a-L2"]
    assert np.load(project.folder / ".closeup" / names[0] / "expected.npy").tolist() == [2] * 9999


def test_the_exit_code_is_the_commands(project):
    run = project.closeup("capture", "--", sys.executable, "-c", "raise SystemExit(7)")
    assert (run.returncode, "never ran pytest" in run.stderr) == (7, True)
    assert project.closeup("capture", "--", "no-such-program").returncode == 2
    assert not list(project.folder.iterdir())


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
    run = project.capture("--repeat", "20")
    assert run.returncode == 1
    tuned = json.loads(project.closeup(*run.stderr.split()[-2:], "--json").stdout)["tensors"][0]
    assert tuned["runs"] == 20
    assert 0 < tuned["failing_runs"] < 20
    assert f"{tuned['failing_runs']} of 20 runs failed" in run.stderr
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


def test_a_failure_that_hangs_on_rounding_never_opens_as_a_pass(project):
    project.write("""
        import numpy as np

        def test_python_scalar():
            assert np.allclose(np.float16([0.3001]), 0.2999, rtol=0, atol=2e-4)

        def test_numpy_tolerance():
            assert np.allclose(np.float16([1.25]), np.float16([1]), rtol=0, atol=np.float64(0.24999))

        def test_identity():
            class Duck:
                def __array_function__(self, func, *_):
                    return func is np.allclose

            assert np.allclose(Duck(), 1)
    """)
    assert "2 failed, 1 passed" in project.capture().stdout
    seen = {name: (each["passed"], each["mismatches"]) for name, each in project.tensors().items()}
    assert seen == {"test_python_scalar": (False, 1), "test_numpy_tolerance": (False, 0)}
    assert project.closeup("check", ".closeup", "--atol", "0.3").returncode == 0
    assert project.closeup("tune", ".closeup").returncode == 0
