"""A quicker way through Numba's compiler. It uses private classes, so check it after an upgrade.

Numba optimises each function twice, links it into each of its callers, and optimises it again
there. Here a helper is only tidied, and a kernel links all that it needs and optimises that once.
"""

from functools import cached_property
from typing import Any

from llvmlite import binding
from numba.core import codegen, compiler
from numba.core.runtime.context import NRTContext

# Expressions that can only give a view of what a function already has.
_VIEWS = {
    "getitem",
    "static_getitem",
    "getattr",
    "getiter",
    "iternext",
    "pair_first",
    "exhaust_iter",
}


class _Borrowing(NRTContext):  # type: ignore[misc]
    """Counts references only where an array could be freed, since each count is an atomic update.

    That leaves out `borrowed` records, and functions that neither make an array nor return one.
    """

    def __init__(self, state: Any) -> None:
        super().__init__(state.targetctx, True)
        self._state = state

    @cached_property
    def _owns(self) -> bool:
        calls, models = self._state.calltypes.items(), self._context.data_model_manager
        made = [each.return_type for call, each in calls if getattr(call, "op", None) not in _VIEWS]
        return any(models[kind].contains_nrt_meminfo() for kind in (*made, self._state.return_type))

    def get_meminfos(self, builder: Any, kind: Any, value: Any) -> Any:
        borrowed = getattr(getattr(kind, "instance_class", None), "borrowed", False)
        # Numba's wrapper for Python, and its own functions, count as usual.
        counted = builder.function.name.startswith(("_ZN7cpython", "_ZN5numba")) or (
            self._owns and not borrowed
        )
        return super().get_meminfos(builder, kind, value) if counted else []


class _KernelLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    def add_linking_library(self, library: Any) -> None:
        for each in (library, *getattr(library, "needs", ())):
            super().add_linking_library(each)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout
        passes = binding.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_dead_code_elimination_pass()
        passes.add_simplify_cfg_pass()
        passes.run(module, self._codegen._pass_builder())

    def _optimize_final_module(self) -> None:
        """Hot loops have vectors of their own, and unrolling the rest would only take time."""
        tuning = binding.create_pipeline_tuning_options(speed_level=2)
        tuning.loop_vectorization = tuning.loop_interleaving = tuning.loop_unrolling = False
        builder = binding.create_pass_builder(self._codegen._tm, tuning)
        passes = builder.getModulePassManager()
        passes.add_refprune_pass()
        passes.run(self._final_module, builder)


class _HelperLibrary(_KernelLibrary):
    def finalize(self) -> None:
        """Numba needs machine code only for the place that holds the function's environment."""
        whole: Any = self._final_module
        places = [str(each) for each in whole.global_variables if "NumbaEnv" in each.name]
        self._final_module: Any = binding.parse_assembly("\n".join(places))
        self._finalize_final_module()
        self._final_module, self.needs = whole, list(dict.fromkeys(self._linking_libraries))


class KernelCompiler(compiler.Compiler):  # type: ignore[misc]
    library = _KernelLibrary

    def define_pipelines(self) -> Any:
        context = self.state.targetctx
        context.nrt = _Borrowing(self.state)
        self.state.library = self.library(context.codegen(), "nonsep")
        self.state.library.enable_object_caching()
        return super().define_pipelines()


class HelperCompiler(KernelCompiler):
    library = _HelperLibrary
