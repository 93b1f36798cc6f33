"""Long jobs: spread through joblib, and shown as a bar."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from concurrent.futures import BrokenExecutor
from numbers import Integral
from typing import Any, TypeVar

from c3g.errors import C3GError

Result = TypeVar("Result")
QUIET_SECONDS = 2  # a job that ends sooner shows no bar


def check_jobs(n_jobs: Any) -> None:
    if isinstance(n_jobs, bool) or not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise C3GError(f"`n_jobs` must be a number of processes, or -1 for one on each core, not {n_jobs!r}.")


def with_progress(results: Iterable[Result], total: int, unit: str) -> list[Result]:
    from tqdm.auto import tqdm

    return list(tqdm(results, total=total, unit=unit, delay=QUIET_SECONDS, disable=None, leave=False))


def in_parallel(tasks: Iterable[Any], n_jobs: int) -> Iterator[Any]:
    """The results of joblib's `delayed` tasks, in order, as they come."""
    from joblib import Parallel
    from joblib.parallel import get_active_backend

    # The multiprocessing back end gives its results only all at once, so the bar cannot follow it.
    return_as = "generator" if get_active_backend()[0].supports_return_generator else "list"
    try:
        yield from Parallel(n_jobs, return_as=return_as, batch_size=1)(tasks)
    except BrokenExecutor as error:
        raise C3GError("A worker process died, perhaps because memory ran out. Lower `n_jobs`.") from error
