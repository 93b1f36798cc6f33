"""Features and problems with what the user declared taken away."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from c3g.causal.feature import Feature, Interval
from c3g.language.ground import Declaration, GroundRules, Source
from c3g.language.unknown import means_unknown
from c3g.queries.rowless.people import finest_step
from c3g.solve.bound_model import BoundModel

WIDTHS = 10  # a tied number has no last threshold, so it is tried this far beyond its range
ENDLESS = 1e15  # a threshold past this stands for infinity


def fillable(feature: Feature) -> Declaration:
    return Declaration("fillable", feature.name, (), Source("lifted"))


def widest_span(problem: BoundModel, feature: Feature, row: np.ndarray) -> Interval:
    """Past every threshold."""
    thresholds = problem.breakpoints()
    starts = thresholds.starts(feature, row)
    starts = starts[np.abs(starts) < ENDLESS]
    ends = [*(feature.known_span or ()), *(starts[:1] - feature.step), *starts[-1:]] or [0.0]
    low, high = float(min(ends)), float(max(ends))
    margin = WIDTHS * (high - low or 1.0) if feature.name in thresholds.linked else feature.step
    return low - margin, high + margin


def known_choices(feature: Feature) -> tuple[int, ...]:
    """The categories that the data has or a declaration lists."""
    listed = (
        feature.codes[value] for d in feature.declared("categories", "ordered") for value in d.arguments
    )
    return tuple(sorted({*feature.seen, *listed}))


def every_choice(problem: BoundModel, feature: Feature) -> tuple[int, ...]:
    """Also those that only the model or a rule names, if the model can take them."""
    categories = feature.categories or ()
    taken = problem.imported.categories.get(feature.name) or categories[: len(categories) - feature.newcomers]
    named = (code for value, code in feature.codes.items() if value in taken and not means_unknown(value))
    return tuple(sorted({*known_choices(feature), *named}))


def model_alone(problem: BoundModel) -> BoundModel:
    """The same model in a causal model without rules, where any feature may take any of its known values."""

    def freed(feature: Feature) -> Feature:
        declarations = (*feature.declared("ordered"), fillable(feature))
        if feature.categories is not None:
            return replace(
                feature, declarations=declarations, seen=every_choice(problem, feature), weight=1.0
            )
        nobody = np.full(len(problem.causal.features), np.nan)
        span = feature.known_span or widest_span(problem, feature, nobody)
        return replace(feature, declarations=declarations, span=span, step=finest_step(feature), weight=1.0)

    def build() -> BoundModel:
        return problem.under([freed(feature) for feature in problem.causal.features], GroundRules(), "l1")

    return problem.kept("model alone", build)
