"""Which test this process is running, and what has been seen in it."""

from __future__ import annotations

import collections
import os
import sys
import threading
from typing import Any

from . import events, functions, staging
from .blame import Candidate
from .events import guarded
from .staging import Record, State
from .thread_flag import ThreadFlag
from .trials import CURRENT, TEST_VARIABLE

# Set while a target or the hook runs, whose own comparisons are not the test's.
BUSY = ThreadFlag()


def thread_id() -> str:
    """Tells this thread from those of every process."""
    return f"{os.getpid()}.{threading.get_ident()}"


class Scope:
    """One test, or all that a process does outside of tests."""

    def __init__(self, key: str, test: str | None, function: str | None) -> None:
        # Begins the name of each of its records.
        self.key = key
        self.test = test
        self.function = function
        # How many comparisons each line of the test has led to.
        self.visits: collections.Counter[tuple[str, int]] = collections.Counter()
        # How often each call has been false without being asserted.
        self.times_false: collections.Counter[Any] = collections.Counter()
        self.candidates: dict[Any, list[Candidate]] = {}
        self.has_failed_comparison = False
        self.is_skipped = False

    def staged(self, state: State) -> list[Record]:
        """Its records, from every process and thread."""
        return [record for record in staging.records_in(state) if record.name.startswith(f"{self.key}-")]


class Session:
    def __init__(self) -> None:
        # File names are given from here.
        self.root = ""
        self.has_runner = False
        self.join_parent()

    def join_parent(self) -> None:
        """Until it starts a test of its own, a process is part of the test that started it."""
        key, _, test = os.environ.get(TEST_VARIABLE, f"run{CURRENT.trial.run}").partition(" ")
        self.outside = Scope(key, test or None, None)
        self.scope = self.outside

    def relative(self, file: str) -> str:
        prefix = self.root + os.sep
        return file[len(prefix) :] if file.startswith(prefix) else file

    def test_name(self) -> str:
        """Outside of tests, the script is the test."""
        script = getattr(sys.modules.get("__main__"), "__file__", None) or sys.argv[0]
        return self.scope.test or self.relative("python" if script in ("", "-", "-c") else script)

    def is_running_test(self) -> bool:
        return self.scope is not self.outside

    def start_runner(self) -> None:
        if not self.has_runner:
            self.has_runner = True
            events.log("runner")

    @guarded
    def start_test(self, name: str, function: str | None) -> None:
        self.scope = Scope(os.urandom(8).hex(), name, function)
        os.environ[TEST_VARIABLE] = f"{self.scope.key} {name}".replace("\0", "")
        functions.start()

    @guarded
    def finish_test(self) -> None:
        finished = self.scope
        functions.report(finished.test, self.root)
        self.scope = self.outside
        os.environ.pop(TEST_VARIABLE, None)
        if not finished.is_skipped:
            events.log("ran", test=finished.test)
        for record in finished.staged(State.FALSE) + finished.staged(State.RAISED):
            record.remove()


SESSION = Session()
