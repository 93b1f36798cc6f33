"""Whether a model gives its target throughout a box of states, by interval arithmetic."""

from __future__ import annotations

import numpy as np

from c3g.causal.intervals import IntervalTruth
from c3g.models.forms import DecisionList, Scores, Tree
from c3g.models.targets import Target
from c3g.solve.bound_model import BoundModel
from c3g.solve.conditions import verdicts


def surely_reaches(model: BoundModel, target: Target, truth: IntervalTruth) -> np.ndarray:
    form = model.form
    if form is None or not model.is_exact_for(target):
        return np.zeros(truth.size, bool)
    if isinstance(form, DecisionList):
        sure = np.full(truth.size, target.accepts([form.otherwise])[0])
        for decision in reversed(form.decisions):
            if target.accepts([decision.label])[0]:
                sure |= truth(decision.body).surely
            else:
                sure &= ~truth(decision.body).possibly
        return sure
    # At its worst, a clause takes the least scores for its positive weights and the greatest for the others.
    worst = [
        clause._replace(weights=np.hstack([np.maximum(clause.weights, 0), np.minimum(clause.weights, 0)]))
        for clause in model.clauses(target)
    ]
    return verdicts(worst, np.hstack(_score_bounds(form, truth)))[1]


def _score_bounds(form: Scores, truth: IntervalTruth) -> tuple[np.ndarray, np.ndarray]:
    """The least and the greatest scores, each (boxes, outputs)."""
    least, most = np.tile(form.intercept.astype(float), (2, truth.size, 1))
    for name, slope in form.slopes.items():
        ends = [
            np.outer(np.nan_to_num(form.clipped(name, end.column(name))), slope)
            for end in (truth.low, truth.high)
        ]
        least += np.minimum(*ends)
        most += np.maximum(*ends)
    for tree in form.trees:
        leaves, reached = _reachable_leaves(form, tree, truth)
        values = np.where(reached[:, :, None], tree.value[leaves][:, None], np.nan)
        least += np.fmin.reduce(values)
        most += np.fmax.reduce(values)
    return least, most


def _reachable_leaves(form: Scores, tree: Tree, truth: IntervalTruth) -> tuple[list[int], np.ndarray]:
    """The leaves that any box may reach, and a (leaves, boxes) table of which do."""
    leaves, reached = [], []
    stack = [(0, np.ones(truth.size, bool))]
    while stack:
        node, boxes = stack.pop()
        if tree.split[node] < 0:
            leaves.append(node)
            reached.append(boxes)
            continue
        surely, possibly = truth(form.splits[tree.split[node]])
        for child, entering in ((tree.yes[node], boxes & possibly), (tree.no[node], boxes & ~surely)):
            if np.count_nonzero(entering):
                stack.append((child, entering))
    return leaves, np.array(reached)
