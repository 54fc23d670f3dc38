"""Tells the user's frames from those of libraries, and finds the test's own line among them."""

from __future__ import annotations

import functools
import os
import re
from types import FrameType, TracebackType
from typing import NamedTuple

STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep
OWN_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep
# Libraries wherever they are, as in a checkout of PyTorch.
TEST_LIBRARIES = ("numpy.testing._private", "torch.testing", "_pytest", "closeup._")
HELPER_NAME = re.compile(r"assert|check|compare|verify|validate|expect|close|equal", re.IGNORECASE)
TESTING_FILE = re.compile(r"(^|[/_])(conftest|test(s|ing|utils?)?)[/_.]")


class Place(NamedTuple):
    """A frame, and the line that it was at."""

    frame: FrameType
    line: int

    def file(self) -> str:
        return self.frame.f_code.co_filename

    def function(self) -> str:
        return self.frame.f_code.co_name

    def module(self) -> str:
        return str(self.frame.f_globals.get("__name__"))

    def is_library(self) -> bool:
        return is_library(self.file(), self.module())

    def is_library_code(self) -> bool:
        """Whether it is a library's, and not one of its helpers for tests."""
        return self.is_library() and not self.is_for_testing()

    def is_for_testing(self) -> bool:
        """Whether its comparisons are likely to be assertions, rather than part of a computation."""
        if self.is_library():
            module_path = self.module().replace(".", "/") + "/"
            is_helper = "assert" in self.function() or TESTING_FILE.search(module_path)
            return bool(is_helper) and not self.module().startswith("_pytest")
        if self.module() in ("__main__", "__mp_main__"):
            return True
        # Folders further up say nothing of this file.
        ending = "/".join(self.file().split(os.sep)[-2:])
        return bool(TESTING_FILE.search(ending) or HELPER_NAME.search(self.function()))


@functools.lru_cache(maxsize=None)
def is_library(file: str, module: str) -> bool:
    if file.startswith((OWN_PACKAGE, "<frozen", "<__array_function__")) or module.startswith(TEST_LIBRARIES):
        return True
    _, installed, inside = file.rpartition("-packages" + os.sep)
    if installed:
        # An installed package may bring its tests along.
        return "tests" not in inside.split(os.sep) and not inside.endswith("_test.py")
    is_pytest_script = module == "__main__" and file.endswith(("bin/pytest", "bin/py.test"))
    return is_pytest_script or file.startswith(STANDARD_LIBRARY)


def above(frame: FrameType | None, start: str | None = None) -> list[Place]:
    """The stack down to this frame: from the outermost call of the function `start`, or else all of it."""
    frames = []
    depth_of_start = None
    # Above `_bootstrap`, a forked worker still has its parent's frames.
    while frame is not None and (function := frame.f_code.co_name) != "_bootstrap":
        frames.append(frame)
        if function == start:
            depth_of_start = len(frames)
        frame = frame.f_back
    return [Place(each, each.f_lineno) for each in reversed(frames[:depth_of_start])]


def along(traceback: TracebackType | None) -> list[Place]:
    places = []
    while traceback is not None:
        places.append(Place(traceback.tb_frame, traceback.tb_lineno))
        traceback = traceback.tb_next
    return places


def of_user(places: list[Place]) -> list[Place]:
    return [place for place in places if not place.is_library()]


def line_in_test(places: list[Place], test_function: str | None) -> Place:
    """The test's own frame. In a script, a fixture or a worker, the innermost frame that is no helper's."""
    for place in places:
        if place.function() == test_function:
            return place
    own = of_user(places) or places
    callers = [place for place in own if not HELPER_NAME.search(place.function())]
    in_script = [place for place in callers if place.module() == "__main__" and test_function is None]
    return (in_script or callers or own[:1])[-1]
