"""The model as it might have been, had it been fitted on other samples."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from c3g.errors import C3GError
from c3g.models.forms import DecisionList, Model
from c3g.models.importers.dispatch import import_model
from c3g.models.predictors import EstimatorPredictor, RulePredictor
from c3g.models.rules.model import RuleModel
from c3g.models.targets import Target
from c3g.solve.bound_model import BoundModel
from c3g.solve.memo import memoized


def is_hand_written(model: BoundModel) -> bool:
    predictor = model.imported.predictor
    if not (isinstance(predictor, RulePredictor) and isinstance(predictor.model, RuleModel)):
        return False
    return not predictor.model.is_learned


def read_refits(model: BoundModel, retrained: Any) -> tuple[BoundModel, ...]:
    """The user's `retrained`, bound to the model's features."""
    if retrained is None:
        return ()
    if not isinstance(retrained, list | tuple) or not retrained:
        raise C3GError("`retrained` must be a list of fitted models, such as `c3g.retrain` gives.")
    return _bound(model, _Identical(retrained))


def survival(refits: tuple[BoundModel, ...], states: np.ndarray, target: Target) -> np.ndarray:
    """For each state, the share of the refits whose own `predict` gives the target. NaN without any."""
    if not refits:
        return np.full(len(states), np.nan)
    return np.mean([target.accepts(refit.ask(states, target)) for refit in refits], axis=0)


def voters(model: BoundModel, refits: tuple[BoundModel, ...]) -> tuple[BoundModel, ...]:
    """The refits, if they and the model are all rules, so that a search can count their votes."""
    return refits if all(isinstance(each.form, DecisionList) for each in (model, *refits)) else ()


class _Identical:
    """Models as a key, since an estimator need not be hashable."""

    def __init__(self, models: list[Any] | tuple[Any, ...]) -> None:
        self.models = tuple(models)

    def __hash__(self) -> int:
        return hash(tuple(map(id, self.models)))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identical) and list(map(id, self.models)) == list(map(id, other.models))


@memoized
def _bound(model: BoundModel, retrained: _Identical) -> tuple[BoundModel, ...]:
    refits = []
    for number, refit in enumerate(retrained.models):
        try:
            imported = _imported(model, refit)
        except C3GError as error:
            raise C3GError(f"`retrained[{number}]` cannot be used. {error}") from error
        _check_outcomes(model.imported, imported, number)
        read = imported.form.features if imported.form else imported.columns or ()
        for name in pd.Index(read).difference(model.causal.names):
            raise C3GError(f"`retrained[{number}]` reads the column {name!r}, which the model's data lacks.")
        refits.append(BoundModel(model.causal, imported))
    return tuple(refits)


def _check_outcomes(model: Model, refit: Model, number: int) -> None:
    """Votes in other terms than the model's would count for a plan, or against it, by accident."""
    has_other_labels = model.classes and refit.classes and not set(model.classes) & set(refit.classes)
    if has_other_labels or (model.regressor and refit.classes) or (model.classes and refit.regressor):
        raise C3GError(
            f"`retrained[{number}]` does not give the model's own kind of outcome. "
            "Fit it on the same labels; for a scorecard's points, pass each refit's `score`."
        )


def _imported(model: BoundModel, refit: Any) -> Model:
    """Only rules are read. Any other refit is just asked, and in the same way as the model if it can be."""
    imported, predictor = model.imported, model.imported.predictor
    is_rules = isinstance(model.form, DecisionList)
    if not is_rules and isinstance(predictor, EstimatorPredictor) and _is_alike(refit, predictor.estimator):
        return replace(imported, predictor=replace(predictor, estimator=refit), form=None)
    imported = import_model(refit, model.data)
    if imported.form is None or isinstance(imported.form, DecisionList):
        return imported
    return replace(imported, form=None, columns=imported.columns or tuple(imported.form.features))


def _is_alike(refit: Any, estimator: Any) -> bool:
    return type(refit) is type(estimator) and all(
        np.array_equal(getattr(refit, name, ()), getattr(estimator, name, ()))
        for name in ("classes_", "n_features_in_", "feature_names_in_")
    )
