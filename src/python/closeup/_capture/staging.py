"""The folder through which every process of a capture hands its records to the binary.

A record is a folder of `record.json` and two `.npy` files for each member. Its shelf says what is known of
it, and it changes shelf by a rename. `src/cli/capture/staging.rs` describes the layout.
"""

from __future__ import annotations

import contextlib
import enum
import fcntl
import functools
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Callable, TypeVar, cast

from .._npy import Array

FOLDER = Path(os.environ.get("CLOSEUP_STAGING", "."))
CAP = int(os.environ.get("CLOSEUP_CAP", "0"))
RUN = int(os.environ.get("CLOSEUP_RUN", "0"))
KEEP_PASSING = bool(os.environ.get("CLOSEUP_KEEP_PASSING"))
# The headers and the tolerance file of one member, and the keys of its manifest.
OVERHEAD_BYTES = 768
NO_ROOM = "the folder would pass its size cap; delete old captures or raise --max-size"

Function = TypeVar("Function", bound=Callable[..., Any])


class Shelf(enum.Enum):
    DRAFT = "draft"
    # A comparison was false, which may be what the test wants.
    HELD = "held"
    # An assertion raised, and the test may yet catch it.
    RAISED = "raised"
    FAILED = "failed"
    PASSED = "passed"
    # A passing run whose tensors had no room.
    LOST = "lost"

    def folder(self) -> Path:
        return FOLDER / self.value

    def records(self) -> list[Path]:
        return sorted(self.folder().iterdir())


def as_json(value: Any) -> bytes:
    # A file's or a test's name may hold bytes that are not text.
    return json.dumps(value, ensure_ascii=False).encode("utf-8", "replace")


def log(kind: str, **fields: Any) -> None:
    """Appends to this process's own log. Python's `warnings` would not do: a project can make them errors."""
    with contextlib.suppress(Exception), (FOLDER / "processes" / str(os.getpid())).open("ab") as file:
        file.write(as_json({"kind": kind, "run": RUN, **fields}) + b"\n")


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


def number_in(path: Path) -> int:
    try:
        return int(path.read_text() or 0)
    except (FileNotFoundError, NotADirectoryError):
        return 0


@contextlib.contextmanager
def ledger_lock() -> Iterator[None]:
    with (FOLDER.parent / "ledger").open("r+") as ledger:
        fcntl.flock(ledger, fcntl.LOCK_EX)
        try:
            yield
        finally:
            # Closing would not do, if another thread has forked in the meantime.
            fcntl.flock(ledger, fcntl.LOCK_UN)


def add_to_used(size: int) -> None:
    used = number_in(FOLDER / "used") + size
    (FOLDER / "used").write_text(str(used))


def size_of(record: Path) -> int:
    """The room that a record took, with which its name ends."""
    return int(record.name.rpartition("-")[2])


def move(record: Path, shelf: Shelf) -> Path:
    return record.rename(shelf.folder() / record.name)


def evict(needed: int) -> bool:
    """Frees room at the cost of passing runs, if that would be enough."""
    passing = sorted(Shelf.PASSED.records(), key=size_of)
    if sum(map(size_of, passing)) < needed:
        return False
    while needed > 0:
        record = move(passing.pop(), Shelf.LOST)
        for file in record.glob("*.npy"):
            file.unlink()
        add_to_used(-size_of(record))
        needed -= size_of(record)
    return True


def reserve(size: int, shelf: Shelf) -> bool:
    """Takes room under a cap that all processes, and all captures into one folder, share."""
    with ledger_lock():
        settled = number_in(FOLDER.parent / "ledger")
        staged = sum(number_in(capture / "used") for capture in FOLDER.parent.iterdir())
        excess = settled + staged + size - CAP
        if excess > 0 and (shelf is Shelf.PASSED or not evict(excess)):
            return False
        add_to_used(size)
        return True


def release(size: int) -> None:
    with ledger_lock():
        add_to_used(-size)


def empty(record: Path) -> None:
    for file in record.iterdir():
        file.unlink()


def discard(record: Path) -> None:
    empty(record)
    record.rmdir()
    release(size_of(record))


def write_pairs(record: Path, pairs: list[tuple[Array, Array]]) -> None:
    for index, pair in enumerate(pairs):
        for side, array in zip(("expected", "actual"), pair):
            with (record / f"{index}-{side}.npy").open("wb") as file:
                array.write(file)


def put(prefix: str, shelf: Shelf, fields: dict[str, Any], pairs: list[tuple[Array, Array]]) -> Path:
    """Writes a record. If its tensors cannot be written, it has a `problem` instead."""
    size = sum(expected.size() + actual.size() + OVERHEAD_BYTES for expected, actual in pairs)
    # Each member's manifest repeats what the members share.
    size += len(as_json(fields)) + len(as_json({**fields, "members": []})) * len(pairs)
    draft = Shelf.DRAFT.folder() / os.urandom(8).hex()
    draft.mkdir()
    if not pairs:
        size = 0
    elif not reserve(size, shelf):
        size = 0
        fields = {**fields, "problem": NO_ROOM}
    else:
        try:
            write_pairs(draft, pairs)
        except Exception as error:  # noqa: BLE001 - each library has its own errors for a tensor without data.
            empty(draft)
            release(size)
            size = 0
            fields = {**fields, "problem": str(error)}
    (draft / "record.json").write_bytes(as_json(fields))
    if shelf is Shelf.PASSED and not size:
        shelf = Shelf.LOST
    return draft.rename(shelf.folder() / f"{prefix}-{draft.name}-{size}")


def read(record: Path) -> dict[str, Any]:
    return cast("dict[str, Any]", json.loads((record / "record.json").read_bytes()))


def rewrite(record: Path, **changes: Any) -> None:
    (record / "draft.json").write_bytes(as_json({**read(record), **changes}))
    (record / "draft.json").replace(record / "record.json")
