"""Runs a search over many rows, and shows its progress."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np

from c3g.solve.problem import Problem
from c3g.solve.question import Found, Question

Finder: TypeAlias = Callable[[Problem, np.ndarray, Question], Iterator[Found]]
QUIET_SECONDS = 2  # a batch that ends sooner shows no bar


def find_all(
    finder: Finder, problem: Problem, rows: np.ndarray, question: Question, n_jobs: int
) -> list[Found]:
    found = finder(problem, rows, question)
    if len(rows) == 1:
        return list(found)
    from tqdm.auto import tqdm

    return list(tqdm(found, total=len(rows), unit="row", delay=QUIET_SECONDS, disable=None, leave=False))
