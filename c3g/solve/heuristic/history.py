"""Every intervention that was put to the models for one row, and the best of them."""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from c3g.causal.intervention import Intervention
from c3g.solve.budget import Budget
from c3g.solve.heuristic import repair
from c3g.solve.heuristic.action_space import ActionSpace
from c3g.solve.heuristic.oracle import oracle_for
from c3g.solve.query import UNKNOWN, Solution

MOST_INADMISSIBLE = 2000  # that are remembered
DIGITS = 10  # keys that agree to here are tied


class Candidates(NamedTuple):
    """Interventions that the query allows, one in each row."""

    actions: np.ndarray
    settled: np.ndarray
    after: np.ndarray
    cost: np.ndarray
    key: np.ndarray  # see `Query.key`

    def take(self, rows: np.ndarray | slice) -> Candidates:
        return Candidates(*(part[rows] for part in self))

    def plus(self, other: Candidates) -> Candidates:
        return Candidates(*map(np.concatenate, zip(self, other, strict=True)))

    def order(self) -> np.ndarray:
        return np.lexsort(self.key.T[::-1])


class History:
    """A trial is a position in `all`. Trial 0 is the untouched row, which is there only for its scores."""

    def __init__(self, space: ActionSpace, budget: Budget, trust_scores: bool = False) -> None:
        self.space, self.query, self.budget = space, space.query, budget
        self.oracles = [oracle_for(model, target) for model, target in self.query.requirements]
        self.trusts_scores = trust_scores and self.oracles[0].scores_decide
        self.random = np.random.default_rng(0)  # afresh for each row, so no other row can matter
        self.constraints = [
            each
            for each in repair.scopes(self.query.model)
            if each.constraint.source not in self.query.lifted
        ]
        untouched = self.query.apply(space.row, space.nothing())
        self.row_is_admissible = bool(untouched.admissible[0])
        self.all = self._taken(untouched, np.zeros(1, int))
        self.accepted = np.empty(0, bool)
        self.scores = np.empty((0, len(self.oracles)))
        self.best: int | None = None
        self.inadmissible = space.nothing(0)  # the latest proposals that broke a rule
        self._read = sorted({position for oracle in self.oracles for position in oracle.model.read})
        self._verdicts: dict[bytes, list[float]] = {}  # by state: whether it is accepted, then its scores
        self._tried: set[bytes] = set()

    @property
    def margin(self) -> np.ndarray:
        """For each trial, a score that rises toward the targets from the row's side, and is 0 there."""
        margins = [oracle.margin(self.scores[:, place]) for place, oracle in enumerate(self.oracles)]
        return np.min(margins, axis=0)

    @property
    def scored(self) -> bool:
        return bool(np.isfinite(self.scores).all())

    def solution(self) -> Solution:
        if self.best is None:
            return UNKNOWN
        actions = self.all.actions[self.best]
        return Solution(
            "feasible", {p: float(actions[p]) for p in np.flatnonzero(~np.isnan(actions)).tolist()}
        )

    def candidates(self, proposals: np.ndarray, repairs: int = 1, variants: int = 2) -> Candidates:
        """The proposals that the query allows; and for each that breaks rules, some repaired `variants`.

        Up to `repairs` rules are repaired, one after another.
        """
        actions = self.space.within_limits(self.space.snap(proposals), self.random)
        done = self._apply(actions)
        found = self._taken(done, np.flatnonzero(self.query.allows(done)))
        rows, origins = np.flatnonzero(~done.admissible), np.arange(len(actions))
        self.inadmissible = np.concatenate([self.inadmissible, actions[rows]])[-MOST_INADMISSIBLE:]
        for _ in range(repairs):
            if not len(rows):
                break
            actions, parents = repair.repairs(self.space, done, rows, self.constraints, self.random)
            done, origins = self._apply(self.space.snap(actions)), origins[parents]
            allowed = np.flatnonzero(self.query.allows(done))
            # The cheapest, and one at random, since the model may prefer a dearer one.
            cheap, lucky = (
                allowed[np.argsort(done.cost[allowed], kind="stable")],
                self.random.permutation(allowed),
            )
            kept = np.union1d(_firsts(cheap, origins, variants - 1), _firsts(lucky, origins, 1))
            found = found.plus(self._taken(done, kept))

            rows = np.flatnonzero(~done.admissible & ~np.isin(origins, origins[allowed]))
            broken = repair.count_broken(done, self.constraints)
            rows = _firsts(rows[np.lexsort((done.cost[rows], broken[rows]))], origins, variants)
        return found

    def promising(self, candidates: Candidates, most: int | None = None) -> Candidates:
        """Up to `most` that are new, and would beat the best if the models accepted them."""
        rows = np.arange(len(candidates.cost))
        if self.best is not None:
            lead = candidates.key - self.all.key[self.best]
            rows = rows[lead[rows, (lead != 0).argmax(axis=1)] < 0]
        distinct = dict(zip(_fingerprints(candidates.actions[rows]), rows, strict=True))
        rows = np.array([row for mark, row in distinct.items() if mark not in self._tried], int)
        return self.sample(candidates.take(rows), most)

    def sample(self, candidates: Candidates, most: int | None) -> Candidates:
        if most is None or len(candidates.cost) <= most:
            return candidates
        return candidates.take(np.sort(self.random.choice(len(candidates.cost), most, replace=False)))

    def ask(self, candidates: Candidates) -> np.ndarray:
        """Puts the candidates to the models, and gives their trials."""
        first = len(self.all.cost)
        self.all = self.all.plus(candidates)
        self._tried.update(_fingerprints(candidates.actions))
        states = self.all.after[len(self.accepted) :]
        marks = self._as_read(states)
        waiting = list({mark: row for row, mark in enumerate(marks) if mark not in self._verdicts}.values())
        try:
            while waiting:
                self.budget.check()
                count = min(oracle.affordable(self.budget) for oracle in self.oracles)
                asked, waiting = waiting[:count], waiting[count:]
                self._verdicts.update(
                    zip([marks[row] for row in asked], self._judge(states[asked]), strict=True)
                )
        finally:  # what was learned before the budget ran out still counts
            unasked = [0.0] + [np.nan] * len(self.oracles)
            table = np.reshape([self._verdicts.get(mark, unasked) for mark in marks], (-1, len(unasked)))
            self.accepted = np.append(self.accepted, table[:, 0] > 0)
            self.scores = np.concatenate([self.scores, table[:, 1:]])
            self.accepted[0] = False
            self._choose_best()
        return np.arange(first, len(self.accepted))

    def confirm(self) -> bool:
        """Asks about the best answer with no other row beside it, and drops it if it is refused.

        An answer lies on the boundary, where rounding or a tie can fall differently in another batch.
        """
        if self.best is None:
            return True
        done = self.query.apply(self.space.row, self.all.actions[[self.best]])
        if self.query.accepts(done)[0]:
            return True
        (mark,) = self._as_read(done.after)
        self._verdicts[mark][0] = 0.0
        self.accepted &= [other != mark for other in self._as_read(self.all.after)]
        self._choose_best()
        return False

    def _judge(self, states: np.ndarray) -> list[list[float]]:
        first, *others = self.oracles
        replies = [first.ask(states, self.budget, self.trusts_scores)]
        replies += [oracle.ask(states, self.budget) for oracle in others]
        accepted, scores = zip(*replies, strict=True)
        return np.column_stack([np.all(accepted, axis=0), *scores]).tolist()

    def _as_read(self, states: np.ndarray) -> list[bytes]:
        return _fingerprints(states[:, self._read], self.space.row[self._read])

    def _choose_best(self) -> None:
        answers = np.flatnonzero(self.accepted)
        self.best = int(answers[np.lexsort(self.all.key[answers].T[::-1])[0]]) if len(answers) else None

    def _apply(self, actions: np.ndarray) -> Intervention:
        self.budget.check()
        return self.query.apply(self.space.row, actions)

    def _taken(self, done: Intervention, rows: np.ndarray) -> Candidates:
        after, key = done.after[rows], self.query.key(done)[rows].round(DIGITS)
        actions = np.where(done.direct[rows], after, np.nan)
        return Candidates(actions, done.settled[rows], after, done.cost[rows], key)


def _firsts(rows: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    """Those of `rows`, in their order, that are among the first `count` of their group."""
    order = np.argsort(groups[rows], kind="stable")
    grouped = groups[rows[order]]
    place_in_group = np.arange(len(rows)) - np.searchsorted(grouped, grouped)
    return rows[np.sort(order[place_in_group < count])]


def _fingerprints(matrix: np.ndarray, usual: np.ndarray | float = np.nan) -> list[bytes]:
    """Each row as the few places where it is not `usual`, and its values there."""
    rows, places = np.nonzero((matrix != usual) & ~np.isnan(matrix))
    entries = np.column_stack([places, matrix[rows, places]])
    packed, ends = entries.tobytes(), rows.searchsorted(np.arange(len(matrix) + 1)) * 2 * entries.itemsize
    return [packed[start:end] for start, end in pairwise(ends.tolist())]
