"""Decides whether a call of a target is worth a record, and stages it."""

from __future__ import annotations

from types import FrameType
from typing import Any, NamedTuple

from . import blame, records, result_use, source, spelling, stack, staging
from .blame import Candidate
from .comparison import Call, Kind, Member, Target
from .result_use import ResultUse
from .scope import SESSION, thread_id
from .stack import Place
from .staging import Record, State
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


class Verdict(NamedTuple):
    passed: bool
    use: ResultUse


def truth_of(result: Any) -> bool | None:
    """`None` where there is none yet, as while JAX traces a function."""
    if isinstance(result, bool):
        return result
    try:
        return None if "Tracer" in type(result).__name__ else bool(result.all())
    except Exception:  # noqa: BLE001 - each library has its own error for a value that is only symbolic.
        return None


def judge_assertion(call: Observed) -> Verdict | None:
    passed = not isinstance(call.outcome, AssertionError)
    if passed and (not staging.KEEP_PASSING or call.caller().is_library_code()):
        return None
    return Verdict(passed, ResultUse.ASSERTED)


def judge_comparison(call: Observed) -> Verdict | None:
    """A comparison that returns its verdict may be an assertion, or just a step of a computation."""
    caller = call.caller()
    if call.outcome is True and not staging.KEEP_PASSING:
        return None
    if caller.is_library_code() or SESSION.scope.times_false[call.key()] > MOST_FALSE:
        return None
    use = result_use.use_of(caller, call.target.name())
    is_computing = use is not ResultUse.ASSERTED and not caller.is_for_testing()
    if use is ResultUse.DENIED or (is_computing and call.target.kind is Kind.ELEMENTWISE):
        return None
    if not result_use.is_in_memory(call.outcome) and not result_use.is_needed(call.frame, call.target.name()):
        return None
    passed = truth_of(call.outcome)
    if passed is None or (passed and (is_computing or not staging.KEEP_PASSING)):
        return None
    return Verdict(passed, use)


def remember(call: Observed, candidate: Candidate) -> None:
    """Adds a candidate, and removes the oldest ones from the same stack."""
    scope = SESSION.scope
    most = MOST_CAUGHT if call.target.kind is Kind.RAISES else 1
    if candidate.record.state is State.FALSE:
        scope.times_false[call.key()] += 1
        # Its later calls go unseen, so this one cannot stand for the last.
        if scope.times_false[call.key()] > MOST_FALSE:
            most = 0
    candidates = scope.candidates.setdefault((call.key(), candidate.thread, *candidate.lines.values()), [])
    candidates.append(candidate)
    while len(candidates) > most:
        candidates.pop(0).record.remove()


def stage(call: Observed, verdict: Verdict, places: list[Place]) -> Record:
    def read() -> list[Member]:
        return call.target.read(Call(call.function, not verdict.passed), *call.args, **call.kwargs)

    if verdict.passed:
        state = State.SETTLED
    elif verdict.use is ResultUse.ASSERTED:
        state = State.RAISED
    else:
        state = State.FALSE
    words = spelling.of_stack(call.target, places)
    if verdict.use is ResultUse.PROCESSED:
        words.pop("template", None)
    # The test may allow some of the elements to be false.
    is_guess = verdict.use is ResultUse.PROCESSED and call.target.kind is Kind.ELEMENTWISE
    return records.stage(state, places, read, words, function=call.target.full_name(), guess=is_guess)


def note_failure(call: Observed, verdict: Verdict) -> None:
    places = stack.above(call.frame) or [call.caller()]
    own = stack.of_user(places)
    if any(source.expects_failure(place.file(), place.line) for place in own):
        return
    record = stage(call, verdict, places)
    if ARE_EXPERIMENTS:
        SESSION.scope.times_false[call.key()] += verdict.use is not ResultUse.ASSERTED
        SESSION.scope.has_failed_comparison = True
        return
    if isinstance(call.outcome, AssertionError):
        setattr(call.outcome, blame.RECORD_ATTRIBUTE, record.name)
    may_be_verdict = verdict.use in (ResultUse.ASSERTED, ResultUse.RETURNED) or call.caller().is_for_testing()
    lines = {place.frame.f_code: place.line for place in own}
    remember(call, Candidate(record, thread_id(), lines, None if may_be_verdict else call.frame.f_code))


def note(call: Observed) -> None:
    verdict = judge_assertion(call) if call.target.kind is Kind.RAISES else judge_comparison(call)
    if verdict is None:
        return
    if verdict.passed:
        # A suite passes very many times, and most of each stack is the test runner's.
        stage(call, verdict, stack.above(call.frame, start=SESSION.scope.function) or [call.caller()])
    else:
        note_failure(call, verdict)
