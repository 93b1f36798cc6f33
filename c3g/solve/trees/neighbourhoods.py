"""Good answers for a row whose proof is slow: dives for a first one, then large neighbourhood search.

Both are the exact search on a smaller problem, cut short by work done, so every run gives the same answers.
"""

from __future__ import annotations

from math import inf

import numpy as np

from c3g.solve.budget import Budget
from c3g.solve.query import Query
from c3g.solve.trees.greedy import greedy_actions
from c3g.solve.trees.runner import Runner

DIVE_GROWTH, MOST_DIVE_STEP = 2.0, 0.5  # from one dive's slack to the next: a factor, and at most a cost
MOST_DIVES = 4  # after these, the first answer is sought around where greedy steps lead
LEAST_WORK = 0.001  # for one dive or neighbourhood
WORK_GROWTH = 1.15  # after each one that brings nothing


class Neighbourhoods:
    def __init__(self, query: Query, proof: Runner, spare: Runner) -> None:
        self.query, self.proof, self.spare = query, proof, spare
        self.row = proof.space.row.copy()
        self.random = np.random.default_rng(0)
        self.dives, self.dive_slack, self.work = 0, 0.0, LEAST_WORK
        self.greedy: np.ndarray | None = None

    def find_first(self, budget: Budget, work: float) -> None:
        while work > 0 and self.proof.rank == inf and not budget.exhausted:
            if self.dives < MOST_DIVES:
                self._start_dive()
            elif self.greedy is None:
                self.greedy = greedy_actions(self.query, self.proof.problem.forest, self.row, budget)
                self._start_from(self.greedy)
            else:
                self._start_from(self._part_of(self.greedy))
            work -= self._run(budget)

    def improve(self, budget: Budget, work: float) -> None:
        while work > 0 and self.proof.rank < inf and not budget.exhausted:
            self._start_from(self._part_of(self.proof.space.incumbent))
            work -= self._run(budget)

    def _run(self, budget: Budget) -> float:
        """Gives the proof whatever better incumbent the search finds. Returns the work done."""
        rank, before = self.proof.rank, self.spare.work_done
        # The first turn lists the leaves. In a large forest that is slow, and the search gets more too.
        if not self.spare.run(budget, work=1e-9):
            self.spare.run(budget, work=max(self.work, 3 * (self.spare.work_done - before)))
        self.proof.adopt(self.spare)
        if self.proof.rank == rank:
            self.work *= WORK_GROWTH
        return self.spare.work_done - before

    def _start_dive(self) -> None:
        """With more slack than an answer needs, the first path down the search tree mostly ends in one."""
        least, cutoff = self.proof.state["root_bound"], self.proof.state["cutoff"]
        slack = max(self.dive_slack, cutoff - least)
        self.dives, self.dive_slack = self.dives + 1, min(slack * DIVE_GROWTH, slack + MOST_DIVE_STEP)
        self._start(least + self.dive_slack)

    def _start_from(self, required: np.ndarray) -> None:
        self._start(inf, required)
        self.spare.adopt(self.proof)

    def _start(self, cutoff: float, required: np.ndarray | float = np.nan) -> None:
        most = self.proof.state["most"]
        self.spare.start(self.proof.problem, self.row, cutoff, most, deepens=False, required=required)

    def _part_of(self, actions: np.ndarray) -> np.ndarray:
        """A random part of each action. Little is then left to decide, so the rest is quickly searched."""
        shares = np.clip(self.random.uniform(-0.5, self.random.uniform(0.7, 2.5), len(actions)), 0, 1)
        steps, is_flat = self.proof.problem.actions.variables["step"], self.proof.space.domains[0]["flat"]
        shortened = actions - np.trunc((actions - self.row) * (1 - shares) / steps) * steps
        return np.where(shares == 0, np.nan, np.where(is_flat, actions, shortened))
