"""closeup.h, compiled and run under the binary that CLOSEUP names. `.ci/cpp` runs it."""

from __future__ import annotations

import functools
import json
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

CLOSEUP = os.environ["CLOSEUP"]
HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
EXAMPLE = ROOT / "examples/googletest"
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Werror"]
GOOGLETEST = ["-lgmock", "-lgtest", "-lgtest_main", "-pthread"]
# The parts of -ffast-math that change the code. It also makes the processor flush subnormals.
FAST_MATH = ["-ffinite-math-only", "-fassociative-math", "-fno-signed-zeros", "-fno-trapping-math"]
BUILT = tempfile.TemporaryDirectory()

# What the lines to paste need of their harnesses.
HARNESSES = """
#include <gmock/gmock.h>
#include <cstring>
#include "closeup.h"
struct DefaultMismatchHandler { DefaultMismatchHandler(float, float, size_t, float) {} };
struct Criterion { float bias = 0, mse = 0, atol = 0, rtol = 0; };
struct Criteria { Criterion float32; };
const std::vector<float> expected = {%s}, good = {%s};
"""


def setUpModule() -> None:
    header = subprocess.run([CLOSEUP, "header"], capture_output=True, check=True).stdout
    Path(BUILT.name, "closeup.h").write_bytes(header)
    unittest.addModuleCleanup(BUILT.cleanup)


@functools.cache
def built(source: Path, *flags: str) -> str:
    program = tempfile.mkdtemp(dir=BUILT.name) + "/test"
    compiler, libraries = ("gcc", ["-pthread"]) if source.suffix == ".c" else ("g++", GOOGLETEST)
    subprocess.run([compiler, *flags, "-I", BUILT.name, source, *libraries, "-o", program], check=True)
    return program


class InFolder(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(tempfile.mkdtemp(dir=BUILT.name))

    def run_here(self, code: int, *command: str | Path, given: str = "") -> str:
        done = subprocess.run(
            command, cwd=self.folder, input=given, capture_output=True, text=True, check=False
        )
        self.assertEqual(done.returncode, code, done.stdout + done.stderr)
        return done.stdout if "--json" in command or "--diff" in command else done.stdout + done.stderr

    def tensors(self, command: str, *arguments: str) -> list[dict[str, Any]]:
        done = subprocess.run(
            [CLOSEUP, command, *arguments, "--json"], cwd=self.folder, capture_output=True, check=False
        )
        self.assertLess(done.returncode, 2, done.stderr)
        return json.loads(done.stdout)["tensors"]

    def experiments(self) -> list[tuple[str, dict[str, Any]]]:
        tensors = self.tensors("explain", ".closeup")
        found = {each["name"]: (each["test"], each["experiment"]) for each in tensors if "experiment" in each}
        return list(found.values())


class Header(InFolder):
    def test_it_compiles_cleanly(self) -> None:
        c = [(compiler, "c99", "own_harness.c") for compiler in ("gcc", "clang")]
        cpp = [
            (compiler, f"c++{year}", "verdicts.cc")
            for compiler in ("g++", "clang++")
            for year in (11, 14, 17, 20)
        ]
        for compiler, standard, source in c + cpp:
            with self.subTest(compiler=compiler, standard=standard):
                flags = [f"-std={standard}", *STRICT, "-fsyntax-only", "-I", BUILT.name]
                self.run_here(0, compiler, *flags, HERE / source)

    def test_it_counts_the_mismatches_that_closeup_counts(self) -> None:
        for flags in [(), ("-O2", "-march=native", *FAST_MATH)]:
            self.setUp()
            program = built(HERE / "verdicts.cc", *flags)
            self.run_here(1, CLOSEUP, "capture", "--", program, "--gtest_output=json:tests.json")
            counts = {}
            for suite in json.loads((self.folder / "tests.json").read_text())["testsuites"]:
                for test in (test for test in suite["testsuite"] if "failures" in test):
                    [failure] = test["failures"]
                    count = re.search(r"(\d+) of \d+ elements mismatch", failure["failure"])
                    counts[f"{suite['name']}.{test['name']}"] = int(count[1]) if count else 0
            tensors = self.tensors("check", ".closeup")
            self.assertEqual({each["test"]: each["mismatches"] for each in tensors}, counts)
            self.assertEqual([each["passed"] for each in tensors], [False] * (3 * 23 + 5))

    def test_a_harness_hands_over_its_own_check_from_many_threads(self) -> None:
        program = built(HERE / "own_harness.c", "-std=c99", "-O2", *STRICT)
        self.run_here(1, program)
        self.assertEqual(list(self.folder.iterdir()), [])
        self.run_here(1, CLOSEUP, "capture", "--", program)
        tensors = self.tensors("check", ".closeup")
        self.assertEqual(len(tensors), 2 * 4 * 2)
        self.assertIn('scale("1",\t3)', [each["test"] for each in tensors])
        failed = {check["name"] for each in tensors for check in each["checks"] if not check["passed"]}
        self.assertEqual(failed, {"max-nmse"})

        self.run_here(0, program, "saved.npy")
        (self.folder / "expected.json").write_text("[[1, 4], [2, 5], [3, 6]]")
        self.run_here(0, CLOSEUP, "check", "expected.json", "saved.npy")


class Repeats(InFolder):
    def starts_for(self, tests: str) -> int:
        program = built(HERE / "repeats.cc")
        self.run_here(1, CLOSEUP, "capture", "--seeds", "9", "--", program, f"--gtest_filter={tests}")
        rows = json.loads(self.run_here(0, CLOSEUP, "audit", ".closeup", "--json"))["assertions"]
        count = tests.count("Seeded")
        self.assertEqual([(row["runs"], row["failures"]) for row in rows], [(9 * count, 3 * count)])
        return (self.folder / "events.txt").read_text().count("start")

    def test_tests_that_seed_themselves_share_a_process(self) -> None:
        self.assertEqual(self.starts_for("Seeded.InTheTest"), 1)

    def test_a_seed_that_is_read_once_gets_a_process_for_each_run(self) -> None:
        self.assertEqual(self.starts_for("Seeded.InTheTest:Seeded.Once"), 1 + 9)

    def test_a_crash_loses_no_later_seed(self) -> None:
        self.assertEqual(self.starts_for("Seeded.AndCrashing"), 1 + 9)

    def test_the_experiments_leave_out_the_tests_that_passed(self) -> None:
        command = [built(HERE / "repeats.cc"), "--gtest_filter=Seeded.InTheTest:Other.*"]
        said = self.run_here(1, CLOSEUP, "flaky", "--seeds", "6", "--", *command)
        self.assertIn("Other.Failing", said)
        events = (self.folder / "events.txt").read_text()
        self.assertEqual((events.count("start"), events.count("passing")), (2, 6))


class Example(InFolder):
    def setUp(self) -> None:
        super().setUp()
        self.source = Path(shutil.copy(EXAMPLE / "kernels_test.cc", self.folder))

    def assert_noise_and_bug_are_told_apart(self, *command: str) -> None:
        self.run_here(1, CLOSEUP, "flaky", "--seeds", "12", "--", *command)
        answers = sorted((test, experiment["answer"]) for test, experiment in self.experiments())
        self.assertEqual(
            answers, [("Matmul.SplitK", "noise"), ("Matmul.Tiled", "bug"), ("Matmul.Tiled", "bug")]
        )

    def test_flaky_tells_noise_from_a_bug_and_its_line_and_the_patch_mend_the_noise(self) -> None:
        program = built(self.source)
        self.assert_noise_and_bug_are_told_apart(program)
        [noisy] = [each for each in self.tensors("tune", ".closeup") if each["test"] == "Matmul.SplitK"]
        self.assertEqual(noisy["file"], "kernels_test.cc")
        lines = self.source.read_text().splitlines()
        lines[noisy["line"] - 1] = noisy["snippet"]
        pasted = self.folder / "pasted.cc"
        pasted.write_text("\n".join(lines))
        self.run_here(0, "patch", "-p1", given=self.run_here(0, CLOSEUP, "audit", ".closeup", "--diff"))
        for source in (pasted, self.source):
            mended = built(source, "-Wall", "-Wextra", "-Werror")
            self.run_here(0, CLOSEUP, "capture", "--seeds", "12", "--", mended, "--gtest_filter=*SplitK")

    def test_it_works_under_ctest(self) -> None:
        self.run_here(0, "cmake", "-S", EXAMPLE, "-B", "build")
        self.run_here(0, "cmake", "--build", "build")
        self.assert_noise_and_bug_are_told_apart("ctest", "--test-dir", "build", "-j2")


class LinesToPaste(InFolder):
    def test_each_compiles_and_passes_what_it_was_tuned_on_and_no_worse(self) -> None:
        expected = [nth / 8 for nth in range(8, 72)]
        good = [value + nth % 3 / 2**20 for nth, value in enumerate(expected)]
        for name, values in [("expected.json", expected), ("good.json", good)]:
            (self.folder / name).write_text(json.dumps(values))

        def line(*flags: str) -> str:
            return self.tensors("tune", "expected.json", "good.json", "--dtype", "f32", *flags)[0]["snippet"]

        source = HARNESSES % tuple(", ".join(map(str, values)) for values in (expected, good))
        source += f"TEST(Good, Kleidiai) {{ {line('--rule', 'kleidiai')} (void)handler; }}\n"
        source += f"TEST(Good, Nnapi) {{ const Criteria criteria = {{{line('--rule', 'nnapi')}}}; (void)criteria; }}\n"
        for rule in ["nnfw", "ulp"]:
            statement = line("--rule", rule)
            source += f"TEST(Good, {rule}) {{ const auto actual = good; {statement} }}\n"
            source += f"TEST(Bad, {rule}) {{ auto actual = good; actual[5] += 1; {statement} }}\n"
        (self.folder / "lines.cc").write_text(source)
        program = built(self.folder / "lines.cc", "-std=c++20", "-Wall", "-Wextra", "-Werror")
        self.assertIn("4 tests", self.run_here(0, program, "--gtest_filter=Good.*"))
        self.assertIn("2 FAILED TESTS", self.run_here(1, program, "--gtest_filter=Bad.*"))
