"""Runs a search over many rows, in this process or through joblib, and shows its progress."""

from __future__ import annotations

import hashlib
import pickle
import threading
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import numpy as np

from c3g.errors import C3GError
from c3g.progress import check_jobs, in_parallel, with_progress
from c3g.solve.query import Query, Solution

Solver: TypeAlias = Callable[[Query, np.ndarray], Iterator[Solution]]
CHUNKS_PER_WORKER = 32  # a few rows take most of the time, and small chunks spread them evenly
BYTES_PER_WORKER = 200_000_000  # the model travels with each chunk, so a large one gets fewer chunks

# A worker's latest search, with all that it has compiled. A solver serves one thread only.
_worker = threading.local()


def solve_all(solver: Solver, query: Query, rows: np.ndarray, n_jobs: int) -> list[Solution]:
    """One solution for each row, in order."""
    check_jobs(n_jobs)
    if len(rows) == 1:
        return list(solver(query, rows))
    found = solver(query, rows) if n_jobs == 1 else _spread(solver, query, rows, n_jobs)
    return with_progress(found, len(rows), "row")


def _spread(solver: Solver, query: Query, rows: np.ndarray, n_jobs: int) -> Iterator[Solution]:
    """Tasks hold only bytes. Dask would leave an array on one worker, and lose it if that worker died."""
    from joblib import delayed, effective_n_jobs

    packed = _packed((solver, query))
    key = hashlib.sha256(packed).digest()
    each = min(CHUNKS_PER_WORKER, BYTES_PER_WORKER // len(packed) + 2)
    chunks = np.array_split(rows, min(len(rows), each * effective_n_jobs(n_jobs)))
    tasks = (delayed(_work)(key, packed, pickle.dumps(chunk)) for chunk in chunks)
    for found in in_parallel(tasks, n_jobs):
        yield from found


def _packed(value: Any) -> bytes:
    import cloudpickle

    try:
        return cloudpickle.dumps(value)
    except (pickle.PicklingError, TypeError, ValueError) as error:
        raise C3GError(f"The model cannot be sent to other processes ({error}). Pass `n_jobs=1`.") from error


def _work(key: bytes, packed: bytes, rows: bytes) -> list[Solution]:
    if getattr(_worker, "key", None) != key:
        _worker.search, _worker.key = pickle.loads(packed), key
    solver, query = _worker.search
    return list(solver(query, pickle.loads(rows)))
