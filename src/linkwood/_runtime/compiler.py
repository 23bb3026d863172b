"""Numba's compiler without the work that kernels do not need, since first runs wait for it."""

import copy
import functools
import gc
from typing import Any

import llvmlite.binding as llvm
from numba.core import compiler, types
from numba.core.codegen import JITCodeLibrary
from numba.core.typed_passes import NativeLowering
from numba.core.typing import signature

from .lowering import LeanLowering, is_extreme, passing_structs_whole

# Passes for what kernels do not have, such as closures, array expressions and reference counts.
_NEEDLESS = {
    *("inline_closure_likes", "make_function_op_code_to_jit_function", "with_lifting"),
    *("nopython_rewrites", "inline_overloads", "inline_inlinables", "find_literally"),
    *("literal_unroll", "LiteralPropagation", "ir_legalization", "annotate_types"),
}


class _Library(JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout  # the passes over the module suffice


class _KernelLibrary(_Library):
    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.name.startswith("_ZN7cpython"):  # it only unpacks the arguments
                function.add_function_attribute("noinline")
                function.add_function_attribute("optnone")
        tuning = llvm.create_pipeline_tuning_options(speed_level=3)
        tuning.loop_vectorization, tuning.slp_vectorization = True, False
        tuning.loop_unrolling = False  # kernels unroll by hand where it pays
        passes = llvm.create_pass_builder(self._codegen._tm, tuning)
        passes.getModulePassManager().run(self._final_module, passes)


class UnoptimisedLibrary(_Library):
    """Only ever linked into a kernel's library."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True


@functools.cache
def _remembering(typing: Any) -> Any:
    """Return a typing context that resolves each kind of call once, instead of at every use."""
    known: dict[tuple[Any, ...], Any] = {}

    def resolve(function: Any, arguments: Any, keywords: Any) -> Any:
        if is_extreme(function, arguments) and not keywords:
            kind = typing.unify_types(*map(types.unliteral, arguments))
            return signature(kind, *[kind] * len(arguments))
        if not isinstance(function, types.Type):  # a subscript, whose index may be a plain value
            return typing.resolve_function_type(function, arguments, keywords)
        key = function, *arguments, *dict(keywords).items()
        if known.get(key) is None:
            known[key] = typing.resolve_function_type(function, arguments, keywords)
        return known[key]

    remembering = copy.copy(typing)
    remembering.resolve_function_type = resolve
    return remembering


class LeanCompiler(compiler.Compiler):
    def __init__(self, typing: Any, target: Any, *others: Any) -> None:
        super().__init__(typing, passing_structs_whole(target), *others)
        self.state.typingctx = _remembering(typing)

    def define_pipelines(self) -> list[Any]:
        (pipeline,) = super().define_pipelines()
        pipeline.passes = [
            (LeanLowering if step is NativeLowering else step, description)
            for step, description in pipeline.passes
            if step.name() not in _NEEDLESS
        ]
        pipeline.finalize()
        return [pipeline]


class KernelCompiler(LeanCompiler):
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _KernelLibrary(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        # The compiler makes millions of objects, which each collection would walk in vain.
        collecting = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(function)
        finally:
            if collecting:
                gc.enable()
