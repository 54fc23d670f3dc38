"""The folder through which every process of a capture hands its records to the binary.

A record is a file: a line of JSON, and then the bytes of each member's two arrays. Its shelf says what is known
of it, and it changes shelf by a rename. `src/runner/staging.rs` describes the layout.
"""

from __future__ import annotations

import contextlib
import enum
import functools
import json
import os
import zlib
from typing import Any, Callable, TypeVar, cast

from .._npy import Array
from .disk import RealPath
from .trials import CURRENT

FOLDER = RealPath(os.environ.get("CLOSEUP_STAGING", "."))
CAP = int(os.environ.get("CLOSEUP_CAP", "0"))
KEEP_PASSING = bool(os.environ.get("CLOSEUP_KEEP_PASSING"))
CHUNK_BYTES = 1 << 20
NO_ROOM = "the folder would pass its size cap; delete old captures or raise --max-size"

Function = TypeVar("Function", bound=Callable[..., Any])


class Shelf(enum.Enum):
    DRAFT = "draft"
    # A comparison was false, which may be what the test wants.
    HELD = "held"
    # An assertion raised, and the test may yet catch it.
    RAISED = "raised"
    FAILED = "failed"
    # A passing run, or any run of an experiment. The binary takes these as they come.
    SETTLED = "settled"

    @functools.lru_cache(maxsize=None)
    def folder(self) -> RealPath:
        return RealPath(FOLDER, self.value)

    def records(self) -> list[RealPath]:
        return self.folder().children()


def as_json(value: Any) -> bytes:
    # A file's or a test's name may hold bytes that are not text.
    return json.dumps(value, ensure_ascii=False).encode("utf-8", "replace")


def log(kind: str, **fields: Any) -> None:
    """Appends to this process's own log. Python's `warnings` would not do: a project can make them errors."""
    with contextlib.suppress(Exception), (FOLDER / "processes" / str(os.getpid())).open("ab") as file:
        file.write(as_json({"kind": kind, "run": CURRENT.trial.run, **fields}) + b"\n")


def harmless(function: Function) -> Function:
    """Keeps a function's errors from the test. It returns `None` instead."""

    @functools.wraps(function)
    def guarded(*args: Any, **kwargs: Any) -> Any:
        try:
            return function(*args, **kwargs)
        except Exception as error:  # noqa: BLE001 - the test must go on, whatever went wrong.
            with contextlib.suppress(Exception):
                log("warning", text=f"the capture hook failed in {function.__name__}: {error!r}")
            return None

    return cast(Function, guarded)


def size_of(record: RealPath) -> int:
    """The bytes of a record's arrays, with which its name ends."""
    return int(record.name.rpartition("-")[2])


def move(record: RealPath, shelf: Shelf) -> RealPath:
    return record.rename(shelf.folder() / record.name)


def write(draft: RealPath, header: bytes, arrays: list[Array]) -> None:
    with draft.open("wb") as file:
        file.write(header + b"\n")
        for array in arrays:
            if array.size():
                file.write(array.load())


def put(prefix: str, shelf: Shelf, fields: dict[str, Any], arrays: list[Array]) -> RealPath:
    """Writes a record. If its arrays cannot be written, it has a `problem` instead."""
    size = sum(array.size() for array in arrays)
    name = f"{prefix}-{os.urandom(8).hex()}"
    draft = Shelf.DRAFT.folder() / name
    problem = None
    # The binary shares the room out among the records that fit alone. Of a passing run it wants the figures.
    if size > CAP and fields["failed"]:
        problem = NO_ROOM
    else:
        try:
            write(draft, as_json(fields), arrays)
        except Exception as error:  # noqa: BLE001 - each library has its own errors for a tensor without data.
            problem = str(error)
    if problem is not None:
        size = 0
        write(draft, as_json({**fields, "problem": problem}), [])
    return draft.rename(shelf.folder() / f"{name}-{size}")


def read(record: RealPath) -> dict[str, Any]:
    with record.open("rb") as file:
        return cast("dict[str, Any]", json.loads(file.readline()))


def checksum_of_arrays(record: RealPath) -> int:
    checksum = 0
    with record.open("rb") as file:
        file.readline()
        while chunk := file.read(CHUNK_BYTES):
            checksum = zlib.crc32(chunk, checksum)
    return checksum


def rewrite(record: RealPath, **changes: Any) -> None:
    draft = Shelf.DRAFT.folder() / record.name
    with record.open("rb") as old, draft.open("wb") as new:
        new.write(as_json({**json.loads(old.readline()), **changes}) + b"\n")
        while chunk := old.read(CHUNK_BYTES):
            new.write(chunk)
    draft.rename(record)
