"""An ensemble and a target as facts for `asp/trees.lp`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import count

import numpy as np

from c3g.language.evaluate import Truth
from c3g.language.formulas import Formula
from c3g.models.forms import Scores
from c3g.solve.asp.grounding import GroundAtom
from c3g.solve.conditions import Clause

UNITS = 2**29  # between a sum's least and greatest value; clingo's sums end at 2**31


def tree_facts(form: Scores, clauses: list[Clause], numbers: Mapping[Formula, int]) -> list[str]:
    """`numbers` gives each split's number as a formula: `CellFacts(..., tests=form.splits).formulas`."""
    tests = [numbers[split] for split in form.splits]
    lines = [
        f"branch({number},{node},{tests[split]},{yes},{no})."
        for number, tree in enumerate(form.trees)
        for node, (split, yes, no) in enumerate(np.column_stack([tree.split, tree.yes, tree.no]).tolist())
        if split >= 0
    ]
    sums = count()
    for number, clause in enumerate(linear for each in clauses for linear in each.linear_relaxation()):
        lines.append(f"clause({number}).")
        for weights in clause.weights:
            own = next(sums)
            lines += [f"has_sum({number},{own}).", *_sum(form, weights, clause.necessary, own)]
    return lines


def leaves_reached(form: Scores, truth: Truth) -> list[GroundAtom]:
    """For a single state."""
    leaves: list[GroundAtom] = []
    for number, tree in enumerate(form.trees):
        node = 0
        while tree.split[node] >= 0:
            node = int(tree.yes[node] if truth(form.splits[tree.split[node]])[0] else tree.no[node])
        if node:
            leaves.append(("reached", number, node))
    return leaves


def _sum(form: Scores, weights: np.ndarray, needed: float, number: int) -> Iterator[str]:
    leaves = [np.flatnonzero(tree.split < 0) for tree in form.trees]
    values = [tree.value[at] @ weights for tree, at in zip(form.trees, leaves, strict=True)]
    scale = UNITS / (sum(np.ptp(each) for each in values) or 1.0)
    short = needed - form.intercept @ weights - sum(each.min() for each in values)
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
