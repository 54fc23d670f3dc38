"""`look` and `assert_close`, which save their arguments and run the binary on them."""

from __future__ import annotations

import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

from . import _npz
from ._npy import as_array, is_array

# The binary's exit codes that are verdicts.
PASSED = 0
FAILED = 1
# These flags are given once for each item of a list.
REPEATED = ("only", "ignore", "exact")
# These flags name an input, so a list of numbers is a tensor.
INPUTS = ("truth", "baseline", "mask", "scale", "zero_point")


def find_binary() -> str:
    """The binary of this package's own wheel, since its environment may not be on PATH."""
    with contextlib.suppress(metadata.PackageNotFoundError):
        for file in metadata.files("closeup") or ():
            if file.name == "closeup" and os.path.isfile(file.locate()):
                return str(file.locate())
    found = shutil.which("closeup")
    if found is None:
        raise FileNotFoundError("the closeup binary is missing; install the wheel again, or put it on PATH")
    return found


def save(value: Any, stem: Path) -> str:
    """The input that holds `value`. A path is one already."""
    if isinstance(value, (str, os.PathLike)):
        return os.fspath(value)
    if not _npz.is_container(value):
        with open(f"{stem}.npy", "wb") as file:
            as_array(value).write(file)
        return f"{stem}.npy"
    names = set()
    with zipfile.ZipFile(f"{stem}.npz", "w") as archive:
        for place, leaf in _npz.leaves(value):
            name = ".".join(place)
            if name in names:
                raise ValueError(f"two members would both be called `{name}`; rename one")
            if leaf is not None:
                names.add(name)
                _npz.add(archive, name, as_array(leaf))
    return f"{stem}.npz"


def refuse_other_names(actual: Any, expected: Any) -> None:
    """The binary pairs two files of one tensor each whatever their names, which says too little here."""
    if not _npz.is_container(actual) or not _npz.is_container(expected):
        return
    own, wanted = (
        [".".join(place) for place, leaf in _npz.leaves(side) if leaf is not None]
        for side in (actual, expected)
    )
    if len(own) == len(wanted) == 1 and own != wanted:
        raise AssertionError(
            f"actual has only `{own[0]}`, and expected has only `{wanted[0]}`; "
            'pair="order" compares them all the same'
        )


def flags(name: str, value: Any, folder: Path) -> list[str]:
    if name in ("help", "version"):
        raise ValueError(f"`{name}` is no option of a comparison")
    flag = "--" + name.replace("_", "-")
    if value is None:
        return []
    if value is True:
        return [flag]
    if value is False:
        return ["--no-equal-nan"] if name == "equal_nan" else []
    if name == "operands":
        return [flag, *(save(side, folder / f"operand-{index}") for index, side in enumerate(value))]
    if name in INPUTS and not isinstance(value, (int, float)):
        return [f"{flag}={save(value, folder / name)}"]
    if isinstance(value, (list, tuple)):
        items = [str(item) for item in value]
        return [f"{flag}={item}" for item in items] if name in REPEATED else [f"{flag}={','.join(items)}"]
    return [f"{flag}={float(value) if is_array(value) else value}"]


class Outcome(NamedTuple):
    passed: bool
    report: str


class Inputs:
    """Two sides and their options, on disk."""

    def __init__(self, folder: str, expected: Any, actual: Any, options: dict[str, Any]) -> None:
        self.folder = Path(folder)
        self.arguments = [flag for name, value in options.items() for flag in flags(name, value, self.folder)]
        self.arguments += [
            "--",
            save(expected, self.folder / "expected"),
            save(actual, self.folder / "actual"),
        ]

    def run(self, subcommand: str) -> Outcome:
        command = [find_binary(), subcommand, *self.arguments]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", check=False)
        # The files are about to go, so their folder would only be clutter.
        clutter = f"{self.folder}{os.sep}"
        if done.returncode not in (PASSED, FAILED):
            message = done.stderr.strip() or done.stdout.strip() or f"closeup exited with {done.returncode}"
            raise ValueError(message.replace(clutter, ""))
        return Outcome(done.returncode == PASSED, done.stdout.replace(clutter, ""))


@contextlib.contextmanager
def saved(expected: Any, actual: Any, options: dict[str, Any]) -> Iterator[Inputs]:
    with tempfile.TemporaryDirectory(prefix="closeup-") as folder:
        yield Inputs(folder, expected, actual, options)


def look(expected: Any, actual: Any, **options: Any) -> None:
    """Opens the screen on two tensors, and returns when you quit it.

    Without a terminal, as in a notebook, it prints the report and the diagnosis instead. The arguments
    are those of `assert_close`, but expected comes first, as on the command line.
    """
    with saved(expected, actual, options) as inputs:
        if not sys.stdout.isatty():
            print(inputs.run("explain").report, end="")
            return
        sys.stdout.flush()
        done = subprocess.run([find_binary(), *inputs.arguments], check=False)
        if done.returncode not in (PASSED, FAILED):
            raise ValueError("closeup could not compare them; its message is above")


def assert_close(actual: Any, expected: Any, **options: Any) -> None:
    """Raises `AssertionError`, with the report and the diagnosis, unless `closeup check` passes.

    Each side is a tensor or an array of any library, a number, a list of numbers, a mapping or a sequence
    of those, or a path. Each option is a flag of `closeup check`, with `_` for `-`:

        assert_close(out, ref, rule="torch", atol=1e-3, ratio=0.01)
        assert_close(out, ref, rule="none", min_cosine=0.999, mask=attention_mask)

    Raises `ValueError` where they cannot be compared, or for an option that closeup refuses.
    """
    __tracebackhide__ = True
    if options.get("pair") in (None, "names"):
        refuse_other_names(actual, expected)
    with saved(expected, actual, options) as inputs:
        if inputs.run("check").passed:
            return
        report = inputs.run("explain").report
    raise AssertionError(f"the tensors are not close\n{report.rstrip()}")
