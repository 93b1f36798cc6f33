"""The values of each number at which the model or a rule can change its mind."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from c3g.causal import grid
from c3g.causal.feature import Feature
from c3g.language.formulas import Compare, Relation, Sum, Term, walk
from c3g.models.forms import Scores
from c3g.solve.bound_model import BoundModel

NEIGHBOURS = np.array([-1, 0, 1, 2])  # steps around a point, enough for a strict bound and for rounding noise


class Thresholds:
    """A number is `tied` where arithmetic reads or moves it, so that any of its values can matter."""

    def __init__(self, problem: BoundModel) -> None:
        self.causal = causal = problem.causal
        form = problem.form
        self.tied = set(form.slopes) if isinstance(form, Scores) else set()
        self._tests: dict[str, list[Compare]] = defaultdict(list)
        self._points: dict[str, list[Sum]] = defaultdict(list)  # of old values alone
        self._fixed: dict[tuple[str, float], np.ndarray] = {}
        for test in walk([*problem.bodies, *(form.splits if isinstance(form, Scores) else ())]):
            if isinstance(test, Compare) and not test.was and not isinstance(test.value, str):
                self._tests[test.feature].append(test)
            elif isinstance(test, Relation):
                self._relation(test.sum)
        for shift in causal.rules.shifts:
            self.tied |= {shift.feature, *(term.feature for term in _new(shift.amount))}
        for effect in causal.rules.effects:
            if isinstance(effect.bound, Sum) and _new(effect.bound):
                self.tied |= {effect.feature, *(term.feature for term in _new(effect.bound))}
            elif isinstance(effect.bound, Sum):
                self._points[effect.feature].append(effect.bound)

    @classmethod
    def of(cls, problem: BoundModel) -> Thresholds:
        return problem.kept("thresholds", lambda: cls(problem))

    def starts(self, feature: Feature, row: np.ndarray) -> np.ndarray:
        """In order, the multiples of the step that may behave unlike the one before them."""
        points = [row[self.causal.index[feature.name]]]
        for point in self._points.get(feature.name, ()):
            olds = (weight * row[self.causal.index[name]] for weight, name, _ in point.terms)
            points.append(sum(olds, point.constant))
        near = grid.multiple(np.rint(np.array(points) / feature.step)[:, None] + NEIGHBOURS, feature.step)
        starts = np.union1d(near, self.compared(feature))
        return starts[np.isfinite(starts)]

    def compared(self, feature: Feature) -> np.ndarray:
        """Those of the starts that are the same for every row."""
        key = feature.name, feature.step
        if key not in self._fixed:
            tests = self._tests.get(feature.name, ())
            over = np.array([t.value for t in tests if t.op in ("=", ">", "<=")], dtype=float)
            at = np.array([t.value for t in tests if t.op in ("=", "<", ">=")], dtype=float)
            self._fixed[key] = np.union1d(
                grid.step_above(over, feature.step), grid.round_up(at, feature.step)
            )
        return self._fixed[key]

    def _relation(self, total: Sum) -> None:
        new = _new(total)
        if len(new) == 1:
            scale = -new[0].coefficient
            olds = tuple(Term(t.coefficient / scale, t.feature, True) for t in total.terms if t.was)
            self._points[new[0].feature].append(Sum(olds, total.constant / scale))
        else:
            self.tied |= {term.feature for term in new}


def _new(total: Sum) -> list[Term]:
    return [term for term in total.terms if not term.was]
