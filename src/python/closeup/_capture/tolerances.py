"""Finds the arguments that set an assertion's tolerance at the test's own line, for `closeup audit --diff`."""

from __future__ import annotations

import ast
from collections.abc import Mapping
from typing import Any

from . import source
from .stack import HELPER_NAME, Place

# What a helper's parameter sets, by its name.
SETTINGS = {
    "rtol": "rtol",
    "rel": "rtol",
    "rel_tol": "rtol",
    "atol": "atol",
    "abs": "atol",
    "abs_tol": "atol",
    "decimal": "decimal",
    "tol": "tolerance",
    "tolerance": "tolerance",
}
# Enough to recognise a variable by.
LONGEST_TEXT = 40


def is_number(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and type(node.value) in (int, float)


def has_no_effect_on_results(parent: ast.AST) -> bool:
    """Whether a variable in this node only goes to a comparison, into a message, or is tested for `None`."""
    if isinstance(parent, ast.Call):
        name = source.name_of(parent.func)
        return name == "approx" or bool(HELPER_NAME.search(name))
    is_test_for_none = isinstance(parent, ast.Compare) and isinstance(parent.ops[0], (ast.Is, ast.IsNot))
    return is_test_for_none or isinstance(parent, ast.FormattedValue)


def is_adjustment(node: ast.AST) -> bool:
    """Whether it sets tolerances, and nothing else."""
    return isinstance(node, ast.Assign) and source.names_set_by(node) <= SETTINGS.keys()


def readers_of(name: str, root: ast.AST) -> list[ast.AST]:
    """The nodes under `root` that read a variable directly, as a call reads its arguments."""
    readers = []
    for node in ast.walk(root):
        for child in () if isinstance(node, ast.keyword) else ast.iter_child_nodes(node):
            value = child.value if isinstance(child, ast.keyword) else child
            if isinstance(value, ast.Name) and value.id == name and isinstance(value.ctx, ast.Load):
                readers.append(node)
    return readers


def only_compares_with(helper: Place, name: str) -> bool:
    """Whether a helper hands a parameter to its running statement, and to nothing but comparisons.

    A `tol` that also goes to a solver changes what is computed, so it must never be edited.
    """
    statements = source.statements_at(helper.file(), helper.line)
    functions = [each for each in statements if isinstance(each, ast.FunctionDef)]
    if not functions or not readers_of(name, statements[-1]):
        return False
    # Such as `rtol = sqrt(rtol) if is_low else rtol`. The audit checks that the number arrives as written.
    adjustments = [node for node in ast.walk(functions[-1]) if is_adjustment(node)]
    adjusting = {reader for node in adjustments for reader in readers_of(name, node)}
    return all(
        reader in adjusting or has_no_effect_on_results(reader) for reader in readers_of(name, functions[-1])
    )


def of_helper(helper: Place, given: Mapping[str, ast.expr]) -> dict[str, str]:
    """The parameters of a running helper that set tolerances, each with what it sets."""
    code = helper.frame.f_code
    count = code.co_argcount + code.co_kwonlyargcount
    parameters = code.co_varnames[:count]
    # Any other keyword went into `**kwargs`, whose name follows that of `*args`.
    others = code.co_varnames[count : count + 2]

    def is_handed_on(name: str) -> bool:
        carriers = (name,) if name in parameters else others
        return helper.is_library() or any(only_compares_with(helper, carrier) for carrier in carriers)

    known = {name: sets for name, sets in SETTINGS.items() if name in parameters or name in given}
    # Only its value shows what a `tol` stands for.
    return {
        name: sets
        for name, sets in known.items()
        if is_handed_on(name) and (sets != "tolerance" or name in given)
    }


def place_to_add(call: ast.Call, written: list[ast.expr]) -> list[int] | None:
    """The end of a number after which a keyword may stand."""
    numbers = [node for node in written if is_number(node) and node not in call.args[:-1]]
    return [numbers[-1].end_lineno or 0, numbers[-1].end_col_offset or 0] if numbers else None


def describe(
    file: str, call: ast.Call, given: Mapping[str, ast.expr], settings: Mapping[str, str]
) -> list[dict[str, Any]]:
    """Each parameter in `settings`, with its text and its place if `call` gives it."""
    hidden = [keyword.value for keyword in call.keywords if keyword.arg is None]
    written = [given[name] for name in settings if name in given]
    described = []
    for name, sets in settings.items():
        fields: dict[str, Any]
        if name in given:
            text = source.text_of(file, given[name])[:LONGEST_TEXT]
            fields = {"text": text, "at": [given[name].lineno, given[name].col_offset]}
        elif hidden:
            fields = {"text": f"**{source.text_of(file, hidden[0])}"[:LONGEST_TEXT]}
        else:
            fields = {"at": place_to_add(call, written)}
        described.append({"keyword": name, "sets": sets, **fields})
    return described


def holes(settings: Mapping[str, str], given: Mapping[str, ast.expr]) -> dict[str, str]:
    """The parameters that a line to paste writes. A test that set only atol never gets an rtol."""
    has_some = any(name in given for name in settings)
    return {name: sets for name, sets in settings.items() if name in given or sets != "rtol" or not has_some}
