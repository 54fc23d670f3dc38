"""The files through which every process of a capture hands its records to the binary.

A record is a line of JSON, and then the bytes of each member's two arrays. The folder that it lies in says what is
known of it, and a rename changes that. `src/runner/staging.rs` describes the layout.
"""

from __future__ import annotations

import contextlib
import enum
import json
import os
import zlib
from typing import Any, NamedTuple

from .._npy import Array
from .disk import STAGING, Real, json_line

CAP = int(os.environ.get("CLOSEUP_CAP", "0"))
KEEP_PASSING = bool(os.environ.get("CLOSEUP_KEEP_PASSING"))
CHUNK_BYTES = 1 << 20
NO_ROOM = "the folder would pass its size cap; delete old captures or raise --max-size"


class State(enum.Enum):
    """What is known of a record. Each value is the name of a folder."""

    DRAFT = "draft"
    # A comparison was false, which may be what the test wants.
    FALSE = "false"
    # An assertion raised, and the test may yet catch it.
    RAISED = "raised"
    FAILED = "failed"
    # A passing run, or any run of an experiment. The binary takes these as they come.
    SETTLED = "settled"


class Record(NamedTuple):
    state: State
    name: str

    def path(self) -> str:
        return f"{STAGING}/{self.state.value}/{self.name}"

    def exists(self) -> bool:
        return Real.access(self.path(), os.F_OK)

    def has_arrays(self) -> bool:
        """Its name ends with the count of their bytes."""
        return not self.name.endswith("-0")

    def fields(self) -> Any:
        with Real.open(self.path(), "rb") as file:
            return json.loads(file.readline())

    def checksum_of_arrays(self) -> int:
        checksum = 0
        with Real.open(self.path(), "rb") as file:
            file.readline()
            while chunk := file.read(CHUNK_BYTES):
                checksum = zlib.crc32(chunk, checksum)
        return checksum

    def move(self, state: State) -> Record:
        moved = Record(state, self.name)
        Real.rename(self.path(), moved.path())
        return moved

    def rewrite(self, **changes: Any) -> None:
        draft = Record(State.DRAFT, self.name)
        with Real.open(self.path(), "rb") as old, Real.open(draft.path(), "wb") as new:
            new.write(json_line({**json.loads(old.readline()), **changes}))
            while chunk := old.read(CHUNK_BYTES):
                new.write(chunk)
        draft.move(self.state)

    def remove(self) -> None:
        with contextlib.suppress(FileNotFoundError):
            Real.unlink(self.path())


def records_in(state: State) -> list[Record]:
    return [Record(state, name) for name in sorted(Real.listdir(f"{STAGING}/{state.value}"))]


def write(name: str, state: State, fields: dict[str, Any], arrays: list[Array]) -> Record:
    """The record appears whole, or not at all."""
    size = sum(array.size() for array in arrays)
    # The binary shares the room out among the records that fit alone. Of a passing run it wants the figures.
    if size > CAP and fields["failed"]:
        raise ValueError(NO_ROOM)
    draft = Record(State.DRAFT, name)
    with Real.open(draft.path(), "wb") as file:
        file.write(json_line(fields))
        for array in arrays:
            if array.size():
                file.write(array.load())
    record = Record(state, f"{name}-{size}")
    Real.rename(draft.path(), record.path())
    return record


def put(prefix: str, state: State, fields: dict[str, Any], arrays: list[Array]) -> Record:
    """Writes a record. If its arrays cannot be written, it has a `problem` instead."""
    name = f"{prefix}-{os.urandom(8).hex()}"
    try:
        return write(name, state, fields, arrays)
    except Exception as error:  # noqa: BLE001 - each library has its own errors for a tensor without data.
        return write(name, state, {**fields, "problem": str(error)}, [])
