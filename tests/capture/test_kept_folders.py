"""Folders that earlier versions wrote open with the verdicts that they had then."""

import json
from pathlib import Path

KEPT = Path(__file__).parents[1] / "data/captures"


def verdicts(project, folder):
    report = json.loads(project.closeup("check", KEPT / folder, "--json").stdout)
    return [
        (tensor["name"], tensor["passed"], tensor["mismatches"], tensor["criteria"]["text"])
        for tensor in report["tensors"]
    ]


def test_version_1(project):
    assert verdicts(project, "version-1") == [
        ("001-test_allclose-L15", False, 12, "numpy, atol 1e-8, rtol 1e-5"),
        ("001-test_dtype-L27", False, 0, "torch, atol 1e-5, rtol 1.3e-6"),
        ("001-test_members-L23-x", False, 12, "torch, atol 1e-5, rtol 1.3e-6"),
        ("001-test_members-L23-y", True, 0, "torch, atol 1e-5, rtol 1.3e-6"),
        ("001-test_numpy-L11", False, 3, "numpy, atol 1e-4, rtol 1e-3"),
        ("001-test_rounding-L31", False, 0, "numpy, atol 0.24999, rtol 0"),
        ("001-test_torch-L19", False, 12, "torch, atol 1e-5, rtol 0.016"),
        ("002-test_flaky-L35", True, 0, "numpy, atol 1e-3, rtol 1e-7"),
        ("002-test_flaky-L35", False, 12, "numpy, atol 1e-3, rtol 1e-7"),
    ]


def test_version_2(project):
    assert verdicts(project, "version-2") == [
        ("001-test_approx-L31", False, 12, "polygraphy, atol 1e-12, rtol 1e-3"),
        ("001-test_approx-L31", False, 12, "polygraphy, atol 1e-12, rtol 1e-3"),
        ("001-test_guess-L23-guess", False, 6, "numpy, atol 0.3, rtol 0"),
        ("001-test_guess-L23-guess", False, 6, "numpy, atol 0.3, rtol 0"),
        ("001-test_helper-L14", True, 0, "numpy, atol 1e-3, rtol 1e-7"),
        ("001-test_helper-L14", False, 10, "numpy, atol 1e-3, rtol 1e-7"),
        ("001-test_members-L18/x", False, 12, "numpy, atol 0, rtol 0"),
        ("001-test_members-L18/x", False, 12, "numpy, atol 0, rtol 0"),
        ("001-test_members-L18/y", True, 0, "numpy, atol 0, rtol 0"),
        ("001-test_members-L18/y", True, 0, "numpy, atol 0, rtol 0"),
        ("001-test_zero-L27", True, 0, "numpy, atol 0, rtol 0"),
        ("001-test_zero-L27", False, 0, "numpy, atol 0, rtol 0"),
    ]


def test_version_3(project):
    assert verdicts(project, "version-3") == [
        ("001-test_bug-L8", False, 1, "numpy, atol 0.065, rtol 0"),
        ("001-test_bug-L8", False, 1, "numpy, atol 0.065, rtol 0"),
        ("001-test_bug-L8", True, 0, "numpy, atol 0.065, rtol 0"),
        ("001-test_bug-L8", False, 1, "numpy, atol 0.065, rtol 0"),
        ("002-test_green-0-75-L13", True, 0, "numpy, atol 1, rtol 0"),
    ]
    report = json.loads(project.closeup("tune", KEPT / "version-3", "--json").stdout)
    assert report["tensors"][0]["experiment"]["answer"] == "bug"
    assert [missed["test"] for missed in report["capture"]["missed"]] == ["test_kept.py::test_missed"]
    audit = json.loads(project.closeup("audit", KEPT / "version-3", "--json").stdout)
    assert [(row["status"], row["runs"]) for row in audit["assertions"]] == [("failing", 4), ("tight", 2)]
