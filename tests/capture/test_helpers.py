"""`look`, `assert_close` and `record`, from the installed wheel."""

import json
import os
import pty
import select
import subprocess
import sys
import termios
from fcntl import ioctl
from struct import pack

import numpy as np
import pytest

closeup = pytest.importorskip("closeup", reason="the wheel is not installed; run .ci/python")

E = np.random.default_rng(0).normal(size=(16, 64)).astype("f4")


def test_a_failure_has_the_report_and_the_diagnosis():
    with pytest.raises(AssertionError) as failure:
        closeup.assert_close(E * 1.25, E)
    assert "FAIL" in str(failure.value)
    assert "1.25 × expected" in str(failure.value)
    assert "closeup-" not in str(failure.value)


LAST_ROW_WRONG = np.concatenate([E[:-1], -E[-1:]])


@pytest.mark.parametrize(
    ("actual", "expected", "passing", "failing"),
    [
        (E * 1.01, E, {"rule": "numpy", "rtol": np.float32(0.02)}, {"rule": "numpy"}),
        (E * 2, E, {"rule": "none", "min_cosine": 0.999}, {"rule": "none", "max_nmse": 0.5}),
        (LAST_ROW_WRONG, E, {"ratio": "10%"}, {"ratio": 0.01}),
        (LAST_ROW_WRONG, E, {"mask": np.arange(16) < 15}, {"mask": [True] * 16}),
        (LAST_ROW_WRONG, E, {"slice": ":-1"}, {"slice": "-1"}),
        (E + 5, E, {"rule": "none", "logits": -1, "max_kl": 1e-6}, {"logits": -1, "max_kl": 1e-6}),
        (E.T, E, {"permute": (1, 0)}, {"permute": None}),
        ([float("nan")], [float("nan")], {"equal_nan": True}, {"equal_nan": False}),
        ({"a": E, "b": [E, -E]}, {"a": E, "b": [E, E]}, {"only": ["a", "b.0"]}, {"ignore": "a"}),
        ({"logits": E}, {"hidden": E}, {"pair": "order"}, {}),
        ((E, None), (None, E), {"pair": "order"}, {}),
        ([1 + 1j], np.complex64([1 - 1j]), {"atol": 2}, {"atol": 1.9}),
        ([2**63 + 1], [2**63], {"atol": 1}, {}),
        (E.astype(">f8")[::2] + 1, E[::2], {"atol": 1.1}, {}),
    ],
)
def test_each_option_is_a_flag(actual, expected, passing, failing):
    closeup.assert_close(actual, expected, **passing)
    with pytest.raises(AssertionError):
        closeup.assert_close(actual, expected, **failing)


@pytest.mark.parametrize(
    ("actual", "options", "message"),
    [
        (E, {"atoll": 1}, "--atoll"),
        (E, {"atol": -1}, "0 or more"),
        (E, {"help": True}, "help"),
        (np.array(["a"]), {}, "not numbers"),
        ({"a.b": E, "a": {"b": E}}, {}, "a.b"),
        ({}, {}, "no tensor"),
        ([2**70 + 1], {}, "64 bits"),
        ([-1, 2**63 + 1], {}, "64 bits"),
    ],
)
def test_what_cannot_be_compared_is_no_verdict(actual, options, message):
    with pytest.raises(ValueError, match=message):
        closeup.assert_close(actual, E, **options)


def test_capture_saves_it_with_its_checks(project):
    project.write("import closeup\ncloseup.assert_close([1.0, 2.0], [2.0, 1.0], rule='none', min_cosine=0.9)")
    project.capture_python("test_it.py")
    (entry,) = project.entries()
    assert [check["name"] for check in entry["checks"] if not check["passed"]] == ["min-cosine"]


def test_capture_finds_an_input_that_was_named_by_a_relative_path(project):
    np.save(project.folder / "mask.npy", [True, True, False])
    project.write("import closeup\ncloseup.assert_close([1.0, 2.0, 3.0], [1.0, 3.0, 4.0], mask='mask.npy')")
    project.capture_python("test_it.py")
    (entry,) = project.entries()
    assert (entry["mismatches"], entry["masked"]) == (1, 1)


def test_look_prints_where_there_is_no_terminal(capsys):
    closeup.look(E, E + 1)
    assert "FAIL" in capsys.readouterr().out


def test_look_opens_the_screen_and_then_returns():
    outer, inner = pty.openpty()
    ioctl(inner, termios.TIOCSWINSZ, pack("4H", 40, 120, 0, 0))
    script = "import closeup; closeup.look([1.0, 2.0], [1.0, 3.0]); print('and on')"
    process = subprocess.Popen(
        [sys.executable, "-c", script],
        stdin=inner,
        stdout=inner,
        stderr=inner,
        env={**os.environ, "TERM": "xterm"},
        start_new_session=True,
    )

    def read_until(text):
        shown = b""
        while text not in shown:
            assert select.select([outer], [], [], 120)[0], shown
            shown += os.read(outer, 65536)
        return shown

    try:
        alternate_screen = b"\x1b[?1049h"
        assert alternate_screen in read_until(b"FAIL")
        os.write(outer, b"q")
        read_until(b"and on")
        assert process.wait() == 0
    finally:
        process.kill()
        os.close(outer)
        os.close(inner)


def test_record_writes_whole_files_or_none(tmp_path):
    torch = pytest.importorskip("torch")
    late, early = torch.nn.ReLU(), torch.nn.Identity()
    model = torch.nn.ModuleDict({"late": late, "early": early})
    x = torch.from_numpy(E)
    with closeup.record(model, tmp_path / "ref.npz"):
        late(early(x))
    with pytest.raises(KeyError), closeup.record(model, tmp_path / "ref.npz"):
        late(x + 1)
        raise KeyError
    assert (late._forward_hooks, os.listdir(tmp_path)) == ({}, ["ref.npz"])
    saved = np.load(tmp_path / "ref.npz")
    assert saved.files == ["early", "late"]
    assert np.array_equal(saved["late"], E.clip(min=0))


def test_record_leads_check_to_the_layer(project):
    torch = pytest.importorskip("torch")
    nn = torch.nn

    class Model(nn.Module):
        def __init__(self):
            super().__init__()
            self.head = nn.Linear(32, 32)
            self.act = nn.ReLU(inplace=True)
            self.rnn = nn.GRU(32, 32)
            self.stem = nn.Sequential(nn.Linear(64, 32))

        def forward(self, x):
            return self.act(self.head(self.rnn(self.act(self.stem(x)))[0]))

    torch.manual_seed(0)
    model = Model()
    x = torch.from_numpy(E)
    with closeup.record(model, project.folder / "ref.npz"):
        model(x)
    saved = np.load(project.folder / "ref.npz")
    assert saved.files == ["stem.0", "stem", "act", "rnn/0", "rnn/1", "head", "act#2", "output"]
    # The activation overwrote this tensor afterwards.
    assert saved["stem"].min() < 0

    model.head.weight.data = model.head.weight.data.T
    with closeup.record(model, project.folder / "port.npz"):
        model(x)
    for flags in ([], ["--pair", "order"]):
        report = json.loads(project.closeup("check", "ref.npz", "port.npz", "--json", *flags).stdout)
        assert report["entry"]["name"] == "head"


def test_tensors_of_pytorch():
    torch = pytest.importorskip("torch")
    expected = torch.from_numpy(E).requires_grad_()
    closeup.assert_close(expected.bfloat16().T, expected.T)
    with pytest.raises(AssertionError, match="bf16"):
        closeup.assert_close(expected.bfloat16(), expected, rtol=1e-3)
