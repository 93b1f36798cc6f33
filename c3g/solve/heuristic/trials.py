"""Every intervention that was put to the model for one row, and the best of them."""

from __future__ import annotations

import time
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from c3g.causal.intervention import Intervention
from c3g.solve.heuristic import mending
from c3g.solve.heuristic.levers import Levers
from c3g.solve.heuristic.oracle import Oracle, OutOfTime

MOST_BROKEN = 2000
DIGITS = 10  # costs that agree to here are tied


class Batch(NamedTuple):
    """Admissible interventions, one in each row."""

    actions: np.ndarray
    settled: np.ndarray
    after: np.ndarray
    cost: np.ndarray
    rank: np.ndarray  # the question's objectives, most important first; less is better

    def take(self, rows: np.ndarray | slice) -> Batch:
        return Batch(*(part[rows] for part in self))

    def plus(self, *others: Batch) -> Batch:
        return Batch(*map(np.concatenate, zip(self, *others, strict=True)))

    def order(self) -> np.ndarray:
        return np.lexsort(self.rank.T[::-1])


class Trials:
    def __init__(self, oracle: Oracle, levers: Levers, deadline: float, by_scores: bool) -> None:
        self.oracle, self.levers, self.deadline, self.by_scores = oracle, levers, deadline, by_scores
        self.problem, self.question = oracle.problem, levers.question
        self.random = np.random.default_rng(0)  # afresh for each row, so no other row can matter
        remedies = self.problem.kept("remedies", lambda: mending.remedies(levers.causal))
        self.binding = [r for r in remedies if r.constraint.source not in self.question.lifted]
        # Trial 0 is the untouched row. It is there for its score, whether or not it is an answer.
        untouched = self._apply(levers.nothing())
        self.sound = bool(untouched.admissible[0])
        self.all = self._batch(untouched, np.zeros(1, int))
        self.accepted = np.empty(0, bool)
        self.level = np.empty(0)
        self.best: int | None = None
        self.broken = levers.nothing(0)  # the latest proposals that broke a rule
        self._known: dict[bytes, tuple[bool, float]] = {}
        self._tried: set[bytes] = set()

    @property
    def margin(self) -> np.ndarray:
        """Scores that rise towards the target from the row's side, and reach it at 0."""
        low, high = self.oracle.band
        return high - self.level if low == -np.inf or self.level[0] > high else self.level - low

    @property
    def scored(self) -> bool:
        return bool(np.isfinite(self.level).all())

    def settle(self, proposals: np.ndarray, depth: int = 1, mends: int = 2) -> Batch:
        """The proposals that fit the question; of those that break a rule, up to `mends` repairs each.

        A repair takes up to `depth` turns, each of which mends one rule.
        """
        actions = self._trimmed(self.levers.snap(proposals))
        done = self._apply(actions)
        batch = self._batch(done, np.flatnonzero(self._fits(done)))
        rows = np.flatnonzero(~done.admissible)
        self.broken = np.concatenate([self.broken, actions[rows]])[-MOST_BROKEN:]
        origins = np.arange(len(actions))
        for _ in range(depth):
            if not len(rows):
                break
            actions, parents = mending.mended(self.levers, done, rows, self.binding, self.random)
            done, origins = self._apply(self.levers.snap(actions)), origins[parents]
            fit = np.flatnonzero(self._fits(done))
            batch = batch.plus(self._batch(done, self._chosen(fit, done.cost[fit], origins[fit], mends)))
            rows = np.flatnonzero(~done.admissible & ~np.isin(origins, origins[fit]))
            rows = rows[np.lexsort((done.cost[rows], mending.breaches(done, self.binding)[rows].sum(axis=1)))]
            rows = rows[_firsts(origins[rows], mends)]
        return batch

    def promising(self, batch: Batch, most: int | None = None) -> Batch:
        """Up to `most` that are new, and would beat the best if the model accepted them."""
        rows = np.arange(len(batch.cost))
        if self.best is not None:
            lead = batch.rank - self.all.rank[self.best]
            rows = rows[lead[rows, (lead != 0).argmax(axis=1)] < 0]
        new = {key: row for row, key in zip(rows, _keys(batch.actions[rows]), strict=True)}
        rows = np.array([row for key, row in new.items() if key not in self._tried], int)
        return self.thinned(batch.take(rows), most)

    def thinned(self, batch: Batch, most: int | None) -> Batch:
        if most is None or len(batch.cost) <= most:
            return batch
        return batch.take(np.sort(self.random.choice(len(batch.cost), most, replace=False)))

    def ask(self, batch: Batch) -> np.ndarray:
        """Puts the batch to the model, and gives the numbers of its trials."""
        first = len(self.all.cost)
        self.all = self.all.plus(batch)
        self._tried.update(_keys(batch.actions))
        states = self.all.after[len(self.accepted) :]
        keys = self._as_read(states)
        waiting = list({key: row for row, key in enumerate(keys) if key not in self._known}.values())
        try:
            while waiting:
                verdicts = self.oracle.ask(states[waiting], self.deadline, self.by_scores)
                answers = zip(verdicts.accepted.tolist(), verdicts.level.tolist(), strict=True)
                self._known.update(zip((keys[row] for row in waiting), answers, strict=False))
                waiting = waiting[len(verdicts.level) :]
        finally:  # what was learned before the time ran out still counts
            self._enter([self._known.get(key, (False, np.nan)) for key in keys])
        return np.arange(first, len(self.accepted))

    def confirm(self) -> bool:
        """Asks for the best answer's label with no other row beside it, and drops it if that is refused.

        An answer lies on the boundary, where rounding or a tie can fall differently in another batch.
        """
        if self.best is None:
            return True
        state = self.all.after[[self.best]]
        if self.problem.reaches(state, self.question.target)[0]:
            return True
        (key,) = self._as_read(state)
        self._known[key] = False, self.level[self.best]
        self.accepted &= [other != key for other in self._as_read(self.all.after)]
        self._choose_best()
        return False

    def _as_read(self, states: np.ndarray) -> list[bytes]:
        read = self.problem.read
        return _keys(states[:, read], self.levers.row[read])

    def _enter(self, verdicts: list[tuple[bool, float]]) -> None:
        accepted, level = np.array(verdicts, float).reshape(-1, 2).T
        self.accepted = np.append(self.accepted, accepted > 0)
        self.level = np.append(self.level, level)
        self.accepted[0] = False
        self._choose_best()

    def _choose_best(self) -> None:
        answers = np.flatnonzero(self.accepted)
        self.best = int(answers[np.lexsort(self.all.rank[answers].T[::-1])[0]]) if len(answers) else None

    def _apply(self, actions: np.ndarray) -> Intervention:
        if time.monotonic() >= self.deadline:
            raise OutOfTime
        return self.problem.apply(self.levers.row, actions, self.question)

    def _chosen(self, rows: np.ndarray, cost: np.ndarray, origins: np.ndarray, count: int) -> np.ndarray:
        """Each origin's cheapest repairs, and one at random, since the model may prefer a dearer one."""
        cheap, lucky = np.argsort(cost, kind="stable"), self.random.permutation(len(rows))
        return rows[np.union1d(cheap[_firsts(origins[cheap], count - 1)], lucky[_firsts(origins[lucky], 1)])]

    def _trimmed(self, actions: np.ndarray) -> np.ndarray:
        """Drops actions at random from proposals that have too many, or repeat an earlier answer."""
        question = self.question
        if question.max_changes is None and not question.avoid:
            return actions
        acting = ~np.isnan(actions) & (actions != self.levers.row)
        lots = np.where(acting, self.random.random(actions.shape), np.inf)
        for earlier in map(sorted, filter(None, question.avoid)):
            rows = np.flatnonzero(np.isfinite(lots[:, earlier]).all(axis=1))
            lots[rows, np.array(earlier)[lots[rows][:, earlier].argmax(axis=1)]] = np.inf
        if question.max_changes is not None:
            lots[lots.argsort(axis=1).argsort(axis=1) >= question.max_changes] = np.inf
        return np.where(acting & np.isinf(lots), np.nan, actions)

    def _fits(self, done: Intervention) -> np.ndarray:
        question, count = self.question, done.direct.sum(axis=1)
        fits = done.admissible.copy()
        if question.max_changes is not None:
            fits &= count <= question.max_changes
        if question.aim != "cheapest":
            fits &= count > 0
        for earlier in question.avoid:
            fits &= ~done.direct[:, sorted(earlier)].all(axis=1)
        if question.subject is not None:
            old = self.levers.row[question.subject]
            fits &= self._sense * (done.after[:, question.subject] - old) > 0
            fits &= ~question.features[question.subject].blank(old)
        return fits

    @property
    def _sense(self) -> int:
        return 1 if self.question.aim == "highest" else -1

    def _batch(self, done: Intervention, rows: np.ndarray) -> Batch:
        levers, question = self.levers, self.question
        direct, settled, after, cost = (
            done.direct[rows],
            done.settled[rows],
            done.after[rows],
            done.cost[rows],
        )
        distance = np.where(direct, np.where(levers.graded, np.abs(after - settled) / levers.width, 1.0), 0.0)
        tie = (distance * levers.weight).sum(axis=1) if levers.causal.cost == "l0" else direct.sum(axis=1)
        sign = -1 if question.aim == "costliest" else 1
        rank = [sign * cost, tie * (sign if levers.causal.cost == "l0" else 1), sign * distance.sum(axis=1)]
        if question.subject is not None:
            rank.insert(0, -self._sense * after[:, question.subject])
        actions = np.where(direct, after, np.nan)
        return Batch(actions, settled, after, cost, np.column_stack(rank).round(DIGITS))


def _firsts(groups: np.ndarray, count: int) -> np.ndarray:
    """The positions, in order, of the first `count` members of each group."""
    order = np.argsort(groups, kind="stable")
    place = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return np.sort(order[place < count])


def _keys(matrix: np.ndarray, usual: np.ndarray | float = np.nan) -> list[bytes]:
    """Each row as the few places where it is not `usual`, and its values there."""
    rows, places = np.nonzero((matrix != usual) & ~np.isnan(matrix))
    entries = np.column_stack([places, matrix[rows, places]])
    packed, ends = entries.tobytes(), rows.searchsorted(np.arange(len(matrix) + 1)) * 2 * entries.itemsize
    return [packed[start:end] for start, end in pairwise(ends.tolist())]
