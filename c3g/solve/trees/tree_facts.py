"""An ensemble and a target as facts for `asp/trees.lp`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import numpy as np

from c3g.language.formulas import Formula
from c3g.models.forms import Model, Scores
from c3g.models.targets import Target
from c3g.solve.trees.goal import Condition, Goal

UNITS = 2**29  # between a sum's least and greatest value; clingo's sums end at 2**31


def tree_facts(model: Model, target: Target, numbers: Mapping[Formula, int]) -> list[str]:
    """`numbers` gives each split's number as a formula: `Facts(..., tests=form.splits).formulas`."""
    goal = Goal(model, target)
    tests = [numbers[split] for split in goal.form.splits]
    lines = [
        f"branch({number},{node},{tests[split]},{yes},{no})."
        for number, tree in enumerate(goal.form.trees)
        for node, (split, yes, no) in enumerate(np.column_stack([tree.split, tree.yes, tree.no]).tolist())
        if split >= 0
    ]
    sums: dict[Condition, int] = {}
    for number, way in enumerate(goal.ways):
        lines.append(f"way({number}).")
        lines += [f"asks({number},{sums.setdefault(condition, len(sums))})." for condition in way]
    for condition, number in sums.items():
        lines += _sum(goal.form, condition, number)
    return lines


def _sum(form: Scores, condition: Condition, number: int) -> Iterator[str]:
    leaves = [np.flatnonzero(tree.split < 0) for tree in form.trees]
    values = [tree.value[at] @ condition.weights for tree, at in zip(form.trees, leaves, strict=True)]
    scale = UNITS / (sum(np.ptp(each) for each in values) or 1.0)
    short = condition.needed - form.intercept @ condition.weights - sum(each.min() for each in values)
    if not any(np.ptp(each) for each in values):
        short = float(short > 0)
    yield f"needs({number},{int(np.clip(np.floor(short * scale), 0, 2 * UNITS))})."
    for tree, (at, each) in enumerate(zip(leaves, values, strict=True)):
        levels, ranks = np.unique(np.ceil((each - each.min()) * scale).astype(int), return_inverse=True)
        for leaf, rank in zip(at.tolist(), ranks.tolist(), strict=True):
            if rank:
                yield f"rank({number},{tree},{leaf},{rank})."
        for rank, rise in enumerate(np.diff(levels).tolist(), start=1):
            yield f"rise({number},{tree},{rank},{rise})."
