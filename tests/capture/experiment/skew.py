"""A pytest plugin that makes the functions of `np.fft`, `np.linalg` and `scipy.signal` 0.1% wrong, and
writes how each test ended to the file that `OUTCOMES` names."""

import functools
import inspect
import json
import os
import traceback

import numpy as np
import pytest
import scipy.signal
from scipy._lib._array_api import xp_capabilities_table

FACTOR = 1.001
OUTCOMES = {}


def skewed(value):
    if isinstance(value, tuple):
        parts = [skewed(part) for part in value]
        return type(value)(*parts) if hasattr(value, "_fields") else tuple(parts)
    if isinstance(value, (np.ndarray, np.generic)) and value.dtype.kind in "fc":
        with np.errstate(all="ignore"):
            return value * value.dtype.type(FACTOR)
    return value


def wrong(function):
    @functools.wraps(function)
    def call(*args, **kwargs):
        return skewed(function(*args, **kwargs))

    # SciPy's tests look each function up here.
    if function in xp_capabilities_table:
        xp_capabilities_table[call] = xp_capabilities_table[function]
    return call


for module in (np.fft, np.linalg, scipy.signal):
    for name in module.__all__:
        function = getattr(module, name)
        if callable(function) and not inspect.isclass(function):
            setattr(module, name, wrong(function))


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(item, call):
    report = (yield).get_result()
    entry = OUTCOMES.setdefault(item.nodeid, {"phases": []})
    entry["phases"].append(report.outcome)
    if report.failed and call.excinfo:
        code = inspect.unwrap(item.function).__code__
        lines = [line for frame, line in traceback.walk_tb(call.excinfo.tb) if frame.f_code is code]
        entry.update(
            is_assertion=call.excinfo.errisinstance(AssertionError), line=lines[0] if lines else None
        )


def pytest_unconfigure():
    with open(os.environ["OUTCOMES"], "w") as file:
        json.dump(OUTCOMES, file)
