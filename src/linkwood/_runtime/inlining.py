"""Teach Numba to call plain functions, and the methods of named tuples, from kernels.

Numba's own `register_jitable` optimises each such function and makes machine code of it, only to
do both again in every caller. Leaving that to the kernel shortens a first run by a quarter.
"""

import functools
from collections.abc import Callable
from typing import Any

import numba
from numba.core import compiler, types, utils
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_global
from numba.extending import infer_getattr, lower_builtin

from .compiler import LeanCompiler, UnoptimisedLibrary

_methods: dict[tuple[type, str], type] = {}


@functools.cache
def _compiled(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    flags = compiler.Flags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = flags.forceinline = True
    flags.nrt, flags.error_model, flags.boundscheck = False, "numpy", numba.config.BOUNDSCHECK
    typing, target = cpu_target.typing_context, cpu_target.target_context
    library = UnoptimisedLibrary(target.codegen(), function.__qualname__)
    return compiler.compile_extra(
        typing, target, function, arguments, None, flags, {}, library, LeanCompiler
    )


def _template(function: Callable[..., Any]) -> type:
    """Return the template that types calls of `function`, or of a method once it is bound."""

    def type_call(template: Any, arguments: Any, keywords: Any) -> Any:
        instance = [template.this] if hasattr(template, "this") else []
        kinds = tuple(types.unliteral(kind) for kind in (*instance, *arguments))
        if keywords or not all(kind.is_precise() for kind in kinds):
            return None
        signature = _compiled(function, kinds).signature.replace(pysig=utils.pysignature(function))
        return signature.as_method() if instance else signature

    @lower_builtin(type_call, types.VarArg(types.Any))
    def lower_call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if len(values) < len(signature.args):  # Numba leaves out an instance without fields
            values = [context.get_constant_undef(signature.args[0]), *values]
        result = _compiled(function, tuple(signature.args))
        context.add_linking_libs([result.library])
        return context.call_internal(builder, result.fndesc, signature, values)

    members = {"key": staticmethod(type_call), "generic": type_call}
    return type(function.__qualname__, (AbstractTemplate,), members)


def register_function(function: Callable[..., Any]) -> None:
    infer_global(function, types.Function(_template(function)))


def register_method(named_tuple: type, name: str, method: Callable[..., Any]) -> None:
    _methods[named_tuple, name] = _template(method)


@infer_getattr
class _Methods(AttributeTemplate):
    key = types.BaseNamedTuple

    def generic_resolve(self, instance: Any, name: str) -> Any:
        template = _methods.get((instance.instance_class, name))
        return template and types.BoundFunction(template, instance)
