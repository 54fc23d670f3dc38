"""The size cap, repeated runs, and commands that are stopped."""

import fcntl
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

# Each run takes 160,000 bytes. `FAILING` lists the runs that fail, from 0.
FLAKY = """
    import os
    import numpy as np

    fails = os.environ["CLOSEUP_RUN"] in os.environ["FAILING"]
    np.testing.assert_allclose(np.ones(10000) + fails, 1.0)
"""


def bytes_in(project):
    return sum(path.stat().st_size for path in (project.folder / ".closeup").rglob("*") if path.is_file())


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_earlier_captures_stay_and_the_cap_only_warns(project):
    project.write(FLAKY)
    project.capture_python("test_it.py", FAILING="0")
    second = project.capture_python("test_it.py", FAILING="0")
    assert project.closeup("check", second.stderr.split()[-1]).returncode == 1
    capped = project.capture_python("test_it.py", flags=["--max-size", "400K"], FAILING="0")
    assert capped.returncode == 1
    assert "missed test_it.py at test_it.py:6: the folder would pass its size cap" in capped.stderr
    assert project.folders() == ["001-test_it-py-L6", "002-test_it-py-L6"]
    assert np.load(project.folder / ".closeup/001-test_it-py-L6/expected.npy").tolist() == [1] * 10000


def test_a_failure_evicts_passing_runs_and_the_folder_says_so(project):
    project.write(FLAKY)
    project.capture_python("test_it.py", flags=["--repeat", "4", "--max-size", "400K"], FAILING="3")
    assert [run["passed"] for run in project.entries()] == [True, False]
    assert bytes_in(project) <= 400 * 1024
    assert "2 passing runs could not be saved" in project.closeup("check", ".closeup").stdout


def test_lost_failures_are_counted(project):
    project.write(FLAKY)
    project.capture_python("test_it.py", flags=["--repeat", "3", "--max-size", "200K"], FAILING="12")
    assert [run["passed"] for run in project.entries()] == [False]
    assert "1 failing run and 1 passing run could not be saved" in project.closeup("check", ".closeup").stdout


def test_a_line_that_never_failed_is_no_advice_for_one_that_did(project):
    project.write(FLAKY.replace("+ fails", "") + "    assert not fails\n")
    run = project.capture_python("test_it.py", flags=["--repeat", "2"], FAILING="1")
    assert run.stderr.endswith("closeup: 1 test failed, 0 captured\n")
    assert project.folders() == []
    # With no failure at all, the runs show how much headroom there is.
    run = project.capture_python("test_it.py", flags=["--repeat", "2"], FAILING="")
    assert [run["passed"] for run in project.entries()] == [True, True]


def test_an_objection_spares_the_runs_that_passed(project):
    project.write(
        "import os, numpy\nnumpy.testing.assert_equal(0.0, [0.0, -0.0][int(os.environ['CLOSEUP_RUN'])])"
    )
    project.capture_python("test_it.py", flags=["--repeat", "2"])
    assert [run["passed"] for run in project.entries()] == [True, False]


def test_concurrent_captures_share_the_cap(project):
    # Neither compares before both have started.
    meeting = """
    import os, time
    open(f"ready-{os.getpid()}", "w").close()
    while sum(name.startswith("ready") for name in os.listdir()) < 2:
        time.sleep(0.02)
    """
    project.write(meeting + FLAKY)
    command = [project.binary, "capture", "--max-size", "200K", "--", sys.executable, "test_it.py"]
    both = [
        subprocess.Popen(command, cwd=project.folder, env={**os.environ, "FAILING": "0"}) for _ in range(2)
    ]
    assert [each.wait() for each in both] == [1, 1]
    assert len(project.folders()) == 1
    assert bytes_in(project) <= 200 * 1024


HANGS = """
    import fcntl, os, time
    import numpy as np

    def test_fails():
        np.testing.assert_allclose([1, 2], [1, 3])

    def test_hangs():
        alive = open("alive", "w")
        fcntl.flock(alive, fcntl.LOCK_EX)
        open("hanging", "w").close()
        while not os.path.exists("go"):
            time.sleep(0.02)
"""


@pytest.fixture
def hanging(project):
    """Starts a capture, and returns once its second test hangs."""

    def start(*prefix, shell=()):
        project.write(HANGS)
        command = [*prefix, project.binary, "capture", "--", *shell, *project.pytest_command]
        capture = subprocess.Popen(command, cwd=project.folder, stderr=subprocess.PIPE, text=True)
        wait_for((project.folder / "hanging").exists)
        return capture

    yield start
    (project.folder / "go").touch()


def has_pytest_ended(project):
    with open(project.folder / "alive") as alive:
        try:
            fcntl.flock(alive, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
    return True


@pytest.mark.parametrize(
    ("number", "shell"), [(signal.SIGTERM, ["sh", "-c", '"$@"; true', "sh"]), (signal.SIGHUP, [])]
)
def test_a_signal_stops_pytest_and_keeps_the_captures(project, hanging, number, shell):
    if signal.getsignal(number) == signal.SIG_IGN:
        pytest.skip("these tests run with that signal ignored")
    capture = hanging(shell=shell)
    capture.send_signal(number)
    assert capture.wait() == 128 + number
    wait_for(lambda: has_pytest_ended(project))
    assert "1 test failed, 1 captured" in capture.communicate()[1]
    assert project.folders() == ["001-test_fails-L6"]


def test_nohup_still_protects_the_command(project, hanging):
    capture = hanging("nohup")
    capture.send_signal(signal.SIGHUP)
    (project.folder / "go").touch()
    capture.communicate()
    assert capture.returncode == 1


def test_the_next_capture_clears_what_a_killed_one_left(project, hanging):
    capture = hanging()
    capture.kill()
    (project.folder / "go").touch()
    capture.communicate()
    assert project.folders() == [".unfinished-captures"]
    project.capture()
    assert project.folders() == ["001-test_fails-L6"]
