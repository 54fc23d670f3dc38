"""Decides whether a call of a target is worth a record, and stages it."""

from __future__ import annotations

from types import FrameType
from typing import Any, NamedTuple

from . import blame, needed, records, source, spelling, stack, staging
from .blame import Suspect
from .comparison import Call, Kind, Member, Target
from .scope import SESSION, origin
from .source import Usage
from .stack import Place
from .staging import Shelf
from .trials import ARE_EXPERIMENTS

# A test may catch many failures of one line, as Hypothesis does while it shrinks. The latest are kept.
MOST_CAUGHT = 20
# A comparison that is false this often without being asserted is part of a computation, and must stay fast.
MOST_FALSE = 200


class Observed(NamedTuple):
    """A call that has ended."""

    target: Target
    function: Any
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    frame: FrameType
    # What it returned, or the `AssertionError` that it raised.
    outcome: Any

    def caller(self) -> Place:
        return Place(self.frame, self.frame.f_lineno)

    def key(self) -> Any:
        """The same for every call from one spot."""
        return self.frame.f_code, self.frame.f_lasti


class Judged(NamedTuple):
    passed: bool
    usage: Usage


def verdict_of(result: Any) -> bool | None:
    """`None` where there is none yet, as while JAX traces a function."""
    if isinstance(result, bool):
        return result
    try:
        return None if "Tracer" in type(result).__name__ else bool(result.all())
    except Exception:  # noqa: BLE001 - each library has its own error for a value that is only symbolic.
        return None


def judge_assertion(call: Observed) -> Judged | None:
    passed = not isinstance(call.outcome, AssertionError)
    if passed and (not staging.KEEP_PASSING or call.caller().is_library_code()):
        return None
    return Judged(passed, Usage.ASSERTED)


def judge_comparison(call: Observed) -> Judged | None:
    """A comparison that returns its verdict may be an assertion, or just a step of a computation."""
    caller = call.caller()
    if call.outcome is True and not staging.KEEP_PASSING:
        return None
    if caller.is_library_code() or SESSION.scope.falsehoods[call.key()] > MOST_FALSE:
        return None
    usage = spelling.usage(spelling.find(caller, call.target.name()))
    is_computing = usage is not Usage.ASSERTED and not caller.is_for_testing()
    if usage is Usage.DENIED or (is_computing and call.target.kind is Kind.ELEMENTWISE):
        return None
    if not needed.is_in_memory(call.outcome) and not needed.is_needed(call.frame, call.target.name()):
        return None
    passed = verdict_of(call.outcome)
    if passed is None or (passed and (is_computing or not staging.KEEP_PASSING)):
        return None
    return Judged(passed, usage)


def remember(call: Observed, suspect: Suspect) -> None:
    """Adds a suspect, and lets go of the oldest ones from the same stack."""
    scope = SESSION.scope
    most = MOST_CAUGHT if call.target.kind is Kind.RAISES else 1
    if suspect.record.parent == Shelf.HELD.folder():
        scope.falsehoods[call.key()] += 1
        # Its later calls go unseen, so this one cannot stand for the last.
        if scope.falsehoods[call.key()] > MOST_FALSE:
            most = 0
    suspects = scope.suspects.setdefault((call.key(), suspect.origin, *suspect.lines.values()), [])
    suspects.append(suspect)
    while len(suspects) > most:
        suspects.pop(0).record.remove()


def note(call: Observed) -> None:
    judged = judge_assertion(call) if call.target.kind is Kind.RAISES else judge_comparison(call)
    if judged is None:
        return
    passed, usage = judged
    places = stack.above(call.frame) or [call.caller()]
    own = stack.of_user(places)
    if not passed and any(source.expects_failure(place.file(), place.line) for place in own):
        return

    def read() -> list[Member]:
        return call.target.read(Call(call.function, not passed), *call.args, **call.kwargs)

    undecided = Shelf.RAISED if usage is Usage.ASSERTED else Shelf.HELD
    # The test may allow some of the elements to be false.
    is_guess = usage is Usage.PROCESSED and call.target.kind is Kind.ELEMENTWISE
    words = spelling.of_stack(call.target, places)
    if usage is Usage.PROCESSED:
        words.pop("template", None)
    shelf = Shelf.SETTLED if passed else undecided
    record = records.stage(shelf, places, read, words, function=call.target.full_name(), guess=is_guess)
    if passed:
        return
    if ARE_EXPERIMENTS:
        SESSION.scope.falsehoods[call.key()] += usage is not Usage.ASSERTED
        SESSION.scope.has_failed_comparison = True
        return
    if isinstance(call.outcome, AssertionError):
        setattr(call.outcome, blame.MARK, record.name)
    is_computing = usage not in (Usage.ASSERTED, Usage.RETURNED) and not call.caller().is_for_testing()
    lines = {place.frame.f_code: place.line for place in own}
    remember(call, Suspect(record, origin(), lines, call.frame.f_code if is_computing else None))
