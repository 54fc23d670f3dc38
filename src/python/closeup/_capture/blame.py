"""Decides which of the comparisons that went wrong in a test made it fail."""

from __future__ import annotations

from types import CodeType
from typing import NamedTuple

from . import source, staging
from .disk import RealPath
from .stack import Place

# The attribute that ties an error to its record. It is pickled with the error, so it leaves a worker too.
MARK = "_closeup_record"


class Suspect(NamedTuple):
    """A record of this process that may turn out to be a failure. It holds no frame, and so no tensor."""

    record: RealPath
    # The process and the thread.
    origin: str
    # The line that each of the user's functions on the stack was at.
    lines: dict[CodeType, int]
    # The function that compared, if that may have been for its own ends.
    computing: CodeType | None


def marked_records(error: BaseException | None) -> list[str]:
    """The names of the records of this error, of the errors in its group, or of the error behind it."""
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        if MARK in vars(error):
            return [vars(error)[MARK]]
        if any(kind.__name__ == "BaseExceptionGroup" for kind in type(error).__mro__):
            return [name for inner in getattr(error, "exceptions", ()) for name in marked_records(inner)]
        # A fallback that fails in its own way owes nothing to the assertion that was caught before it.
        is_own_assertion = isinstance(error, AssertionError) and error.__cause__ is None
        error = None if is_own_assertion else error.__cause__ or error.__context__
    return []


def led_to(suspect: Suspect, failure: list[Place]) -> bool:
    """Whether it ran within the failing statement, or in one that the failing statement rests on."""
    shared = [place for place in failure if place.frame.f_code in suspect.lines]
    if suspect.computing and all(place.frame.f_code is not suspect.computing for place in shared):
        return False
    for place in shared:
        line = suspect.lines[place.frame.f_code]
        statements = source.statements_at(place.file(), place.line)
        is_within = line == place.line or (statements and line in source.lines_of(statements[-1]))
        if not is_within:
            return line in source.feeding_lines(place.file(), place.line)
    return bool(shared)


def are_alike(left: RealPath, right: RealPath) -> bool:
    if any(staging.read(left)[key] != staging.read(right)[key] for key in ("file", "line", "members")):
        return False
    return staging.checksum_of_arrays(left) == staging.checksum_of_arrays(right)


def without_repeats(records: list[RealPath]) -> list[RealPath]:
    """Some helpers compare once for the verdict, and again for the message."""
    kept: list[RealPath] = []
    for record in records:
        both_have_tensors = kept and staging.size_of(kept[-1]) > 0 and staging.size_of(record) > 0
        if not (both_have_tensors and are_alike(kept[-1], record)):
            kept.append(record)
    return kept
