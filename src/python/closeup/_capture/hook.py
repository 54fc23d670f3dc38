"""Puts the stand-ins in place, in each module as it is imported."""

from __future__ import annotations

import atexit
import functools
import os
import sys
from typing import Any

from . import runners, staging
from .comparison import Target
from .imports import ImportWatcher
from .scope import SESSION
from .staging import harmless
from .stand_in import StandIn
from .targets import TARGETS

MODULES = {target.module for target in TARGETS} | set(runners.WATCHERS)
WATCHED: set[str] = set()


def watch_approx(target: Target) -> None:
    """`approx` only builds an object. Its class's `==` is what compares."""
    module = sys.modules[sys.modules["pytest"].approx.__module__]
    for name, kind in vars(module).items():
        if name.lower() in ("approxnumpy", "approxmapping", "approxsequencelike", "approxscalar"):
            kind.__eq__ = StandIn(kind.__eq__, target)


@harmless
def watch_target(target: Target) -> None:
    if target.module == "pytest":
        watch_approx(target)
        return
    *owners, name = target.path.split(".")
    owner: Any = functools.reduce(getattr, owners, sys.modules[target.module])
    original = getattr(owner, name, None)
    if original is None or isinstance(original, StandIn):
        return
    stand_in = StandIn(original, target)
    setattr(owner, name, stand_in)
    if target.module == "torch" and not owners:
        # TorchScript knows its operators by identity.
        sys.modules["torch.jit._builtins"]._register_builtin(stand_in, f"aten::{name}")


@harmless
def watch(name: str) -> None:
    WATCHED.add(name)
    for target in TARGETS:
        if target.module == name:
            watch_target(target)
    if name in runners.WATCHERS:
        runners.WATCHERS[name](sys.modules[name])


def watch_loaded() -> None:
    for name in MODULES - WATCHED:
        if sys.modules.get(name) is not None:
            watch(name)


@harmless
def install() -> None:
    """Only the first call does anything."""
    if any(isinstance(finder, ImportWatcher) for finder in sys.meta_path):
        return
    sys.meta_path.insert(0, ImportWatcher(MODULES, watch))
    staging.log("started")
    watch_loaded()
    runners.watch_threads()
    atexit.register(runners.script_ended)
    SESSION.root = os.getcwd()
