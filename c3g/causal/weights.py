"""The weight of an action, for each row and direction."""

from __future__ import annotations

import numpy as np

from c3g.causal.feature import Feature
from c3g.causal.model import StateTruth


def weights_of(feature: Feature, untouched: StateTruth) -> np.ndarray:
    """(rows, 2): for an action that goes up from where effects leave the value, and for one that goes down.

    The greatest of the weight rules that hold replaces the plain weight, unless `weights=` gave that.
    """
    rules = untouched.causal.weight_rules.get(feature.name, ())
    if not rules or any(not each.source.line for each in feature.declared("weight")):
        return np.full((untouched.size, 2), feature.weight)
    found = np.full((untouched.size, 2), np.nan)
    has_direction = ~feature.blank(untouched.column(feature.name))
    for rule in rules:
        holds = untouched(rule.body) & (has_direction | (rule.direction == 0))
        sides = np.array([rule.direction >= 0, rule.direction <= 0])
        found = np.fmax(found, np.where(holds[:, None] & sides, rule.weight, np.nan))
    return np.where(np.isnan(found), feature.weight, found)
