"""Finds the rows that pose one and the same question, so that only one of them is searched."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np
import pandas as pd

from c3g.causal.model import CausalModel
from c3g.language.formulas import AllOf, AnyOf, Formula, Helper, Relation, parts_of, reads, walk
from c3g.models.forms import DecisionList
from c3g.solve.bound_model import CHUNK
from c3g.solve.query import Query

Distinct: TypeAlias = Callable[[Query, np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]


def identical_rows(table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first of each group of equal rows, and each row's group."""
    as_bytes = np.ascontiguousarray(table).view(f"V{table[0].nbytes}").ravel()
    _, firsts, groups = np.unique(as_bytes, return_index=True, return_inverse=True)
    return firsts, groups


def distinct_rows(query: Query, states: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Among `rows`: the first of each group that poses one question, and each row's group."""
    if len(rows) == 1 or not query.relevant:
        return np.zeros(1, int), np.zeros(len(rows), int)
    relevant = states[rows[:, None], query.relevant]
    if not all(isinstance(model.form, DecisionList) for model, _ in query.requirements):
        return identical_rows(relevant)

    # clingo changes its inputs from one row to the next, so rows that are alike should be neighbours.
    frame = pd.DataFrame(relevant, copy=False)
    by_variety = frame.nunique().sort_values(kind="stable").index.tolist()
    groups = frame.groupby(by_variety, dropna=False).ngroup().to_numpy()
    firsts = _firsts(groups)
    # Under rules alone, a feature that cannot move matters only by the conditions that it decides.
    values, conditions = _partial_evaluation(query)
    if values == query.relevant:
        return firsts, groups
    numbers: dict[bytes, int] = {}
    keys = _keys(query.causal, states, rows[firsts], values, conditions)
    merged = np.array([numbers.setdefault(key, len(numbers)) for key in keys])
    return firsts[_firsts(merged)], merged[groups]


def _firsts(groups: np.ndarray) -> np.ndarray:
    firsts = np.empty(groups.max() + 1, int)
    firsts[groups[::-1]] = np.arange(len(groups))[::-1]
    return firsts


def _partial_evaluation(query: Query) -> tuple[list[int], list[Formula]]:
    """The features whose exact values matter, and the largest conditions that no action can change."""
    causal = query.causal
    moving = causal.downstream(p for p in query.relevant if query.features[p].actionable)
    values = moving.union(*map(causal.summed_into, moving))
    values.update(causal.index[name] for name, _ in reads(rule.body for rule in causal.rules.weights))
    for charge in causal.rules.charges:
        if charge.proportional:
            values.update(causal.index[name] for name, _ in charge.proportional.reads())
    if query.subject is not None:
        values.add(query.subject)

    bodies = [body for model, _ in query.requirements for body in model.bodies]
    variable: set[Formula] = set()
    constant: list[Formula] = []
    for formula in walk(bodies):
        parts = parts_of(formula)
        if not parts:
            read = {causal.index[name] for name, _ in reads([formula])}
            if read & moving:
                variable.add(formula)
                if isinstance(formula, Relation):
                    values |= read
        elif not variable.isdisjoint(parts):
            variable.add(formula)
            decided = tuple(part for part in parts if part not in variable)
            if decided and isinstance(formula, AllOf | AnyOf | Helper):
                constant.append(AllOf(decided) if isinstance(formula, AllOf) else AnyOf(decided))
            else:
                constant += decided
    constant += [body for body in bodies if body not in variable]
    return sorted(values), constant


def _keys(
    causal: CausalModel, states: np.ndarray, rows: np.ndarray, values: list[int], conditions: list[Formula]
) -> Iterator[bytes]:
    """For each row, its `values` and the truth of the `conditions`."""
    for start in range(0, len(rows), CHUNK):
        part = np.asfortranarray(states[rows[start : start + CHUNK]])
        truth = causal.truth(part)
        held = np.array([truth(each) for each in conditions], bool).reshape(len(conditions), len(part))
        keys = np.hstack([np.ascontiguousarray(part[:, values]).view(np.uint8), np.packbits(held.T, axis=1)])
        yield from (key.tobytes() for key in keys)
