"""`record`, which saves what each module of a PyTorch model returns."""

from __future__ import annotations

import collections
import contextlib
import functools
import os
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from . import _npz
from ._npy import as_array, is_array

# PyTorch's name for the model itself is empty.
ROOT = "output"


class Recording:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive
        self.uses: collections.Counter[str] = collections.Counter()

    def save(self, name: str, _module: Any, _inputs: Any, output: Any) -> None:
        """Writes at once, since the next layer may change the output in place."""
        tensors = [(place, leaf) for place, leaf in _npz.leaves(output) if is_array(leaf)]
        if not tensors:
            return
        self.uses[name] += 1
        if self.uses[name] > 1:
            name = f"{name}#{self.uses[name]}"
        for place, tensor in tensors:
            # A dot would clash with the names of the module's children.
            member = name if len(tensors) == 1 else "/".join((name, *place))
            _npz.add(self.archive, member, as_array(tensor))


@contextlib.contextmanager
def record(model: Any, path: str | os.PathLike[str]) -> Iterator[None]:
    """Saves the output of each of `model`'s modules to a `.npz`, in the order in which they finish.

        with closeup.record(model, "ref.npz"):
            model(batch)

    Names are those of `named_modules`, and the model's own is `output`. A module's second call is
    `NAME#2`, and several outputs are `NAME/0`, `NAME/1` or `NAME/KEY`. If the block raises, `path` is left
    as it was.
    """
    target = Path(path)
    draft = target.with_name(f".{target.name}.{os.urandom(4).hex()}")
    try:
        with zipfile.ZipFile(draft, "x") as archive, contextlib.ExitStack() as hooks:
            recording = Recording(archive)
            for name, module in model.named_modules():
                hook = module.register_forward_hook(functools.partial(recording.save, name or ROOT))
                hooks.callback(hook.remove)
            yield
        if not recording.uses:
            raise ValueError("no module returned a tensor; call the model inside the `with` block")
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
