"""Compiled kernels. Import a module that holds kernels inside the function that needs it: Numba takes 0.5 s to load."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])


class _FirstCompile(event.Listener):  # type: ignore[misc]
    """Explains the pause, once. Numba sends this event only when a kernel is not in its cache."""

    told = False

    def on_start(self, started: Any) -> None:
        if not self.told and started.data["dispatcher"].py_func.__module__.startswith("assay."):
            self.told = True
            print("Compiling for this machine. This happens once; later runs start at once.", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        return None


event.register("numba:compile", _FirstCompile())


def kernel_with(**options: Any) -> Callable[[Function], Function]:
    """`kernel`, with more of Numba's options."""

    def compiled(function: Function) -> Function:
        settings = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True} | options
        try:  # Numba caches beside the source or, in a read-only install, in the user's cache folder.
            return cast(Function, numba.njit(cache=True, **settings)(function))
        except RuntimeError:  # Neither can be written.
            return cast(Function, numba.njit(**settings)(function))

    return compiled


def kernel(function: Function) -> Function:
    """Compile on first call and cache on disk. A kernel releases the GIL, so threads run it in parallel."""
    return kernel_with()(function)


def quick_kernel(function: Function) -> Function:
    """A kernel that is called so often, for so little, that it had better keep the GIL."""
    return kernel_with(nogil=False)(function)


def inner(function: Function) -> Function:
    """A part of kernels, which Python must never call. Without the glue for that, it compiles sooner."""
    return cast(Function, numba.njit(error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)(function))
