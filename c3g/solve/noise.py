"""Bounds a model's rounding noise over the values that its features take."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from c3g.causal.columns import as_numbers
from c3g.causal.feature import EVERYWHERE, Feature, Interval
from c3g.models.conversion.by_category import by_category
from c3g.models.forms import Scores
from c3g.models.rounding_error import ValueRange

OUTLIERS, OUTLIER_DISTANCE = 0.02, 4  # an outlier is this many widths beyond all but this share at each end


def on_features(
    form: Scores, features: Mapping[str, Feature], data: pd.DataFrame | None, magnitudes: Mapping[str, float]
) -> Scores:
    """The form with the noise that these features' values can bring, and without slopes on categories."""
    if form.rounding:
        spans = {}
        for name in form.slopes:
            (low, high), size = _usual_span(features[name], data), magnitudes.get(name)
            low, high = (low, high) if size is None else (min(low, -size), max(high, size))
            spans[name] = ValueRange(low, features[name].typical, high)
        form = replace(
            form,
            noise=form.noise + form.rounding.within(spans),
            rounding=form.rounding._replace(covered=spans),
        )
    return by_category(form, {name: f.categories for name, f in features.items() if f.categories is not None})


def _usual_span(feature: Feature, data: pd.DataFrame | None) -> Interval:
    """The values for which a model's noise is bounded, with some room for effects to carry a number further.

    An outlier is left out. Its term dwarfs the others, so that no rounding can tip a score that holds it.
    """
    if feature.categories is not None:
        numbers = pd.to_numeric(pd.Series([0, *feature.categories], dtype=object), errors="coerce")
        return float(numbers.min()), float(numbers.max())
    low, high = feature.known_span or (0.0, 0.0)
    if data is not None and feature.span != EVERYWHERE:
        numbers = as_numbers(data[feature.name])
        least, most = np.nanquantile(numbers, [OUTLIERS, 1 - OUTLIERS], method="nearest").tolist()
        if room := OUTLIER_DISTANCE * (most - least):
            low, high = max(low, least - room), min(high, most + room)
    return low - (high - low) / 4, high + (high - low) / 4
