"""Turns any model into a neutral form and a predictor."""

from __future__ import annotations

from dataclasses import replace
from os import PathLike
from typing import Any

import pandas as pd

from c3g.errors import C3GError
from c3g.language.formulas import AllOf, Not, parts_of, walk
from c3g.models.forms import DecisionList, Model
from c3g.models.layout import Layout, check_width
from c3g.models.pipelines.tracing import inherits, library_of, unwrap
from c3g.models.pipelines.transforms import plain
from c3g.models.predictors import FunctionPredictor, RulePredictor
from c3g.models.rules.columns import renamed

MAX_CONDITIONS = 100_000


def import_model(model: Any, data: pd.DataFrame | None = None) -> Model:
    """What cannot be imported exactly comes back as a black box, with the reason."""
    if isinstance(model, type):
        raise C3GError(f"`model` is the class {model.__name__}. Pass a fitted instance of it.")
    if isinstance(model, str | PathLike):
        raise C3GError("`model` is a text or a path. Use `RuleModel.read(path)` or `RuleModel.parse(text)`.")
    if data is not None:
        data = data.rename(columns=str)
    steps = unwrap(model)
    if len(steps) == 1 and (rules := _import_rules(steps[0], data)) is not None:
        if isinstance(rules.form, DecisionList):
            _check_size(rules.form)
        return rules
    if data is None and hasattr(model, "predict") and _is_homemade(model):
        model = model.predict
    if steps and (hasattr(model, "predict") or hasattr(model, "fit")):
        from c3g.models.importers.estimators import import_estimator

        return import_estimator(model, data)
    if callable(model):
        layout = None if data is None else Layout.of(data.columns, True, data)
        columns = None if layout is None else layout.columns
        reason = "the model is a function, whose insides cannot be read"
        return Model(FunctionPredictor(model, layout), None, columns, None, opaque_because=reason)
    raise C3GError(
        f"`model` is a {type(model).__name__}. Pass a RuleModel, a fitted estimator "
        "or a function of a DataFrame."
    )


def _check_size(form: DecisionList) -> None:
    bodies = [decision.body for decision in form.decisions]
    joined = [part for formula in walk(bodies) if not isinstance(formula, Not) for part in parts_of(formula)]
    size = sum(not isinstance(each, AllOf) for each in (*bodies, *joined))
    if size > MAX_CONDITIONS:
        raise C3GError(
            f"The model's rules have {size:,} conditions, and the limit is {MAX_CONDITIONS:,}. "
            "Use fewer rules, or pass `model.predict` to treat it as a black box."
        )


def _is_homemade(model: Any) -> bool:
    """Whether it says nothing of its columns, so that it must take rows as they come."""
    return not any(hasattr(model, name) for name in ("fit", "feature_names_in_", "save_model"))


def _rules_of(learner: Any, data: pd.DataFrame | None) -> Any:
    """Fitted on an array, it reads the data's columns in order, unless they bear its own names."""
    rules, own = learner.rules_, learner._columns
    if data is None or hasattr(learner, "feature_names_in_") or set(own) & set(data.columns):
        return rules
    check_width(len(own), data)
    return rules.from_decisions(renamed(rules.form, dict(zip(own, data.columns, strict=True))), rules.name)


def _import_rules(model: Any, data: pd.DataFrame | None) -> Model | None:
    if inherits(model, "c3g", "RuleModel"):
        model = model if data is None else model.resolved(data)
        return Model(RulePredictor(model), model.form, None, tuple(model.form.labels))
    if inherits(model, "c3g", "FoldSE"):
        if not hasattr(model, "rules_"):
            raise C3GError("The FoldSE is not fitted. Call its `fit` first.")
        return replace(import_model(_rules_of(model, data)), classes=tuple(map(plain, model.classes_)))
    if library_of(model) == "wittgenstein":
        from c3g.models.importers.wittgenstein import import_wittgenstein

        return import_wittgenstein(model)
    return None
