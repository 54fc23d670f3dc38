import json
import re

import pytest

torch = pytest.importorskip("torch")

MANY_WAYS = """
    import torch
    from torch.testing import assert_close

    E = torch.arange(12.0).reshape(3, 4)

    def test_bf16():
        assert_close((E + 1).bfloat16().T, E.bfloat16().T)

    def test_gradient():
        assert_close(E.clone().requires_grad_() * 1.5, E, rtol=0.1, atol=1)

    def test_nested():
        assert_close({"x": [E, E + 1], "y": 1.0}, {"x": [E, E], "y": 1.0})

    def test_scalar():
        assert_close(1.0, 1.0 + 1e-6)

    def test_allclose():
        assert torch.allclose(E + 1e-3, E[:1])

    def test_dtype():
        assert_close(E.double(), E)

    def test_sparse():
        assert_close((2 * E).to_sparse(), E.to_sparse())

    def test_meta():
        assert_close(E.to("meta"), E)

    def test_compiled():
        assert torch.compile(lambda a: torch.allclose(a, a), backend="eager")(E)

    def test_script():
        def same(a: torch.Tensor, b: torch.Tensor) -> bool:
            return torch.allclose(a, b)

        assert torch.jit.script(same)(E, E)
"""


def test_each_failure_is_saved_and_nothing_else_changes(project):
    project.write(MANY_WAYS)
    plain, captured = project.pytest(), project.capture()
    assert len({re.sub(r"0x[0-9a-f]+|[\d.]+s\b", "", run.stdout) for run in (plain, captured)}) == 1
    assert "test_meta: torch.testing.assert_close at test_it.py:29 was not saved" in captured.stderr
    tensors = project.tensors()
    assert {name: (each["passed"], each["mismatches"]) for name, each in tensors.items()} == {
        "test_bf16": (False, 12),
        "test_gradient": (False, 9),
        "test_nested-x-0": (True, 0),
        "test_nested-x-1": (False, 12),
        "test_nested-y": (True, 0),
        "test_scalar": (False, 1),
        "test_allclose": (False, 12),
        "test_dtype": (False, 0),
        "test_sparse": (False, 11),
    }
    assert tensors["test_bf16"]["actual"] == {"dtype": "bf16", "shape": [4, 3]}


@pytest.mark.parametrize("budget", [(), ("--ratio", "1%")])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_pasted_lines_pass_in_torch(project, budget, dtype):
    expected = torch.randn(5000, generator=torch.Generator().manual_seed(0))
    sides = {"expected": expected.to(dtype), "actual": (expected + 0.01 * expected.flip(0)).bfloat16()}
    torch.save(sides, project.folder / "both.pt")
    inputs = ["both.pt:expected", "both.pt:actual"]
    run = project.closeup("tune", *inputs, "--rule", "torch", *budget, "--margin", "1", "--json")
    line = json.loads(run.stdout)["tensors"][0]["snippet"]
    exec(line, {"torch": torch, **sides})
    with pytest.raises(AssertionError):
        exec(line.replace("atol=", "atol=0.9*"), {"torch": torch, **sides})
