"""Shifts that read new values, as tables of constant shifts for one row.

clingo's cells need to know in advance where a shift can lead. Where the causes have few values, applying
every action on them tells that.
"""

from __future__ import annotations

import math
from dataclasses import replace
from itertools import product

import numpy as np

from c3g.causal import effects, grid
from c3g.causal.feature import Feature
from c3g.causal.model import CausalModel
from c3g.errors import C3GError
from c3g.language.evaluate import decimal_sum
from c3g.language.formulas import Compare, Formula, Missing, Sum
from c3g.language.ground import Shift, Source, combinations
from c3g.language.logic import all_of, any_of
from c3g.language.order import inputs, summed
from c3g.queries.relaxation import under
from c3g.solve.asp.cell_facts import MOST_COMBINATIONS
from c3g.solve.query import Query

MOST_CASES = 5000  # combinations of actions on the causes of one feature
MOST_AMOUNTS = 150  # by which one feature can shift


def with_shifts_tabulated(query: Query, row: np.ndarray) -> Query:
    """The same question for this row, in which no shift's amount reads a new value."""
    shifts: list[Shift] = []
    for position, own in query.causal.shifts.items():
        is_known = all(was for shift in own for _, was in summed(shift))
        shifts += own if is_known and combinations(own, MOST_COMBINATIONS) else _table(query, row, position)
    if set(shifts) == set(query.causal.rules.shifts):
        return query
    return under(query, query.features, replace(query.causal.rules, shifts=tuple(shifts)))


def _table(query: Query, row: np.ndarray, position: int) -> list[Shift]:
    """A shift for each amount. At most one applies, as with the pieces of an equation."""
    causal, feature, shifts = query.causal, query.features[position], query.causal.shifts[position]
    read = sorted({causal.index[name] for shift in shifts for name, was in inputs(shift) if not was})
    causes = _with_ancestors(causal, read)
    choices = [[np.nan, *_choices(query.features[cause], row[cause])] for cause in causes]
    if math.prod(map(len, choices)) > MOST_CASES:
        raise _too_many(feature, f"its causes can be acted on in more than {MOST_CASES:,} ways")
    actions = np.full((math.prod(map(len, choices)), len(row)), np.nan)
    actions[:, causes] = list(product(*choices))
    done = query.apply(row, actions)
    starts, moved = effects.shifted(feature, shifts, done.truth, causal.truth(done.before))
    amounts = np.nan_to_num(decimal_sum(starts, -row[position]))

    cases: dict[float, dict[tuple[Formula, ...], None]] = {}
    sources: dict[float, Source] = {}
    for case in np.flatnonzero(amounts):
        amount = float(amounts[case])
        tests = tuple(_has_value(causal.features[cause], done.after[case, cause]) for cause in read)
        cases.setdefault(amount, {})[tests] = None
        sources[amount] = next(source for rows, source in reversed(moved) if rows[case])
    if len(cases) > MOST_AMOUNTS:
        raise _too_many(feature, f"it can shift by more than {MOST_AMOUNTS} amounts")
    return [
        Shift(feature.name, Sum((), amount), any_of(map(all_of, cases[amount])), sources[amount], "new")
        for amount in sorted(cases)
    ]


def _with_ancestors(causal: CausalModel, positions: list[int]) -> list[int]:
    found = set(positions)
    for position in reversed(causal.affected):
        if position in found:
            found |= {
                causal.index[n] for rule in causal.rules_on(position) for n, was in inputs(rule) if not was
            }
    return sorted(found)


def _choices(feature: Feature, old: float) -> list[float]:
    """The values that an action may set, but no more than it takes to pass the limit."""
    if not feature.actionable:
        return []
    if feature.categories is not None:
        return list(feature.choices)
    low, high = feature.reach(old)
    first, last = (
        round(end / feature.step)
        for end in (grid.round_up(low, feature.step), grid.round_down(high, feature.step))
    )
    return grid.multiple(np.arange(first, min(last, first + MOST_CASES) + 1), feature.step).tolist()


def _has_value(feature: Feature, value: float) -> Formula:
    return Missing(feature.name) if math.isnan(value) else Compare(feature.name, "=", feature.decode(value))


def _too_many(feature: Feature, reason: str) -> C3GError:
    return C3GError(
        f"`program` lists each way in which {feature.name!r} can shift, and {reason}. "
        "Declare a coarser step for its causes, or leave some out of `actionable`."
    )
