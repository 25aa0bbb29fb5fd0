"""Compiling on two cores.

Numba compiles one function at a time in each process. So a second process can compile a kernel
that will soon be wanted, and leave it in the cache on disk. It need not wait for the kernels which
that one calls `apart`, since a call by name needs only their types. It leaves those to the first
process.
"""

import gc
import os
import pickle
import sys
import threading
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pkgutil import resolve_name
from queue import SimpleQueue
from subprocess import DEVNULL, PIPE, Popen
from typing import Any, cast

import numba
from llvmlite import binding
from numba import types
from numba.core import cgutils, typing
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import intrinsic

_COMMAND = (
    "import pickle, sys; sys.path[:] = pickle.load(sys.stdin.buffer); "
    f"from {__name__} import serve; serve(*pickle.load(sys.stdin.buffer))"
)
_local = threading.local()
_serving = False


def _name(kernel: Any) -> str:
    return f"{kernel.__module__}:{kernel.__name__}"


def _compile(name: str, signature: tuple[Any, ...]) -> Any:
    (kernel := resolve_name(name)).compile(signature)
    return kernel.overloads[signature]


def _publish(name: str, signature: tuple[Any, ...], symbol: str) -> None:
    """Tell the linker where a kernel's machine code is. The second process never runs any."""
    address = 1
    if not _serving:
        compiled = _compile(name, signature)
        address = compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)
    binding.add_symbol(symbol, address)


def apart[Kernel: Callable[..., object]](kernel: Kernel, returns: Any = types.none) -> Kernel:
    """For kernels to call another, without compiling a copy of it. `returns` is a Numba type."""

    def typed(_: Any, *given: Any) -> Any:
        signature, symbol = tuple(map(types.unliteral, given)), f"apart_{uuid.uuid4().hex}"

        if _serving:
            os.write(1, pickle.dumps((_name(kernel), signature)))

        def generate(context: Any, builder: Any, _: Any, packed: Any) -> Any:
            (publish := partial(_publish, _name(kernel), signature, symbol))()
            context.active_code_library._reload_init.add(publish)  # Again, on loading the caller.
            calls, values = context.call_conv, cgutils.unpack_tuple(builder, packed[0])
            kind = calls.get_function_type(returns, signature)
            callee = cgutils.get_or_insert_function(builder.module, kind, symbol)
            status, result = calls.call_function(builder, callee, returns, signature, values)
            with cgutils.if_unlikely(builder, status.is_error):
                calls.return_status_propagate(builder, status)
            return result

        return typing.signature(returns, types.StarArgTuple(signature)), generate

    return cast(Kernel, intrinsic(typed))


def allow(allowed: bool) -> None:
    """Say whether the work in this thread has a second core to compile on."""
    _local.allowed = allowed


def compile_aside(kernel: Any, *examples: object) -> None:
    """Start on a kernel for arguments like these, unless it is compiled. Its first call waits.

    If the second process fails, that call compiles as usual.
    """
    cache = kernel._cache
    if not (getattr(_local, "allowed", False) and hasattr(cache, "awaits")):
        return
    signature = tuple(map(numba.typeof, examples))
    with global_compiler_lock:
        if signature in kernel.overloads or not cache.awaits(signature, kernel.targetctx):
            return
        requests: SimpleQueue[Any] = SimpleQueue()
        order = pickle.dumps(sys.path) + pickle.dumps((_name(kernel), signature))
        threading.Thread(target=_attend, args=(order, requests), daemon=True).start()
        cache.coming[signature] = partial(_await, requests)


def _attend(order: bytes, requests: SimpleQueue[Any]) -> None:
    """Run the second process, and pass on the kernels that it leaves to this one."""
    command = [sys.executable, "-P", "-c", _COMMAND]
    try:
        with suppress(Exception):  # Its output has ended, or is of no use.
            process: Any = Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
            with process:
                process.stdin.write(order)
                process.stdin.close()
                while True:
                    requests.put(pickle.load(process.stdout))
    finally:
        requests.put(None)


def _await(requests: SimpleQueue[Any]) -> None:
    while request := requests.get():
        _compile(*request)


def serve(name: str, signature: tuple[Any, ...]) -> None:
    """The work of the second process."""
    global _serving
    _serving = True
    gc.disable()
    _compile(name, signature)
    os._exit(0)  # The caller is waiting, and there is nothing to tidy.
