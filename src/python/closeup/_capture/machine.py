"""Tells the binary what this process ran on. It asks only libraries that the tests have loaded."""

from __future__ import annotations

import contextlib
import os
import sys
from typing import Any

from . import events
from .events import guarded
from .scope import SESSION

LIBRARIES = ("numpy", "scipy", "torch", "triton", "jax", "tensorflow")
THREAD_VARIABLES = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS")


def versions() -> dict[str, str]:
    found = {name: getattr(sys.modules.get(name), "__version__", None) for name in LIBRARIES}
    python = ".".join(map(str, sys.version_info[:3]))
    return {"python": python, **{name: str(version) for name, version in found.items() if version}}


def threads() -> int | None:
    if "torch" in sys.modules:
        return int(sys.modules["torch"].get_num_threads())
    counts = (os.environ.get(name, "") for name in THREAD_VARIABLES)
    return next((int(count) for count in counts if count.isdigit()), None)


def device() -> str | None:
    """Asking for a device that nothing has used would start it."""
    torch = sys.modules.get("torch")
    if torch is not None and torch.cuda.is_initialized():
        return str(torch.cuda.get_device_name())
    backends = getattr(sys.modules.get("jax._src.xla_bridge"), "_backends", {})
    accelerators = [backend for name, backend in backends.items() if name != "cpu"]
    return str(accelerators[0].devices()[0].device_kind) if accelerators else None


def kernels() -> dict[str, str]:
    torch = sys.modules.get("torch")
    return {} if torch is None else {"torch": torch.backends.cpu.get_cpu_capability()}


@guarded
def report() -> None:
    platform: dict[str, Any] = {"libraries": versions()}
    for name, ask in (("threads", threads), ("device", device), ("kernels", kernels)):
        # A test may have put a mock in a library's place.
        with contextlib.suppress(Exception):
            platform[name] = ask()
    events.log("platform", platform=platform, root=SESSION.root, has_runner=SESSION.has_runner)
