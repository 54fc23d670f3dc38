"""Uses the wheel with nothing else to import. Run it with `python -S`, and the sample's folder."""

import contextlib
import io
import subprocess
import sys
import types
from pathlib import Path

environment = Path(sys.executable).parents[1]
sys.path += map(str, environment.glob("lib/python*/site-packages"))
closeup = __import__("closeup")
assert Path(closeup.__file__).with_name("py.typed").exists()

expected, actual = (Path(sys.argv[1]) / name for name in ("expected.npy", "actual.npy"))
run = subprocess.run(
    [environment / "bin/closeup", expected, actual], capture_output=True, text=True, check=False
)
assert (run.returncode, "3,058" in run.stdout) == (1, True), run

with contextlib.redirect_stdout(io.StringIO()) as printed:
    closeup.look(expected, actual)
assert "3,058" in printed.getvalue()

closeup.assert_close(actual, expected, atol=0.015)
closeup.assert_close([1.0, 2.001], [1, 2], atol=0.01)
message = ""
try:
    closeup.assert_close([1.0, 2.1], [1, 2], atol=0.01)
except AssertionError as error:
    message = str(error)
assert "FAIL" in message

# Without PyTorch there is no tensor to record, which `record` must say rather than write an empty file.
with contextlib.suppress(ValueError), closeup.record(types.SimpleNamespace(named_modules=list), "ref.npz"):
    pass
assert not Path("ref.npz").exists()
assert not {"numpy", "torch"} & set(sys.modules)
