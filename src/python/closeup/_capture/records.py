"""Makes a record of what an assertion compared."""

from __future__ import annotations

import math
from typing import Any, Callable

from .._npy import Array, as_array
from . import inputs, spelling, stack, staging
from .comparison import Member
from .disk import RealPath
from .scope import SESSION, origin
from .stack import Place
from .staging import Shelf
from .trials import ARE_EXPERIMENTS, CURRENT

# Each member becomes a folder. Past this many, only failing ones are worth one.
MOST_MEMBERS = 1000


def as_json(value: Any) -> Any:
    """JSON has no infinity, and a tolerance file takes numbers as text too."""
    return repr(value) if isinstance(value, float) and not math.isfinite(value) else value


def describe(
    members: list[Member], words: dict[str, str | None], failed: bool
) -> tuple[list[dict[str, Any]], list[Array]]:
    """The fields and the arrays of each member that holds numbers.

    Raises `ValueError` if the failure lies in none of those, since the rest would open as a pass.
    """
    if len(members) > MOST_MEMBERS:
        members = [member for member in members if not failed or member.failed is not False][:MOST_MEMBERS]
    fields = []
    arrays: list[Array] = []
    problem = "none of its tensors failed"
    for member in members:
        try:
            sides = (as_array(member.expected), as_array(member.actual))
        except ValueError as error:
            if member.failed is not False:
                problem = str(error)
            continue
        arrays += sides
        fields.append(
            {
                "member": ".".join(map(str, member.place)) if member.place else None,
                "failed": member.failed,
                "objection": member.objection if failed else None,
                "criteria": {key: as_json(value) for key, value in member.criteria.items()},
                "call": spelling.of_member(words, member),
                "sides": [{"dtype": side.code, "shape": side.shape} for side in sides],
            }
        )
    if not fields or (failed and all(each["failed"] is False for each in fields)):
        raise ValueError(problem)
    return fields, arrays


def stage(
    shelf: Shelf,
    places: list[Place],
    read: Callable[[], list[Member]],
    words: dict[str, str | None],
    **fields: Any,
) -> RealPath:
    """Stages the members that `read` gives, or else the reason why it could not."""
    scope = SESSION.scope
    site = stack.line_in_test(places, scope.function)
    innermost = (stack.of_user(places) or [site])[-1]
    is_in_helper = (innermost.file(), innermost.line) != (site.file(), site.line)
    failed = shelf is not Shelf.SETTLED
    fields.update(
        test=SESSION.test_name(),
        file=SESSION.relative(site.file()),
        line=site.line,
        helper=f"{SESSION.relative(innermost.file())}:{innermost.line}" if is_in_helper else None,
        occurrence=scope.visits[site.file(), site.line],
        run=CURRENT.trial.run,
        seed=CURRENT.trial.seed,
        shaken=CURRENT.shaken,
        failed=failed,
    )
    if failed and CURRENT.trial.seed is not None and not ARE_EXPERIMENTS:
        fields["input_step"] = inputs.narrowest_step(stack.of_user(places))
    # A library's false `allclose` is followed by the assertion that takes its place in the count.
    if shelf is not Shelf.HELD or not places[-1].is_library():
        scope.visits[site.file(), site.line] += 1
    try:
        fields["members"], arrays = describe(read(), words, failed)
    except Exception as error:  # noqa: BLE001 - the arguments can be anything.
        fields.update(members=[], problem=str(error) or type(error).__name__)
        arrays = []
    # An experiment asks what the values are, and not which comparison is to blame.
    return staging.put(f"{scope.key}-{origin()}", Shelf.SETTLED if ARE_EXPERIMENTS else shelf, fields, arrays)
