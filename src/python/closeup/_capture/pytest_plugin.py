"""Tells the hook which test pytest is running, and how it ended."""

from __future__ import annotations

import threading
from collections.abc import Generator
from typing import Any

import pytest

from . import events, failures, functions, hook, machine, runners, seeding, trials
from .events import guarded
from .pytest_reruns import Reruns, start_test
from .scope import SESSION

__all__ = [
    "pytest_configure",
    "pytest_exception_interact",
    "pytest_runtest_call",
    "pytest_runtest_logreport",
    "pytest_runtest_makereport",
    "pytest_runtest_protocol",
    "pytest_sessionfinish",
]

RERUNS = "closeup-reruns"


def is_outermost(config: Any) -> bool:
    """A session that a test runs in its own process, as pytester does, is that test's own business."""
    return bool(getattr(config, "_closeup_is_outermost", False))


@guarded
def configure(config: Any) -> None:
    hook.install()
    if not SESSION.is_running_test():
        config._closeup_is_outermost = True
        SESSION.root = str(config.rootpath)
        SESSION.start_runner()
        # pytest-forked runs each test in its own way. The binary then starts pytest once for each run.
        if trials.PLAN_FILE and getattr(config.option, "forked", False):
            events.log("plan", is_taken=False)
        elif trials.PLAN_FILE:
            config.pluginmanager.register(Reruns(config), RERUNS)


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: Any) -> None:
    configure(config)


def pytest_sessionfinish() -> None:
    # A worker of xdist may end without running its exit handlers.
    machine.report()


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol(item: Any) -> Generator[None, None, None]:
    if not is_outermost(item.config):
        yield
        return
    # Another finder may have imported a target unseen.
    hook.watch_loaded()
    if item.config.pluginmanager.has_plugin(RERUNS):
        yield
        return
    start_test(item, trials.FIRST)
    yield
    SESSION.finish_test()


@pytest.hookimpl(hookwrapper=True, trylast=True)
def pytest_runtest_call() -> Generator[None, None, None]:
    # pytest has replaced the hook that was watched.
    own = threading.excepthook
    runners.watch_threads()
    watched = threading.excepthook
    yield
    # To report a failure, pytest calls more of the project.
    functions.stop()
    if threading.excepthook is watched:
        threading.excepthook = own


@guarded
def reported(item: Any, call: Any, outcome: Any) -> None:
    if not is_outermost(item.config):
        return
    SESSION.scope.is_skipped |= outcome.get_result().skipped
    if outcome.get_result().failed:
        failures.test_failed(call.excinfo.value if call.excinfo else None)


# It comes first so as to wrap the others, which turn an expected failure into a pass. It also runs where
# the test ran, which under `--forked` is not where the report is logged.
@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(item: Any, call: Any) -> Generator[None, Any, None]:
    outcome = yield
    reported(item, call, outcome)


def pytest_runtest_logreport(report: Any) -> None:
    # Of a test that took its process down, this is all that is heard.
    if report.failed and report.when not in ("setup", "call", "teardown"):
        events.log("failure", test=report.nodeid, place=None, reason="its process crashed")


def pytest_exception_interact(node: Any, call: Any, report: Any) -> None:
    if report.when == "collect" and is_outermost(node.config):
        failures.failed_between_tests(node.nodeid, call.excinfo.value if call.excinfo else None)


# This module is imported before any of the project's, and before pytest can reject its arguments.
if trials.PLAN_FILE and not SESSION.is_running_test():
    events.log("plan", is_taken=True)
    seeding.begin_shared()
