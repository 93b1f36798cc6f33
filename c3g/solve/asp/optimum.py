"""One row's optimum, at the finest scale that clingo's weights can hold."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from c3g.solve.asp import prices
from c3g.solve.asp.offers import Offers, actions_in
from c3g.solve.asp.solver import AnswerSet, Overweight, Part
from c3g.solve.query import Query, Solution


def optimum(
    offers: Offers,
    row: np.ndarray,
    question: Query,
    solve: Callable[[tuple[Part, ...]], AnswerSet],
    wanted: tuple[int, ...] = (),
) -> Solution:
    """`solve` finds the best model under the parts that carry the row's prices."""
    scale, found = prices.FINEST_SCALE, Solution("unknown")
    while True:
        by_feature = offers.of_features(row, question.features, scale)
        priced = *by_feature.values(), offers.of_question(question, scale, wanted)
        capped = any(offer.capped for offer in priced)
        # A cap hides nothing from the cheapest answer under it, but may hide the costliest.
        if not (capped and question.aim == "costliest"):
            try:
                shown, costs, proved = solve(priced)
            except Overweight:
                scale /= prices.COARSER
                continue
            if shown is None:
                return Solution("infeasible") if proved else found
            found = Solution("feasible", actions_in(shown, by_feature))
            if not proved:
                return found
            if not capped or 0 <= costs.get(prices.COST, 0) < prices.CAP:
                return Solution("optimal", found.actions)
        scale /= prices.COARSER
