"""What a query lets each feature do, and at what price, in flat arrays for the kernel."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from c3g.causal import grid
from c3g.causal.feature import Feature
from c3g.solve.objective import Level, Rates, usual_value
from c3g.solve.query import Query
from c3g.solve.row_prices import OwnPrices
from c3g.solve.trees.flat_rules import FlatRules
from c3g.solve.trees.kernel.records import NONE, VARIABLE, ActionTables

# The search bounds one number, the rank: the cost, plus this much of the level that breaks its ties.
TIE_RATE = 1e-7
RANKS = "rank_up", "rank_down"


def flat_actions(query: Query, rules: FlatRules) -> ActionTables:
    size = len(query.features)
    variables = np.frombuffer(
        bytearray().join(_variable(each, query.levels) for each in query.features), VARIABLE
    )
    variables["actionable"] &= np.isin(np.arange(size), query.relevant)
    variables["ruled"][list(rules.ruled)] = True
    variables["moves_in_steps"] = [not query.causal.effects.get(position) for position in range(size)]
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
    knots = _knots(query.features, variables)
    return ActionTables(variables, choices, knots, table, max_changes, query.aim != "cheapest")


def set_prices(variables: np.ndarray, query: Query, prices: Mapping[int, OwnPrices]) -> None:
    for position, own in prices.items():
        feature = query.features[position]
        for field, weight, per_unit in zip(RANKS, own.weights, own.per_unit, strict=True):
            variables[field][position] = _rank(feature, query.levels, weight)
            variables[field]["linear"][position] += per_unit * feature.width


def greatest_rank(cost: float, query: Query) -> float:
    """A rank that no answer reaches which costs this much or less."""
    return cost + 4 * TIE_RATE * (len(query.features) + cost)


def least_cost(rank: float, query: Query) -> float:
    """A lower bound on the cheapest cost, from one on the rank."""
    if query.aim != "cheapest":
        return 0.0
    cost = max(0.0, rank - 2 * TIE_RATE * (len(query.features) + rank))
    amounts = [
        *(feature.weight for feature in query.features),
        *(rule.weight for rule in query.causal.rules.weights),
        *(np.nan if c.proportional else c.amount for c in query.causal.rules.charges),
    ]
    is_whole = query.causal.cost == "l0" and all(float(amount).is_integer() for amount in amounts)
    return float(np.ceil(cost)) if is_whole else cost


def _knots(features: Sequence[Feature], variables: np.ndarray) -> np.ndarray:
    """Also notes where each feature's are."""
    tables = [np.zeros((0, 2))]
    for position, feature in enumerate(features):
        if feature.knots is not None:
            first = sum(map(len, tables))
            tables.append(np.column_stack(feature.knots))
            variables["first_knot"][position], variables["end_knot"][position] = (
                first,
                first + len(tables[-1]),
            )
    return np.concatenate(tables)


def _rates(level: Level, feature: Feature, weight: float | None = None) -> np.ndarray:
    """As the kernel has them, with a rate of its own for a length in percentiles."""
    rates = level.rates(feature, weight)
    if level.measure == "percentile" and feature.knots is not None:
        return np.array([*Rates(), rates.linear])
    return np.array([*rates, 0.0])


def _rank(feature: Feature, levels: tuple[Level, ...], weight: float) -> tuple[float, ...]:
    return tuple(_rates(levels[0], feature, weight) + TIE_RATE * _rates(levels[1], feature, weight))


@lru_cache(maxsize=4096)
def _variable(feature: Feature, levels: tuple[Level, ...]) -> bytes:
    is_number = feature.categories is None
    has_range = is_number and bool(feature.declared("range"))
    if is_number:
        low, high = feature.range if has_range else feature.span
    else:
        low, high = min(feature.choices, default=np.inf), max(feature.choices, default=-np.inf)
    fields: dict[str, Any] = {
        **dict.fromkeys(RANKS, _rank(feature, levels, feature.weight)),
        "tie": tuple(_rates(levels[2], feature)) if len(levels) > 3 else 0.0,
        "preference": tuple(_rates(levels[-1], feature)),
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
