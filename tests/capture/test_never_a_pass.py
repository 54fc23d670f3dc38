"""The property: a test that failed never opens as PASS, and one that passed leaves nothing.

`SEEDS` and `FIRST_SEED` in the environment choose other assertions, or more.
"""

import re
import shutil
from importlib.util import find_spec
from pathlib import Path

import pytest


@pytest.mark.skipif(not find_spec("torch"), reason="PyTorch is not installed")
def test_a_failed_assertion_never_opens_as_a_pass(project):
    shutil.copy(Path(__file__).with_name("random_assertions.py"), project.folder / "test_it.py")
    plain, captured = (
        dict(re.findall(r"test_random\[(\d+)\] (\w+)", run.stdout))
        for run in (project.pytest("-vv", "--tb=no"), project.capture(arguments=["-vv", "--tb=no"]))
    )
    assert captured == plain
    failed = {seed for seed, outcome in plain.items() if outcome == "FAILED"}
    assert len(failed) > len(plain) / 4

    opened = {}
    for entry in project.entries():
        assert entry["status"] != "unreadable", entry
        opened.setdefault(re.search(r"random-(\d+)", entry["name"]).group(1), []).append(entry)
    assert [seed for seed, members in opened.items() if all(each["passed"] for each in members)] == []
    assert set(opened) <= failed

    # Saving nothing, or failing everything by decree, would satisfy the above too.
    assert len(opened) > 0.8 * len(failed)
    manifests = [path.read_text() for path in project.folder.rglob("capture.toml")]
    assert sum("disputed" in text for text in manifests) < 0.05 * len(opened)
    assert sum("objection" in text for text in manifests) < 0.2 * len(opened)
