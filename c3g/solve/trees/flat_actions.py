"""What a query lets each feature do, and at what price, in flat arrays for the kernel."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import numpy as np

from c3g.causal import grid
from c3g.causal.feature import Feature
from c3g.solve.objective import Level, Rates, usual_value
from c3g.solve.query import Query
from c3g.solve.trees.flat_rules import FlatRules
from c3g.solve.trees.kernel.records import NONE, VARIABLE, ActionTables

# The search bounds one number, the rank: the cost, plus this much of the level that breaks its ties.
TIE_RATE = 1e-7


def flat_actions(query: Query, rules: FlatRules) -> ActionTables:
    size = len(query.features)
    variables = np.frombuffer(
        bytearray().join(_variable(each, query.levels) for each in query.features), VARIABLE
    )
    variables["actionable"] &= np.isin(np.arange(size), query.relevant)
    variables["ruled"][list(rules.ruled)] = True
    variables["mechanism"] = [rules.mechanism_of.get(position, NONE) for position in range(size)]

    counts = [len(feature.categories or ()) for feature in query.features]
    starts, choices = np.cumsum(counts) - counts, np.zeros(sum(counts), bool)
    for position, feature in enumerate(query.features):
        if feature.categories is not None:
            variables["choices"][position] = starts[position]
            choices[starts[position] + np.array(feature.choices, dtype=int)] = True

    max_changes = size if query.max_changes is None else min(query.max_changes, size)
    limits = [[1] * size + [max_changes]] if max_changes < size else []
    for earlier in query.avoid:
        limits.append([position in earlier for position in range(size)] + [len(earlier) - 1])
    table = np.array(limits, dtype=int).reshape(-1, size + 1)
    return ActionTables(variables, choices, table, max_changes, query.aim != "cheapest")


def least_cost(rank: float, query: Query) -> float:
    """A lower bound on the cheapest cost, from one on the rank."""
    if query.aim != "cheapest":
        return 0.0
    cost = max(0.0, rank - 2 * TIE_RATE * (len(query.features) + rank))
    amounts = [
        *(feature.weight for feature in query.features),
        *(c.amount for c in query.causal.rules.charges),
    ]
    is_whole = query.causal.cost == "l0" and all(float(amount).is_integer() for amount in amounts)
    return float(np.ceil(cost)) if is_whole else cost


@lru_cache(maxsize=4096)
def _variable(feature: Feature, levels: tuple[Level, ...]) -> bytes:
    cost, first_tie, *later_ties, preference = (level.rates(feature) for level in levels)
    is_number = feature.categories is None
    has_range = is_number and bool(feature.declared("range"))
    if is_number:
        low, high = feature.range if has_range else feature.span
    else:
        low, high = min(feature.choices, default=np.inf), max(feature.choices, default=-np.inf)
    fields: dict[str, Any] = {
        "rank": tuple(np.add(cost, np.multiply(TIE_RATE, first_tie))),
        "tie": tuple(later_ties[0] if later_ties else Rates()),
        "preference": tuple(preference),
        "step": feature.step,
        "scale": 10.0 ** grid.decimals(feature.step),
        "width": feature.width,
        "usual": usual_value(feature),
        "low": low,
        "high": high,
        "window_low": feature.window[0],
        "window_high": feature.window[1],
        "range_low": feature.range[0],
        "range_high": feature.range[1],
        "choices": NONE,
        "reaches_own_value": is_number and not has_range,
    }
    variable = np.zeros(1, VARIABLE)
    for name in ("levels", "unordered", "actionable", "fillable", "immutable", "increasing", "decreasing"):
        variable[name] = getattr(feature, name)
    for name, value in fields.items():
        variable[name] = value
    return variable.tobytes()
