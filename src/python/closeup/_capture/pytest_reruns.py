"""Runs each pytest test once for each run in the plan, and reports it once: as its first run that failed."""

from __future__ import annotations

import inspect
from collections.abc import Generator
from typing import Any

import pytest
from _pytest.runner import runtestprotocol

from . import events, guess_again, seeding, trials
from .events import guarded
from .scope import SESSION
from .trials import Trial

# The methods that format a failure, which takes far longer than most tests do.
FORMATTERS = ("repr_failure", "_repr_failure_py")


@guarded
def function_name(item: Any) -> str | None:
    code = getattr(inspect.unwrap(getattr(item, "function", object)), "__code__", None)
    # A decorator that hides the function gives the name of its own wrapper.
    return code.co_name if code and code.co_name.startswith("test") else getattr(item, "originalname", None)


def trials_of(item: Any) -> list[Trial]:
    planned = trials.planned_for(item.nodeid)
    parameters = getattr(getattr(item, "callspec", None), "params", {})
    copy = parameters.get("__pytest_repeat_step_number", 0)
    # The copies that pytest-repeat makes of a test take the seeds that follow.
    if trials.ARE_EXPERIMENTS or len(planned) == 1:
        return planned
    return [trial._replace(seed=(trial.seed or 0) + copy * len(planned)) for trial in planned]


def set_seed_of_randomly(config: Any, seed: int | None) -> None:
    """pytest-randomly seeds before each test too, from this option."""
    if hasattr(config.option, "randomly_seed"):
        config.option.randomly_seed = seed


def start_test(item: Any, trial: Trial) -> None:
    if trial.seed is not None:
        set_seed_of_randomly(item.config, trial.seed)
        seeding.begin(trial)
    SESSION.start_test(item.nodeid, function_name(item))


@guarded
def restart_timeout(item: Any) -> None:
    """pytest-timeout's limit is meant for one run."""
    plugin = item.config.pluginmanager.getplugin("timeout")
    if plugin is not None and getattr(item, "cancel_timeout", None):
        item.ihook.pytest_timeout_cancel_timer(item=item)
        item.ihook.pytest_timeout_set_timer(item=item, settings=plugin._get_item_settings(item))


@guarded
def forget_last_run(item: Any) -> None:
    item._report_sections.clear()
    item.user_properties.clear()
    if getattr(item, "cls", None) is not None:
        # pytest makes a new instance of the test's class when it finds none.
        vars(item).pop("_instance", None)
        item._obj = None


def has_failed(reports: list[Any]) -> bool:
    return any(report.failed for report in reports)


class Reruns:
    def __init__(self, config: Any) -> None:
        set_seed_of_randomly(config, seeding.SHARED_SEED)

    def run_once(self, item: Any, trial: Trial, nextitem: Any) -> list[Any]:
        start_test(item, trial)
        guess_again.start()
        try:
            return runtestprotocol(item, log=False, nextitem=nextitem)
        finally:
            guess_again.stop()
            SESSION.finish_test()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: Any, nextitem: Any) -> bool:
        item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
        planned = trials_of(item)
        shown: list[Any] = []
        for trial in planned:
            if shown:
                forget_last_run(item)
                restart_timeout(item)
            if has_failed(shown) or trials.ARE_EXPERIMENTS:
                vars(item).update({name: lambda *_args, **_kwargs: "" for name in FORMATTERS})
            # With its parent as the next test, pytest tears down only what belongs to this one.
            reports = self.run_once(item, trial, nextitem if trial is planned[-1] else item.parent)
            if has_failed(reports) and not has_failed(shown):
                for report in reports:
                    report.sections.append(("closeup", f"This run had the seed {trial.seed}."))
                shown = reports
            elif not shown or (any(report.skipped for report in shown) and not has_failed(shown)):
                shown = reports
        for report in shown:
            item.ihook.pytest_runtest_logreport(report=report)
        item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
        return True

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, None, None]:
        if fixturedef.scope == "function":
            yield
            return
        with seeding.shared():
            yield

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        items[:] = [item for item in items if trials.planned_for(item.nodeid)]
        events.log("planned", runs=sum(len(trials.planned_for(item.nodeid)) for item in items))
