"""Imports the models that are rules already: a RuleModel, and the learners that give one or a rule list."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from c3g.causal.dtypes import FLOAT64, ColumnTypes
from c3g.errors import C3GError
from c3g.language.formulas import AllOf, Not, parts_of, walk
from c3g.models.conversion.rule_trees import with_trees_as_list
from c3g.models.forms import DecisionList, Model
from c3g.models.importers.estimators import EstimatorImporter
from c3g.models.importers.fold import import_fold
from c3g.models.importers.reference import Reference
from c3g.models.importers.wittgenstein import import_wittgenstein
from c3g.models.layout import Layout, check_width
from c3g.models.libraries import inherits
from c3g.models.pipelines.structure import custom_part
from c3g.models.pipelines.transforms import plain
from c3g.models.predictors import EstimatorPredictor, RulePredictor
from c3g.models.rules.columns import renamed, uses_of

MAX_CONDITIONS = 100_000


def is_rule_model(model: Any) -> bool:
    learners = ("c3g", "RuleModel"), ("c3g", "FoldSE"), ("wittgenstein", "AbstractRulesetClassifier")
    return any(inherits(model, library, name) for library, name in learners)


def is_imodels_list(model: Any) -> bool:
    return inherits(model, "imodels", "RuleList")


class FoldImporter:
    """For FOLD-R++ and FOLD-RM, which need their own kind of rows even as black boxes."""

    def __init__(self, learner: Any, reference: Reference) -> None:
        self._learner, self._data = learner, reference.data

    def signature(self, types: ColumnTypes) -> None:
        return None

    def for_types(self, types: ColumnTypes) -> Model:
        model = replace(import_fold(self._learner, self._data, types), types=types)
        if because := custom_part(self._learner):
            return replace(model, form=None, opaque_because=because)
        if isinstance(model.form, DecisionList):
            _check_size(model.form)
        return model


class RuleListImporter(EstimatorImporter):
    """For a rule list of imodels, with any pipeline before it."""

    def for_types(self, types: ColumnTypes) -> Model:
        model = super().for_types(types)
        return model if model.form is None else with_trees_as_list(model, type(self._estimator).__name__)


class RuleImporter:
    """`model` is the `learner` itself, or a pipeline or a search around nothing else."""

    def __init__(self, model: Any, learner: Any, reference: Reference) -> None:
        self._model, self._learner, self._reference = model, learner, reference

    def signature(self, types: ColumnTypes) -> None:
        return None

    def for_types(self, types: ColumnTypes) -> Model:
        data = self._reference.data
        if inherits(self._learner, "c3g", "RuleModel"):
            form = (self._learner if data is None else self._learner.resolved(data)).form
            model = Model(RulePredictor(self._model), form, None, tuple(form.labels))
        elif inherits(self._learner, "c3g", "FoldSE"):
            model = self._fold()
        else:
            model = import_wittgenstein(self._learner, data, types)
        assert isinstance(model.form, DecisionList)
        _check_size(model.form)
        return with_types(model, types)

    def _fold(self) -> Model:
        """Fitted on an array, it reads the data's columns in order, unless they bear its own names."""
        learner, data = self._learner, self._reference.data
        if not hasattr(learner, "rules_"):
            raise C3GError("The FoldSE is not fitted. Call its `fit` first.")
        rules, own, classes = learner.rules_, learner._columns, tuple(map(plain, learner.classes_))
        if data is None or hasattr(learner, "feature_names_in_") or set(own) & set(data.columns):
            columns = None if rules.features else tuple(own[:1])  # it takes a frame without any for an array
            return Model(RulePredictor(self._model), rules.form, columns, classes)
        check_width(len(own), data)
        rules = rules.from_decisions(
            renamed(rules.form, dict(zip(own, data.columns, strict=True))), rules.name
        )
        layout = Layout(tuple(data.columns), self._reference.types)
        return Model(EstimatorPredictor(self._model, layout, False), rules.form, layout.columns, classes)


def with_types(model: Model, types: ColumnTypes) -> Model:
    """Rules add up the decimals that a float32 column shows, so no answer may be rounded to fit one."""
    assert isinstance(model.form, DecisionList)
    summed = [name for name, use in uses_of(model.form).items() if use.in_sums and name in types.short_floats]
    return replace(model, types=types, widens_to=dict.fromkeys(summed, FLOAT64))


def _check_size(form: DecisionList) -> None:
    bodies = [decision.body for decision in form.decisions]
    joined = [part for formula in walk(bodies) if not isinstance(formula, Not) for part in parts_of(formula)]
    size = sum(not isinstance(each, AllOf) for each in (*bodies, *joined))
    if size > MAX_CONDITIONS:
        raise C3GError(
            f"The model's rules have {size:,} conditions, and the limit is {MAX_CONDITIONS:,}. "
            "Use fewer rules, or pass `model.predict` to treat it as a black box."
        )
