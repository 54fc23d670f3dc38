"""Learns of failures from unittest, scripts, threads and worker processes. pytest has a plugin instead."""

from __future__ import annotations

import functools
import os
import sys
import threading
from typing import Any, Callable

from . import failures, guess_again, seeding, trials
from .events import guarded
from .scope import SESSION
from .thread_flag import ThreadFlag


def before(owner: Any, name: str, listener: Callable[..., None]) -> None:
    """Has `listener` see the arguments of each call of a method."""
    original = getattr(owner, name)
    guarded_listener = guarded(listener)

    @functools.wraps(original)
    def listened(*args: Any, **kwargs: Any) -> Any:
        guarded_listener(*args, **kwargs)
        return original(*args, **kwargs)

    setattr(owner, name, listened)


def unittest_name(test: Any) -> str:
    return str(test.id()).replace("__main__.", "", 1)


class Unittest:
    """Follows the outermost test. One that runs within another is that test's own business."""

    def __init__(self) -> None:
        self.running: Any = None
        # Set while an outcome is reported a second time.
        self.repeating = ThreadFlag()

    def is_between_tests(self) -> bool:
        return not self.repeating.is_set and not SESSION.is_running_test()

    def start(self, _result: Any, test: Any) -> None:
        if self.is_between_tests():
            self.running = test
            SESSION.start_runner()
            SESSION.start_test(unittest_name(test), getattr(test, "_testMethodName", None))
            guess_again.start()

    def stop(self, _result: Any, test: Any) -> None:
        if test is self.running:
            self.running = None
            guess_again.stop()
            SESSION.finish_test()

    def failed(self, result: Any, test: Any, err: Any) -> None:
        if test is self.running:
            failures.test_failed(err[1], err[2])
        elif self.is_between_tests():
            # `setUpClass` and the like run between tests.
            failures.failed_between_tests(test.id(), err[1])

    def skipped(self, _result: Any, test: Any, _reason: str) -> None:
        if test is self.running:
            SESSION.scope.is_skipped = True

    def subtest_ended(self, result: Any, test: Any, subtest: Any, err: Any) -> None:
        if err is not None:
            self.failed(result, test, err)


UNITTEST = Unittest()


def watch_unittest(module: Any) -> None:
    listener = UNITTEST
    before(module.TestResult, "addSkip", listener.skipped)
    before(module.TestResult, "startTest", listener.start)
    before(module.TestResult, "stopTest", listener.stop)
    before(module.TestResult, "addFailure", listener.failed)
    before(module.TestResult, "addError", listener.failed)
    before(module.TestResult, "addSubTest", listener.subtest_ended)


def own_variables() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name.startswith("CLOSEUP_")}


def process_starts(process: Any) -> None:
    process._config["closeup"] = own_variables()


def process_started(process: Any, *_args: Any, **_kwargs: Any) -> None:
    """A fork server's children have the environment of the test that started the server."""
    variables = process._config.get("closeup")
    if variables and variables != own_variables():
        os.environ.pop(trials.TEST_VARIABLE, None)
        os.environ.update(variables)
        if trials.from_environment() != trials.CURRENT.trial:
            seeding.seed_all(trials.from_environment())
        SESSION.join_parent()


def watch_processes(module: Any) -> None:
    before(module.BaseProcess, "start", process_starts)
    before(module.BaseProcess, "_bootstrap", process_started)
    original = module.BaseProcess.run

    @functools.wraps(original)
    def run(self: Any) -> None:
        try:
            original(self)
        except Exception as error:
            failures.worker_failed(error, is_final=SESSION.scope.test is None)
            raise

    module.BaseProcess.run = run


def task_failed(_self: Any, exc: BaseException, tb: Any) -> None:
    failures.worker_failed(exc, is_final=False)


def watch_pools(module: Any) -> None:
    """A pool's worker wraps an error in one of these just before it sends it to the parent."""
    for name in ("ExceptionWithTraceback", "_ExceptionWithTraceback"):
        if hasattr(module, name):
            before(getattr(module, name), "__init__", task_failed)


def thread_failed(failure: Any) -> None:
    if isinstance(failure.exc_value, Exception):
        failures.worker_failed(failure.exc_value, is_final=True)


def watch_threads() -> None:
    before(threading, "excepthook", thread_failed)


@guarded
def script_ended() -> None:
    """Python keeps the error that ended a script, whichever `sys.excepthook` the script installed."""
    error = getattr(sys, "last_value", None)
    # pytest leaves its last failure there too.
    if not isinstance(error, Exception) or SESSION.has_runner:
        return
    if SESSION.scope.test is None:
        failures.test_failed(error, getattr(sys, "last_traceback", None))
    else:
        failures.worker_failed(error, is_final=False)


# What to do once each of these modules has been imported.
WATCHERS: dict[str, Callable[[Any], None]] = {
    "unittest.result": watch_unittest,
    "multiprocessing.process": watch_processes,
    "multiprocessing.pool": watch_pools,
    "concurrent.futures.process": watch_pools,
}
