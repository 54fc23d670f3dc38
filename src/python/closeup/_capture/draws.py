"""Wraps the functions that draw random floats, so that the experiments of `flaky` can shake their results.

Module initialisers and distributions end in these functions too.
"""

from __future__ import annotations

import functools
import sys
from typing import Any, Callable

from . import shakes
from .proxy import Proxy, is_compiling, replace

# Those whose results must sum to 1, such as `dirichlet`, are left alone.
NUMPY_FLOATS = [
    "beta",
    "chisquare",
    "exponential",
    "f",
    "gamma",
    "gumbel",
    "laplace",
    "logistic",
    "lognormal",
    "multivariate_normal",
    "normal",
    "pareto",
    "power",
    "rand",
    "randn",
    "random",
    "random_sample",
    "rayleigh",
    "standard_cauchy",
    "standard_exponential",
    "standard_gamma",
    "standard_normal",
    "standard_t",
    "triangular",
    "uniform",
    "vonmises",
    "wald",
    "weibull",
]
TORCH_FUNCTIONS = ["normal", "rand", "rand_like", "randn", "randn_like"]
TORCH_METHODS = ["cauchy_", "exponential_", "log_normal_", "normal_", "uniform_"]
JAX_FUNCTIONS = [
    "beta",
    "cauchy",
    "exponential",
    "gamma",
    "gumbel",
    "laplace",
    "logistic",
    "lognormal",
    "multivariate_normal",
    "normal",
    "truncated_normal",
    "uniform",
]


def unshaken(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    with shakes.DRAWING.set():
        return function(*args, **kwargs)


def shaken_draw(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    if not shakes.is_wanted():
        return function(*args, **kwargs)
    drawn = unshaken(function, *args, **kwargs)
    moved = shakes.shaken(drawn)
    if moved is drawn:
        return drawn
    # The caller may hold the memory already, as with `out=` or `normal_`.
    if hasattr(drawn, "detach"):
        drawn.detach().copy_(moved.detach())
    elif isinstance(drawn, sys.modules["numpy"].ndarray):
        drawn[...] = moved
    else:
        return moved
    return drawn


class ShakingProxy(Proxy):
    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if is_compiling():
            return self._original(*args, **kwargs)
        return shaken_draw(self._original, *args, **kwargs)


def shake_results_of(module: str, path: str) -> None:
    replace(module, path, lambda original: ShakingProxy(original, module, path))


def shaking_subclass(original: Any) -> Any:
    """NumPy's generators are compiled classes, whose methods cannot be replaced."""

    class AsOriginal(type):
        def __instancecheck__(cls, instance: Any) -> bool:
            return isinstance(instance, original)

    def method(name: str, draw: Callable[..., Any]) -> Callable[..., Any]:
        function = getattr(original, name)
        return functools.wraps(function)(lambda *args, **kwargs: draw(function, *args, **kwargs))

    methods = {name: method(name, shaken_draw) for name in NUMPY_FLOATS if hasattr(original, name)}
    # It draws floats only to pick with them.
    methods["choice"] = method("choice", unshaken)
    return AsOriginal(original.__name__, (original,), {"__module__": original.__module__, **methods})


def watch_numpy(module: Any) -> None:
    module.RandomState = shaking_subclass(module.RandomState)
    module.Generator = shaking_subclass(module.Generator)

    # The module's functions are methods of this one generator, which SciPy and scikit-learn take too.
    plain = module.mtrand._rand
    module.mtrand._rand = module.RandomState(plain._bit_generator)
    for name, function in list(vars(module).items()):
        if getattr(function, "__self__", None) is plain:
            setattr(module, name, getattr(module.mtrand._rand, function.__name__))

    make_plain = module.default_rng

    @functools.wraps(make_plain)
    def default_rng(seed: Any = None) -> Any:
        made = make_plain(seed)
        return made if made is seed else module.Generator(made.bit_generator)

    module.default_rng = default_rng


def watch_torch(_module: Any) -> None:
    for name in TORCH_METHODS:
        shake_results_of("torch", f"Tensor.{name}")
    for name in TORCH_FUNCTIONS:
        shake_results_of("torch", name)


def watch_jax(_module: Any) -> None:
    # The initialisers take the functions from where they are defined.
    inner = getattr(sys.modules.get("jax._src.nn.initializers"), "random", sys.modules["jax.random"])
    for name in JAX_FUNCTIONS:
        shake_results_of("jax.random", name)
        shake_results_of(inner.__name__, name)


# What to do once each of these modules has been imported.
WATCHERS: dict[str, Callable[[Any], None]] = {
    "numpy.random": watch_numpy,
    "torch": watch_torch,
    "jax": watch_jax,
}
