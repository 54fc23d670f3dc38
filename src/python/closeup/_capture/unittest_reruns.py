"""Runs each unittest test once for each run in the plan, and reports it once: as its first run that failed."""

from __future__ import annotations

import copy
import functools
from typing import Any

from . import events, runners, seeding, trials
from .scope import SESSION

OUTCOMES = [
    "addError",
    "addExpectedFailure",
    "addFailure",
    "addSkip",
    "addSubTest",
    "addSuccess",
    "addUnexpectedSuccess",
]


def noting_result(module: Any, notes: list[tuple[str, tuple[Any, ...]]]) -> Any:
    """A result that shows nothing, and notes each outcome so that the real one can be told later."""
    result = module.TestResult()

    def note(name: str, *args: Any) -> None:
        notes.append((name, args))
        getattr(module.TestResult, name)(result, *args)

    for name in OUTCOMES:
        setattr(result, name, functools.partial(note, name))
    result.addDuration = lambda *_args: None
    return result


def rerun(module: Any, call: Any, test: Any, result: Any) -> None:
    shown: list[tuple[str, tuple[Any, ...]]] = []
    has_failed = False
    for trial in trials.planned_for(runners.unittest_name(test)):
        notes: list[tuple[str, tuple[Any, ...]]] = []
        own = noting_result(module, notes)
        seeding.begin(trial)
        # `setUp` must find none of the last run's attributes.
        call(copy.copy(test), own)
        if not has_failed:
            shown = notes
            has_failed = not own.wasSuccessful()
    seeding.begin_shared()
    with runners.UNITTEST.repeating.set():
        result.startTest(test)
        for name, args in shown:
            getattr(result, name)(*args)
        result.stopTest(test)


def watch_unittest(module: Any) -> None:
    call = module.TestCase.__call__

    @functools.wraps(call)
    def called(test: Any, *args: Any, **kwargs: Any) -> Any:
        result = args[0] if args else kwargs.get("result")
        if result is None or SESSION.is_running_test():
            return call(test, *args, **kwargs)
        events.log("plan", is_taken=True)
        rerun(module, call, test, result)
        return result

    module.TestCase.__call__ = called
    runners.before(module.TestProgram, "__init__", lambda *_args, **_kwargs: seeding.begin_shared())
