"""The targets of some tree ensembles, as clauses over sums of leaf values."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from c3g.models.curves import Curve
from c3g.solve.conditions import Clause
from c3g.solve.trees.forest import FlatForest
from c3g.solve.trees.kernel.records import CLAUSE, CURVES, MAX, SCORE_SUM, SOFTMAX, SOFTMIN, STEP, TERM, Goal

COMBINE = {"max": MAX, "softmax": SOFTMAX, "softmin": SOFTMIN, "curves": CURVES}
# A curve's staircase has about this many steps. Finer ones leave fewer states for Python to judge.
STEPS, REFINEMENTS = 4096, 4


def flat_goal(forest: FlatForest, clauses_by_model: Sequence[Sequence[Clause]]) -> Goal:
    outputs = forest.arrays.values.shape[1]
    clauses, weights = [], []
    sums: list[tuple[int, int, float, float, int, int]] = []
    steps = np.empty(0, STEP)
    terms: list[tuple[int, float]] = []
    for form, roots, own_clauses in zip(forest.forms, forest.roots, clauses_by_model, strict=True):
        adds_to = np.array([tree.value.any(axis=0) for tree in form.trees]).reshape(
            len(roots), len(form.intercept)
        )
        for clause in own_clauses:
            first_sum, counts_votes = len(sums), bool(form.vote and clause.loses_ties)
            # A tie between whole votes is exact, so the model need not be asked who loses it.
            band = clause.sufficient - clause.necessary
            for number, own_weights in enumerate(clause.weights):
                tie_margin = band if counts_votes and clause.loses_ties[number] else 0.0
                first_term = len(terms)
                terms += [(root, form.vote) for root in roots[adds_to @ (own_weights != 0)].tolist()]
                constant, first_step = own_weights @ form.intercept - tie_margin, len(steps)
                if clause.curves:
                    steps = np.append(steps, _staircase(clause.curves[number], constant, form.size + 1))
                sums.append((first_term, len(terms), constant, tie_margin, first_step, len(steps)))
                weights.append(np.pad(own_weights, (0, outputs - len(own_weights))))
            sufficient = clause.sufficient + band * len(roots) * counts_votes
            clauses.append(
                (first_sum, len(sums), COMBINE[clause.combine], clause.necessary, sufficient, counts_votes)
            )
    return Goal(
        np.array(clauses, CLAUSE),
        np.array(sums, SCORE_SUM),
        np.array(weights, float).reshape(-1, outputs),
        np.array(terms, TERM),
        steps,
    )


def _staircase(curve: Curve, middle: float, reach: float) -> np.ndarray:
    """Steps of about equal height, for sums within `reach` of `middle`.

    The curve never falls, so its values at the two ends of a step bound it, wherever those ends are.
    """
    ends = np.linspace(middle - reach, middle + reach, STEPS)
    for _ in range(REFINEMENTS):
        heights = curve(ends)
        # Each step is cut into equal parts, the more the higher it is.
        parts = np.ceil(np.diff(heights) * STEPS / (np.ptp(heights) or 1.0)).clip(1)
        places = np.append(0, parts.cumsum())
        ends = np.unique(np.interp(np.arange(places[-1] + 1), places, ends))
    steps = np.empty(len(ends), STEP)
    steps["end"], steps["most"] = ends, curve(ends, 1)
    steps["least"] = np.append(-np.inf, curve(ends[:-1], -1))
    return steps
