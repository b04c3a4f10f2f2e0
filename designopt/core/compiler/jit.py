"""The one place that sets compiler options.

Compiled code allocates nothing, so it runs without Numba's reference counting, whose atomic
operations would cost more than a move does.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

from designopt.core.compiler.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {
    "_nrt": False,
    "error_model": "numpy",
    "fastmath": {"contract"},
    "no_cfunc_wrapper": True,
    "nogil": True,
}


def kernel(function: Function) -> Function:
    """Compile an entry point for Python. It is cached on disk and releases the GIL."""
    dispatcher = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # no folder is writable, so each process compiles for itself
        dispatcher._cache = KernelCache(function)
    return dispatcher


def pinned(kernel: Function) -> Function:
    """A kernel for more calls with the same types as its last one.

    Numba would take longer to work out a chain's type, on each call, than many moves take.
    """
    only, *others = dict.values(cast(Any, kernel).overloads)  # in order, it would hash each type
    return kernel if others else only.entry_point


class _Part(JITCodeLibrary):
    """Code that is only ever linked into a kernel, where it is optimised once.

    Numba would optimise it again for every level of its callers.
    """

    def _optimize_final_module(self) -> None:
        pass


class _PartCompiler(Compiler):
    def define_pipelines(self) -> Any:
        state = self.state
        state.library = _Part(state.targetctx.codegen(), state.func_id.func_qualname)
        return super().define_pipelines()


def _internal(function: Function, forceinline: bool) -> Function:
    options = {"no_cpython_wrapper": True, "forceinline": forceinline}
    dispatcher = numba.njit(**_OPTIONS, **options, pipeline_class=_PartCompiler)(function)
    resolve = dispatcher.get_call_template
    # Otherwise every literal argument, such as 0 or -1, gets a compilation of its own.
    dispatcher.get_call_template = lambda args, kws: resolve(tuple(map(types.unliteral, args)), kws)
    return dispatcher


def inner(function: Function) -> Function:
    """Compile a function that only compiled code calls."""
    return _internal(function, forceinline=False)


def inline(function: Function) -> Function:
    """Compile a small function into each of its callers."""
    return _internal(function, forceinline=True)
