"""A tree or linear model's scores in an integer program, and the target as conditions on them."""

from __future__ import annotations

import time
from collections.abc import Iterator
from functools import cache

import numpy as np

from c3g.language.formulas import Operator, parts_of
from c3g.models.forms import OUTPUT_NOISE, Scores, Tree
from c3g.models.scoring import scores
from c3g.models.targets import Labels, Probability
from c3g.solve.milp.linear import YES, Linear, known, total
from c3g.solve.milp.state import State
from c3g.solve.trees.goal import Condition, Goal


class OutOfTime(Exception):
    """A large forest can take longer to state than the time limit allows."""


class Verdict:
    """Makes the state reach the question's target."""

    def __init__(self, state: State, deadline: float) -> None:
        form, target = state.problem.form, state.question.target
        assert isinstance(form, Scores)
        self.state, self.program, self.form = state, state.program, form
        self._splits: dict[int, Linear] = {}
        self._passes = cache(state.passes)  # a large forest has too many splits to ground
        parts: list[tuple[Linear, np.ndarray]] = [(YES, form.intercept)]
        for name, slope in form.slopes.items():
            value = state.value(name)
            parts.append((self.program.when(value.present, value.amount), slope))
        for tree in form.trees:
            if time.monotonic() > deadline:
                raise OutOfTime
            parts += self._leaves(tree)
        outputs = range(len(form.intercept))
        self.scores = [total(part * float(values[k]) for part, values in parts) for k in outputs]
        goal = Goal(state.problem.imported, target)
        self.program.require(
            self.program.any_of(self.program.all_of(map(self._meets, way)) for way in goal.ways)
        )
        self._softmax = None
        if isinstance(target, Probability) and form.link == "softmax" and len(outputs) > 1:
            self._softmax = Softmax(self, goal.classes.index(target.label), target)

    def scores_at(self, point: np.ndarray) -> np.ndarray:
        return np.array([score.at(point) for score in self.scores])

    def refuse(self, point: np.ndarray, after: np.ndarray) -> bool:
        """Rules out a point at which the model does not give the target, if it stands for that state."""
        claimed, problem = self.scores_at(point), self.state.problem
        if problem.reaches(after, self.state.question.target)[0]:
            return False
        if self._softmax is not None and self._softmax.cut_off(claimed):
            return True
        everything = Linear({variable: 1.0 for score in self.scores for variable in score.terms})
        true = scores(self.form, problem.causal.truth(after))[0]
        if not all(self.program.whole[v] for v in everything.terms) or not np.allclose(
            claimed, true, 1e-9, 1e-9
        ):
            return False
        self.program.forbid([self.program.stays(everything, point)])
        return True

    def stay_inside(self, near: np.ndarray) -> None:
        """Keeps to a part of a curved target, near these scores, that surely belongs to it."""
        if self._softmax is not None:
            self._softmax.stay_inside(near)

    def _meets(self, condition: Condition) -> Linear:
        weights, needed, ample = condition
        if not np.isfinite(needed):
            return known(needed < 0)
        weighed = total(score * weight for score, weight in zip(self.scores, weights, strict=True))
        if ample == np.inf:
            return self.program.compare(weighed - needed, ">=")
        # A tie between classes goes to the first.
        loses_ties = isinstance(self.state.question.target, Labels) and next(filter(None, weights[::-1])) > 0
        middle, blur = (needed + ample) / 2, (ample - needed) / 2
        return self.program.compare(weighed - middle, ">" if loses_ties else ">=", 0.0, blur)

    def _split(self, number: int) -> Linear:
        if number not in self._splits:
            split = self.form.splits[number]
            self._splits[number] = self.program.any_of(map(self._passes, parts_of(split) or (split,)))
        return self._splits[number]

    def _leaves(self, tree: Tree) -> list[tuple[Linear, np.ndarray]]:
        """For each leaf that can be reached: whether it is, and its value."""
        program, leaves, branches = self.program, [], list[Linear]()
        pending: list[tuple[int, tuple[int, ...]]] = [(0, ())]
        while pending:
            node, path = pending.pop()
            if tree.split[node] < 0:
                leaves.append((node, path))
                continue
            holds = self._split(int(tree.split[node]))
            if not holds.terms:
                pending.append((tree.yes[node] if holds.constant else tree.no[node], path))
                continue
            for child, condition in ((tree.yes[node], holds), (tree.no[node], ~holds)):
                pending.append((child, (*path, len(branches))))
                branches.append(condition)
        if len(leaves) <= 2:
            return [(branches[path[0]] if path else YES, tree.value[node]) for node, path in leaves]
        reached = [program.variable(0.0, 1.0, whole=True) for _ in leaves]
        under: list[list[Linear]] = [[] for _ in branches]
        for leaf, (_, path) in zip(reached, leaves, strict=True):
            for branch in path:
                under[branch].append(leaf)
        program.keep(total(reached), 1.0, 1.0)
        for condition, below in zip(branches, under, strict=True):
            program.keep(total(below) - condition, high=0.0)
        return [(leaf, tree.value[node]) for leaf, (node, _) in zip(reached, leaves, strict=True)]


class Softmax:
    """One probability among several classes is curved in the scores, so it is approached by cuts.

    It is 1 / (1 + exp(level)), where the level is the log-sum-exp of the other classes' leads.
    """

    def __init__(self, verdict: Verdict, label: int, target: Probability) -> None:
        self.program, self.label, self.blur = verdict.program, label, 2 * verdict.form.noise + OUTPUT_NOISE
        self.leads = [s - verdict.scores[label] for other, s in enumerate(verdict.scores) if other != label]
        with np.errstate(divide="ignore"):
            ends = np.array([target.at_most, target.at_least], dtype=float)
            self.low, self.high = np.log1p(-ends) - np.log(ends)

    def cut_off(self, scored: np.ndarray) -> bool:
        leads, level = self._level(scored)
        if np.isfinite(self.high) and level > self.high + 2 * self.blur:
            self.program.require(self._tangent(leads, level, "<=", self.high))
        elif np.isfinite(self.low) and level < self.low - 2 * self.blur:
            self.program.require(self.program.any_of(self._corner(leads + self.low - level, ">=")))
        else:
            return False
        return True

    def stay_inside(self, scored: np.ndarray) -> None:
        leads, level = self._level(scored)
        if np.isfinite(self.high):
            self.program.require(self.program.all_of(self._corner(leads + self.high - level, "<=")))
        if np.isfinite(self.low):
            self.program.require(self._tangent(leads, level, ">=", self.low))

    def _level(self, scored: np.ndarray) -> tuple[np.ndarray, float]:
        leads = np.delete(scored, self.label) - scored[self.label]
        return leads, float(np.logaddexp.reduce(leads))

    def _tangent(self, leads: np.ndarray, level: float, op: Operator, end: float) -> Linear:
        """Compares a plane that touches the level at these leads, and is nowhere above it."""
        shares = np.exp(leads - level)
        plane = total(lead * float(share) for lead, share in zip(self.leads, shares, strict=True))
        return self.program.compare(plane + float(level - shares @ leads - end), op, 0.0, self.blur)

    def _corner(self, ends: np.ndarray, op: Operator) -> Iterator[Linear]:
        for lead, end in zip(self.leads, ends.tolist(), strict=True):
            yield self.program.compare(lead - end, op, 0.0, self.blur)
