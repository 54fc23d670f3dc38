"""Runs `closeup capture` on real projects. `CLOSEUP` names the binary."""

import json
import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

BINARY = Path(os.environ.get("CLOSEUP", Path(__file__).parents[2] / "target/debug/closeup")).resolve()
PYTEST = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]


def short_name(name):
    """`test_a/x` for `001-test_a-L12/x`."""
    return re.sub(r"^\d+-|-L\d+", "", name)


def steady(output):
    """Without what differs between any two runs."""
    return re.sub(r"0x[0-9a-f]+|[\d.]+s\b( \([\d:]+\))?", "", output)


def toml_value(text):
    """Enough of TOML for a manifest, since Python 3.8 has no parser for it."""
    for quote in ('"""', "'''", "'"):
        if text.startswith(quote):
            return text[len(quote) : -len(quote)]
    return json.loads(text)


class Project:
    binary = BINARY
    pytest_command = PYTEST

    def __init__(self, folder):
        self.folder = folder

    def write(self, source, name="test_it.py"):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(textwrap.dedent(source))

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

    def capture_python(self, *arguments, flags=(), **env):
        return self.closeup("capture", *flags, "--", sys.executable, *arguments, **env)

    def capture_unchanged(self, *arguments):
        """Captures, and asserts that pytest prints just what it does on its own."""
        # Before Python 3.11, the recorder's frame stays in a traceback, and pytest does not always hide it.
        if sys.version_info < (3, 11):
            arguments = (*arguments, "--tb=line")
        plain, captured = self.pytest(*arguments), self.capture(arguments=arguments)
        assert steady(captured.stdout) == steady(plain.stdout)
        assert "closeup: warning" not in captured.stderr
        return captured

    def entries(self, subcommand="check", *flags):
        run = self.closeup(subcommand, ".closeup", "--json", *flags)
        assert run.stdout, run.stderr
        return json.loads(run.stdout)["tensors"]

    def tensors(self, subcommand="check", *flags):
        return {short_name(entry["name"]): entry for entry in self.entries(subcommand, *flags)}

    def mismatches(self):
        """The count of each capture that fails, and "PASS" for any other."""
        return {
            name: "PASS" if each["passed"] else each["mismatches"] for name, each in self.tensors().items()
        }

    def criteria(self):
        return {name: (each["criteria"] or {}).get("text") for name, each in self.tensors().items()}

    def folders(self):
        out = self.folder / ".closeup"
        return sorted(path.name for path in out.iterdir() if path.is_dir()) if out.exists() else []

    def manifest(self, name):
        """The keys of a capture's `capture.toml`."""
        out = self.folder / ".closeup"
        (path,) = (p for p in out.rglob("capture.toml") if short_name(str(p.parent.relative_to(out))) == name)
        pairs = (line.split(" = ", 1) for line in path.read_text().splitlines() if " = " in line)
        return {key: toml_value(text) for key, text in pairs}

    def source_of(self, name):
        """The line that a capture says it came from."""
        manifest = self.manifest(name)
        return (self.folder / manifest["file"]).read_text().splitlines()[manifest["line"] - 1].strip()


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture(scope="module")
def shared_project(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("project"))
