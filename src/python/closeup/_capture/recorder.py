"""Takes a target's place, calls it, and has the call recorded."""

from __future__ import annotations

import sys
from typing import Any, Callable

from . import calls
from .comparison import Target
from .events import guarded
from .proxy import Proxy, is_compiling
from .scope import BUSY


@guarded
def has_own_handler(target: Target, args: tuple[Any, ...]) -> bool:
    """Whether the call goes to an array type's handler, which may ask `func is numpy.allclose`."""
    if target.module == "torch" and "." not in target.path:
        return bool(sys.modules["torch"].overrides.has_torch_function(args[:2]))
    if target.module == "numpy":
        usual = sys.modules["numpy"].ndarray.__array_function__
        return any(getattr(type(each), "__array_function__", usual) is not usual for each in args)
    return False


class Recorder(Proxy):
    def __init__(self, original: Callable[..., Any], target: Target) -> None:
        super().__init__(original, target.module, target.path)
        self._target = target

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        if is_compiling() or BUSY.is_set:
            return self._original(*args, **kwargs)
        target = self._target
        owner = sys.modules.get(target.module)
        # While it steps aside, other threads call the original unseen, so it does that only where it must.
        steps_aside = has_own_handler(target, args) and getattr(owner, target.path, None) is self
        BUSY.is_set = True
        try:
            if steps_aside:
                setattr(owner, target.path, self._original)
            result = self._original(*args, **kwargs)
        except AssertionError as error:
            self._report(args, kwargs, error)
            # This frame is no part of the test's traceback.
            error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
            raise
        else:
            self._report(args, kwargs, result)
            return result
        finally:
            BUSY.is_set = False
            if steps_aside:
                setattr(owner, target.path, self)

    @guarded
    def _report(self, args: tuple[Any, ...], kwargs: dict[str, Any], outcome: Any) -> None:
        # Between here and the caller are the guard and `__call__`. A thread may have no caller.
        caller = sys._getframe(2).f_back
        if caller is not None:
            calls.note(calls.Observed(self._target, self._original, args, kwargs, caller, outcome))
