"""Calls back as soon as certain modules have been imported."""

from __future__ import annotations

import importlib.util
import sys
import threading
from collections.abc import Collection
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, Callable


class WatchingLoader:
    def __init__(self, spec: ModuleSpec, imported: Callable[[str], None]) -> None:
        self._loader: Any = spec.loader
        self._spec = spec
        self._imported = imported

    def exec_module(self, module: ModuleType) -> None:
        # The module keeps the loader that it would have had.
        module.__loader__ = self._spec.loader = self._loader
        self._loader.exec_module(module)
        self._imported(self._spec.name)

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_loader"), name)


class ImportWatcher(threading.local):
    """A finder that lets Python ask the other finders in its own way, whichever protocol they speak."""

    is_asking = False

    def __init__(self, names: Collection[str], imported: Callable[[str], None]) -> None:
        self.names = names
        self.imported = imported

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in self.names or name in sys.modules or self.is_asking:
            return None
        self.is_asking = True
        try:
            spec = importlib.util.find_spec(name)
        except Exception:  # noqa: BLE001 - the import goes on without this finder, and meets the error itself.
            return None
        finally:
            self.is_asking = False
        if spec is not None and hasattr(spec.loader, "exec_module"):
            watching: Any = WatchingLoader(spec, self.imported)
            spec.loader = watching
        return spec
