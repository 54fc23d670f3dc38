"""Moves each float of an input by its own small factor.

The factors follow from the run's pattern and from the input's own values. So code that draws the same numbers twice, once
for each side of a comparison, gets the same shaken numbers twice.
"""

from __future__ import annotations

import contextlib
import importlib
import random
import sys
import zlib
from typing import Any

from .._npy import is_torch
from .thread_flag import ThreadFlag
from .trials import CURRENT

# This many leading values tell one input from another.
LEADING_VALUES = 8


# Set within a random function, whose own draws are only steps towards its result.
DRAWING = ThreadFlag()


def is_wanted() -> bool:
    return CURRENT.trial.shake > 0 and not DRAWING.is_set


def seed_for(leading: list[Any]) -> int:
    return zlib.crc32(repr((CURRENT.trial.pattern // 2, leading)).encode())


def share_for(epsilon: float) -> float:
    """Less than one step of the input's own type would be rounded away."""
    share = max(CURRENT.trial.shake, float(epsilon))
    # An odd pattern is the opposite of the one before, so that one of the two crosses an edge that is near.
    return -share if CURRENT.trial.pattern % 2 else share


def within_range(library: Any, values: Any, moves: Any) -> Any:
    """A move that would leave the values' range goes the other way, so that a probability stays one."""
    moved = values + moves
    leaves = (moved > values.max()) | (moved < values.min())
    return library.where(leaves, values - moves, moved)


def shaken_array(values: Any) -> Any:
    numpy = sys.modules["numpy"]
    is_small_float = "float" in values.dtype.name and values.dtype.type.__module__ != "numpy"
    if not values.size or not (is_small_float or values.dtype.kind in "fc"):
        return None
    limits = sys.modules["ml_dtypes"] if is_small_float else numpy
    generator = importlib.import_module("numpy.random").default_rng(
        seed_for(values.flat[:LEADING_VALUES].tolist())
    )
    factors = generator.uniform(-1, 1, values.shape) * share_for(limits.finfo(values.dtype).eps)
    with numpy.errstate(all="ignore"):
        moves = numpy.where(numpy.isfinite(values), values * factors, 0)
        moved = values + moves if values.dtype.kind == "c" else within_range(numpy, values, moves)
        # This keeps the layout, and with it the order in which a kernel sums.
        result = numpy.empty_like(values)
        result[...] = moved
    return result


def shaken_tensor(tensor: Any) -> Any:
    torch = sys.modules["torch"]
    if not tensor.numel() or not (tensor.is_floating_point() or tensor.is_complex()):
        return None
    values = tensor.detach()
    generator = torch.Generator().manual_seed(seed_for(values.reshape(-1)[:LEADING_VALUES].tolist()))
    draws = torch.rand(values.shape, generator=generator, device="cpu", dtype=torch.float32)
    factors = (2 * draws - 1).to(values.device) * share_for(torch.finfo(values.dtype).eps)
    moves = torch.where(values.isfinite(), values * factors, 0)
    moved = values + moves if values.is_complex() else within_range(torch, values, moves)
    return torch.empty_like(values).copy_(moved)


def shaken_float(value: float) -> float:
    factor = random.Random(seed_for([value])).uniform(-1, 1) * share_for(sys.float_info.epsilon)
    return value * (1 + factor)


def shaken_copy(value: Any) -> Any:
    """`None` for what holds no floats."""
    if is_torch(value):
        moved = shaken_tensor(value)
        return None if moved is None else moved.requires_grad_(value.requires_grad)
    numpy = sys.modules.get("numpy")
    if numpy is not None and isinstance(value, (numpy.ndarray, numpy.generic)):
        moved = shaken_array(numpy.asanyarray(value))
        return moved[()] if moved is not None and isinstance(value, numpy.generic) else moved
    is_of_jax = isinstance(value, getattr(sys.modules.get("jax"), "Array", ()))
    if numpy is not None and is_of_jax:
        moved = shaken_array(numpy.asarray(value))
        return None if moved is None else sys.modules["jax"].device_put(moved, value.sharding)
    return shaken_float(value) if isinstance(value, float) else None


def shaken(value: Any) -> Any:
    """A shaken copy, or `value` itself where there can be none."""
    moved = None
    # Each library has its own error for a value that is only symbolic, as while a function is traced.
    with DRAWING.set(), contextlib.suppress(Exception):
        moved = shaken_copy(value)
    if moved is None:
        return value
    CURRENT.shaken += 1
    return moved


def offered(value: Any) -> Any:
    """What `closeup.shake` gives."""
    if not is_wanted():
        return value
    if type(value) is dict:
        return {key: offered(item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(offered(item) for item in value)
    moved = shaken(value)
    if is_torch(value) and moved is not value and not value.is_leaf:
        # Gradients must still reach what it was computed from.
        return value + (moved - value).detach()
    return moved
