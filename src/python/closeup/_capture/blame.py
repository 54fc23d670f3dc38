"""Decides which of the comparisons that went wrong in a test made it fail."""

from __future__ import annotations

from types import CodeType
from typing import NamedTuple

from . import source
from .stack import Place
from .staging import Record

# The attribute that ties an error to its record. It is pickled with the error, so it leaves a worker too.
RECORD_ATTRIBUTE = "_closeup_record"


class Candidate(NamedTuple):
    """A record of this process that may turn out to be a failure. It holds no frame, and so no tensor."""

    record: Record
    # The process and the thread.
    thread: str
    # The line that each of the user's functions on the stack was at.
    lines: dict[CodeType, int]
    # The function that compared, if that may have been for its own ends.
    computing: CodeType | None


def marked_records(error: BaseException | None) -> list[str]:
    """The names of the records of this error, of the errors in its group, or of the error behind it."""
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        if RECORD_ATTRIBUTE in vars(error):
            return [vars(error)[RECORD_ATTRIBUTE]]
        if any(kind.__name__ == "BaseExceptionGroup" for kind in type(error).__mro__):
            return [name for inner in getattr(error, "exceptions", ()) for name in marked_records(inner)]
        # A fallback that fails in its own way owes nothing to the assertion that was caught before it.
        is_own_assertion = isinstance(error, AssertionError) and error.__cause__ is None
        error = None if is_own_assertion else error.__cause__ or error.__context__
    return []


def led_to(candidate: Candidate, failure: list[Place]) -> bool:
    """Whether it ran within the failing statement, or in one that the failing statement rests on."""
    shared = [place for place in failure if place.frame.f_code in candidate.lines]
    if candidate.computing and all(place.frame.f_code is not candidate.computing for place in shared):
        return False
    for place in shared:
        line = candidate.lines[place.frame.f_code]
        statements = source.statements_at(place.file(), place.line)
        is_within = line == place.line or (statements and line in source.lines_of(statements[-1]))
        if not is_within:
            return line in source.feeding_lines(place.file(), place.line)
    return bool(shared)


def is_repeat(earlier: Record, later: Record) -> bool:
    if not earlier.has_arrays() or not later.has_arrays():
        return False
    if any(earlier.fields()[key] != later.fields()[key] for key in ("file", "line", "members")):
        return False
    return earlier.checksum_of_arrays() == later.checksum_of_arrays()


def without_repeats(records: list[Record]) -> list[Record]:
    """Some helpers compare once for the verdict, and again for the message."""
    kept: list[Record] = []
    for record in records:
        if not kept or not is_repeat(kept[-1], record):
            kept.append(record)
    return kept
