"""Where actions have few values that matter, trying the cheapest interventions beats an integer program."""

from __future__ import annotations

import time
from math import prod
from typing import NamedTuple

import numpy as np

from c3g.causal import grid
from c3g.causal.feature import Feature
from c3g.causal.intervention import Intervention
from c3g.solve.bound_model import BoundModel
from c3g.solve.milp.judging import TIED, answering, goal_values
from c3g.solve.milp.values import category_choices, may_act, number_ends
from c3g.solve.query import Query, Solution

MOST_VALUES = 400  # of all features together
SHORT, LONG = 256, 8192  # interventions
MOST_CELLS = 2_000_000  # interventions times features
FINEST_STEP = 1e-14  # of a value, for floats to tell its neighbours from it


class Menu(NamedTuple):
    """One feature's actions, and the least that each can cost. The first is NaN: no action."""

    position: int
    values: np.ndarray
    floors: np.ndarray


class Shortlist:
    def __init__(self, problem: BoundModel, row: np.ndarray, question: Query) -> None:
        self.problem, self.causal, self.row, self.question = problem, problem.causal, row, question

    def run(self, deadline: float) -> Solution:
        """A proof where the list is long enough for one; else the best answer on it, if any."""
        found, menus = Solution("unknown"), self._menus()
        if menus is None:
            return found
        cheapest, budget = self.question.aim == "cheapest", np.inf
        at_once = not cheapest or prod(len(menu.values) for menu in menus) <= LONG
        for size in (LONG,) if at_once else (SHORT, LONG):
            listed = self._cheapest(menus, min(size, MOST_CELLS // len(self.row) + 1), budget)
            if listed is None or time.monotonic() >= deadline:
                break
            actions, horizon = listed
            done = self.problem.apply(self.row, actions, self.question)
            answers = answering(self.problem, self.question, done)
            if not len(answers):
                if horizon == np.inf:
                    return Solution("infeasible")
                found = found._replace(lower_bound=min(horizon, budget))
                continue
            best = self._best(done, answers)
            acted = {p: float(actions[best, p]) for p in np.flatnonzero(done.direct[best]).tolist()}
            budget = float(done.cost[best]) + 2 * TIED
            if horizon == np.inf or budget - TIED < horizon:
                return Solution("optimal", acted)
            found = Solution("feasible", acted, min(horizon, float(done.cost[answers].min())))
        return found

    def _menus(self) -> list[Menu] | None:
        menus, room = [], MOST_VALUES
        for position in self.problem.relevant_with(self.question.subject):
            feature, old = self.question.features[position], float(self.row[position])
            if not may_act(feature, old):
                continue
            moved = position in self.causal.affected
            values = self._values(feature, old, moved)
            if values is None or (room := room - len(values)) < 0:
                return None
            if moved:  # an action is priced from the settled value, which may be next to its own
                least = 0.0 if feature.categories is None else 1.0
                floors = feature.distance(0.0, np.full(len(values), least), self.causal.cost)
            else:
                values = values[values != old]
                floors = feature.distance(old, values, self.causal.cost)
            menus.append(Menu(position, np.append(np.nan, values), np.append(0.0, floors * feature.weight)))
        return menus

    def _values(self, feature: Feature, old: float, moved: bool) -> np.ndarray | None:
        """Those that a best answer may set. None if there are too many."""
        if feature.categories is not None:
            return np.array(category_choices(feature, old))
        step, (low, high) = feature.step, feature.reach(old)
        if not max(abs(low), abs(high)) * FINEST_STEP < step:
            return None
        low, high = number_ends(feature, old, low, high)
        first, last = round(low / step), round(high / step)
        thresholds = self.problem.breakpoints()
        if moved or old != old or feature.name in thresholds.linked:
            counts = np.arange(first, last + 1) if last - first < MOST_VALUES else None
        else:  # between two thresholds, one of the ends is best
            starts = np.rint(np.clip(thresholds.starts(feature, self.row), low, high) / step)
            counts = np.unique(np.concatenate([starts - 1, starts, [first, last]]))
            counts = counts[(first <= counts) & (counts <= last)]
        return None if counts is None else grid.multiple(counts, step)

    def _cheapest(self, menus: list[Menu], size: int, budget: float) -> tuple[np.ndarray, float] | None:
        """The `size` interventions with the lowest floors, and the least that any other can cost.

        None where a question needs them all, and there are more.
        """
        floors, counts, horizon = np.zeros(1), np.zeros(1, int), np.inf
        most, links = self.question.max_changes, []
        for menu in menus:
            sums, acts = floors[:, None] + menu.floors, counts[:, None] + ~np.isnan(menu.values)
            fits = sums <= min(budget, horizon)
            kept = np.flatnonzero(fits if most is None else fits & (acts <= most))
            if len(kept) > size:
                if self.question.aim != "cheapest":
                    return None
                kept = kept[np.argsort(sums.ravel()[kept], kind="stable")]
                kept, horizon = kept[:size], float(sums.ravel()[kept[size]])
            floors, counts = sums.ravel()[kept], acts.ravel()[kept]
            links.append(kept)
        actions, at = np.full((len(floors), len(self.row)), np.nan, order="F"), np.arange(len(floors))
        for menu, kept in zip(menus[::-1], links[::-1], strict=True):
            at, chosen = np.divmod(kept[at], len(menu.values))
            actions[:, menu.position] = menu.values[chosen]
        return actions, horizon

    def _best(self, done: Intervention, answers: np.ndarray) -> int:
        for values in goal_values(self.question, done):
            answers = answers[values[answers] <= values[answers].min() + TIED]
        direct = done.direct[answers]
        weighted, distance, oddness = np.zeros((3, len(answers)))
        for position in np.flatnonzero(direct.any(axis=0)).tolist() if len(answers) > 1 else ():
            feature, acted = self.question.features[position], direct[:, position]
            start, end = done.settled[answers, position], done.after[answers, position]
            length = np.where(acted, feature.distance(start, end, "l1"), 0.0)
            weighted, distance = weighted + length * feature.weight, distance + length
            if feature.unordered:
                oddness += np.where(acted, end / len(feature.codes), 0.0)
            elif feature.categories is None:
                oddness += np.where(acted & np.isnan(start), abs(end - feature.typical) / feature.width, 0.0)
        first = weighted if self.causal.cost == "l0" else direct.sum(axis=1)
        return int(answers[np.lexsort(np.round([oddness, distance, first], 9))[0]])
