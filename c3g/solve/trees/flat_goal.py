"""The targets of some tree ensembles, as clauses over sums of leaf values."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from c3g.solve.conditions import Clause
from c3g.solve.trees.forest import FlatForest
from c3g.solve.trees.kernel.records import CLAUSE, MAX, SCORE_SUM, SOFTMAX, SOFTMIN, TERM, Goal

COMBINE = {"max": MAX, "softmax": SOFTMAX, "softmin": SOFTMIN}


def flat_goal(forest: FlatForest, clauses_by_model: Sequence[Sequence[Clause]]) -> Goal:
    outputs = forest.arrays.values.shape[1]
    clauses, weights = [], []
    sums: list[tuple[int, int, float, float]] = []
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
                sums.append((first_term, len(terms), own_weights @ form.intercept - tie_margin, tie_margin))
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
    )
