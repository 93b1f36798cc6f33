"""Chooses the importer for a model, and imports it once for each way in which dtypes make it compute."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace
from os import PathLike
from typing import Any, Protocol

import pandas as pd

from c3g.causal.dtypes import ColumnTypes
from c3g.errors import C3GError
from c3g.models.fingerprint import Fingerprint
from c3g.models.forms import Model
from c3g.models.importers.estimators import EstimatorImporter
from c3g.models.importers.fold import fold_tool
from c3g.models.importers.functions import FunctionImporter, with_numbered_classes
from c3g.models.importers.optbinning import as_estimator
from c3g.models.importers.reference import Reference
from c3g.models.importers.rules import (
    FoldImporter,
    RuleImporter,
    RuleListImporter,
    is_imodels_list,
    is_rule_model,
)
from c3g.models.pipelines.structure import custom_part, unwrap
from c3g.recent import Recent

MOST_IMPORTS = 8
MOST_TYPES = 64


class Importer(Protocol):
    def for_types(self, types: ColumnTypes) -> Model:
        """The model as it computes on columns of these types: a black box, if that cannot be read exactly."""

    def signature(self, types: ColumnTypes) -> Hashable:
        """What an exact import depends on in the types, beside their float32 and float16 columns."""


class UserModel:
    """The object that the user passed, and its imports."""

    def __init__(self, model: Any, reference: Reference) -> None:
        model = as_estimator(model)
        self._importer = _importer(model, reference)
        usual = replace(self._importer.for_types(reference.types), name=_name(model))
        self.usual = with_numbered_classes(usual, reference)  # for the data's types
        self._owner = getattr(model, "__self__", model)
        self._fingerprint = None if usual.form is None else Fingerprint(model)
        self._by_types: Recent[Hashable, Model] = Recent(MOST_TYPES)
        self._by_signature: Recent[Hashable, Model] = Recent(MOST_IMPORTS)

    def snapshot(self) -> Fingerprint:
        """Tells later whether the model has been fitted again since now. It cannot see inside a function."""
        return self._fingerprint or Fingerprint(self._owner)

    def is_unchanged(self) -> bool:
        return self._fingerprint is None or self._fingerprint.is_current()

    def check_unchanged(self) -> None:
        if not self.is_unchanged():
            raise C3GError(
                "The model was fitted again or changed after this Explainer was made. Make a new Explainer."
            )

    def for_types(self, types: ColumnTypes) -> Model:
        if types is self.usual.types:
            return self.usual
        return self._by_types.get(types.key, lambda: self._imported(types))

    def _imported(self, types: ColumnTypes) -> Model:
        if types.key == self.usual.types.key:
            return self.usual
        if self.usual.form is None:  # nobody knows which dtypes matter to a black box
            return replace(self.usual, types=types, columns=self._importer.for_types(types).columns)
        signature = self._signature(types)
        if signature == self._signature(self.usual.types):
            return self.usual
        return self._by_signature.get(
            signature, lambda: replace(self._importer.for_types(types), name=self.usual.name)
        )

    def _signature(self, types: ColumnTypes) -> Hashable:
        return frozenset(types.short_floats.items()), self._importer.signature(types)


def import_model(model: Any, data: pd.DataFrame | None = None) -> Model:
    """The model as it computes on the data's dtypes. What cannot be read exactly is a black box."""
    return UserModel(model, Reference.of(data)).usual


def _importer(model: Any, reference: Reference) -> Importer:
    if isinstance(model, type):
        raise C3GError(f"`model` is the class {model.__name__}. Pass a fitted instance of it.")
    if isinstance(model, str | PathLike):
        raise C3GError("`model` is a text or a path. Use `RuleModel.read(path)` or `RuleModel.parse(text)`.")
    if fold_tool(model):
        return FoldImporter(model, reference)
    steps = unwrap(model)
    if len(steps) == 1 and is_rule_model(steps[0]):
        if because := custom_part(model):
            return FunctionImporter(model.predict, reference, because)
        return RuleImporter(model, steps[0], reference)
    if hasattr(model, "predict") and reference.data is None and _tells_no_columns(model):
        return FunctionImporter.of_object(model, reference)
    if steps and hasattr(model, "predict"):
        return (RuleListImporter if is_imodels_list(steps[-1]) else EstimatorImporter)(model, reference)
    if callable(model) or hasattr(model, "predict_proba"):
        return FunctionImporter(model if callable(model) else model.predict_proba, reference)
    if steps and hasattr(model, "fit"):
        return EstimatorImporter(model, reference)  # which says what it lacks
    raise C3GError(
        f"`model` is a {type(model).__name__}. Pass a RuleModel, a fitted estimator "
        "or a function of a DataFrame."
    )


def _name(model: Any) -> str:
    """The class of a pipeline's last step, or a function's own name."""
    last = (unwrap(getattr(model, "__self__", model)) or [model])[-1]
    name = getattr(last, "__name__", type(last).__name__)
    return fold_tool(last) or (name if str(name).isidentifier() else "function")


def _tells_no_columns(model: Any) -> bool:
    """Then it must take rows as they come."""
    return not any(hasattr(model, name) for name in ("fit", "feature_names_in_", "save_model"))
