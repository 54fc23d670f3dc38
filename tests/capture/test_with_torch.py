import json

import pytest

torch = pytest.importorskip("torch")

MANY_WAYS = """
    import numpy as np
    import pytest
    import torch
    from torch.testing import assert_close
    from torch.testing._internal.common_utils import TestCase

    E = torch.arange(12.0).reshape(3, 4)

    def test_bf16():
        assert_close((E + 1).bfloat16().T, E.bfloat16().T)

    def test_gradient():
        assert_close(E.clone().requires_grad_() * 1.5, E, rtol=0.1, atol=1)

    def test_nested():
        assert_close({"x": [E, E + 1], "y": 1.0, "z": None}, {"x": [E, E], "y": 1.0, "z": None})

    def test_scalar():
        assert_close(1.0, 1.0 + 1e-6)

    def test_allclose():
        assert torch.allclose(E + 1e-3, E[:1])

    def test_method():
        assert (E + 1e-3).allclose(E, 1e-6, atol=1e-4)

    def test_equal():
        assert torch.equal(E.clamp(max=9), E)

    def test_equal_method():
        assert E.long().equal(E.long().clamp(min=1))

    def test_isclose():
        assert torch.isclose(E * 2, E).all()

    def test_complex():
        assert_close((E * 1j).conj(), E * 1j)

    def test_dtype():
        assert_close(E.double(), E)

    def test_dtype_with_message():
        assert_close({"bad": E.double(), "good": E}, {"bad": E, "good": E}, msg="no")

    def test_complex_member():
        assert_close((E, E * 1j), (E, E * 2j))

    def test_numpy_scalars():
        assert_close([np.float32(1), E], [np.float32(1.000001), E])

    def test_sparse():
        assert_close((2 * E).to_sparse(), E.to_sparse())

    def test_guess():
        ref, out = E, (E + 1).half()
        worst = (ref - out.float()).abs().max().item()
        assert worst < 0.5

    def test_meta():
        assert_close(E.to("meta"), E)

    def test_keys():
        assert_close({"x": E, "y": E}, {"x": E})

    class TestOwn(TestCase):
        def test_default(self):
            self.assertEqual(E + 1e-4, E)

        def test_precision(self):
            self.precision = 0.5
            self.assertEqual([E * 1.2, "same"], [E, "same"], "why")

        def test_number(self):
            self.assertEqual(E[0, 1:2], 1.5, atol=0.1, rtol=0)

        def test_text(self):
            self.assertEqual([E, "this"], [E, "that"])

    def test_compiled():
        def same(a):
            return torch.isclose(a, a).all() & a.isclose(a).all()

        assert torch.compile(same, backend="eager", fullgraph=True)(E)

    def test_compiled_with_a_break():
        def same(a):
            assert_close(a, a)
            return torch.allclose(a, a) and a.allclose(a) and torch.equal(a, a)

        assert torch.compile(same, backend="eager")(E)

    @pytest.mark.skipif(not hasattr(torch.jit, "script"), reason="this PyTorch has no TorchScript")
    def test_script():
        def same(a: torch.Tensor, b: torch.Tensor) -> bool:
            return torch.allclose(a, b) and torch.equal(a, b) and a.allclose(b)

        assert torch.jit.script(same)(E, E)

    def test_handlers():
        class Own(torch.Tensor):
            @classmethod
            def __torch_function__(cls, func, types, args=(), kwargs=None):
                if func is torch.equal or func is torch.Tensor.allclose:
                    return "mine"
                return super().__torch_function__(func, types, args, kwargs)

        own = E.as_subclass(Own)
        assert (torch.equal(own, own), own.allclose(own), torch.allclose(own, own)) == ("mine", "mine", True)
"""


@pytest.fixture(scope="module")
def captured(shared_project):
    pytest.importorskip("expecttest")
    shared_project.write(MANY_WAYS)
    return shared_project.capture_unchanged("--tb=short")


def test_each_failure_is_saved_and_innocent_members_pass(shared_project, captured):
    assert "22 failed" in captured.stdout
    assert shared_project.mismatches() == {
        "test_bf16": 12,
        "test_gradient": 9,
        "test_nested/x.0": "PASS",
        "test_nested/x.1": 12,
        "test_nested/y": "PASS",
        "test_scalar": 1,
        "test_allclose": 12,
        "test_method": 12,
        "test_equal": 2,
        "test_equal_method": 1,
        "test_isclose": 11,
        "test_complex": 11,
        "test_dtype": 0,
        "test_dtype_with_message/bad": 0,
        "test_dtype_with_message/good": "PASS",
        "test_complex_member/0": "PASS",
        "test_complex_member/1": 11,
        "test_numpy_scalars/0": 1,
        "test_numpy_scalars/1": "PASS",
        "test_sparse": 11,
        "test_guess-guess": 12,
        "TestOwn-test_default": 12,
        "TestOwn-test_precision/0": 9,
        "TestOwn-test_number": 1,
    }
    assert shared_project.tensors()["test_bf16"]["actual"] == {"dtype": "bf16", "shape": [4, 3]}
    assert (
        "torch.float64 != torch.float32"
        in shared_project.manifest("test_dtype_with_message/bad")["objection"]
    )


def test_each_has_its_own_tolerances(shared_project, captured):
    criteria = shared_project.criteria()
    assert criteria["test_method"] == "torch, atol 1e-4, rtol 1e-6"
    assert criteria["test_equal"] == "torch, atol 0, rtol 0"
    assert criteria["test_guess-guess"] == "torch, atol 0.5, rtol 0"
    assert criteria["TestOwn-test_precision/0"] == "torch, atol 0.5, rtol 1.3e-6"
    method = shared_project.manifest("test_method")["template"]
    assert method == "assert (E + 1e-3).allclose(E, rtol={rtol}, atol={atol})"
    own = shared_project.manifest("TestOwn-test_default")["template"]
    assert own == "self.assertEqual(E + 1e-4, E, rtol={rtol}, atol={atol})"


def test_what_cannot_be_saved_is_named(captured):
    assert [line.split("::")[-1] for line in captured.stderr.splitlines() if "missed" in line] == [
        "test_text at test_it.py:78: a str is not an array of numbers",
        "test_keys at test_it.py:64: the mappings have different keys",
        "test_meta at test_it.py:61: Cannot copy out of meta tensor; no data!",
    ]
    assert "22 tests failed, 19 captured" in captured.stderr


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
