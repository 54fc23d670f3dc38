"""`capture --seeds`, `--seed` and `--all`."""

import json
import sys

import pytest

NOTES_ITS_DRAWS = """
    import json, random
    import numpy as np, pytest

    @pytest.fixture
    def fresh():
        return []

    def test_it(fresh):
        assert not fresh
        fresh += [random.random(), np.random.rand(), np.random.default_rng().random()]
        with open("draws", "a") as file:
            print(json.dumps(fresh), file=file)
    """


def take_draws(project):
    path = project.folder / "draws"
    draws = [tuple(json.loads(line)) for line in path.read_text().splitlines()]
    path.unlink()
    return draws


def runs_of(project):
    return {path.parent.name: json.loads(path.read_text()) for path in project.folder.rglob("runs.json")}


def test_each_seed_draws_its_own_numbers_and_one_can_be_repeated(project):
    project.write(NOTES_ITS_DRAWS)
    assert "1 passed" in project.capture("--seeds", "4").stdout
    draws = take_draws(project)
    assert len({number for draw in draws for number in draw}) == 12
    project.capture("--seed", "2")
    assert take_draws(project) == [draws[2]]


@pytest.mark.parametrize(
    ("plugin", "arguments", "runs"),
    [("xdist", ["-n", "2"], 3), ("pytest_repeat", ["--count", "2"], 6), ("pytest_forked", ["--forked"], 3)],
)
def test_seeds_under_a_plugin(project, plugin, arguments, runs):
    pytest.importorskip(plugin)
    project.write(NOTES_ITS_DRAWS)
    assert project.capture("--seeds", "3", arguments=arguments).returncode == 0
    draws = take_draws(project)
    assert (len(draws), len(set(draws))) == (runs, runs)


def test_unittest_reruns_with_set_up_and_reports_once(project):
    project.write("""
        import random, unittest
        class Draws(unittest.TestCase):
            def setUp(self):
                assert not hasattr(self, "value")
                self.value = random.random()
            def test_it(self):
                self.assertGreater(self.value, 0.2)
        """)
    run = project.capture_python("-m", "unittest", flags=["--seeds", "4"])
    assert (run.returncode, "Ran 1 test" in run.stderr) == (1, True)
    assert "test_it.Draws.test_it failed on 1 of 4 seeds: 1" in run.stderr


def test_another_command_is_started_for_each_seed(project):
    run = project.closeup("capture", "--seeds", "3", "--", "sh", "-c", 'test "$CLOSEUP_SEED" != 1')
    assert (run.returncode, "failed on 1 of 3 seeds: 1" in run.stderr) == (1, True)


def test_plain_capture_leaves_the_draws_alone(project):
    script = "import numpy as np; print(np.random.default_rng(5).normal(), type(np.random.default_rng()))"
    assert project.capture_python("-c", script).stdout == project.run(sys.executable, "-c", script).stdout


def test_all_keeps_every_figure_and_the_worst_tensors_beside_a_failure(project):
    project.write("""
        import numpy as np, pytest
        @pytest.mark.parametrize("error", [0.25, 0.75, 0.5])
        def test_green(error):
            np.testing.assert_allclose([error], [0.0], atol=1)
        def test_red():
            np.testing.assert_allclose([2.0], [0.0], atol=1)
        """)
    assert project.capture("--all").returncode == 1
    kept = {
        name: sorted((float(run["usage"]["used"]), "number" in run) for run in runs)
        for name, runs in runs_of(project).items()
    }
    assert kept == {
        "001-test_green-0-75-L5": [(0.25, False), (0.5, False), (0.75, True)],
        "001-test_red-L7": [(2.0, True)],
    }


def test_a_capture_says_where_it_came_from_and_nothing_else_of_the_environment(project):
    project.write("import numpy\ndef test_it(): raise KeyError")
    project.capture("--seed", "7", PRIVATE_SETTING="private-value")
    text = (project.folder / ".closeup/001-command.toml").read_text()
    for part in ("pytest", "seed = 7", "numpy = ", "threads = ", "it raised KeyError"):
        assert part in text
    assert "private" not in text.lower()
