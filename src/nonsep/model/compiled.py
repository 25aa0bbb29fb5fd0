"""How kernels are compiled, and the array types that they pass around."""

from collections.abc import Callable
from typing import TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]

Function = TypeVar("Function", bound=Callable[..., object])

# No fast math. LLVM optimises a helper again in each caller, and the process that compiled it runs
# another copy than those that load it. If sums could be reordered, their draws would differ.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def _compiled(function: Function, **options: bool) -> Function:
    import numba  # Here, so that a module that needs only the types does not wait for it.

    return cast(Function, numba.njit(**options, **_OPTIONS)(function))


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep the machine code on disk."""
    return _compiled(function, cache=True)


def helper(function: Function) -> Function:
    """Compile a function that only kernels call. It is cached as a part of them."""
    return _compiled(function, no_cpython_wrapper=True)
