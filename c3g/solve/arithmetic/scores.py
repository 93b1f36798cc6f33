"""A tree or linear model's scores in an integer program, and the target as conditions on them."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np

from c3g.language.formulas import Operator
from c3g.models.forms import Scores, Tree
from c3g.models.targets import Between, Probability
from c3g.solve.arithmetic.linear import YES, Linear, fixed, known, total
from c3g.solve.arithmetic.state import State


class Verdict:
    """Makes the state reach the question's target."""

    def __init__(self, state: State, form: Scores) -> None:
        self.state, self.program, self.form = state, state.program, form
        self._splits: dict[int, Linear] = {}
        parts: list[tuple[Linear, np.ndarray]] = [(YES, form.intercept)]
        for name, slope in form.slopes.items():
            value = state.value(name)
            parts.append((self.program.when(value.present, value.amount), slope))
        for tree in form.trees:
            parts += self._leaves(tree)
        outputs = range(len(form.intercept))
        self.scores = [total(part * float(values[k]) for part, values in parts) for k in outputs]
        self._rivals: list[Linear] = []  # for a softmax: each other class's lead over the wanted one
        self._odds = (-np.inf, np.inf)  # the ends of the rivals' log-sum-exp
        self.program.require(self._reached())

    def refuse(self, point: np.ndarray) -> None:
        """The model itself does not give the target here."""
        if not self.tighten(point):
            everything = Linear({v: 1.0 for score in self.scores for v in score.terms})
            self.program.forbid([self.program.stays(everything, point)])

    def leads_at(self, point: np.ndarray) -> np.ndarray:
        return np.array([rival.at(point) for rival in self._rivals])

    def tighten(self, point: np.ndarray) -> bool:
        """A softmax is curved, so it is approached by cuts. Returns whether one removes this point."""
        leads = self.leads_at(point)
        level, (low, high) = np.logaddexp.reduce(leads), self._odds
        if not len(leads) or low - 1e-7 <= level <= high + 1e-7:
            return False
        if level > high:
            self.program.require(self._beside(self._tangent(leads), "<=", high))
        else:
            self.program.require(self.program.any_of(self._corner(leads, ">=", low)))
        return True

    def stay_inside(self, leads: np.ndarray) -> None:
        """Keeps to a part of a softmax target, near these leads, that surely belongs to it."""
        low, high = self._odds
        if len(leads) and high < np.inf:
            self.program.require(self.program.all_of(self._corner(leads, "<=", high)))
        if len(leads) and low > -np.inf:
            self.program.require(self._beside(self._tangent(leads), ">=", low))

    def _split(self, number: int) -> Linear:
        if number not in self._splits:
            self._splits[number] = self.state.holds(self.form.splits[number])
        return self._splits[number]

    def _leaves(self, tree: Tree) -> list[tuple[Linear, np.ndarray]]:
        """For each leaf that can be reached: whether it is, and its value."""
        program, leaves, branches = self.program, [], []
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

    def _reached(self) -> Linear:
        target, classes, link = self.state.question.target, self.state.problem.model.classes, self.form.link
        if isinstance(target, Between):
            return self._within(self.scores[0], target.lo, target.hi, _log if link == "exp" else float)
        assert classes is not None
        binary = len(self.scores) == 1
        if not isinstance(target, Probability):
            scores = [fixed(0.0), *self.scores] if binary else self.scores
            wanted = np.flatnonzero(target.accepts(classes)).tolist()
            return (
                known(len(wanted) == len(scores))
                if len(wanted) in (0, len(scores))
                else self._wins(scores, wanted)
            )
        label = classes.index(target.label)
        own = self.scores[0] * (1.0 if label else -1.0) if binary else self.scores[label]
        low, high = target.at_least or -np.inf, np.inf if target.at_most == 1 else target.at_most
        if link == "identity":
            return self._within(own + 0.5 * binary, low, high, float)
        if binary:
            return self._within(own, low, high, _logit)
        self._rivals = [score - own for other, score in enumerate(self.scores) if other != label]
        self._odds = low, high = -_logit(high), -_logit(low)
        crowd = float(np.log(len(self._rivals)))
        none_far_ahead = self.program.all_of(self._beside(rival, "<=", high) for rival in self._rivals)
        one_near = self.program.any_of(self._beside(rival, ">=", low - crowd) for rival in self._rivals)
        return self.program.all_of((none_far_ahead, one_near))

    def _wins(self, scores: list[Linear], wanted: list[int]) -> Linear:
        """Some wanted class beats every unwanted one. A tie goes to the first."""
        unwanted = [other for other in range(len(scores)) if other not in wanted]
        return self.program.any_of(
            self.program.all_of(
                self._beside(scores[own] - scores[other], ">=" if own < other else ">", 0.0)
                for other in unwanted
            )
            for own in wanted
        )

    def _within(self, score: Linear, low: float, high: float, unlink: Callable[[float], float]) -> Linear:
        ends: tuple[tuple[Operator, float], ...] = (">=", low), ("<=", high)
        return self.program.all_of(self._beside(score, op, unlink(end)) for op, end in ends)

    def _beside(self, score: Linear, op: Operator, bound: float) -> Linear:
        blur = self.form.noise * min(len(self.scores), 2) + 1e-12
        return (
            self.program.compare(score - bound, op, 0.0, blur)
            if np.isfinite(bound)
            else known((bound < 0) == (">" in op))
        )

    def _tangent(self, leads: np.ndarray) -> Linear:
        """Touches the rivals' log-sum-exp at these leads, and is nowhere above it."""
        level = np.logaddexp.reduce(leads)
        shares = np.exp(leads - level)
        slopes = total(rival * float(share) for rival, share in zip(self._rivals, shares, strict=True))
        return slopes + float(level - shares @ leads)

    def _corner(self, leads: np.ndarray, op: Operator, level: float) -> Iterator[Linear]:
        """Each rival against its lead, once all the leads are moved alike onto the level."""
        moved = leads + level - np.logaddexp.reduce(leads)
        return (self._beside(rival, op, float(end)) for rival, end in zip(self._rivals, moved, strict=True))


def _log(value: float) -> float:
    return float(np.log(value)) if value > 0 else -np.inf


def _logit(chance: float) -> float:
    """A float's probability is 0 or 1 once the score is far enough out."""
    if not np.isfinite(chance):
        return chance
    chance = min(max(chance, 1e-300), 1 - 2**-53)
    return float(np.log(chance) - np.log1p(-chance))
