"""Records a guessed comparison in the experiments of `flaky`, where it is wanted whether or not it fails.

No function sees `assert abs(a - b).max() < tol` pass, so its line is traced. The first replay of a seed shows
which line fails, and the second shows at which pass of a loop.
"""

from __future__ import annotations

import ast
import sys
from types import CodeType, FrameType
from typing import Any

from . import source, stack
from .events import guarded
from .guess import record_guess
from .scope import BUSY, SESSION
from .stack import Place
from .staging import State
from .trials import CURRENT


def deciding_lines(place: Place) -> range:
    """Those of the assertion, or of the condition that leads to a `raise`."""
    statement = source.statements_at(place.file(), place.line)[-1]
    call = statement.value if isinstance(statement, ast.Expr) else None
    is_fail = isinstance(call, ast.Call) and source.name_of(call.func) == "fail"
    conditions = source.conditions_of(place.file(), place.line)
    is_consequence = conditions and (is_fail or isinstance(statement, ast.Raise))
    return source.lines_of(conditions[-1] if is_consequence else statement)


class TracedLine:
    """The line at which one seed of one test fails."""

    def __init__(self, place: Place) -> None:
        self.code: CodeType = place.frame.f_code
        self.line = place.line
        self.deciding = deciding_lines(place)
        self.failing_pass: int | None = None
        self.passes = 0
        self.is_within = False

    def on_call(self, frame: FrameType, _event: str, _argument: Any) -> Any:
        if frame.f_code is not self.code:
            return None
        self.is_within = False
        return self.on_line

    def on_line(self, frame: FrameType, event: str, _argument: Any) -> Any:
        if event == "line":
            was_within = self.is_within
            self.is_within = frame.f_lineno in self.deciding
            if self.is_within and not was_within:
                self.passes += 1
                self.record_if_wanted(frame)
        return self.on_line

    @guarded
    def record_if_wanted(self, frame: FrameType) -> None:
        if self.passes == self.failing_pass:
            with BUSY.set():
                record_guess([*stack.above(frame.f_back), Place(frame, self.line)], State.SETTLED)


TRACED: dict[tuple[str, int | None], TracedLine] = {}


def current_key() -> tuple[str, int | None]:
    return SESSION.test_name(), CURRENT.trial.seed


def start() -> None:
    """Before a run of a test."""
    traced = TRACED.get(current_key())
    if traced is not None:
        traced.passes = 0
        sys.settrace(traced.on_call)


def stop() -> None:
    if current_key() in TRACED:
        sys.settrace(None)


def failed(places: list[Place]) -> None:
    """After an experiment has failed at a line that no target saw."""
    traced = TRACED.get(current_key())
    if traced is not None and traced.failing_pass is not None:
        return
    if record_guess(places, State.RAISED) is None or CURRENT.trial.shake:
        return
    if traced is None:
        TRACED[current_key()] = TracedLine(stack.of_user(places)[-1])
    else:
        traced.failing_pass = traced.passes
