"""Which run of a test this is: its number, its seed and its shake. The binary chooses them all."""

from __future__ import annotations

import functools
import json
import os
from typing import Any, NamedTuple

# Tells subprocesses which test they belong to.
TEST_VARIABLE = "CLOSEUP_TEST"


class Trial(NamedTuple):
    # The binary knows a run by this number.
    run: int
    seed: int | None
    # The most by which a random float is moved, as a share of itself.
    shake: float
    # Shakes with one pattern move each float the same way, and differ only in how far.
    pattern: int


def from_environment() -> Trial:
    seed = os.environ.get("CLOSEUP_SEED")
    shake = os.environ.get("CLOSEUP_SHAKE")
    run, pattern = (int(os.environ.get(name) or 0) for name in ("CLOSEUP_RUN", "CLOSEUP_PATTERN"))
    return Trial(run, int(seed) if seed else None, float(shake or 0), pattern)


class Current:
    def __init__(self, trial: Trial) -> None:
        self.trial = trial
        # How many arrays have been shaken in it.
        self.shaken = 0

    def set(self, trial: Trial) -> None:
        self.trial = trial
        self.shaken = 0

    def export(self) -> None:
        """Subprocesses, and closeup.h in an extension, are in the same run."""
        trial = self.trial
        os.environ["CLOSEUP_PATTERN"] = str(trial.pattern)
        os.environ["CLOSEUP_RUN"] = str(trial.run)
        os.environ["CLOSEUP_SEED"] = "" if trial.seed is None else str(trial.seed)
        os.environ["CLOSEUP_SHAKE"] = repr(trial.shake) if trial.shake else ""


@functools.lru_cache(maxsize=None)
def plan() -> dict[str, Any]:
    with open(PLAN_FILE, "rb") as file:
        loaded: dict[str, Any] = json.load(file)
    return loaded


def planned_for(test: str) -> list[Trial]:
    """The runs to make of one test. The experiments have none for a test that never failed."""
    entries = plan()["tests"].get(test, plan()["others"])
    return [Trial(**entry) for entry in entries]


FIRST = from_environment()
CURRENT = Current(FIRST)
# A test runner that a test starts is that test's own business.
PLAN_FILE = "" if TEST_VARIABLE in os.environ else os.environ.get("CLOSEUP_PLAN", "")
# Whether these runs are the experiments of `flaky`, in which every comparison is recorded.
ARE_EXPERIMENTS = bool(os.environ.get("CLOSEUP_EXPERIMENTS"))
