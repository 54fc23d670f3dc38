"""What an assertion compared, and how."""

from __future__ import annotations

import enum
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Callable, NamedTuple

from .._npy import plain_numbers


class Member(NamedTuple):
    """One pair of tensors. An assertion on mappings or sequences has several."""

    expected: Any
    actual: Any
    # The keys of a tolerance file.
    criteria: dict[str, Any]
    # The keys and indices that lead to the pair.
    place: tuple[Any, ...] = ()
    # Whether this very pair failed. `None` means that only the whole assertion's verdict is known.
    failed: bool | None = None
    # Why it failed, where the values do not show it.
    objection: str | None = None


class Call(NamedTuple):
    """What a reader knows of a call, besides its arguments."""

    function: Callable[..., Any]
    failed: bool


class Kind(enum.Enum):
    """How a function gives its verdict."""

    RAISES = enum.auto()
    RETURNS = enum.auto()
    # It returns one verdict for each element.
    ELEMENTWISE = enum.auto()


class Target(NamedTuple):
    """A function to watch."""

    module: str
    # Its name there, as `allclose` or `Tensor.allclose`.
    path: str
    kind: Kind
    # Takes a `Call`, and then the function's arguments under the function's own names for them.
    read: Callable[..., list[Member]]
    # The parameters that set tolerances, each with the name of its threshold in closeup.
    tolerances: Mapping[str, str]

    def name(self) -> str:
        return self.path.rpartition(".")[2]

    def full_name(self) -> str:
        return "pytest.approx" if self.module == "pytest" else f"{self.module}.{self.path}"


def tolerances(rule: str, atol: Any, rtol: Any, *, equal_nan: Any) -> dict[str, Any]:
    """A tolerance of `None` is the rule's default."""
    criteria: dict[str, Any] = {"rule": rule, "equal-nan": bool(equal_nan)}
    for name, value in (("atol", atol), ("rtol", rtol)):
        if value is None:
            continue
        if any(length != 1 for length in getattr(value, "shape", ())) or isinstance(value, (list, tuple)):
            raise ValueError(f"{name} is an array, and closeup takes one number")
        criteria[name] = float(value.item() if hasattr(value, "item") else value)
    return criteria


def is_sequence(value: Any) -> bool:
    return isinstance(value, Sequence) and not isinstance(value, (str, bytes))


def are_plain_numbers(*sides: Any) -> bool:
    return all(plain_numbers(side) is not None for side in sides)


def paired(
    expected: Any, actual: Any, is_whole: Callable[[Any, Any], bool], place: tuple[Any, ...] = ()
) -> Iterator[tuple[tuple[Any, ...], Any, Any]]:
    """The place, expected and actual of each pair in nested containers, down to where `is_whole`."""
    keys: Any
    if isinstance(expected, Mapping) and isinstance(actual, Mapping):
        if set(expected) != set(actual):
            raise ValueError("the mappings have different keys")
        keys = expected
    elif is_sequence(expected) and is_sequence(actual) and not is_whole(expected, actual):
        if len(expected) != len(actual):
            raise ValueError("the sequences have different lengths")
        keys = range(len(expected))
    else:
        yield place, expected, actual
        return
    for key in keys:
        yield from paired(expected[key], actual[key], is_whole, (*place, key))


def complaint(function: Callable[..., Any], *args: Any, **kwargs: Any) -> str | None:
    """The message with which an assertion fails, if it does."""
    try:
        function(*args, **kwargs)
    except AssertionError as error:
        return str(error)
    return None
