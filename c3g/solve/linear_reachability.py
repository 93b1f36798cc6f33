"""Whether a linear model can give a target when some of a state's values are set free."""

from __future__ import annotations

import numpy as np

from c3g.causal import grid
from c3g.language.formulas import reads
from c3g.language.ground import Source
from c3g.models.forms import Scores
from c3g.models.targets import Target
from c3g.solve.bound_model import BoundModel
from c3g.solve.budget import Budget
from c3g.solve.conditions import verdicts
from c3g.solve.portfolio import solve
from c3g.solve.query import Query, Requirement

HELD = Source("held at the row's value")


class LinearReachability:
    """A linear model adds up over its features, so each free one can take its best value on its own.

    One that also has trees on several features, as RuleFit does, is left to the MILP.
    """

    def __init__(self, model: BoundModel, target: Target) -> None:
        assert isinstance(model.form, Scores)
        self.model, self.target, self._is_additive = model, target, _is_additive(model.form)
        self.clauses = [linear for clause in model.clauses(target) for linear in clause.linear_relaxation()]
        self._state = self._scores = self._values = self._gains = np.empty(0)
        self._positions = np.empty(0, int)

    def can_reach(self, state: np.ndarray, free: np.ndarray, budget: Budget) -> tuple[bool | None, float]:
        if budget.exhausted:
            return None, 0.0
        if not np.array_equal(state, self._state, equal_nan=True):
            self._try_each_value(state)
        margin, best_scores = np.inf, [self._scores]
        for clause in self.clauses:
            scores = [self._best_scores(free, weights) for weights in clause.weights]
            values = clause.value(np.reshape(scores, (-1, len(self._scores))))
            margin = min(margin, values.max(initial=-np.inf) - clause.necessary)
            best_scores += scores
        if self._is_additive and margin < 0:
            return False, margin
        if self._is_additive and verdicts(self.model.clauses(self.target), np.array(best_scores))[1].any():
            return True, margin

        # Each clause can be met, but perhaps not all at once, or only within rounding.
        features = [
            f if free[place] else f.without_actions(HELD)
            for place, f in enumerate(self.model.causal.features)
        ]
        solution = solve(Query((Requirement(self.model, self.target),), tuple(features)), state, budget)
        return solution.found if solution.found or solution.proved else None, margin

    def _try_each_value(self, state: np.ndarray) -> None:
        """What each feature's categories, and both ends of each of its cells, add to the scores."""
        options = {}
        for position in self.model.read:
            feature = self.model.causal.features[position]
            if feature.categories is not None:
                options[position] = np.array(feature.choices, dtype=float)
            elif np.isfinite(ends := feature.reach(state[position])).all():
                low, high = grid.round_up(ends[0], feature.step), grid.round_down(ends[1], feature.step)
                starts = self.model.breakpoints().fixed_starts(feature)
                values = np.concatenate([[low, high], starts, grid.step_below(starts, feature.step)])
                options[position] = values[(low <= values) & (values <= high)]
        self._state = state.copy()
        self._positions = np.repeat(list(options), [len(values) for values in options.values()]).astype(int)
        self._values = np.concatenate([[], *options.values()])
        probes = np.tile(state, (len(self._values) + 1, 1))
        probes[np.arange(len(self._values)), self._positions] = self._values
        scores = self.model.scores(probes)
        self._scores, self._gains = scores[-1], scores[:-1] - scores[-1]

    def _best_scores(self, free: np.ndarray, weights: np.ndarray) -> np.ndarray:
        gains, best = self._gains @ weights, np.full(len(free), -1)
        useful = np.flatnonzero(free[self._positions] & (gains > 0))
        useful = useful[np.argsort(gains[useful], kind="stable")]
        best[self._positions[useful]] = useful  # of several for one feature, the last stays
        return self._scores + self._gains[best[best >= 0]].sum(axis=0)


def _is_additive(form: Scores) -> bool:
    """Whether no tree reads two features."""
    read = (reads(form.splits[split] for split in np.unique(tree.split) if split >= 0) for tree in form.trees)
    return all(len(features) <= 1 for features in read)
