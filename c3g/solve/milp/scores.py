"""A tree or linear model's scores in a MILP, and its target as constraints on them."""

from __future__ import annotations

from functools import cache

import numpy as np

from c3g.causal.feature import Feature
from c3g.causal.model import codes_passing
from c3g.language.formulas import Compare, Operator, parts_of, reads
from c3g.models.forms import Scores, Tree
from c3g.models.targets import Target
from c3g.solve.bound_model import BoundModel
from c3g.solve.conditions import Clause
from c3g.solve.memo import memoized
from c3g.solve.milp.expression import YES, Affine, known, total
from c3g.solve.milp.state import StateVariables
from c3g.solve.milp.variables import CategoryValue

Addend = tuple[Affine, np.ndarray]  # an expression, and its coefficient in each score


class ScoreConstraints:
    """Makes the state reach the target. A softmax clause is curved, so cutting planes approach it."""

    def __init__(self, state: StateVariables, model: BoundModel, target: Target) -> None:
        assert isinstance(model.form, Scores)
        self.state, self.milp, self.model, self.form, self.target = (
            state,
            state.milp,
            model,
            model.form,
            target,
        )
        self._split = cache(self._make_split)  # a large forest has too many splits to ground
        self._passes = cache(state.passes)

        addends: list[Addend] = [(YES, self.form.intercept)]
        addends += [(self._clipped(name), slope) for name, slope in self.form.slopes.items()]
        for tree, table in zip(self.form.trees, _category_tables(model), strict=True):
            addends += self._leaves(tree) if table is None else self._looked_up(*table)
        self.scores = [
            total(part * float(values[output]) for part, values in addends)
            for output in range(len(self.form.intercept))
        ]
        self._curved = [clause for clause in model.clauses(target) if clause.combine != "max"]
        for clause in (linear for each in model.clauses(target) for linear in each.linear_relaxation()):
            sums = enumerate(self._sums(clause))
            self.milp.require(self.milp.any_of(self._meets(clause, each, place) for place, each in sums))

    def scores_at(self, point: np.ndarray) -> np.ndarray:
        return np.array([score.at(point) for score in self.scores])

    def cut_off(self, point: np.ndarray, after: np.ndarray) -> bool:
        """Rules out a point if the model refuses its state, `after`. Returns whether it did."""
        if self.model.reaches(after, self.target)[0]:
            return False
        claimed = self.scores_at(point)
        for clause in self._curved:
            if clause.value(claimed[None])[0] < clause.necessary - 1e-7:
                tangent, corner = self._planes(clause, claimed)
                self.milp.require(tangent if clause.combine == "softmin" else self.milp.any_of(corner))
                return True
        # A no-good cut, if the point really stands for that state.
        variables = Affine({variable: 1.0 for score in self.scores for variable in score.terms})
        faithful = np.allclose(claimed, self.model.scores(after)[0], 1e-9, 1e-9)
        if not (faithful and all(self.milp.integral[variable] for variable in self.milp.deciding(variables))):
            return False
        self.milp.forbid([self.milp.stays(variables, point)])
        return True

    def restrict(self, near: np.ndarray) -> None:
        """Keeps to a part of each curved clause, near these scores, that surely belongs to it."""
        for clause in self._curved:
            tangent, corner = self._planes(clause, near)
            self.milp.require(self.milp.all_of(corner) if clause.combine == "softmin" else tangent)

    def _planes(self, clause: Clause, scores: np.ndarray) -> tuple[Affine, list[Affine]]:
        """The clause at these scores: by its tangent plane, and as if all sums rose as much as each one."""
        sums, value = clause.weights @ scores, float(clause.value(scores[None])[0])
        rises = [each - at for each, at in zip(self._sums(clause), sums.tolist(), strict=True)]
        gradient = np.exp(-np.abs(sums - value)).tolist()
        tangent = total(rise * slope for rise, slope in zip(rises, gradient, strict=True))
        return self._meets(clause, tangent + value), [self._meets(clause, rise + value) for rise in rises]

    def _sums(self, clause: Clause) -> list[Affine]:
        return [
            total(score * weight for score, weight in zip(self.scores, weights, strict=True))
            for weights in clause.weights.tolist()
        ]

    def _meets(self, clause: Clause, amount: Affine, place: int = 0) -> Affine:
        necessary, sufficient = clause.necessary, clause.sufficient
        if not np.isfinite(necessary):
            return known(necessary < 0)
        if sufficient == np.inf:
            return self.milp.compare(amount - necessary, ">=")
        middle, doubt = (necessary + sufficient) / 2, (sufficient - necessary) / 2
        if clause.loses_ties and self.milp.spacing(amount) > 4 * doubt and _adds_exactly(self.model):
            return self.milp.compare(
                amount, ">" if clause.loses_ties[place] else ">=", 0.0, doubt, exact_tie=True
            )
        return self.milp.compare(amount - middle, ">=", 0.0, doubt)

    def _clipped(self, name: str) -> Affine:
        """What the feature's slope multiplies."""
        value = self.state.value(name)
        within, beyond = [value.present], []
        ops: tuple[Operator, ...] = "<", ">"
        for op, end in zip(ops, self.form.limits.get(name, ()), strict=False):
            if np.isfinite(end):
                is_beyond = self._passes(Compare(name, op, end))
                within.append(~is_beyond)
                beyond.append(is_beyond * end)
        return total([self.milp.when(self.milp.all_of(within), value.amount), *beyond])

    def _make_split(self, number: int) -> Affine:
        split = self.form.splits[number]
        return self.milp.any_of(map(self._passes, parts_of(split) or (split,)))

    def _looked_up(self, name: str, table: np.ndarray) -> list[Addend]:
        value = self.state.value(name)
        assert isinstance(value, CategoryValue)
        return [(holds, table[-1 if np.isnan(code) else int(code)]) for code, holds in value.codes]

    def _leaves(self, tree: Tree) -> list[Addend]:
        """For each leaf that can be reached: whether it is, and its value. This is Mišić's formulation."""
        milp, leaves, branches = self.milp, [], list[Affine]()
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
        reached = [milp.variable(0.0, 1.0, integral=True) for _ in leaves]
        under: list[list[Affine]] = [[] for _ in branches]
        for leaf, (_, path) in zip(reached, leaves, strict=True):
            for branch in path:
                under[branch].append(leaf)
        milp.constrain(total(reached), 1.0, 1.0)
        for condition, below in zip(branches, under, strict=True):
            milp.constrain(total(below) - condition, high=0.0)
        return [(leaf, tree.value[node]) for leaf, (node, _) in zip(reached, leaves, strict=True)]


@memoized
def _category_tables(model: BoundModel) -> list[tuple[str, np.ndarray] | None]:
    """For each tree that reads nothing but one category, as a linear model's do: its name, and its table."""
    form = model.form
    assert isinstance(form, Scores)
    read = [reads((parts_of(split) or (split,))[:1])[0][0] for split in form.splits]
    tables: list[tuple[str, np.ndarray] | None] = []
    for tree in form.trees:
        features = [
            model.causal[name] for name in {read[split] for split in tree.split.tolist() if split >= 0}
        ]
        if len(features) == 1 and features[0].categories is not None:
            tables.append((features[0].name, _table(form, tree, features[0])))
        else:
            tables.append(None)
    return tables


def _table(form: Scores, tree: Tree, feature: Feature) -> np.ndarray:
    """(codes, outputs): the tree's value for each category, and last for a missing one."""
    missing = len(feature.categories or ())
    table = np.empty((missing + 1, len(form.intercept)))
    pending = [(0, set(range(missing + 1)))]
    while pending:
        node, codes = pending.pop()
        if tree.split[node] < 0:
            table[list(codes)] = tree.value[node]
            continue
        split, passing = form.splits[tree.split[node]], set[int]()
        for test in parts_of(split) or (split,):
            passing.update(codes_passing(feature, test) if isinstance(test, Compare) else [missing])
        passing &= codes
        codes -= passing
        pending += [(tree.yes[node], passing), (tree.no[node], codes)]
    return table


@memoized
def _adds_exactly(model: BoundModel) -> bool:
    """Whether scores are sums of votes or of points. Floats add those without error, so a tie is a tie."""
    form = model.form
    assert isinstance(form, Scores)
    leaves = [tree.value[tree.split < 0] for tree in form.trees]
    addends = np.vstack([form.intercept, *form.slopes.values(), *leaves]) / (form.vote or 1.0)
    return np.allclose(addends * 1024, np.rint(addends * 1024), rtol=0, atol=1e-9)
