"""Runs the commands in the manual's `console` blocks, and checks that they print what the manual shows.

    python3 .ci/manual.py target/release/closeup [PAGE...]

Each page runs in a fresh copy of the checkout. The commands need NumPy, pytest, a C++ compiler and GoogleTest.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
COPIED = ["assets", "examples", "tests/data"]
# The repository does not hold these.
LARGE_FILES = ["q4_k_m.gguf"]

BLOCK = re.compile(r"^```console\n(.*?)^```", re.DOTALL | re.MULTILINE)
COMMAND = re.compile(r"^\$ ((?:[^\n]*\\\n)*[^\n]*)\n(.*?)(?=^\$ |\Z)", re.DOTALL | re.MULTILINE)


def squeezed(text: str) -> str:
    return " ".join(text.split())


def missing_lines(shown: str, printed: str) -> list[str]:
    """The manual may wrap a line anywhere, and put `…` for any text."""
    printed = squeezed(printed)
    return [
        line for line in shown.splitlines() if any(squeezed(part) not in printed for part in line.split("…"))
    ]


def check_page(page: Path, folder: Path) -> bool:
    for name in COPIED:
        shutil.copytree(CHECKOUT / name, folder / name)
    is_right = True
    for command, shown in COMMAND.findall("".join(BLOCK.findall(page.read_text()))):
        if command.startswith("cd "):
            folder /= command.removeprefix("cd ")
        elif not any(name in command for name in LARGE_FILES):
            run = subprocess.run(
                ["bash", "-c", f"exec 2>&1 < /dev/null; {command}"],
                cwd=folder,
                stdout=subprocess.PIPE,
                text=True,
                check=False,
            )
            if missing := missing_lines(shown, run.stdout):
                is_right = False
                print(f"{page.name}: $ {command}", run.stdout, "It does not print:", *missing, "", sep="\n")
    return is_right


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    os.environ["PATH"] = f"{Path(sys.argv[1]).resolve().parent}:{os.environ['PATH']}"
    pages = [Path(name) for name in sys.argv[2:]] or [
        CHECKOUT / "README.md",
        *sorted(CHECKOUT.glob("docs/*.md")),
    ]
    wrong = 0
    for page in pages:
        with tempfile.TemporaryDirectory() as folder:
            wrong += not check_page(page, Path(folder))
    print(f"{len(pages) - wrong} of {len(pages)} pages show what their commands print.")
    sys.exit(wrong > 0)


if __name__ == "__main__":
    main()
