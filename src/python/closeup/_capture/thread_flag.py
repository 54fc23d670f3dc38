"""A flag that each thread sets for itself."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterator


class ThreadFlag(threading.local):
    is_set = False

    @contextlib.contextmanager
    def set(self) -> Iterator[None]:
        was_set = self.is_set
        self.is_set = True
        try:
            yield
        finally:
            self.is_set = was_set
