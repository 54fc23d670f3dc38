"""The pytest plugin behind `closeup capture`.

It wraps the assertions of NumPy and PyTorch once the tests import them, and drops each comparison
into a staging folder. It imports neither library itself. Nothing here may change a test's outcome,
so trouble goes to a log rather than to `warnings`, which a project can turn into errors.
"""

from __future__ import annotations

import collections
import contextlib
import ctypes
import dataclasses
import fcntl
import functools
import importlib.abc
import importlib.machinery
import io
import json
import os
import sys
import threading
import types
import uuid
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pytest

STAGING = Path(os.environ.get("CLOSEUP_STAGING", "."))
ROOM = int(os.environ.get("CLOSEUP_ROOM", "0"))
RUN = int(os.environ.get("CLOSEUP_RUN", "0"))
KEEP_PASSING = bool(os.environ.get("CLOSEUP_KEEP_PASSING"))
# Passing runs stop here, so that a later failure still has room.
PASSING_SHARE = 0.8
# The manifest, the tolerance file and the headers.
OVERHEAD_BYTES = 1024


@dataclasses.dataclass
class Call:
    """What an assertion compared, and how."""

    rule: str
    rtol: Any
    atol: Any
    equal_nan: Any
    # Each pair is a place in a sequence or a mapping, then expected, then actual.
    pairs: list[tuple[str | None, Any, Any]]


def numpy_pair(expected: Any, actual: Any) -> tuple[None, Any, Any]:
    numpy = sys.modules["numpy"]
    sides = [numpy.asanyarray(side) for side in (expected, actual)]
    plain = [numpy.asarray(side) for side in sides]
    if 0 in (plain[0].ndim, plain[1].ndim):
        plain = list(numpy.broadcast_arrays(*plain))
    for side in sides:
        if hasattr(side, "mask") and plain[0].shape == plain[1].shape:
            plain = [numpy.where(side.mask, numpy.zeros_like(each), each) for each in plain]
    return None, plain[0], plain[1]


def read_assert_allclose(
    actual: Any, desired: Any, rtol: Any = 1e-7, atol: Any = 0, equal_nan: Any = True, *_: Any, **__: Any
) -> Call:
    return Call("numpy", rtol, atol, equal_nan, [numpy_pair(desired, actual)])


def read_numpy_allclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: Any = False) -> Call:
    numpy = sys.modules["numpy"]
    # A Python number takes the other side's float type.
    common = numpy.result_type(
        *(side if type(side) in (int, float) else numpy.asarray(side) for side in (a, b))
    )
    sides = [
        common.type(side) if type(side) in (int, float) and common.kind == "f" else side for side in (a, b)
    ]
    actual, expected = numpy.broadcast_arrays(*sides)
    return Call("numpy", rtol, atol, equal_nan, [(None, expected, actual)])


def torch_pairs(place: str | None, expected: Any, actual: Any) -> Iterator[tuple[str | None, Any, Any]]:
    def inner(key: Any) -> str:
        return str(key) if place is None else f"{place}.{key}"

    if isinstance(expected, Mapping) and isinstance(actual, Mapping):
        if expected.keys() != actual.keys():
            raise ValueError("the mappings have different keys")
        for key in expected:
            yield from torch_pairs(inner(key), expected[key], actual[key])
    elif all(isinstance(side, Sequence) and not isinstance(side, str) for side in (expected, actual)):
        if len(expected) != len(actual):
            raise ValueError("the sequences have different lengths")
        numbers = {type(item) for item in (*expected, *actual)}
        if numbers in ({float}, {int}, {bool}):
            yield place, as_tensor(expected, float in numbers), as_tensor(actual, float in numbers)
            return
        for index, sides in enumerate(zip(expected, actual)):
            yield from torch_pairs(inner(index), *sides)
    elif expected is not None or actual is not None:
        yield place, as_tensor(expected, type(expected) is float), as_tensor(actual, type(actual) is float)


def as_tensor(value: Any, is_python_float: bool) -> Any:
    torch = sys.modules["torch"]
    return torch.as_tensor(value, dtype=torch.float64 if is_python_float else None)


def read_assert_close(
    actual: Any, expected: Any, *, rtol: Any = None, atol: Any = None, equal_nan: Any = False, **_: Any
) -> Call:
    return Call("torch", rtol, atol, equal_nan, list(torch_pairs(None, expected, actual)))


def read_torch_allclose(
    input: Any, other: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: Any = False
) -> Call:
    actual, expected = sys.modules["torch"].broadcast_tensors(input, other)
    return Call("torch", rtol, atol, equal_nan, [(None, expected, actual)])


# For each module: the function to wrap, and what reads its arguments.
TARGETS: dict[str, tuple[str, Callable[..., Call]]] = {
    "numpy": ("allclose", read_numpy_allclose),
    "numpy.testing": ("assert_allclose", read_assert_allclose),
    "torch": ("allclose", read_torch_allclose),
    "torch.testing": ("assert_close", read_assert_close),
}


def write_torch(path: Path, tensor: Any) -> None:
    """Writes a .npy by hand, since NumPy lacks bf16 and may not be installed."""
    tensor = tensor.detach()
    tensor = tensor.dequantize() if tensor.is_quantized else tensor.to_dense()
    name = str(tensor.dtype).removeprefix("torch.")
    if name.startswith("float8") and name != "float8_e5m2":
        tensor = tensor.float()
    tensor = tensor.cpu().resolve_neg().contiguous()
    size = tensor.element_size()
    code = {"bfloat16": "V", "bool": "b"}.get(name, name[0])
    if tensor.numel() and not tensor.data_ptr():
        raise ValueError("the tensor has no data of its own")
    order = "<" if sys.byteorder == "little" else ">"
    header = repr({"descr": f"{order}{code}{size}", "fortran_order": False, "shape": tuple(tensor.shape)})
    header += " " * (-(len(header) + 11) % 64) + "\n"
    with path.open("wb") as file:
        file.write(b"\x93NUMPY\x01\x00" + len(header).to_bytes(2, "little") + header.encode())
        if tensor.numel():
            file.write((ctypes.c_char * (tensor.numel() * size)).from_address(tensor.data_ptr()))


def write_numpy(path: Path, array: Any) -> None:
    if array.dtype.kind == "V" and array.dtype.name != "bfloat16":
        array = array.astype("float32")
    sys.modules["numpy"].save(path, array, allow_pickle=False)


def size_of(side: Any) -> int:
    """The bytes that a side takes on disk. It refuses what closeup cannot compare."""
    is_torch = hasattr(side, "element_size")
    if side.is_complex() if is_torch else side.dtype.kind not in "fiubV" or side.dtype.itemsize > 8:
        raise ValueError(f"closeup does not compare {side.dtype}")
    return int(side.numel() * side.element_size() if is_torch else side.nbytes)


def reserve(size: int, limit: float) -> bool:
    """Takes room from a ledger that xdist's workers and all runs share."""
    with (STAGING / "used").open("a+") as ledger:
        fcntl.flock(ledger, fcntl.LOCK_EX)
        ledger.seek(0)
        used = int(ledger.read() or 0) + size
        if used > limit and size > 0:
            return False
        ledger.truncate(0)
        ledger.write(str(used))
        return True


def warn(message: str) -> None:
    with contextlib.suppress(OSError), (STAGING / "warnings").open("a", errors="replace") as log:
        log.write(message.replace("\n", " ") + "\n")


def objection_in(error: AssertionError | None) -> str | None:
    """Why an assertion failed, if not for its values or its shapes."""
    for line in io.StringIO(str(error or "")):
        if ("The values for attribute" in line and "'shape'" not in line) or line.startswith("(dtypes "):
            return line.strip()
    return None


class Recorder:
    """Holds the running test's records until its outcome says which to keep."""

    def __init__(self) -> None:
        self.test = "collection"
        self.test_failed = False
        self.visits: collections.Counter[tuple[str, int]] = collections.Counter()
        # Each record, its bytes, and whether it counts even if the test passes.
        self.pending: list[tuple[dict[str, Any], int, bool]] = []
        self.root = Path.cwd()

    def note(
        self,
        function: str,
        read: Callable[[], Call],
        caller: types.FrameType,
        failed: bool,
        error: AssertionError | None,
    ) -> None:
        file = caller.f_code.co_filename.removeprefix(f"{self.root}{os.sep}")
        site = (file, caller.f_lineno)
        self.visits[site] += 1
        # Libraries call allclose for their own ends. Only a test's own passing calls are runs.
        if not failed and (not KEEP_PASSING or "site-packages" in file):
            return
        record = {
            "test": self.test,
            "function": function,
            "file": file,
            "line": site[1],
            "occurrence": self.visits[site] - 1,
            "run": RUN,
            "failed": failed,
        }
        try:
            self.stage({**record, "objection": objection_in(error)}, read(), error is not None or not failed)
        except Exception as cause:  # noqa: BLE001 - the test must go on, whatever went wrong.
            warn(f"{self.test}: {function} at {file}:{site[1]} was not saved: {cause}")

    def stage(self, record: dict[str, Any], call: Call, is_certain: bool) -> None:
        for name, value in (("atol", call.atol), ("rtol", call.rtol)):
            record[name] = None if value is None else repr(float(value))
        record.update(rule=call.rule, equal_nan=bool(call.equal_nan))
        for member, *sides in call.pairs:
            size = sum(map(size_of, sides)) + OVERHEAD_BYTES
            if not reserve(size, ROOM * (1 if record["failed"] else PASSING_SHARE)):
                raise ValueError(
                    "the folder would pass its size cap; delete old captures or raise --max-size"
                )
            stem = uuid.uuid4().hex
            files = [STAGING / f"{stem}-{side}.npy" for side in ("expected", "actual")]
            for path, side in zip(files, sides):
                (write_torch if call.rule == "torch" else write_numpy)(path, side)
            self.pending.append(
                ({**record, "member": member, "files": list(map(str, files))}, size, is_certain)
            )

    def finish_test(self) -> None:
        for record, size, is_certain in self.pending:
            try:
                if is_certain or self.test_failed:
                    draft = Path(record["files"][0]).with_suffix(".draft")
                    draft.write_text(json.dumps(record, ensure_ascii=False), "utf-8", errors="replace")
                    draft.rename(draft.with_suffix(".json"))
                else:
                    for path in record["files"]:
                        os.unlink(path)
                    reserve(-size, ROOM)
            except OSError as cause:
                warn(f"{self.test} was not saved: {cause}")
        self.pending.clear()
        self.visits.clear()
        self.test_failed = False


RECORDER = Recorder()
BUSY = threading.local()


def is_compiling() -> bool:
    """Whether torch.compile is tracing the caller, which must then see nothing but the original."""
    return "torch._dynamo" in sys.modules and bool(sys.modules["torch"].compiler.is_compiling())


class Watched:
    """Stands in for a function. It compares, hashes and prints as the original does, so that
    dispatch tables and pytest's messages stay as they were."""

    def __init__(self, original: Callable[..., Any], name: str, read: Callable[..., Call]) -> None:
        functools.update_wrapper(self, original, updated=())
        self._original, self._name, self._read = original, name, read

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        if is_compiling() or getattr(BUSY, "active", False):
            return self._original(*args, **kwargs)
        read, caller = functools.partial(self._read, *args, **kwargs), sys._getframe(1)
        BUSY.active = True
        # An array type's own handler may ask `func is numpy.allclose`.
        module, _, name = self._name.rpartition(".")
        previous = getattr(sys.modules[module], name)
        setattr(sys.modules[module], name, self._original)
        try:
            result = self._original(*args, **kwargs)
        except AssertionError as error:
            RECORDER.note(self._name, read, caller, True, error)
            raise
        else:
            if result is None or isinstance(result, bool):
                RECORDER.note(self._name, read, caller, result is False, None)
            return result
        finally:
            BUSY.active = False
            if previous is not self._original:
                setattr(sys.modules[module], name, previous)

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_original"), name)

    def __eq__(self, other: object) -> bool:
        return other is self or other is self._original

    def __hash__(self) -> int:
        return hash(self._original)

    def __repr__(self) -> str:
        return repr(self._original)

    def __reduce__(self) -> tuple[Any, ...]:
        return __import__("pkgutil").resolve_name, (self._name,)


def watch(module: types.ModuleType) -> None:
    """Wraps a module's function, there and wherever it has been imported already."""
    name, read = TARGETS[module.__name__]
    original = getattr(module, name, None)
    if original is None or isinstance(original, Watched):
        return
    watched = Watched(original, f"{module.__name__}.{name}", read)
    for holder in list(sys.modules.values()):
        # Going through the object itself would wake modules that load lazily.
        names = object.__getattribute__(holder, "__dict__") if type(holder) is types.ModuleType else {}
        if holder is module or str(names.get("__name__")).partition(".")[0] != "torch":
            names.update({alias: watched for alias, value in list(names.items()) if value is original})
    setattr(module, name, watched)
    if module.__name__ == "torch":
        # TorchScript knows its operators by identity.
        with contextlib.suppress(KeyError, AttributeError):
            sys.modules["torch.jit._builtins"]._register_builtin(watched, "aten::allclose")


class ImportWatcher(importlib.abc.MetaPathFinder):
    """Calls `watch` as soon as one of the targets has been imported."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: types.ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        others = (finder for finder in sys.meta_path if not isinstance(finder, ImportWatcher))
        specs = (finder.find_spec(name, path, target) for finder in others if name in TARGETS)
        spec = next(filter(None, specs), None)
        if spec is not None and isinstance(spec.loader, importlib.machinery.SourceFileLoader):
            spec.loader = WatchingLoader(spec.loader.name, spec.loader.path)
        return spec


class WatchingLoader(importlib.machinery.SourceFileLoader):
    def exec_module(self, module: types.ModuleType) -> None:
        super().exec_module(module)
        watch(module)


def pytest_configure(config: pytest.Config) -> None:
    RECORDER.root = config.rootpath


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol(item: pytest.Item) -> Generator[None, None, None]:
    RECORDER.finish_test()
    RECORDER.test = item.nodeid
    yield
    RECORDER.finish_test()


def pytest_runtest_logreport(report: pytest.TestReport) -> None:
    RECORDER.test_failed |= report.failed


def pytest_unconfigure() -> None:
    RECORDER.finish_test()


if "CLOSEUP_STAGING" in os.environ:
    with contextlib.suppress(OSError):
        (STAGING / "warnings").touch()
    sys.meta_path.insert(0, ImportWatcher())
    for loaded in TARGETS.keys() & sys.modules.keys():
        watch(sys.modules[loaded])
