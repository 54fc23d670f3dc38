"""Writes this folder's files with the real libraries, each beside its true values, and lists the cases.

Needs numpy, ml_dtypes, torch, safetensors, onnx, h5py and polygraphy. Run it in this folder.
"""

import collections
import enum
import json
import pathlib
import tempfile
import zipfile
from typing import Any

import h5py
import ml_dtypes
import numpy as np
import onnx
import safetensors.torch
import torch
from onnx import numpy_helper
from polygraphy.comparator import IterationResult, RunResults
from polygraphy.json import save_json

random = np.random.default_rng(0)
cases: list[dict[str, Any]] = []


def floats(*shape: int) -> np.ndarray:
    return random.standard_normal(shape).astype(np.float32)


def holds(file: str, values: dict[str, Any], *flags: str) -> None:
    """Adds the case that `file` holds exactly `values`."""
    arrays = {name: np.asarray(value) for name, value in values.items()}
    np.savez_compressed(f"{file}.ref.npz", **arrays)
    elements = sum(array.size for array in arrays.values())
    args = ["check", f"{file}.ref.npz", file, "--atol", "0", "--rtol", "0", *flags]
    cases.append({"args": args, "exit": 0, "mismatches": 0, "elements": elements})


class Stage(enum.Enum):
    PREFILL = "prefill"


class Outputs(dict[str, Any]):
    hidden: torch.Tensor


class Shifted(torch.nn.Module):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x + torch.tensor([1.5, 2.5])


def write_python_objects() -> None:
    x, y = floats(2, 3), floats(2, 3)
    outputs = Outputs(logits=torch.tensor(x))
    outputs.hidden = torch.tensor(y)
    marked = torch.tensor(x)
    marked.scale = torch.tensor(y)  # type: ignore[attr-defined]
    saved = {
        "fortran": np.asfortranarray(x),
        "swapped": x.astype(">f4"),
        "bf16": x.astype(ml_dtypes.bfloat16),
        "empty": np.zeros((0, 2)),
        "words": np.array(["a", "b"]),
        "objects": np.array([x, y[0]], dtype=object),
        "scalars": [np.float32(1.5), np.int64(-3)],
        "big": 2**64 - 1,
        "z": 1 + 2j,
        "rows": [[1, 2.5], [3, 4]],
        "ragged": [[1], [2, 3]],
        "size": torch.Size([4, 5]),
        "outputs": outputs,
        "marked": marked,
        "keys": {None: 1, Stage.PREFILL: 2, np.int64(7): 3, (torch.int8, b"k"): 4, torch.device("cpu"): 5},
        "counts": collections.defaultdict(int, a=6),
    }
    values = {
        **dict.fromkeys(["fortran", "swapped", "objects.0", "outputs.logits", "marked"], x),
        **dict.fromkeys(["outputs.hidden", "marked.scale"], y),
        **{name: saved[name] for name in ["empty", "scalars", "big", "z", "rows", "size"]},
        "bf16": x.astype(ml_dtypes.bfloat16).astype(np.float32),
        "objects.1": y[0],
        "ragged.0": [1],
        "ragged.1": [2, 3],
        "keys.None": 1,
        "keys.Stage(prefill)": 2,
        "keys.7": 3,
        "keys.torch.int8.b'k'": 4,
        "keys.device(cpu)": 5,
        "counts.a": 6,
    }
    for protocol in [2, 5]:
        torch.save(saved, f"objects-{protocol}.pt", pickle_protocol=protocol)
        holds(f"objects-{protocol}.pt", values)
    torch.save({"w": torch.tensor(x), "seen": {1, 2}, "blob": b"\x01\x02", "huge": 2**200}, "left-out.pt")

    torch.jit._trace.trace(Shifted(), torch.zeros(2)).save("traced.pt")
    holds("traced.pt", {"CONSTANTS.c0": [1.5, 2.5], "training": True})
    torch.serialization.set_crc32_options(False)
    torch.save({"w": torch.tensor(x)}, "no-crc.pt")
    torch.serialization.set_crc32_options(True)
    holds("no-crc.pt", {"w": x})


def write_stems() -> None:
    """A `.pt` names its members after its stem, so each length of stem lays the archive out differently."""
    with (
        tempfile.TemporaryDirectory() as folder,
        zipfile.ZipFile("stems.zip", "w", zipfile.ZIP_DEFLATED) as out,
    ):
        for length in range(1, 81):
            path = pathlib.Path(folder, "x" * length + ".pt")
            torch.save(torch.full((4, 6), float(length)), path)
            out.write(path, path.name)


def write_dtypes() -> None:
    codes = torch.arange(256, dtype=torch.uint8).reshape(16, 16)
    names = ["float8_e4m3fnuz", "float8_e5m2fnuz", "float8_e8m0fnu"]
    tensors = {name: codes.clone().view(getattr(torch, name)) for name in names}
    tensors["c64"] = torch.complex(torch.tensor(floats(2, 3)), torch.tensor(floats(2, 3)))
    values = {name: (t if t.is_complex() else t.float()).numpy() for name, t in tensors.items()}
    tensors["fp4"] = codes.clone().view(torch.float4_e2m1fn_x2)
    nibbles = np.stack([codes.numpy() & 15, codes.numpy() >> 4], axis=-1).reshape(16, 32)
    values["fp4"] = nibbles.view(ml_dtypes.float4_e2m1fn).astype(np.float32)
    safetensors.torch.save_file(tensors, "dtypes.safetensors")
    holds("dtypes.safetensors", values)
    torch.save({**tensors, "c128": tensors["c64"].to(torch.complex128).T}, "dtypes.pt")
    holds("dtypes.pt", {**values, "c128": values["c64"].T})


def write_onnx() -> None:
    arrays = [
        np.array([-2, -1, 0, 1, 1]).astype(ml_dtypes.int2),
        np.array([0, 1, 2, 3, 2]).astype(ml_dtypes.uint2),
        np.arange(63, dtype=np.uint8).view(ml_dtypes.float6_e2m3fn),
        np.arange(63, dtype=np.uint8).view(ml_dtypes.float6_e3m2fn),
        np.array([-8, 7, -1]).astype(ml_dtypes.int4),
        np.array([1 + 2j, -3j]),
    ]
    sequence = onnx.SequenceProto(name="narrow", elem_type=onnx.SequenceProto.TENSOR)
    for array in arrays:
        raw = numpy_helper.from_array(array)
        sequence.tensor_values.extend([raw, onnx.helper.make_tensor("", raw.data_type, array.shape, array)])
    pathlib.Path("narrow.pb").write_bytes(sequence.SerializeToString())
    wide = [array if np.iscomplexobj(array) else array.astype(np.float32) for array in arrays]
    holds("narrow.pb", {str(place): wide[place // 2] for place in range(2 * len(wide))})

    x, y = floats(2, 3), floats(4)
    pathlib.Path("optional.pb").write_bytes(
        numpy_helper.from_optional([[x], [y, x]], "o").SerializeToString()
    )
    holds("optional.pb", {"0.0.0": x, "0.1.0": y, "0.1.1": x})
    maps = numpy_helper.from_list([{"cat": y, "dog": x}], "maps")
    pathlib.Path("maps.pb").write_bytes(maps.SerializeToString())
    holds("maps.pb", {"0.cat": y, "0.dog": x})

    folder = pathlib.Path("external")
    folder.mkdir(exist_ok=True)
    tensor = numpy_helper.from_array(x)
    (folder / "weights.bin").write_bytes(bytes(8) + tensor.raw_data + bytes(4))
    onnx.external_data_helper.set_external_data(tensor, "weights.bin", 8, x.nbytes)
    tensor.ClearField("raw_data")
    (folder / "x.pb").write_bytes(tensor.SerializeToString())
    np.savez("external.ref.npz", x=x)
    cases.append({"args": ["check", "external.ref.npz", "external"], "exit": 0, "elements": x.size})


def write_hdf5() -> None:
    x = floats(5, 7)
    values = {"swapped": x.astype(">f8"), "half": x.astype("f2"), "flags": x > 0, "z": x + 1j * x[::-1]}
    values |= {"scalar": np.int16(-3), "a/b/codes": np.arange(9, dtype="u1"), "empty": np.zeros((0, 3))}
    for file, version in [("old.h5", "earliest"), ("new.h5", ("v114", "v114"))]:
        with h5py.File(file, "w", libver=version) as out:
            for name, value in values.items():
                out[name] = value
            out.create_dataset(
                "chunked", data=x, chunks=(2, 3), compression="gzip", shuffle=True, fletcher32=True
            )
            out.create_dataset("unwritten", (3,), "f4", fillvalue=2.5)
            out["title"] = "a string"
            out["nothing"] = h5py.Empty("f4")
            out["alias"] = h5py.SoftLink("/half")
            out["elsewhere"] = h5py.ExternalLink("other.h5", "/x")
            out["half"].attrs["scale"] = 0.5
        holds(
            file,
            {**values, "chunked": x, "unwritten": [2.5] * 3, "alias": values["half"]},
            "--ignore=elsewhere",
        )
    # An external link turns its group into a new-style one, so a soft link needs a file of its own too.
    with h5py.File("linked.h5", "w") as out:
        out["a"] = [1.0, 2.0]
        out["alias"] = h5py.SoftLink("/a")
        out["b"] = [3.0]
    holds("linked.h5", {"a": [1.0, 2.0], "b": [3.0], "alias": [1.0, 2.0]})
    with h5py.File("unwritten.h5", "w") as out:
        out.create_dataset("vast", (1 << 20, 1 << 10), "f4", chunks=(64, 64))


def write_polygraphy() -> None:
    outputs = [{"logits": floats(2, 3), "ids": np.arange(4)} for _ in range(2)]
    results = RunResults()
    results["onnxrt-runner-N0"] = [IterationResult(each) for each in outputs]
    on_device = [{name: torch.tensor(array) for name, array in each.items()} for each in outputs]
    on_device[1]["logits"][1, 2] += 1
    results["trt-runner-N0"] = [IterationResult(each) for each in on_device]
    results.save("runners.json")
    args = ["check", "runners.json:onnxrt", "runners.json:trt"]
    cases.append({"args": args, "exit": 1, "mismatches": 1, "elements": 20})
    save_json([outputs[0]], "feeds.json")
    holds("feeds.json", outputs[0])


def write_printed() -> None:
    x = np.round(floats(2, 2, 20) * 16) / 16
    z = x[0, :, :3] * 50 + 1j * x[1, :, :3]
    texts = {
        "str.txt": (str(x), x),
        "repr.txt": (repr(x), x),
        "grad.txt": (repr(torch.tensor(x, requires_grad=True).double()), x),
        "parameter.txt": (repr(torch.nn.Parameter(torch.tensor(x[0]))), x[0]),
        "complex-str.txt": (str(z), z),
        "complex-torch.txt": (repr(torch.tensor(z)), z),
        "complex-list.txt": (repr(z.tolist()), z),
        "flags.txt": (repr(x > 0), x > 0),
        "scalars.txt": (repr(list(x[0, 0])), x[0, 0]),
    }
    for file, (text, value) in texts.items():
        pathlib.Path(file).write_text(text + "\n")
        holds(file, {"x": value})
    np.savetxt("complex-savetxt.txt", z, header="two rows")
    holds("complex-savetxt.txt", {"x": z})
    pathlib.Path("session.txt").write_text(repr([x[0], np.arange(3)]))
    holds("session.txt", {"0": x[0], "1": np.arange(3)})


write_python_objects()
write_stems()
write_dtypes()
write_onnx()
write_hdf5()
write_polygraphy()
write_printed()
pathlib.Path("cases.json").write_text("[\n" + ",\n".join(map(json.dumps, cases)) + "\n]\n")
