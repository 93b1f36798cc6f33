"""Which rows pose one and the same question, so that only one of them is searched."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pandas as pd

from c3g.causal.model import CausalModel
from c3g.language.formulas import AllOf, AnyOf, Formula, Helper, Relation, parts_of, reads, walk
from c3g.models.forms import DecisionList
from c3g.solve.bound_model import CHUNK
from c3g.solve.query import Query


def distinct_rows(query: Query, states: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Among `rows`: the first of each kind, sorted so that neighbours are alike; and each row's kind."""
    relevant = query.relevant
    if len(rows) == 1 or not relevant:
        return np.zeros(1, int), np.zeros(len(rows), int)
    frame = pd.DataFrame(states[rows[:, None], relevant], copy=False)
    by_variety = frame.nunique().sort_values(kind="stable").index.tolist()
    kinds = frame.groupby(by_variety, dropna=False).ngroup().to_numpy()
    first = _firsts(kinds)
    if not all(isinstance(model.form, DecisionList) for model, _ in query.requirements):
        return first, kinds
    bodies = [body for model, _ in query.requirements for body in model.bodies]
    values, conditions = _what_matters(query.causal, bodies, relevant, query)
    if values == relevant:
        return first, kinds
    merged: dict[bytes, int] = {}
    marks = _marks(query.causal, states, rows[first], values, conditions)
    wider = np.array([merged.setdefault(mark, len(merged)) for mark in marks])
    return first[_firsts(wider)], wider[kinds]


def _firsts(kinds: np.ndarray) -> np.ndarray:
    first = np.empty(kinds.max() + 1, int)
    first[kinds[::-1]] = np.arange(len(kinds))[::-1]
    return first


def _what_matters(
    causal: CausalModel, bodies: list[Formula], relevant: list[int], query: Query
) -> tuple[list[int], list[Formula]]:
    """The features whose values matter, and conditions that sum up all that the rules see of the others.

    A feature that no action can move, even through effects, matters only by the rules that it leaves open.
    """
    moving = {position for position in relevant if query.features[position].actionable}
    summed = set() if query.subject is None else {query.subject}
    for position in causal.affected:
        if position in moving or causal.causes[position] & moving:
            moving.add(position)
            summed |= causal.summed_into(position)

    open_: set[Formula] = set()
    conditions: list[Formula] = []
    for formula in walk(bodies):
        if not (parts := parts_of(formula)):
            if (read := {causal.index[name] for name, _ in reads([formula])}) & moving:
                open_.add(formula)
                summed |= read if isinstance(formula, Relation) else set()
        elif not open_.isdisjoint(parts):
            open_.add(formula)
            decided = tuple(part for part in parts if part not in open_)
            if decided and isinstance(formula, AllOf | AnyOf | Helper):
                conditions.append(AllOf(decided) if isinstance(formula, AllOf) else AnyOf(decided))
            else:
                conditions += decided
    conditions += [body for body in bodies if body not in open_]
    return sorted(moving | summed), conditions


def _marks(
    causal: CausalModel, states: np.ndarray, rows: np.ndarray, values: list[int], conditions: list[Formula]
) -> Iterator[bytes]:
    for start in range(0, len(rows), CHUNK):
        part = np.asfortranarray(states[rows[start : start + CHUNK]])
        truth = causal.truth(part)
        held = np.array([truth(each) for each in conditions], bool).reshape(len(conditions), len(part))
        marks = np.hstack([np.ascontiguousarray(part[:, values]).view(np.uint8), np.packbits(held.T, axis=1)])
        yield from (mark.tobytes() for mark in marks)
