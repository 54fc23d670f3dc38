"""Makes a record of what an assertion compared."""

from __future__ import annotations

from typing import Any, Callable

from . import inputs, members, stack, staging
from .comparison import Member
from .scope import SESSION, thread_id
from .stack import Place
from .staging import Record, State
from .trials import ARE_EXPERIMENTS, CURRENT


def stage(
    state: State,
    places: list[Place],
    read: Callable[[], list[Member]],
    words: dict[str, str | None],
    **fields: Any,
) -> Record:
    """Stages the members that `read` gives, or else the reason why it could not."""
    scope = SESSION.scope
    site = stack.line_in_test(places, scope.function)
    own = stack.of_user(places)
    innermost = own[-1] if own else site
    is_in_helper = (innermost.file(), innermost.line) != (site.file(), site.line)
    failed = state is not State.SETTLED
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
        fields["input_step"] = inputs.narrowest_step(own)
    # A library's false `allclose` is followed by the assertion that takes its place in the count.
    if state is not State.FALSE or not places[-1].is_library():
        scope.visits[site.file(), site.line] += 1
    try:
        fields["members"], arrays = members.describe(read(), words, failed)
    except Exception as error:  # noqa: BLE001 - the arguments can be anything.
        fields.update(members=[], problem=str(error) or type(error).__name__)
        arrays = []
    # An experiment asks what the values are, and not which comparison is to blame.
    return staging.put(
        f"{scope.key}-{thread_id()}", State.SETTLED if ARE_EXPERIMENTS else state, fields, arrays
    )
