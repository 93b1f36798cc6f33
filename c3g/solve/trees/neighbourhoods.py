"""Good answers for a row whose proof is slow: dives for a first one, then large neighbourhood search.

Both are the exact search on a smaller problem, cut short by work done, so every run gives the same answers.
"""

from __future__ import annotations

from math import inf

import numpy as np

from c3g.solve.budget import Budget
from c3g.solve.query import Query
from c3g.solve.trees.greedy import greedy_answer
from c3g.solve.trees.runner import Runner

DIVE_GROWTH = 1.5  # from one dive's cutoff to the next
DIVES_BEFORE_GREEDY = 3
LEAST_WORK = 0.001  # for one dive or neighbourhood
WORK_GROWTH = 1.15  # after each one that brings nothing


class Neighbourhoods:
    def __init__(self, query: Query, proof: Runner, spare: Runner) -> None:
        self.query, self.proof, self.spare = query, proof, spare
        self.row = proof.space.row.copy()
        self.random = np.random.default_rng(0)
        self.dives, self.dive_slack, self.work = 0, 0.0, LEAST_WORK

    def improve(self, budget: Budget, work: float) -> None:
        """Gives the proof whatever better incumbent it finds."""
        while work > 0 and not budget.exhausted:
            rank = self.proof.rank
            if rank < inf:
                self._start_near_incumbent()
            else:
                self.dives += 1
                if self.dives != DIVES_BEFORE_GREEDY or not self._start_from_greedy(budget):
                    self._start_dive()
            # The first turn lists the leaves. In a large forest that is slow, and the search gets more too.
            before = self.spare.work_done
            if not self.spare.run(budget, work=1e-9):
                self.spare.run(budget, work=max(self.work, 3 * (self.spare.work_done - before)))
            work -= self.spare.work_done - before
            self.proof.adopt(self.spare)
            if self.proof.rank == rank:
                self.work *= WORK_GROWTH

    def _start_dive(self) -> None:
        """With more slack than an answer needs, the first path down the search tree mostly ends in one."""
        state = self.proof.state
        self.dive_slack = max(self.dive_slack, state["cutoff"] - state["root_bound"]) * DIVE_GROWTH
        cutoff = state["root_bound"] + self.dive_slack
        self.spare.start(self.proof.problem, self.row, cutoff, deepens=False)

    def _start_from_greedy(self, budget: Budget) -> bool:
        actions = greedy_answer(self.query, self.proof.problem.forest, self.row, budget)
        if actions is None:
            return False
        cutoff = self.query.key(self.query.apply(self.row, actions[None]))[0, -len(self.query.levels)] + 1e-3
        self.spare.start(self.proof.problem, self.row, cutoff, deepens=False, required=actions)
        return True

    def _start_near_incumbent(self) -> None:
        """Keeps a random part of each action. Little slack is then left, so the rest is quickly searched."""
        actions = self.proof.space.incumbent
        flat = self.proof.space.domains[0]["flat"]
        shares = np.clip(self.random.uniform(-0.5, self.random.uniform(0.7, 2.5), len(actions)), 0, 1)
        steps = self.proof.problem.actions.variables["step"]
        shortened = actions - np.trunc((actions - self.row) * (1 - shares) / steps) * steps
        required = np.where(shares == 0, np.nan, np.where(flat, actions, shortened))
        self.spare.start(self.proof.problem, self.row, inf, deepens=False, required=required)
        self.spare.adopt(self.proof)
