"""How kernels are compiled."""

import hashlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any, cast

# No fast math. LLVM optimises a kernel again in each caller, and the process that compiled it runs
# another copy than those that load it. If sums could be reordered, their draws would differ.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
# Every kernel, and every helper and constant that is compiled into one, is in these packages.
_PACKAGES = ("numerics", "likelihoods", "inference", "models")
_methods: set[str] = set()
_defaults: dict[str, Callable[..., object]] = {}


@cache
def source_digest() -> str:
    """Identifies the sources of all the kernels."""
    root = Path(__file__).parents[1]
    files = sorted(file for package in _PACKAGES for file in (root / package).rglob("[!.]*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:12]


def _is_foreign(kinds: Iterable[Any]) -> bool:
    """Whether any of these Numba types is a record from elsewhere, which the digest misses."""
    records = [each for each in kinds if hasattr(each, "instance_class")]
    return any(
        not each.instance_class.__module__.startswith("nonsep.") or _is_foreign(each.types)
        for each in records
    )


@cache
def _disk_cache() -> Any:
    """Numba's cache, under file names that change with the sources.

    Numba itself looks only at the kernel's own file, and would go on using an old helper.
    """
    from numba.core import caching

    class Files(caching.CompileResultCacheImpl):  # type: ignore[misc]
        def get_filename_base(self, fullname: str, abiflags: str) -> Any:
            return super().get_filename_base(f"{fullname}-{source_digest()}", abiflags)

    class Cache(caching.FunctionCache):  # type: ignore[misc]
        _impl_class = Files

        def __init__(self, function: Any) -> None:
            super().__init__(function)
            self.coming: dict[Any, Callable[[], None]] = {}  # Each waits for another process.

        def awaits(self, signature: Any, context: Any) -> bool:
            """Whether this could be kept, but is neither here nor coming."""
            held = True
            with self._guard_against_spurious_io_errors():
                key = self._index_key(signature, context.codegen())
                held = key in self._cache_file._load_index()
            return not (held or signature in self.coming or _is_foreign(signature))

        def load_overload(self, signature: Any, context: Any) -> Any:
            if signature in self.coming:
                self.coming.pop(signature)()
            found = super().load_overload(signature, context)
            # Two processes that save at the same moment can leave each other's code in a file.
            return found if found and found.signature.args == tuple(signature) else None

        def save_overload(self, signature: Any, compiled: Any) -> None:
            if not _is_foreign(signature):
                super().save_overload(signature, compiled)

    return Cache


def unfinished() -> dict[str, Any]:
    """The options of a function that only kernels call, which is optimised as a part of them."""
    from nonsep.numerics.pipeline import HelperCompiler

    return _OPTIONS | {"pipeline_class": HelperCompiler, "no_cpython_wrapper": True}


def _compiled(function: Callable[..., object], **options: Any) -> Any:
    import numba  # Here, so that `source_digest` does not wait for it.

    compiled = numba.njit(**_OPTIONS | options)(function)
    typed = compiled.get_call_template
    # Numba would compile anew for each constant that a caller passes.
    compiled.get_call_template = lambda given, named: typed(
        tuple(map(numba.types.unliteral, given)), named
    )
    return compiled


def kernel[Function: Callable[..., object]](function: Function) -> Function:
    """Compile a function for Python to call, or kernels `apart`, and keep the code on disk."""
    from nonsep.numerics.pipeline import KernelCompiler

    compiled = _compiled(function, pipeline_class=KernelCompiler)
    with suppress(RuntimeError):  # With no folder to write in, each process compiles for itself.
        compiled._cache = _disk_cache()(function)
    return cast(Function, compiled)


def inlined[Function: Callable[..., object]](function: Function) -> Function:
    """A helper of an innermost loop, which LLVM would think too long to copy into it."""
    return cast(Function, _compiled(function, forceinline=True, **unfinished()))


def helper[Function: Callable[..., object]](function: Function) -> Function:
    """Compile a function that only kernels call. It is cached as a part of them."""
    return cast(Function, _compiled(function, **unfinished()))


def jitable[Function: Callable[..., object]](function: Function) -> Function:
    """A helper that Python can call too, as it stands."""
    from numba.extending import register_jitable

    return cast(Function, register_jitable(**unfinished())(function))


def borrowed[Record: type](record: Record) -> Record:
    """Mark a record whose arrays Python holds, so that kernels need not count their references.

    A kernel must never put an array of its own into one.
    """
    record.borrowed = True  # type: ignore[attr-defined]
    return record


def method[Function: Callable[..., object]](function: Function) -> Function:
    """Let kernels call a method of a `NamedTuple`. The record's class chooses the code.

    Unlike a compiled function that is passed as an argument, this keeps the cache on disk.
    """
    from numba import extending, types

    def choose(record: Any, *_: Any) -> Any:
        return getattr(record.instance_class, name, _defaults.get(name))

    if (name := function.__name__) not in _methods:
        _methods.add(name)
        options = {"strict": False, "jit_options": unfinished() | {"forceinline": True}}
        # On all tuples, so that any record's field of the same name still comes first.
        extending.overload_method(types.BaseTuple, name, **options)(wraps(function)(choose))
    return function


def default_method[Function: Callable[..., object]](function: Function) -> Function:
    """A `method` of every record that has none of that name."""
    _defaults[function.__name__] = function
    return method(function)
