"""Prints how often the diagnosis is right, on real bugs and on seeded kernels. It needs NumPy.

    python tests/diagnosis/rates.py target/release/closeup

It exits with 1 if a rate misses its target. `--list` names the cases that count against each rate.
"""

import argparse
import json
import struct
import subprocess
import sys
import tempfile
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from kernels import KERNELS, rounding_to

REAL = Path(__file__).parent.parent / "data" / "real"
# These are true of any large error, so they send nobody the wrong way.
NO_LEAD = {"gross", "lost-bits", None}


@dataclass
class Outcome:
    name: str
    is_bug: bool
    leads: list
    harmless: list
    nature: str
    kind: str

    def follows_lead(self):
        return self.kind in self.leads and self.nature != "noise"

    def misleads(self):
        return self.kind not in {*self.leads, *self.harmless, *NO_LEAD}


def explain(binary, folder, name, files, is_bug, leads, harmless):
    command = [binary, "explain", *files, "--json"]
    printed = subprocess.run(command, cwd=folder, capture_output=True, check=False).stdout
    (tensor,) = json.loads(printed)["tensors"]
    kind = tensor["findings"][0]["kind"] if tensor["findings"] else None
    return Outcome(name, is_bug, leads, harmless, tensor["nature"], kind)


def real_outcomes(binary):
    for case in json.loads((REAL / "cases.json").read_text()):
        labels = case["bug"], case.get("findings", []), case.get("harmless", [])
        yield explain(binary, REAL, case["name"], case["args"], *labels)


def save(path, values, dtype):
    """As safetensors, since NumPy has no bf16."""
    values = rounding_to(dtype)(values)
    if dtype == "bf16":
        data = (values.astype("<f4").view("<u4") >> 16).astype("<u2").tobytes()
    else:
        data = values.astype("<f4" if dtype == "f32" else "<f2").tobytes()
    entry = {"dtype": dtype.upper(), "shape": values.shape, "data_offsets": [0, len(data)]}
    header = json.dumps({"output": entry}).encode()
    path.write_bytes(struct.pack("<Q", len(header)) + header + data)


def kernel_outcomes(binary, folder, seed):
    files = ["expected.safetensors", "actual.safetensors"]
    for function, correct, bugs in KERNELS:
        variants = {name: (dtypes, "") for name, dtypes in correct.items()}
        for variant, (dtypes, leads) in {**variants, **bugs}.items():
            name = f"{function.__name__}/{variant}"
            key = zlib.crc32(name.encode())
            dtype = dtypes[(key + seed) % len(dtypes)]
            # Tests keep their reference in f32, or cast it.
            sides = [("", dtype if seed % 2 else "f32"), (variant, dtype)]
            for file, (running, stored) in zip(files, sides):
                values = function(np.random.default_rng([seed, key]), running, rounding_to(dtype), variant)
                save(folder / file, values, stored)
            yield explain(
                binary, folder, f"{name}, {dtype}, seed {seed}", files, bool(leads), leads.split(), []
            )


def report(title, outcomes, lists_cases):
    """Prints the rates, and returns whether all meet their targets."""
    bugs = [outcome for outcome in outcomes if outcome.is_bug]
    with_lead = [outcome for outcome in bugs if outcome.leads]
    correct = [outcome for outcome in outcomes if not outcome.is_bug]
    rates = [
        ("bugs with a lead whose first finding follows it", with_lead, Outcome.follows_lead, "at least", 88),
        ("bugs whose first finding leads elsewhere", bugs, Outcome.misleads, "at most", 6),
        ("bugs called noise", bugs, lambda case: case.nature == "noise", "at most", 0),
        ("correct runs called noise", correct, lambda case: case.nature == "noise", "at least", 70),
        ("correct runs called systematic", correct, lambda case: case.nature == "systematic", "at most", 4),
    ]
    print(title)
    all_met = True
    for label, among, counts, side, target in rates:
        count = sum(map(counts, among))
        percent = 100 * count / len(among)
        is_met = percent >= target if side == "at least" else percent <= target
        all_met &= is_met
        missed = "" if is_met else f" (MISSED: {side} {target}%)"
        print(f"  {count:3} of {len(among):3}  {percent:3.0f}%  {label}{missed}")
        for case in among:
            if lists_cases and counts(case) != (side == "at least"):
                print(f"{'':20}{case.name}: {case.nature}, {case.kind}")
    return all_met


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("binary", type=lambda text: Path(text).resolve())
    parser.add_argument("--seeds", type=int, nargs="+", default=range(101, 107), help="of the kernels")
    parser.add_argument("--only", choices=["real", "kernels"])
    parser.add_argument("--list", action="store_true")
    options = parser.parse_args()
    np.seterr(all="ignore")
    all_met = True
    if options.only != "kernels":
        all_met &= report("Real libraries", list(real_outcomes(options.binary)), options.list)
    if options.only != "real":
        with tempfile.TemporaryDirectory() as folder:
            runs = [kernel_outcomes(options.binary, Path(folder), seed) for seed in options.seeds]
            all_met &= report("Seeded kernels", [outcome for run in runs for outcome in run], options.list)
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
