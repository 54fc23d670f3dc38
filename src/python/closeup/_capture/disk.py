"""Paths on the real disk, even while a test has put pyfakefs or a mock in the place of `open` and `os`."""

from __future__ import annotations

import contextlib
import os
from pathlib import PurePosixPath
from typing import IO, Any


class Real:
    """The functions as they were before any test ran. pyfakefs would replace them among a module's names."""

    open = open
    access = os.access
    listdir = os.listdir
    rename = os.rename
    unlink = os.unlink


class RealPath(PurePosixPath):
    def open(self, mode: str) -> IO[Any]:
        return Real.open(self, mode)

    def exists(self) -> bool:
        return Real.access(self, os.F_OK)

    def children(self) -> list[RealPath]:
        return [self / name for name in sorted(Real.listdir(self))]

    def rename(self, target: RealPath) -> RealPath:
        Real.rename(self, target)
        return target

    def remove(self) -> None:
        with contextlib.suppress(FileNotFoundError):
            Real.unlink(self)
