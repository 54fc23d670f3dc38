"""Measures how much of NumPy's and SciPy's own suites `capture` saves when their functions are wrong.

    python tests/capture/experiment/measure.py target/debug/closeup [MODULE...]

It needs Python 3.11, NumPy, SciPy, pytest and Hypothesis.
"""

import collections
import importlib
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

SUITES = ["numpy.fft", "numpy.linalg", "scipy.signal"]


def run_tests(folder, prefix, modules):
    outcomes = folder / "outcomes.json"
    options = ["-q", "--tb=no", "-r", "N", "-p", "skew", "-p", "no:cacheprovider", "-m", "not slow"]
    # From the packages' own folder, tests in different packages get different names.
    root = Path(importlib.import_module("numpy").__file__).parents[1]
    command = [*prefix, sys.executable, "-m", "pytest", *options, f"--rootdir={root}", "--pyargs", *modules]
    environment = {
        **os.environ,
        "PYTHONPATH": str(Path(__file__).parent.resolve()),
        "OUTCOMES": str(outcomes),
    }
    subprocess.run(command, cwd=folder, env=environment, check=False)
    return json.loads(outcomes.read_text())


def measure(folder, binary, modules):
    plain = run_tests(folder, [], modules)
    captured = run_tests(folder, [binary, "capture", "--"], modules)
    changed = [test for test in plain.keys() | captured.keys() if plain.get(test) != captured.get(test)]
    failed = {test: outcome["line"] for test, outcome in captured.items() if outcome.get("is_assertion")}

    report = subprocess.run(
        [binary, "check", ".closeup", "--json"], cwd=folder, capture_output=True, check=False
    )
    saved = collections.defaultdict(list)
    for entry in json.loads(report.stdout)["tensors"]:
        text = (folder / ".closeup" / entry["name"] / "capture.toml").read_text()
        manifest = importlib.import_module("tomllib").loads(text)
        saved[manifest["test"]].append({**manifest, "passed": entry["passed"]})

    found = {test: saved[test] for test in failed if test in saved}
    counts = {
        "tests": len(plain),
        "outcomes changed": len(changed),
        "failed an assertion": len(failed),
        "captured": len(found),
        "at the test's line": sum(all(m["line"] == failed[test] for m in found[test]) for test in found),
        "guesses": sum(any(m.get("guess") for m in members) for members in found.values()),
        "disputed": sum(any(m.get("disputed") for m in members) for members in found.values()),
        "open as PASS": sum(all(m["passed"] for m in members) for members in saved.values()),
    }
    for name, count in counts.items():
        print(f"{name:20}{count:6}")
    for test in changed:
        print("changed:", test)
    for test in sorted(failed.keys() - found.keys()):
        print("missed:", test, failed[test])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        measure(Path(scratch), Path(sys.argv[1]).resolve(), sys.argv[2:] or SUITES)
