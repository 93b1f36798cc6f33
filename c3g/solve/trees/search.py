"""One query's search of the trees: the proof, and heuristics beside it while the proof is slow."""

from __future__ import annotations

from functools import cached_property
from math import inf, isnan

import numpy as np

from c3g.language.logic import negated
from c3g.models.forms import DecisionList, Scores
from c3g.solve.budget import Budget
from c3g.solve.query import INFEASIBLE, UNKNOWN, Actions, Aim, Query, Requirement, Solution
from c3g.solve.row_prices import own_prices, unit_charges
from c3g.solve.trees.flat_actions import flat_actions, greatest_rank, least_cost, set_prices
from c3g.solve.trees.flat_goal import flat_goal
from c3g.solve.trees.flat_rules import FlatRules
from c3g.solve.trees.forest import FlatForest
from c3g.solve.trees.kernel.records import Problem
from c3g.solve.trees.neighbourhoods import Neighbourhoods
from c3g.solve.trees.runner import Runner

FIRST_WORK = 0.05  # most rows are proved within this, with no help
ROUND_GROWTH = 1.5  # of the proof's work, from one round to the next
HEURISTIC_SHARE = 0.2  # of the proof's work in a round, once there is an answer


class FlatModels:
    """What the queries on some models and targets share, whatever they allow each feature."""

    def __init__(self, requirements: tuple[Requirement, ...], aim: Aim, subject: int | None) -> None:
        self.requirements = requirements
        causal = requirements[0].model.causal
        scored = [each for each in requirements if isinstance(each.model.form, Scores)]
        forms = [model.form for model, _ in scored if isinstance(model.form, Scores)]
        self.forest = scored[0].model.forest if len(scored) == 1 else FlatForest(forms, causal.features)
        self.goal = flat_goal(self.forest, [model.clauses(target) for model, target in scored])
        forbidden = [
            negated(model.form.gives(target.accepts(model.form.labels)))
            for model, target in requirements
            if isinstance(model.form, DecisionList)
        ]
        self.rules = FlatRules(causal, forbidden, subject, charge_sign=-1 if aim == "costliest" else 1)

    @cached_property
    def proof(self) -> Runner:
        return self._runner()

    @cached_property
    def spare(self) -> Runner:
        return self._runner()

    def _runner(self) -> Runner:
        return Runner(self.forest, self.goal, self.rules.arrays(), self._has_target)

    def _has_target(self, state: np.ndarray) -> bool:
        return all(model.reaches(state[None], target)[0] for model, target in self.requirements)


class TreeSearch:
    def __init__(self, query: Query, models: FlatModels) -> None:
        self.query, self.models = query, models
        self._special = [(position, f.special) for position, f in enumerate(query.features) if f.special]
        self.problem = Problem(
            models.forest.on_steps([feature.step for feature in query.features]),
            models.goal,
            models.rules.arrays(query.lifted, unit_charges(query)),
            flat_actions(query, models.rules),
        )

    def solve(self, row: np.ndarray, max_cost: float, budget: Budget, incumbent: Solution) -> Solution:
        problem = self._for_row(row)
        if self.query.subject is None:
            return self._best(problem, row, budget, greatest_rank(max_cost, self.query))
        return self._furthest(problem, self.query.subject, row, budget)

    def _for_row(self, row: np.ndarray) -> Problem:
        """The problem with the row's own prices, and a mark on each feature that holds a special code."""
        coded = [position for position, codes in self._special if row[position] in codes]
        prices = own_prices(self.query, row)
        if not (coded or prices):
            return self.problem
        variables = self.problem.actions.variables.copy()
        variables["holds_code"][coded] = True
        set_prices(variables, self.query, prices)
        return self.problem._replace(actions=self.problem.actions._replace(variables=variables))

    def _best(self, problem: Problem, row: np.ndarray, budget: Budget, most: float = inf) -> Solution:
        proof, work = self.models.proof, min(FIRST_WORK, budget.work / 4, budget.seconds / 4)
        proof.start(problem, row, most=most)
        is_proved = proof.run(budget, work)
        if not is_proved:
            heuristics = Neighbourhoods(self.query, proof, self.models.spare)
            while not (is_proved or budget.exhausted or proof.is_stuck):
                heuristics.find_first(budget, max(work, FIRST_WORK))
                heuristics.improve(budget, work * HEURISTIC_SHARE)
                work *= ROUND_GROWTH
                is_proved = proof.run(budget, work)

        actions = proof.actions
        if is_proved:
            return INFEASIBLE if actions is None else Solution("optimal", actions)
        bound = least_cost(proof.lower_bound, self.query)
        if actions is None:
            return Solution("unknown", lower_bound=bound)
        # The bound may meet the cost while only a tie is still open.
        is_cheapest = self.query.aim == "cheapest" and self.query.apply(row, [actions]).cost[0] <= bound
        return Solution("optimal" if is_cheapest else "feasible", actions, bound)

    def _furthest(self, problem: Problem, subject: int, row: np.ndarray, budget: Budget) -> Solution:
        """Finds by bisection how far the subject can go, and then the cheapest way to get it there."""
        feature, sign = self.query.features[subject], 1 if self.query.aim == "highest" else -1
        if isnan(row[subject]) and sign < 0:
            return INFEASIBLE
        reached, beyond_reach = -inf if isnan(row[subject]) else sign * row[subject], inf
        best: Actions | None = None
        stride, proof = feature.width, self.models.proof
        while True:
            bar = reached
            if best is not None and beyond_reach - reached > feature.step:
                bar = min(reached + stride, reached / 2 + beyond_reach / 2)
                bar = bar if bar < beyond_reach else reached
            proof.start(self._from(problem, np.nextafter(bar, inf), sign), row, cutoff=inf, first_only=True)
            if not proof.run(budget):
                return UNKNOWN if best is None else Solution("feasible", best)
            if (actions := proof.actions) is not None:
                best, stride = actions, 2 * stride
                reached = sign * self.query.apply(row, [actions]).after[0, subject]
            elif bar > reached:
                beyond_reach = bar
            elif best is None:
                return INFEASIBLE
            else:
                cheapest = self._best(self._from(problem, reached, sign), row, budget)
                return cheapest if cheapest.found else Solution("feasible", best)

    def _from(self, problem: Problem, least: float, sign: int) -> Problem:
        """The problem in which the subject's value times `sign` is `least` or more."""
        low, high = (least, inf) if sign > 0 else (-inf, -least)
        return problem._replace(rules=self.models.rules.holding_subject(problem.rules, low, high))
