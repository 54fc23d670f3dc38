"""Named arrays in a `.npz`, which keeps the order in which they were added."""

from __future__ import annotations

import zipfile
from collections.abc import Iterator, Mapping
from typing import Any

from ._npy import Array, plain_numbers


def is_container(value: Any) -> bool:
    """Whether this holds several tensors, unlike a list of numbers, which is one."""
    return isinstance(value, Mapping) or (isinstance(value, (list, tuple)) and plain_numbers(value) is None)


def leaves(value: Any, place: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    """What nested mappings and sequences hold, each with the keys that lead to it."""
    if not is_container(value):
        yield place, value
        return
    for key, inner in value.items() if isinstance(value, Mapping) else enumerate(value):
        yield from leaves(inner, (*place, str(key)))


def add(archive: zipfile.ZipFile, name: str, array: Array) -> None:
    with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
        array.write(file)
