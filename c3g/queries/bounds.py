"""What is sure of formulas and of the model, when each number is known only to lie in an interval."""

from __future__ import annotations

import numpy as np

from c3g.causal.model import CausalModel, StateTruth
from c3g.language.evaluate import NOISE, OPERATORS
from c3g.language.formulas import (
    AllOf,
    AnyOf,
    AtLeast,
    Changed,
    Compare,
    Formula,
    Helper,
    Not,
    Operator,
    Relation,
    Sum,
)
from c3g.models.forms import DecisionList, Model, Scores
from c3g.models.scoring import predictions, probabilities
from c3g.models.targets import Labels, Probability, Target

Pair = tuple[np.ndarray, np.ndarray]


class Bounds:
    """States between `low` and `high`, which are read in place. A category is the same in both."""

    def __init__(self, causal: CausalModel, low: np.ndarray, high: np.ndarray, before: np.ndarray) -> None:
        self.causal, self.size = causal, len(low)
        self.low, self.high = causal.truth(low, before), causal.truth(high, before)
        self.ends = _End(self, low, before, upper=False), _End(self, high, before, upper=True)
        self._known: dict[Formula, Pair] = {}

    def surely(self, formula: Formula) -> np.ndarray:
        return self._truth(formula)[0]

    def possibly(self, formula: Formula) -> np.ndarray:
        return self._truth(formula)[1]

    def total(self, expression: Sum, upper: bool) -> Pair:
        """The expression's least or greatest value, and the rounding noise that it may carry."""
        value = np.full(self.size, expression.constant)
        magnitude = np.abs(value)
        for weight, feature, was in expression.terms:
            term = weight * (self.high if upper == (weight > 0) else self.low).column(feature, was)
            value, magnitude = value + term, magnitude + np.abs(term)
        return value, magnitude * NOISE

    def _truth(self, formula: Formula) -> Pair:
        if formula not in self._known:
            self._known[formula] = self._evaluate(formula)
        return self._known[formula]

    def _evaluate(self, formula: Formula) -> Pair:
        match formula:
            case Not():
                return ~self.possibly(formula.part), ~self.surely(formula.part)
            case AllOf():
                return self._counted(formula.parts, [1] * len(formula.parts), len(formula.parts))
            case AnyOf() | Helper():
                return self._counted(formula.parts, [1] * len(formula.parts), 1)
            case AtLeast():
                return self._counted(formula.parts, list(formula.weights), formula.bound)
            case Relation():
                ends = self.total(formula.sum, upper=False), self.total(formula.sum, upper=True)
                least, most = (np.where(np.abs(value) <= noise, 0.0, value) for value, noise in ends)
                return _compared(least, most, formula.op, 0.0)
            case Compare(name, op, value, was) if self.causal[name].categories is None and not was:
                if not isinstance(value, str):
                    return _compared(self.low.column(name), self.high.column(name), op, value)
            case Changed(name):
                least, most, old = self.low.column(name), self.high.column(name), self.low.column(name, True)
                same, present = _compared(least, most, "=", old), ~np.isnan(least)
                return present & ~same[1], present & ~same[0]
        return self.low(formula), self.low(formula)

    def _counted(self, parts: tuple[Formula, ...], weights: list[int], bound: int) -> Pair:
        truths = np.array([self._truth(part) for part in parts], dtype=int).reshape(len(parts), 2, self.size)
        surely, possibly = np.tensordot(np.array(weights, dtype=int), truths, axes=1) >= bound
        return surely, possibly


class _End(StateTruth):
    """Gives effects and shifts the least, or the greatest, value of each expression."""

    def __init__(self, bounds: Bounds, after: np.ndarray, before: np.ndarray, upper: bool) -> None:
        super().__init__(bounds.causal, after, before)
        self.bounds, self.upper = bounds, upper

    def __call__(self, formula: Formula) -> np.ndarray:
        return self.bounds.surely(formula)

    def total(self, expression: Sum) -> Pair:
        return self.bounds.total(expression, self.upper)


def _compared(least: np.ndarray, most: np.ndarray, op: Operator, bound: float | np.ndarray) -> Pair:
    first, last = OPERATORS[op](least, bound), OPERATORS[op](most, bound)
    return first & last, (least <= bound) & (bound <= most) if op == "=" else first | last


def surely_reaches(model: Model, bounds: Bounds, target: Target) -> np.ndarray:
    form = model.form
    if isinstance(form, DecisionList):
        sure = np.full(bounds.size, isinstance(target, Labels) and target.accepts([form.otherwise])[0])
        for decision in reversed(form.decisions if isinstance(target, Labels) else ()):
            if target.accepts([decision.label])[0]:
                sure |= bounds.surely(decision.body)
            else:
                sure &= ~bounds.possibly(decision.body)
        return sure
    assert form is not None
    least, most = _scores(form, bounds)
    if model.regressor:
        return target.accepts(predictions(form, least, True)) & target.accepts(predictions(form, most, True))
    assert model.classes is not None
    if isinstance(target, Probability):
        own = np.arange(least.shape[1]) == model.classes.index(target.label)
        ends = [probabilities(form, np.where(own, *pair)) for pair in ((least, most), (most, least))]
        chances = [end[:, model.classes.index(target.label)] for end in ends if end is not None]
        return np.all([target.accepts(each) for each in chances] or [np.zeros(bounds.size)], axis=0)
    if least.shape[1] == 1:
        least, most = (np.hstack([np.zeros_like(each), each]) for each in (least, most))
    wanted = target.accepts(model.classes)
    return least[:, wanted].max(axis=1, initial=-np.inf) > most[:, ~wanted].max(axis=1, initial=-np.inf)


def _scores(form: Scores, bounds: Bounds) -> Pair:
    """The least and greatest scores that the model's own arithmetic can give."""
    least, most = (np.tile(form.intercept + side * form.noise, (bounds.size, 1)) for side in (-1.0, 1.0))
    for name, slope in form.slopes.items():
        ends = [np.outer(np.nan_to_num(end.column(name)), slope) for end in (bounds.low, bounds.high)]
        least, most = least + np.minimum(*ends), most + np.maximum(*ends)
    if not form.trees:
        return least, most
    may_hold = np.array([bounds.possibly(split) for split in form.splits])
    may_fail = ~np.array([bounds.surely(split) for split in form.splits], dtype=bool)
    ever_holds, ever_fails = ([bool(boxes.any()) for boxes in may] for may in (may_hold, may_fail))
    for tree in form.trees:
        leaves, reached, open_nodes = [], [], [(0, np.ones(bounds.size, bool))]
        while open_nodes:
            node, boxes = open_nodes.pop()
            split = tree.split[node]
            if split < 0:
                leaves.append(node)
                reached.append(boxes)
            elif ever_holds[split] and ever_fails[split]:
                ways = (tree.yes[node], boxes & may_hold[split]), (tree.no[node], boxes & may_fail[split])
                open_nodes += [way for way in ways if way[1].any()]
            else:
                open_nodes.append(((tree.yes if ever_holds[split] else tree.no)[node], boxes))
        values = np.where(np.array(reached)[:, :, None], tree.value[leaves][:, None], np.nan)
        least, most = least + np.fmin.reduce(values), most + np.fmax.reduce(values)
    return least, most
