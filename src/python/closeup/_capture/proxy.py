"""An object that can take the place of a library's function."""

from __future__ import annotations

import functools
import importlib
import sys
import types
from typing import Any, Callable


def is_compiling() -> bool:
    """Whether torch.compile is tracing the caller, which must then see nothing but the original."""
    if "torch._dynamo" not in sys.modules:
        return False
    # Before PyTorch 2.3, only `torch._dynamo` had the function. Either may be only half imported.
    for name in ("torch.compiler", "torch._dynamo"):
        if name in sys.modules and hasattr(sys.modules[name], "is_compiling"):
            return bool(sys.modules[name].is_compiling())
    return False


def find_again(module: str, path: str) -> Any:
    return functools.reduce(getattr, path.split("."), importlib.import_module(module))


class Proxy:
    """Compares, hashes, binds and prints as the original does, so that dispatch tables and pytest's
    messages stay as they were."""

    def __init__(self, original: Callable[..., Any], module: str, path: str) -> None:
        functools.update_wrapper(self, original, updated=())
        self._original = original
        self._module = module
        self._path = path

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._original(*args, **kwargs)

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        if instance is None or isinstance(self._original, types.BuiltinFunctionType):
            return self
        if is_compiling():
            return functools.partial(self._original, instance)
        return BoundProxy(self, instance)

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_original"), name)

    def __eq__(self, other: object) -> bool:
        return other is self or other is self._original

    def __hash__(self) -> int:
        return hash(self._original)

    def __repr__(self) -> str:
        return repr(self._original)

    def __reduce__(self) -> tuple[Any, ...]:
        return find_again, (self._module, self._path)


class BoundProxy(functools.partial):  # type: ignore[type-arg]
    """A proxy of a method, with its object. Making and calling one runs no Python, which
    torch.compile would try to trace."""

    def _replaced(self) -> Any:
        """What the test would have had in its hands."""
        proxy: Any = self.func
        return proxy._original.__get__(self.args[0])

    def __getattr__(self, name: str) -> Any:
        return getattr(self._replaced(), name)

    def __eq__(self, other: object) -> bool:
        return bool(self._replaced() == (other._replaced() if isinstance(other, BoundProxy) else other))

    def __hash__(self) -> int:
        return hash(self._replaced())

    def __repr__(self) -> str:
        return repr(self._replaced())


def replace(module: str, path: str, make_proxy: Callable[[Any], Proxy]) -> None:
    """Puts a proxy in a function's place, unless it has one or this version of the library lacks it."""
    *owners, name = path.split(".")
    owner = functools.reduce(getattr, owners, sys.modules[module])
    original = getattr(owner, name, None)
    if original is None or isinstance(original, Proxy):
        return
    proxy = make_proxy(original)
    setattr(owner, name, proxy)
    if module == "torch" and not owners:
        # TorchScript knows its operators by identity.
        sys.modules["torch.jit._builtins"]._register_builtin(proxy, f"aten::{name}")
