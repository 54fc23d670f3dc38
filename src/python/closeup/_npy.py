"""Writes tensors, arrays and lists of numbers as `.npy`, without importing NumPy or PyTorch."""

from __future__ import annotations

import array
import ctypes
import math
import numbers
import sys
from typing import IO, Any, Callable, NamedTuple

NATIVE = "<" if sys.byteorder == "little" else ">"
# The format pads its header so that the data starts at a multiple of this.
ALIGNMENT = 64
MAGIC = b"\x93NUMPY\x01\x00"
# The header's length follows the magic, in this many bytes.
LENGTH_BYTES = 2
# NumPy's own limit. It also ends the descent into a list that holds itself.
MAX_AXES = 64
I64_RANGE = range(-(2**63), 2**63)
U64_RANGE = range(2**64)


class Array(NamedTuple):
    """An array whose size is known before its data is copied."""

    # NumPy's code for the type, such as `<f4`.
    code: str
    shape: tuple[int, ...]
    load: Callable[[], Any]

    def size(self) -> int:
        """The bytes of its data."""
        return math.prod(self.shape) * int(self.code[2:])

    def write(self, file: IO[bytes]) -> None:
        header = repr({"descr": self.code, "fortran_order": False, "shape": self.shape})
        unpadded = len(MAGIC) + LENGTH_BYTES + len(header) + len("\n")
        header += " " * (-unpadded % ALIGNMENT) + "\n"
        file.write(MAGIC + len(header).to_bytes(LENGTH_BYTES, "little") + header.encode())
        if self.size():
            file.write(self.load())


def is_torch(value: Any) -> bool:
    return isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ()))


def is_numpy_scalar(value: Any) -> bool:
    return isinstance(value, getattr(sys.modules.get("numpy"), "generic", ()))


def is_array(value: Any) -> bool:
    """Whether this is an array of some library. NumPy's scalars are not."""
    kind = type(value)
    return hasattr(kind, "__array__") and hasattr(kind, "shape") and not is_numpy_scalar(value)


class Numbers(NamedTuple):
    shape: tuple[int, ...]
    # In C order.
    items: list[Any]


def plain_numbers(value: Any) -> Numbers | None:
    """The shape and the items of a number, or of evenly nested lists of numbers."""
    shape: list[int] = []
    level = [value]
    while level and all(isinstance(item, (list, tuple, range)) for item in level):
        if len({len(item) for item in level}) > 1 or len(shape) > MAX_AXES:
            return None
        shape.append(len(level[0]))
        level = [inner for item in level for inner in item]
    return Numbers(tuple(shape), level) if all(isinstance(item, numbers.Number) for item in level) else None


def from_integers(shape: tuple[int, ...], items: list[int]) -> Array:
    """Raises `ValueError` rather than round them, which could make different integers equal."""
    if all(item in I64_RANGE for item in items):
        return Array(f"{NATIVE}i8", shape, lambda: array.array("q", items))
    if all(item in U64_RANGE for item in items):
        return Array(f"{NATIVE}u8", shape, lambda: array.array("Q", items))
    if all(abs(item) <= sys.float_info.max and float(item) == item for item in items):
        return Array(f"{NATIVE}f8", shape, lambda: array.array("d", items))
    raise ValueError("the integers do not fit in 64 bits; convert them to floats if they may be rounded")


def from_numbers(shape: tuple[int, ...], items: list[Any]) -> Array:
    if items and all(isinstance(item, bool) for item in items):
        return Array("|b1", shape, lambda: bytes(items))
    if items and all(isinstance(item, numbers.Integral) for item in items):
        return from_integers(shape, [int(item) for item in items])
    values = [complex(item) for item in items]
    if any(isinstance(item, numbers.Complex) and not isinstance(item, numbers.Real) for item in items):
        parts = [part for value in values for part in (value.real, value.imag)]
        return Array(f"{NATIVE}c16", shape, lambda: array.array("d", parts))
    return Array(f"{NATIVE}f8", shape, lambda: array.array("d", [value.real for value in values]))


def from_torch(tensor: Any) -> Array:
    torch = sys.modules["torch"]
    tensor = tensor.detach()
    if tensor.is_quantized:
        tensor = tensor.dequantize()
    name = str(tensor.dtype).rpartition(".")[2]
    # The format has no code for these, and a wider type holds their values exactly.
    if name == "complex32":
        tensor = tensor.to(torch.complex64)
    elif name.startswith("float8") and name != "float8_e5m2":
        tensor = tensor.float()
    elif name.startswith(("bits", "float4")):
        raise ValueError(f"{tensor.dtype} is packed; unpack it first")
    # For the other types, NumPy's letter is the first of PyTorch's name.
    kind = {"bfloat16": "V", "bool": "b"}.get(name, name[0])

    def load() -> Any:
        dense = tensor if tensor.layout == torch.strided else tensor.to_dense()
        dense = dense.cpu().resolve_conj().resolve_neg().contiguous()
        size = dense.numel() * dense.element_size()
        # Reading by address past the end of a storage that was freed or shrunk would crash.
        storage = dense.untyped_storage() if hasattr(dense, "untyped_storage") else dense.storage()
        if not dense.data_ptr() or dense.data_ptr() + size > storage.data_ptr() + storage.nbytes():
            raise ValueError("the tensor has no data of its own")
        data: Any = (ctypes.c_char * size).from_address(dense.data_ptr())
        data.owner = dense
        return data

    return Array(f"{NATIVE}{kind}{tensor.element_size()}", tuple(map(int, tensor.shape)), load)


def from_numpy(values: Any) -> Array:
    numpy = sys.modules["numpy"]
    dtype = values.dtype
    if dtype.kind == "O":
        items = list(values.flat)
        if not all(isinstance(item, numbers.Number) for item in items):
            raise ValueError("the values are not numbers")
        return from_numbers(values.shape, items)
    if dtype.type.__name__ == "bfloat16":
        code = f"{NATIVE}V2"
    else:
        if dtype.type is numpy.longdouble:
            dtype = numpy.dtype("f8")
        elif dtype.type is numpy.clongdouble:
            dtype = numpy.dtype("c16")
        elif dtype.type.__module__ != "numpy":
            # One of ml_dtypes' small types, which f32 holds exactly.
            dtype = numpy.dtype("f4")
        elif dtype.kind not in "biufc":
            raise ValueError("the values are not numbers")
        code = dtype.str

    def load() -> Any:
        with numpy.errstate(all="ignore"):
            return numpy.ascontiguousarray(values, dtype).reshape(-1).view("u1").data

    return Array(code, values.shape, load)


def as_array(value: Any) -> Array:
    """Raises `ValueError` for what holds no numbers."""
    if is_torch(value):
        return from_torch(value)
    if hasattr(type(value), "__array__") and "numpy" in sys.modules:
        return from_numpy(sys.modules["numpy"].asarray(value))
    plain = plain_numbers(value)
    if plain is None:
        raise ValueError(f"a {type(value).__name__} is not an array of numbers")
    return from_numbers(plain.shape, plain.items)
