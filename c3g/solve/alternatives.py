"""Really different routes, in cost order."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from c3g.solve.problem import Problem
from c3g.solve.question import Found, Question
from c3g.solve.search import search_one


def alternatives(problem: Problem, row: np.ndarray, question: Question, k: int) -> Iterator[Found]:
    """Up to `k` answers, none of which acts on all the features of an earlier one. They share the time."""
    deadline = time.monotonic() + question.time_limit
    for left in range(k, 0, -1):
        # Most of the time goes to the answer in hand, since each later one is worth less.
        seconds = (deadline - time.monotonic()) * (1 if left == 1 else 2 / 3)
        found = search_one(problem, row, replace(question, time_limit=seconds))
        if found.actions or not question.avoid:
            yield found
        if not found.actions:
            return
        question = replace(question, avoid=(*question.avoid, frozenset(found.actions)))
