"""Lets a test offer its own inputs to the experiments of `closeup flaky`."""

from __future__ import annotations

import sys
from typing import TypeVar, cast

Value = TypeVar("Value")

# The binary brings this module along, and loads it only for its experiments.
HOOK = "_closeup._capture.shakes"


def shake(value: Value) -> Value:
    """Gives `value` itself, except in a shaken run of `closeup flaky`, where each float is moved a little.

    `flaky` shakes random numbers by itself. Use this for inputs that are not drawn inside the test, such as
    those from a file. It takes a tensor, an array, a float, or a list, tuple or dict of those, and never
    changes its argument.
    """
    hook = sys.modules.get(HOOK)
    return value if hook is None else cast(Value, hook.offered(value))
