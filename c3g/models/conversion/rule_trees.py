"""Rules as trees, so that they are rewritten for raw columns and checked as trees are; and back to rules.

In a rule list, each rule's tree outweighs all the later ones together. The sign of the sum is then the label.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from c3g.causal.dtypes import FLOAT64, as_decimals
from c3g.language.formulas import FALSE, AnyOf, Compare, Formula, Missing
from c3g.language.ground import Decision, Source
from c3g.language.logic import all_of, any_of, negated
from c3g.models.conversion.parsed import Nodes, ParsedEstimator
from c3g.models.forms import DecisionList, Model, Scores, Tree
from c3g.models.pipelines.transforms import DerivedColumn, Opaque

MAX_RULES = 500  # the weight of a later one would underflow


class Test(NamedTuple):
    column: int
    op: str  # <, <=, ==, >= or >
    value: float


def rule_as_tree(tests: Sequence[Test], weight: float, dtype: np.dtype = FLOAT64) -> Nodes:
    """Adds `weight` where all the tests hold, once their values are rounded to `dtype`. NaN passes none."""
    sides = [
        test._replace(op=op) for test in tests for op in ((">=", "<=") if test.op == "==" else [test.op])
    ]
    size = 2 * len(sides) + 1
    column, left, right = np.full((3, size), -1)
    threshold, missing_left, value = np.zeros(size), np.zeros(size, bool), np.zeros((size, 1))
    for node, test in zip(range(0, size, 2), sides, strict=False):
        bound, fails, holds = float(dtype.type(test.value)), node + 1, node + 2
        column[node], missing_left[node] = test.column, test.op in (">", ">=")
        threshold[node] = np.nextafter(bound, -np.inf) if test.op in ("<", ">=") else bound
        left[node], right[node] = (fails, holds) if missing_left[node] else (holds, fails)
    value[-1] = weight
    return Nodes(column, threshold, missing_left, left, right, value)


def list_as_trees(
    columns: list[DerivedColumn], bodies: Sequence[Sequence[Test]], is_second: np.ndarray
) -> ParsedEstimator:
    """`is_second` says which of two classes each rule gives, and last which it is when no rule holds."""
    if len(bodies) > MAX_RULES:
        raise Opaque(f"the list has more than {MAX_RULES} rules")
    weights = np.where(is_second, 1, -1) * 0.25 ** np.arange(len(is_second))
    trees = [*map(rule_as_tree, bodies, weights)]
    return ParsedEstimator(columns, weights[-1:], None, trees, takes_missing=False)


def with_trees_as_list(model: Model, name: str) -> Model:
    """Undoes `list_as_trees`, for the model that was imported from those trees."""
    form, classes = model.form, model.classes
    assert isinstance(form, Scores) and classes is not None
    splits = [_both_ways(split, model.types.short_floats) for split in form.splits]
    decisions = []
    for line, tree in enumerate(form.trees, start=1):
        body = any_of(all_of(_with_equalities(path)) for path in _paths(tree, splits, 0, []))
        decisions.append(Decision(classes[int(tree.value.sum() > 0)], body, Source(name, line)))
    otherwise = classes[int(form.intercept[0] > 0)]
    while decisions and (decisions[-1].label == otherwise or decisions[-1].body is FALSE):
        decisions.pop()
    return replace(model, form=DecisionList(tuple(decisions), otherwise))


def _paths(
    tree: Tree, splits: list[tuple[Formula, Formula]], node: int, path: list[Formula]
) -> Iterator[list[Formula]]:
    """The conditions on the way to each leaf at which the rule holds."""
    if tree.split[node] >= 0:
        for child, condition in zip((tree.yes[node], tree.no[node]), splits[tree.split[node]], strict=True):
            yield from _paths(tree, splits, child, [*path, condition])
    elif tree.value[node].any():
        yield path


def _both_ways(split: Formula, short_floats: Mapping[str, np.dtype]) -> tuple[Formula, Formula]:
    """That the split holds and that it fails, with the threshold as the learner would write it."""
    match split:
        case Compare(name, ">", cut):
            above = _above(name, float(cut), short_floats.get(name, FLOAT64))
            return above, negated(above)
        case AnyOf((Compare(name, ">", cut), Missing())):
            above = _above(name, float(cut), short_floats.get(name, FLOAT64))
            opposite: Any = "<=" if above.op == ">" else "<"
            return any_of([above, Missing(name)]), replace(above, op=opposite)
    return split, negated(split)


def _above(name: str, cut: float, dtype: np.dtype) -> Compare:
    """Above the last number that fails, or from the first that passes: whichever has fewer digits."""
    last = dtype.type(cut)
    fails, passes = as_decimals(np.array([last, np.nextafter(last, dtype.type(np.inf))])).tolist()
    return Compare(name, ">", fails) if len(repr(fails)) <= len(repr(passes)) else Compare(name, ">=", passes)


def _with_equalities(path: list[Formula]) -> list[Formula]:
    joined: list[Formula] = []
    for test in path:
        if isinstance(test, Compare) and test.op == "<=" and joined[-1:] == [replace(test, op=">=")]:
            joined[-1] = replace(test, op="=")
        else:
            joined.append(test)
    return joined
