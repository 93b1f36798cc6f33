"""Remembers what is compiled for a model, for as long as that model lives."""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar

MOST_RESULTS = 32  # of each function, so that one kind of result never pushes out another


class Memo(threading.local):
    """Each thread has its own, since solvers cannot be shared. None of it is pickled."""

    def __init__(self) -> None:
        self.results: dict[Callable[..., Any], dict[Hashable, Any]] = {}

    def __reduce__(self) -> tuple[type[Memo], tuple[()]]:
        return Memo, ()


class HasMemo(Protocol):
    memo: Memo


Owner = TypeVar("Owner", bound=HasMemo)
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def memoized(
    function: Callable[Concatenate[Owner, Arguments], Result],
) -> Callable[Concatenate[Owner, Arguments], Result]:
    """Like `functools.lru_cache` for positional arguments, with the results kept on the first of them."""

    @wraps(function)
    def remembered(owner: Owner, /, *arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        assert not keywords
        results = owner.memo.results.setdefault(function, {})
        result = results.pop(arguments) if arguments in results else function(owner, *arguments, **keywords)
        results[arguments] = result
        if len(results) > MOST_RESULTS:
            del results[next(iter(results))]
        return result

    return remembered
