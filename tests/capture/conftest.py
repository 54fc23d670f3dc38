"""Runs `closeup capture` on real pytest projects. `CLOSEUP` names the binary."""

import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

BINARY = Path(os.environ.get("CLOSEUP", Path(__file__).parents[2] / "target/debug/closeup")).resolve()
PYTEST = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]


class Project:
    def __init__(self, folder):
        self.folder = folder

    def write(self, source, name="test_it.py"):
        (self.folder / name).write_text(textwrap.dedent(source))

    def run(self, *command, **env):
        return subprocess.run(
            command, cwd=self.folder, capture_output=True, text=True, env={**os.environ, **env}, check=False
        )

    def pytest(self, *arguments):
        return self.run(*PYTEST, *arguments)

    def closeup(self, *arguments, **env):
        return self.run(BINARY, *arguments, **env)

    def capture(self, *flags, arguments=(), **env):
        return self.closeup("capture", *flags, "--", *PYTEST, *arguments, **env)

    def tensors(self, subcommand="check"):
        """The entries of every capture, by name without its batch number and line."""
        found = {}
        for tensor in json.loads(self.closeup(subcommand, ".closeup", "--json").stdout)["tensors"]:
            parts = [part for part in tensor["name"].split("-")[1:] if not part.startswith("L")]
            found["-".join(parts)] = tensor
        return found


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)
