"""Notes which of the project's functions a test calls, for `closeup capture --functions`."""

from __future__ import annotations

import os
import sys
from types import CodeType, FrameType
from typing import Any

from . import events
from .stack import TESTING_FILE, is_library

IS_WANTED = bool(os.environ.get("CLOSEUP_FUNCTIONS"))
# These write a failure's message, so they are called by just the tests that fail.
FOR_MESSAGES = ("__repr__", "__str__", "__format__")

# By `id`, since to hash code is slow.
CALLED: dict[int, CodeType] = {}


def notice(frame: FrameType, event: str, _: Any) -> None:
    if event == "call":
        CALLED[id(frame.f_code)] = frame.f_code


def start() -> None:
    # Coverage tools and debuggers use the other hook, `settrace`. A profiler keeps this one.
    if IS_WANTED and sys.getprofile() is None:
        sys.setprofile(notice)


def stop() -> None:
    if sys.getprofile() is notice:
        sys.setprofile(None)


def describe(code: CodeType, root: str) -> str | None:
    """`NAME at FILE:LINE`, for a function of the project that is no part of its tests."""
    file = code.co_filename
    if not file.startswith(root + os.sep) or is_library(file, ""):
        return None
    file = file[len(root) + 1 :]
    if TESTING_FILE.search(file) or code.co_name.startswith("<") or code.co_name in FOR_MESSAGES:
        return None
    return f"{getattr(code, 'co_qualname', code.co_name)} at {file}:{code.co_firstlineno}"


def report(test: str | None, root: str) -> None:
    stop()
    if CALLED:
        functions = {describe(code, root) for code in CALLED.values()} - {None}
        events.log("called", test=test, functions=list(functions))
        CALLED.clear()
