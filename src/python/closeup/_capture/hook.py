"""Puts the recorders in place, in each module as it is imported."""

from __future__ import annotations

import atexit
import os
import sys
from typing import Any, Callable

from . import events, machine, runners, seeding, trials, unittest_reruns
from .comparison import Target
from .events import guarded
from .imports import ImportWatcher
from .proxy import replace
from .recorder import Recorder
from .scope import SESSION
from .targets import TARGETS


def chosen_watchers() -> dict[str, Callable[[Any], None]]:
    """What to do once each of these modules has been imported. A plain capture leaves the draws alone."""
    watchers = dict(runners.WATCHERS)
    if trials.PLAN_FILE:
        watchers["unittest"] = unittest_reruns.watch_unittest
    if trials.ARE_EXPERIMENTS:
        from . import draws

        watchers.update(draws.WATCHERS)
    return watchers


WATCHERS = chosen_watchers()
SEEDED = set() if trials.FIRST.seed is None else set(seeding.SEEDERS)
MODULES = {target.module for target in TARGETS} | set(WATCHERS) | SEEDED
WATCHED: set[str] = set()


def watch_approx(target: Target) -> None:
    """`approx` only builds an object. Its class's `==` is what compares."""
    module = sys.modules[sys.modules["pytest"].approx.__module__]
    for name, kind in vars(module).items():
        if name.lower() in ("approxnumpy", "approxmapping", "approxsequencelike", "approxscalar"):
            kind.__eq__ = Recorder(kind.__eq__, target)


@guarded
def watch_target(target: Target) -> None:
    if target.module == "pytest":
        watch_approx(target)
    else:
        replace(target.module, target.path, lambda original: Recorder(original, target))


@guarded
def watch(name: str) -> None:
    WATCHED.add(name)
    for target in TARGETS:
        if target.module == name:
            watch_target(target)
    if name in WATCHERS:
        WATCHERS[name](sys.modules[name])
    if name in SEEDED:
        seeding.imported(name)


def watch_loaded() -> None:
    for name in MODULES - WATCHED:
        if sys.modules.get(name) is not None:
            watch(name)


@guarded
def install() -> None:
    """Only the first call does anything."""
    if any(isinstance(finder, ImportWatcher) for finder in sys.meta_path):
        return
    sys.meta_path.insert(0, ImportWatcher(MODULES, watch))
    events.log("started")
    watch_loaded()
    runners.watch_threads()
    atexit.register(machine.report)
    atexit.register(runners.script_ended)
    SESSION.root = os.getcwd()
