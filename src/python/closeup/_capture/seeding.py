"""Seeds each library's generator. A seed that a test sets itself comes later, and so stands."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterator
from typing import Any, Callable

from .events import guarded
from .trials import CURRENT, Trial

# What several tests share is drawn once, and must be the same whichever run draws it.
SHARED_SEED = 0


def seed_python(module: Any, seed: int) -> None:
    module.seed(seed)


def seed_numpy(module: Any, seed: int) -> None:
    module.seed(seed)
    # A generator that is made without a seed asks this function for its entropy.
    module.bit_generator.randbits = sys.modules["random"].Random(f"fresh {seed}").getrandbits


def seed_torch(module: Any, seed: int) -> None:
    # For each kind of device, `manual_seed` formats the whole stack, which takes longer than most tests.
    accelerator = getattr(module, "accelerator", None)
    if accelerator is not None and not accelerator.is_available():
        module.default_generator.manual_seed(seed)
    else:
        module.manual_seed(seed)


def seed_tensorflow(module: Any, seed: int) -> None:
    module.random.set_seed(seed)


SEEDERS: dict[str, Callable[[Any, int], None]] = {
    "random": seed_python,
    "numpy.random": seed_numpy,
    "torch": seed_torch,
    "tensorflow": seed_tensorflow,
}
# Those that have been imported to their end.
LOADED: set[str] = set()


@guarded
def seed_library(name: str) -> None:
    if CURRENT.trial.seed is not None:
        SEEDERS[name](sys.modules[name], CURRENT.trial.seed)


def imported(name: str) -> None:
    LOADED.add(name)
    seed_library(name)


def seed_all(trial: Trial) -> None:
    CURRENT.set(trial)
    for name in tuple(LOADED):
        seed_library(name)


def begin(trial: Trial) -> None:
    seed_all(trial)
    CURRENT.export()


def begin_shared() -> None:
    """For what happens outside of any one test, such as importing its module."""
    seed_all(CURRENT.trial._replace(seed=SHARED_SEED, shake=0))


@contextlib.contextmanager
def shared() -> Iterator[None]:
    """For a fixture that outlives the run in which it is set up."""
    trial = CURRENT.trial
    begin_shared()
    try:
        yield
    finally:
        begin(trial)
