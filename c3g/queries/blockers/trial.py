"""One of the many searches behind a row's blockers."""

from __future__ import annotations

import numpy as np

from c3g.queries.semifactuals import solve_any
from c3g.solve.budget import Budget
from c3g.solve.query import Query, Solution

SHARE = 1 / 3  # of what is left of the budget
FIRST_TRY = 0.05  # work


def trial(query: Query, row: np.ndarray, budget: Budget) -> Solution:
    """Whether there is an answer. Any will do, so the search goes on for long only while it has none."""
    found = solve_any(query, row, budget.share(SHARE, most_work=FIRST_TRY))
    return solve_any(query, row, budget.share(SHARE)) if found.status == "unknown" else found
