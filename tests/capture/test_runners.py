"""unittest, scripts, threads, workers and subprocesses, and a hook that never disturbs them."""

import sys

import pytest


def test_unittest(project):
    project.write("""
        import unittest
        import numpy as np

        class Sums(unittest.TestCase):
            def test_true(self):
                self.assertTrue(np.allclose([1, 2], [1, 3]))

            def test_each(self):
                for size in (2, 3):
                    with self.subTest(size=size):
                        np.testing.assert_allclose(np.ones(size), 0)

            def test_less(self):
                out, ref = np.ones(4), np.zeros(4)
                self.assertLess(abs(out - ref).max(), 0.1)

            def test_passes(self):
                self.assertFalse(np.allclose(1, 2))
                self.assertRaises(AssertionError, np.testing.assert_allclose, 1, 2)

            @unittest.expectedFailure
            def test_known(self):
                np.testing.assert_allclose(1, 2)
    """)
    run = project.capture_python("-m", "unittest")
    assert "failures=4, expected failures=1" in run.stderr
    assert "3 tests failed, 3 captured" in run.stderr
    assert project.mismatches() == {
        "test_it-Sums-test_true": 1,
        "test_it-Sums-test_each": 2,
        "test_it-Sums-test_each-2": 3,
        "test_it-Sums-test_less-guess": 4,
    }


@pytest.mark.parametrize(
    ("ending", "name"),
    [
        ("np.testing.assert_allclose(out, ref)", "port-py"),
        ("assert np.allclose(out, ref)", "port-py"),
        ("assert abs(out - ref).max() < 0.1", "port-py-guess"),
        ("if not np.allclose(out, ref): raise SystemExit(1)", "port-py"),
    ],
)
def test_a_script(project, ending, name):
    project.write(f"import numpy as np\nout, ref = np.ones(3), np.zeros(3)\n{ending}\n", "port.py")
    run = project.capture_python("port.py")
    assert run.returncode == 1
    assert project.mismatches() == {name: 3}
    assert project.source_of(name) == ending
    if sys.version_info >= (3, 11):
        assert run.stderr.startswith(project.run(sys.executable, "port.py").stderr)


def test_a_script_that_passes_leaves_only_the_file_that_says_so(project):
    run = project.capture_python("-c", "import numpy as np; print(np.allclose(1, 2))")
    assert (run.returncode, run.stdout, run.stderr) == (0, "False\n", "closeup: 0 tests failed, 0 captured\n")
    assert [path.name for path in project.folder.rglob("*")] == [".closeup", "001-command.toml"]


def test_the_exit_code_is_the_commands(project):
    run = project.closeup("capture", "--", "sh", "-c", "exit 7")
    assert (run.returncode, "ran no Python" in run.stderr) == (7, True)
    assert project.closeup("capture", "--", "no-such-program").returncode == 2
    assert project.folders() == []


def test_threads_workers_and_subprocesses(project):
    project.write("""
        import multiprocessing, os, subprocess, sys, threading
        from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
        import numpy as np
        import pytest

        def differ(size):
            np.testing.assert_allclose(np.ones(size), 0)

        def differ_by_hand(size):
            out, ref = np.ones(size), np.zeros(size)
            assert abs(out - ref).max() < 0.5

        def test_threads():
            # Each thread enters the assertion while all the earlier ones are inside it.
            inside = threading.Semaphore(0)
            leave = threading.Event()

            class Slow:
                def __init__(self, size):
                    self.size = size

                def __array__(self, *_, **__):
                    inside.release()
                    leave.wait()
                    return np.ones(self.size)

            with ThreadPoolExecutor(3) as pool:
                tasks = []
                for size in (1, 2, 3):
                    tasks.append(pool.submit(lambda side: np.testing.assert_allclose(side, 0), Slow(size)))
                    inside.acquire()
                leave.set()
            tasks[0].result()

        def test_lone_thread():
            thread = threading.Thread(target=differ, args=[4])
            thread.start()
            thread.join()

        def test_process():
            process = multiprocessing.get_context("fork").Process(target=differ_by_hand, args=[5])
            process.start()
            process.join()
            assert process.exitcode == 0

        def test_pool():
            with multiprocessing.get_context("fork").Pool(1) as pool:
                pool.map(differ, [6])

        def test_spawned():
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                pool.submit(differ_by_hand, 7).result()

        def test_subprocess():
            subprocess.run([sys.executable, "-c", "import test_it; test_it.differ(8)"], check=True)

        def test_passes_by_expecting_it():
            with ThreadPoolExecutor(1) as pool, pytest.raises(AssertionError):
                pool.submit(differ, 9).result()
            assert subprocess.run([sys.executable, "-c", "import test_it; test_it.differ(9)"]).returncode
    """)
    run = project.capture()
    assert "5 failed, 2 passed" in run.stdout
    assert "5 tests failed, 5 captured, with 8 assertions in all" in run.stderr
    found = sorted((count, name.split("-")[0]) for name, count in project.mismatches().items())
    tests = ["threads"] * 3 + ["lone_thread", "process", "pool", "spawned", "subprocess"]
    assert found == [(size, f"test_{name}") for size, name in enumerate(tests, 1)]


def test_a_crash_and_an_error_in_collection_are_counted(project):
    pytest.importorskip("pytest_forked")
    project.write("import os\ndef test_crash(): os.kill(os.getpid(), 9)")
    project.write("import numpy as np\nnp.testing.assert_allclose(1, 2)", "test_module.py")
    run = project.capture(arguments=["--forked", "--continue-on-collection-errors"])
    assert "missed test_it.py::test_crash: its process crashed" in run.stderr
    assert "2 tests failed, 1 captured" in run.stderr


def test_old_finders_and_other_sitecustomizes_go_on_working(project):
    project.write("import builtins\nbuiltins.CUSTOMISED = True", "custom/sitecustomize.py")
    project.write("""
        import sys

        class Old:
            def find_module(self, name, path=None):
                return None

        sys.meta_path.insert(1, Old())
        import numpy.testing

        assert CUSTOMISED
        numpy.testing.assert_allclose([1, 2], [1, 3])
    """)
    project.capture_python("test_it.py", PYTHONPATH="custom")
    assert project.mismatches() == {"test_it-py": 1}


def test_no_error_in_the_hook_reaches_a_test(project):
    project.write("""
        import os, shutil
        import numpy as np
        import pytest

        def test_without_a_staging_folder():
            shutil.rmtree(os.environ["CLOSEUP_STAGING"] + "/draft")
            pytest.raises(AssertionError, np.testing.assert_allclose, 1, 2)
            assert np.allclose(1, 2) is False

        def test_fails_in_its_own_words():
            np.testing.assert_allclose(1, 2)
    """)
    run = project.capture(PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    assert "1 failed, 1 passed" in run.stdout
    assert "Not equal to tolerance" in run.stdout
    assert "warning: the capture hook failed" in run.stderr
    assert "1 test failed, 0 captured" in run.stderr
