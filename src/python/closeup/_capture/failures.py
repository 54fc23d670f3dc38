"""Keeps the records that explain a failure."""

from __future__ import annotations

import ast
from types import TracebackType

from . import blame, events, guess_again, source, stack
from .events import guarded
from .guess import record_guess
from .scope import BUSY, SESSION, thread_id
from .stack import Place
from .staging import Record, State
from .trials import ARE_EXPERIMENTS, CURRENT


def is_assertion(error: BaseException | None) -> bool:
    # `pytest.fail` raises `Failed`.
    return isinstance(error, AssertionError) or type(error).__name__ == "Failed"


def is_deliberate(error: BaseException, places: list[Place]) -> bool:
    """Whether it is a verdict, unlike a TypeError that happens to follow a comparison."""
    if is_assertion(error):
        return True
    if not places or places[-1].is_library():
        return False
    statements = source.statements_at(places[-1].file(), places[-1].line)
    return bool(statements) and isinstance(statements[-1], ast.Raise)


def causes_of(error: BaseException, places: list[Place]) -> list[Record]:
    """The records that explain an error, from the surest kind that there is."""
    marked = [Record(State.RAISED, name) for name in blame.marked_records(error)]
    if marked or not is_deliberate(error, places):
        return marked
    own = stack.of_user(places)
    candidates = [each for group in list(SESSION.scope.candidates.values()) for each in group]
    here = [each for each in candidates if each.thread == thread_id() and each.record.exists()]
    related = [each.record for each in here if blame.led_to(each, own)]
    return [record for record in related if record.state is State.RAISED] or related


def guessed(error: BaseException, places: list[Place]) -> list[Record]:
    record = record_guess(places, State.RAISED) if is_deliberate(error, places) else None
    return [] if record is None else [record]


def keep(causes: list[Record]) -> None:
    for record in blame.without_repeats([record for record in dict.fromkeys(causes) if record.exists()]):
        # A worker that outlives a test does not know which one runs now.
        if record.fields()["test"] != SESSION.test_name():
            record.rewrite(test=SESSION.test_name())
        record.move(State.FAILED)


@guarded
def test_failed(error: BaseException | None, traceback: TracebackType | None = None) -> None:
    """Keeps what caused the running test, or the script, to fail."""
    places = stack.along(traceback or getattr(error, "__traceback__", None))
    where = None
    if places:
        site = stack.line_in_test(places, SESSION.scope.function)
        where = f"{SESSION.relative(site.file())}:{site.line}"
    if error is None or is_assertion(error):
        reason = "no clear pair of arrays was found"
    else:
        reason = f"it raised {type(error).__name__}"
    is_crash = error is not None and not is_deliberate(error, places)
    test = SESSION.test_name()
    events.log("failure", test=test, place=where, reason=reason, seed=CURRENT.trial.seed, is_crash=is_crash)
    if error is None:
        return
    if ARE_EXPERIMENTS:
        if not is_crash and not SESSION.scope.has_failed_comparison:
            with BUSY.set():
                guess_again.failed(places)
        return
    with BUSY.set():
        in_workers = [
            each for each in SESSION.scope.staged(State.RAISED) if f"-{thread_id()}-" not in each.name
        ]
        causes = causes_of(error, places) + in_workers
        keep(causes or guessed(error, places))


def failed_between_tests(name: str, error: BaseException | None) -> None:
    """As `test_failed`, for a module that fails while it is collected, or a class while it is set up."""
    before = SESSION.scope.test
    SESSION.scope.test = name
    test_failed(error)
    SESSION.scope.test = before


@guarded
def worker_failed(error: BaseException, *, is_final: bool) -> None:
    """Notes an error that ends a thread, a process or a task. Unless it `is_final`, the test may expect it."""
    if ARE_EXPERIMENTS:
        return
    places = stack.along(error.__traceback__)
    with BUSY.set():
        causes = causes_of(error, places) or guessed(error, places)
        if is_final:
            keep(causes)
            return
        for record in causes:
            if record.exists():
                setattr(error, blame.RECORD_ATTRIBUTE, record.move(State.RAISED).name)
