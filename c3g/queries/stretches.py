"""Stretches of one feature's values, along which an action on it alone has one and the same result.

Along a stretch every number is linear in the action, and every test is monotone. So two actions that leave
each test on the same side of its threshold agree with all the actions between them.
"""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from c3g.causal.intervention import Intervention
from c3g.language.formulas import Compare, Formula, Relation, Sum, Term, walk
from c3g.models.forms import DecisionList, Scores
from c3g.solve.bound_model import BoundModel


def model_formulas(problem: BoundModel) -> list[Formula]:
    form = problem.form
    assert form is not None
    return [d.body for d in form.decisions] if isinstance(form, DecisionList) else list(form.splits)


class Stretches:
    def __init__(self, problem: BoundModel) -> None:
        self.causal = causal = problem.causal
        form, rules = problem.form, causal.rules
        tests = list(walk([*causal.bodies, *model_formulas(problem)]))
        self.slopes = set(form.slopes) if isinstance(form, Scores) else set()
        self.relations = [test.sum for test in tests if isinstance(test, Relation)]
        bounded = [(effect, effect.bound) for effect in rules.effects if isinstance(effect.bound, Sum)]
        self.gaps = [Sum((Term(-1.0, e.feature), *bound.terms), bound.constant) for e, bound in bounded]

        constants = defaultdict(list)
        for test in tests:
            if isinstance(test, Compare) and not isinstance(test.value, str):
                constants[test.feature].append(float(test.value))
        self.constants = [np.unique([*constants[f.name], *f.range]) for f in causal.features]

        # A value that is rounded to its step is monotone but not linear, which shows once it enters a sum.
        rounded = {shift.feature for shift in rules.shifts if shift.amount.terms}
        rounded |= {effect.feature for effect, bound in bounded if bound.terms and effect.op in ("<", ">")}
        sums = [*self.relations, *self.gaps, *(shift.amount for shift in rules.shifts)]
        mixed = [total for total in sums if sum(not term.was for term in total.terms) > 1]
        summed = self.slopes | {term.feature for total in mixed for term in total.terms if not term.was}
        self.jagged = [causal.index[name] for name in rounded & summed]

    def thresholds(self, position: int, row: np.ndarray) -> np.ndarray:
        """Where a test of this feature turns, if nothing else moves."""
        name, roots = self.causal.names[position], []
        for total in (*self.relations, *self.gaps):
            if slope := sum(t.coefficient for t in total.terms if t.feature == name and not t.was):
                now = total.constant + sum(
                    t.coefficient * row[self.causal.index[t.feature]] for t in total.terms
                )
                roots.append(row[position] - now / slope)
        return np.append(self.constants[position], roots)

    def sides(self, done: Intervention) -> np.ndarray:
        """(actions, tests): the side that each state is on, of everything that the rules and splits test."""
        untouched = self.causal.truth(done.before[:1])
        sides = [done.after[:, position] for position in self.jagged]
        for position in np.flatnonzero(done.changed.any(axis=0)).tolist():
            after, constants = done.after[:, position], self.constants[position]
            if self.causal.features[position].categories is not None:
                sides.append(after)
            else:
                sides.append(np.searchsorted(constants, after) + np.searchsorted(constants, after, "right"))
                sides.append(np.sign(after - done.before[:, position]))
        # A row that breaks an effect keeps its gap, so that is a threshold too.
        kept = [Sum(gap.terms, gap.constant - untouched.total(gap)[0][0]) for gap in self.gaps]
        for total in (*self.relations, *self.gaps, *kept):
            value, noise = done.truth.total(total)
            sides.append(np.sign(value) * (np.abs(value) > noise))
        return np.nan_to_num(np.column_stack([done.admissible, *sides]), nan=-2)
