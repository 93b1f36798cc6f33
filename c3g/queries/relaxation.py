"""Features, models and queries with some of the user's declarations taken away."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from c3g.causal.breakpoints import ENDLESS, Breakpoints
from c3g.causal.domains import finest_step, known_choices
from c3g.causal.feature import Feature, Interval
from c3g.language.ground import Declaration, GroundRules, Source
from c3g.language.unknown import means_unknown
from c3g.solve.bound_model import BoundModel
from c3g.solve.memo import memoized
from c3g.solve.query import Query, Requirement

WIDTHS = 10  # a linked number has no last breakpoint, so it is tried this far beyond its range


def under(query: Query, features: Sequence[Feature], rules: GroundRules) -> Query:
    """The query in another causal model. The same features and rules give the same compiled models."""
    features = tuple(features)
    requirements = tuple(Requirement(_under(model, features, rules), t) for model, t in query.requirements)
    return replace(query, requirements=requirements, features=features)


@memoized
def _under(model: BoundModel, features: tuple[Feature, ...], rules: GroundRules) -> BoundModel:
    return model.under(features, rules)


@memoized
def model_alone(model: BoundModel) -> BoundModel:
    """The same model without rules, where an action may give any feature any of its known values."""
    nobody = np.full(len(model.causal.features), np.nan)
    features = []
    for feature in model.causal.features:
        kept = feature.declared("ordered", "special")
        free = replace(feature, declarations=(*kept, fillable(feature)), weight=1.0)
        if feature.categories is not None:
            features.append(replace(free, seen=every_choice([model], feature)))
        else:
            span = feature.known_span or widest_span(model.breakpoints(), feature, nobody)
            features.append(replace(free, span=span, step=finest_step(feature)))
    return model.under(features, GroundRules(), "l1")


def fillable(feature: Feature) -> Declaration:
    return Declaration("fillable", feature.name, (), Source("lifted"))


def widest_span(
    breakpoints: Breakpoints, feature: Feature, row: np.ndarray, widths: int = WIDTHS
) -> Interval:
    """From below the first breakpoint to above the last, and over all the known values."""
    starts = breakpoints.starts(feature, row)
    ends = [*(feature.known_span or ()), *starts[np.abs(starts) < ENDLESS]] or [0.0]
    low, high = float(min(ends)), float(max(ends))
    if feature.name in breakpoints.linked:
        margin = widths * (high - low or 1.0)
    else:
        margin = 2 * max(feature.step, float(np.spacing(max(-low, high))))
    return low - margin, high + margin


def every_choice(models: Sequence[BoundModel], feature: Feature) -> tuple[int, ...]:
    """The known categories, and those that only a model or a rule names, if all the models can take them."""
    named = (feature.categories or ())[: len(feature.codes) - feature.newcomers]
    codes = {code for value, code in feature.codes.items() if not means_unknown(value)}
    for model in models:
        taken = model.imported.categories.get(feature.name) or named
        codes &= {feature.codes.get(value) for value in taken}
    return tuple(sorted(codes.union(known_choices(feature))))
