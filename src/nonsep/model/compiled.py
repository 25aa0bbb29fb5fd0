"""How kernels are compiled, and the array types that they pass around."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]

# No fast math. LLVM optimises a helper again in each caller, and the process that compiled it runs
# another copy than those that load it. If sums could be reordered, their draws would differ.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
# Every kernel, and every helper and constant that is compiled into one, is in these packages.
_PACKAGES = ("model", "engines")


@cache
def source_digest() -> str:
    """Identifies the sources of all the kernels."""
    root = Path(__file__).parents[1]
    files = sorted(file for package in _PACKAGES for file in (root / package).rglob("[!.]*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:12]


@cache
def _disk_cache() -> Any:
    """Numba's cache, under file names that change with the sources.

    Numba itself looks only at the kernel's own file, and would go on using an old helper.
    """
    from numba.core import caching

    class Files(caching.CompileResultCacheImpl):  # type: ignore[misc]
        def get_filename_base(self, fullname: str, abiflags: str) -> Any:
            return super().get_filename_base(f"{fullname}-{source_digest()}", abiflags)

    return type("Cache", (caching.FunctionCache,), {"_impl_class": Files})


def _compiled(function: Callable[..., object], **options: bool) -> Any:
    import numba  # Here, so that a module that needs only the types does not wait for it.

    return numba.njit(**options, **_OPTIONS)(function)


def kernel[Function: Callable[..., object]](function: Function) -> Function:
    """Compile a function that Python calls, and keep the machine code on disk."""
    compiled = _compiled(function)
    with suppress(RuntimeError):  # With no folder to write in, each process compiles for itself.
        compiled._cache = _disk_cache()(function)
    return cast(Function, compiled)


def helper[Function: Callable[..., object]](function: Function) -> Function:
    """Compile a function that only kernels call. It is cached as a part of them."""
    return cast(Function, _compiled(function, no_cpython_wrapper=True))
