"""The decorators that own every Numba option.

Compiled code runs without Numba's reference counting, which otherwise costs two atomic operations
for each array in each call. So it cannot allocate or return arrays: its caller hands them in.
"""

import inspect
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

from .cache import KernelCache, cache_directory
from .compiler import KernelCompiler
from .inlining import register_function, register_method

Array: TypeAlias = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])
Class = TypeVar("Class", bound=type)

# Widens a stored 32-bit index, so that the functions it is passed to compile only once.
as_index = cast(Callable[[Any], int], np.int64)
# Wraps an index in a hot loop, which spares the test for a negative one. Do no sums with it.
unsigned = cast(Callable[[Any], int], np.uint64)

_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_classes: dict[str, type] = {}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    compiled = numba.njit(function, nogil=True, pipeline_class=KernelCompiler, **_OPTIONS)
    if not numba.config.DISABLE_JIT and (directory := cache_directory()):
        compiled._cache = KernelCache(directory, function)
    return cast(Function, compiled)


def inline(function: Function) -> Function:
    """Let kernels call a function at no cost, by position. From Python it runs as Python."""
    register_function(function)
    return function


def struct(named_tuple: Class) -> Class:
    """Let kernels call the methods of a NamedTuple.

    A kernel is compiled once for each class that it is given, with the methods inlined. That is
    how one engine serves every metric and rule and still comes from the disk cache. Kernels
    cannot use its properties.
    """
    # Numba tells named tuples apart by name, and would run one class's code for the other.
    if _classes.setdefault(named_tuple.__name__, named_tuple) is not named_tuple:
        raise TypeError(f"two structs are called {named_tuple.__name__}")
    for name, member in vars(named_tuple).items():
        if inspect.isfunction(member) and not name.startswith("_"):
            register_method(named_tuple, name, member)
    return named_tuple
