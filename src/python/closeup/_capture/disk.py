"""The staging folder, on the real disk even while a test has put pyfakefs or a mock in the place of `open`."""

from __future__ import annotations

import json
import os
from typing import Any

STAGING = os.environ.get("CLOSEUP_STAGING", ".")
ENCODER = json.JSONEncoder(ensure_ascii=False)


class Real:
    """The functions as they were before any test ran. pyfakefs would replace them among a module's names."""

    open = open
    access = os.access
    listdir = os.listdir
    rename = os.rename
    unlink = os.unlink


def json_line(value: Any) -> bytes:
    # A file's or a test's name may hold bytes that are not text.
    return ENCODER.encode(value).encode("utf-8", "replace") + b"\n"
