"""The object that takes a target's place."""

from __future__ import annotations

import functools
import importlib
import sys
import types
from typing import Any, Callable

from . import calls
from .comparison import Target
from .scope import BUSY
from .staging import harmless


def is_compiling() -> bool:
    """Whether torch.compile is tracing the caller, which must then see nothing but the original."""
    if "torch._dynamo" not in sys.modules:
        return False
    # Before PyTorch 2.3, only `torch._dynamo` had the function. Either may be only half imported.
    for name in ("torch.compiler", "torch._dynamo"):
        if name in sys.modules and hasattr(sys.modules[name], "is_compiling"):
            return bool(sys.modules[name].is_compiling())
    return False


@harmless
def has_own_handler(target: Target, args: tuple[Any, ...]) -> bool:
    """Whether the call goes to an array type's handler, which may ask `func is numpy.allclose`."""
    if target.module == "torch" and "." not in target.path:
        return bool(sys.modules["torch"].overrides.has_torch_function(args[:2]))
    if target.module == "numpy":
        usual = sys.modules["numpy"].ndarray.__array_function__
        return any(getattr(type(each), "__array_function__", usual) is not usual for each in args)
    return False


def find_again(module: str, path: str) -> Any:
    return functools.reduce(getattr, path.split("."), importlib.import_module(module))


class StandIn:
    """Compares, hashes, binds and prints as the original does, so that dispatch tables and pytest's
    messages stay as they were."""

    def __init__(self, original: Callable[..., Any], target: Target) -> None:
        functools.update_wrapper(self, original, updated=())
        self._original = original
        self._target = target

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        if is_compiling() or BUSY.active:
            return self._original(*args, **kwargs)
        target = self._target
        owner = sys.modules.get(target.module)
        # While it steps aside, other threads call the original unseen, so it does that only where it must.
        steps_aside = has_own_handler(target, args) and getattr(owner, target.path, None) is self
        BUSY.active = True
        try:
            if steps_aside:
                setattr(owner, target.path, self._original)
            result = self._original(*args, **kwargs)
        except AssertionError as error:
            self._report(args, kwargs, error)
            # This frame is no part of the test's story.
            error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
            raise
        else:
            self._report(args, kwargs, result)
            return result
        finally:
            BUSY.active = False
            if steps_aside:
                setattr(owner, target.path, self)

    @harmless
    def _report(self, args: tuple[Any, ...], kwargs: dict[str, Any], outcome: Any) -> None:
        # Between here and the caller are the guard and `__call__`. A thread may have no caller.
        caller = sys._getframe(2).f_back
        if caller is not None:
            calls.note(calls.Observed(self._target, self._original, args, kwargs, caller, outcome))

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        if instance is None or isinstance(self._original, types.BuiltinFunctionType):
            return self
        if is_compiling():
            return functools.partial(self._original, instance)
        return Bound(self, instance)

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_original"), name)

    def __eq__(self, other: object) -> bool:
        return other is self or other is self._original

    def __hash__(self) -> int:
        return hash(self._original)

    def __repr__(self) -> str:
        return repr(self._original)

    def __reduce__(self) -> tuple[Any, ...]:
        return find_again, (self._target.module, self._target.path)


class Bound(functools.partial):  # type: ignore[type-arg]
    """A stand-in for a method, with its object. Making and calling one runs no Python, which
    torch.compile would try to trace."""

    def _replaced(self) -> Any:
        """What the test would have had in its hands."""
        stand_in: Any = self.func
        return stand_in._original.__get__(self.args[0])

    def __getattr__(self, name: str) -> Any:
        return getattr(self._replaced(), name)

    def __eq__(self, other: object) -> bool:
        return bool(self._replaced() == (other._replaced() if isinstance(other, Bound) else other))

    def __hash__(self) -> int:
        return hash(self._replaced())

    def __repr__(self) -> str:
        return repr(self._replaced())
