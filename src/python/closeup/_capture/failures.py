"""Keeps the records that explain a failure."""

from __future__ import annotations

import ast
from types import TracebackType

from . import blame, guess_again, source, stack, staging
from .disk import RealPath
from .guess import record_guess
from .scope import SESSION, busy, origin
from .stack import Place
from .staging import Shelf, harmless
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


def causes_of(error: BaseException, places: list[Place]) -> list[RealPath]:
    """The records that explain an error, from the surest kind that there is."""
    marked = [Shelf.RAISED.folder() / name for name in blame.marked_records(error)]
    if marked or not is_deliberate(error, places):
        return marked
    own = stack.of_user(places)
    suspects = [each for group in list(SESSION.scope.suspects.values()) for each in group]
    here = [each for each in suspects if each.origin == origin() and each.record.exists()]
    related = [each.record for each in here if blame.led_to(each, own)]
    return [record for record in related if record.parent == Shelf.RAISED.folder()] or related


def guessed(error: BaseException, places: list[Place]) -> list[RealPath]:
    record = record_guess(places, Shelf.RAISED) if is_deliberate(error, places) else None
    return [] if record is None else [record]


def keep(causes: list[RealPath]) -> None:
    for record in blame.without_repeats([record for record in dict.fromkeys(causes) if record.exists()]):
        # A worker that outlives a test does not know which one runs now.
        if staging.read(record)["test"] != SESSION.test_name():
            staging.rewrite(record, test=SESSION.test_name())
        staging.move(record, Shelf.FAILED)


@harmless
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
    staging.log("failure", test=test, place=where, reason=reason, seed=CURRENT.trial.seed, is_crash=is_crash)
    if error is None:
        return
    if ARE_EXPERIMENTS:
        if not is_crash and not SESSION.scope.has_failed_comparison:
            with busy():
                guess_again.failed(places)
        return
    with busy():
        in_workers = [each for each in SESSION.scope.staged(Shelf.RAISED) if f"-{origin()}-" not in each.name]
        causes = causes_of(error, places) + in_workers
        keep(causes or guessed(error, places))


def failed_between_tests(name: str, error: BaseException | None) -> None:
    """As `test_failed`, for a module that fails while it is collected, or a class while it is set up."""
    before = SESSION.scope.test
    SESSION.scope.test = name
    test_failed(error)
    SESSION.scope.test = before


@harmless
def worker_failed(error: BaseException, *, is_final: bool) -> None:
    """Notes an error that ends a thread, a process or a task. Unless it `is_final`, the test may expect it."""
    if ARE_EXPERIMENTS:
        return
    places = stack.along(error.__traceback__)
    with busy():
        causes = causes_of(error, places) or guessed(error, places)
        if is_final:
            keep(causes)
            return
        for record in causes:
            if record.exists():
                setattr(error, blame.MARK, staging.move(record, Shelf.RAISED).name)
