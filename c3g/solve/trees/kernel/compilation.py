"""How the kernel is compiled, and where the result is cached."""

from __future__ import annotations

import hashlib
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core import event
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

# The kernel allocates nothing, so it needs no reference counts, which would cost more than the search itself.
OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False}

# numba compiles a function again for each kind of integer that it is passed, and for each constant.
as_index: Any = numba.int64


def compiled(function: Function) -> Function:
    """For a function that only compiled code calls. It is inlined, or each call would copy the tuples."""
    return numba.njit(forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, **OPTIONS)(function)  # type: ignore[call-overload]


def compiled_once(function: Function) -> Function:
    """For a long one with several callers, whose copies would take longer to compile than they save."""
    return numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **OPTIONS)(function)  # type: ignore[call-overload]


def part_of_caller(function: Function) -> Function:
    """For a step with one caller and much below it, all of which numba would otherwise optimise once more."""
    return numba.njit(inline="always", **OPTIONS)(function)  # type: ignore[call-overload]


def entry_point(function: Function) -> Function:
    """For a function that Python calls. It is cached on disk, with all that it calls."""
    dispatcher = numba.njit(no_cfunc_wrapper=True, **OPTIONS)(function)  # type: ignore[call-overload]
    config: Any = numba.config
    configured = config.CACHE_DIR
    # numba notices a change only in the function's own file, so each version of the kernel gets a folder.
    config.CACHE_DIR = str(Path(configured or user_cache_path("c3g")) / f"kernel-{_VERSION}")
    try:
        with suppress(RuntimeError):  # no folder can be written to, so each process compiles for itself
            dispatcher.enable_caching()
    finally:
        config.CACHE_DIR = configured
    return dispatcher


class _Announcement(event.Listener):
    """Says so when the kernel is about to be compiled, which it is only if it is not in the cache."""

    made = False

    def on_start(self, started: event.Event) -> None:
        if not self.made and started.data["dispatcher"].py_func.__module__.startswith(__package__):
            self.made = True
            print(
                "c3g is compiling its tree search. This happens once, and takes under a minute.",
                file=sys.stderr,
            )

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _Announcement())

_SOURCES = sorted(Path(__file__).parent.glob("*.py"))
_VERSION = hashlib.sha256(b"".join(source.read_bytes() for source in _SOURCES)).hexdigest()[:16]
