//! The help that is written by hand. Each page fits a terminal of 80×24.

/// For `closeup --help`.
pub(super) const JOBS: &str = "\
See where two tensors differ, whether it is noise or a bug, and which
tolerance to use.

Why is this test flaky?
  closeup flaky -- pytest TEST          rerun it: noise, a bug or a race
Are this suite's tolerances right?
  closeup capture --all -- pytest       record every assertion
  closeup audit .closeup                rank them; --diff prints a patch
Why does this kernel fail?
  closeup capture -- COMMAND            save failing tensors in .closeup
  closeup header > closeup.h            the same from C and C++
  closeup EXPECTED ACTUAL...            open the heatmaps
  closeup explain EXPECTED ACTUAL...    noise or a bug, with the evidence
  closeup tune EXPECTED ACTUAL...       a tolerance, as a line to paste
Where does this port go wrong?
  closeup explain REF PORT --pair values
Does it pass?
  closeup check EXPECTED ACTUAL...      exit 0 passed, 1 failed, 2 no verdict

An input is a file, a folder or FILE:NAME. Several ACTUALs are several runs.
closeup COMMAND --help lists a command's options. There are also
closeup man, closeup completions SHELL and closeup --version.
";

/// For `-h` after one of the commands that compare two inputs.
pub(super) const COMMON_OPTIONS: &str = "\
Usage:
  closeup         EXPECTED ACTUAL...  open the heatmaps
  closeup check   EXPECTED ACTUAL...  the verdict: exit 0 passed, 1 failed
  closeup explain EXPECTED ACTUAL...  noise or a bug, with the evidence
  closeup tune    EXPECTED ACTUAL...  a tolerance, as a line to paste

An input is a file, a folder or FILE:NAME. Several ACTUALs are several runs.
A capture folder, such as .closeup, stands for both sides.

Common options:
  --rule numpy|torch|...     give that harness's verdict
  --atol X  --rtol X         its tolerances
  --dtype f16 --shape 2x3    read raw bytes
  --mask INPUT               leave out padding
  --pair values              pair layers that have other names
  --baseline INPUT           measure against a run that is known to be good
  --json  --markdown         for CI
  --graphics text            for the heatmaps alone: draw with characters

--help in place of -h lists every option.
";
