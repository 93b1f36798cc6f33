"""Imports a function of a DataFrame, which is always a black box."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from c3g.causal.dtypes import ColumnTypes
from c3g.models.forms import Model
from c3g.models.importers.inputs import known_categories
from c3g.models.importers.reference import Reference
from c3g.models.layout import Layout
from c3g.models.predictors import EstimatorPredictor, FunctionPredictor

SAMPLE_ROWS = 16


class FunctionImporter:
    """Given data, the function receives the data's columns in their order."""

    def __init__(self, function: Callable[..., Any], reference: Reference, because: str = "") -> None:
        data, layout = reference.data, None
        if data is not None:
            layout = Layout(tuple(data.columns), reference.types, labels=reference.labels)
        self.model = Model(
            FunctionPredictor(function, layout),
            form=None,
            columns=None if layout is None else layout.columns,
            classes=None,
            categories=known_categories(getattr(function, "__self__", None), data),
            opaque_because=because or "it is a function, whose insides cannot be read",
        )

    @classmethod
    def of_object(cls, model: Any, reference: Reference) -> FunctionImporter:
        """An object with `predict`, and perhaps `predict_proba`, that takes rows as they come."""
        importer = cls(model.predict, reference, f"c3g cannot read the insides of a {type(model).__name__}")
        predictor = EstimatorPredictor(model, None, hasattr(model, "predict_proba"))
        labels = getattr(model, "classes_", None)
        classes = None if labels is None else tuple(np.asarray(labels).tolist())
        importer.model = replace(importer.model, predictor=predictor, classes=classes)
        return importer

    def for_types(self, types: ColumnTypes) -> Model:
        return replace(self.model, types=types)

    def signature(self, types: ColumnTypes) -> None:
        return None


def with_numbered_classes(model: Model, reference: Reference) -> Model:
    """A black box that gives probabilities, and names no classes, has the classes 0, 1 and so on."""
    if model.classes is not None or model.regressor or reference.data is None:
        return model
    rows = reference.data.head(100 * SAMPLE_ROWS)
    rows = rows.iloc[np.argsort(rows.isna().sum(axis=1).to_numpy(), kind="stable")[:SAMPLE_ROWS]]
    try:
        with warnings.catch_warnings(action="ignore"):
            chances = model.predictor.probabilities(rows)
            if chances is None or chances.ndim != 2:
                return model
            classes = tuple(range(chances.shape[1]))
            numbered = set(model.predictor.predict(rows).tolist()) <= set(classes)
    except Exception:  # whatever is wrong with the function shows when a question is asked
        return model
    return replace(model, classes=classes) if numbered else model
