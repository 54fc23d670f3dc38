"""What a process tells the binary besides its records. `src/runner/event.rs` lists the kinds."""

from __future__ import annotations

import contextlib
import functools
import os
from typing import Any, Callable, TypeVar, cast

from .disk import STAGING, Real, json_line
from .trials import CURRENT

Function = TypeVar("Function", bound=Callable[..., Any])


def log(kind: str, **fields: Any) -> None:
    """Appends to this process's own log. Python's `warnings` would not do: a project can make them errors."""
    with contextlib.suppress(Exception), Real.open(f"{STAGING}/processes/{os.getpid()}", "ab") as file:
        file.write(json_line({"kind": kind, "run": CURRENT.trial.run, **fields}))


def guarded(function: Function) -> Function:
    """Keeps a function's errors from the test. It logs a warning and returns `None` instead."""

    @functools.wraps(function)
    def guard(*args: Any, **kwargs: Any) -> Any:
        try:
            return function(*args, **kwargs)
        except Exception as error:  # noqa: BLE001 - the test must go on, whatever went wrong.
            with contextlib.suppress(Exception):
                log("warning", text=f"the capture hook failed in {function.__name__}: {error!r}")
            return None

    return cast(Function, guard)
