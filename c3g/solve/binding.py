"""Joins a model, its data and the user's rules into a BoundModel."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, partial
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from c3g.causal import groups
from c3g.causal.columns import as_numbers
from c3g.causal.feature import EVERYWHERE, Cost, Feature, Interval
from c3g.causal.model import CausalModel
from c3g.causal.rounding import as_in_pandas, with_tests_replaced
from c3g.causal.schema import NO_DOMAIN, Evidence, describe
from c3g.causal.special import with_special_codes
from c3g.errors import C3GError, did_you_mean
from c3g.language.formulas import Compare, walk
from c3g.language.ground import Declaration, GroundRules, Kind
from c3g.language.rules import Rules
from c3g.models.conversion.by_category import by_category
from c3g.models.describe import in_words, listing
from c3g.models.forms import DecisionList, Model, Scores
from c3g.models.rounding_error import ValueRange
from c3g.models.rules.model import RuleModel
from c3g.solve.bound_model import BoundModel, Trust

Values: TypeAlias = Mapping[str, tuple[Any, ...]]  # by column
OUTLIERS, OUTLIER_DISTANCE = 0.02, 4  # an outlier is this many widths beyond all but this share at each end


@dataclass(frozen=True, eq=False)
class BindingInputs:
    model: Model  # for the data's dtypes
    written: RuleModel | None  # the model, where it is a text
    data: pd.DataFrame | None
    labels: Mapping[str, Any]  # the data's column labels that are not text, by their names as text
    rules: Sequence[Rules]
    keywords: Sequence[Declaration]
    cost: Cost
    trust: Trust

    @cached_property
    def declarations(self) -> list[Declaration]:
        stated = [*(self.written.declarations if self.written else ()), *self.keywords]
        stated += [declaration for rules in self.rules for declaration in rules.declarations]
        members = [m for group in stated if group.kind == "one_hot" for m in groups.one_hot_members(group)]
        return stated + members

    def named(self) -> list[str]:
        """The columns that the rules and the model speak of."""
        names = [declaration.feature for declaration in self.declarations]
        names += [name for rules in self.rules for name in rules.constants]
        # FOLD's Prolog spells a name in lower case and with underscores, so it may be among those already.
        spelt = {name.lower().replace(" ", "_") for name in names if self.written} - set(names)
        read = [name for name in self.model.form.features if name not in spelt] if self.model.form else []
        return list(dict.fromkeys([*(self.model.columns or ()), *read, *names]))


@dataclass(frozen=True)
class RowFacts:
    """What a BoundModel must know of the rows in hand."""

    values: Values = field(
        default_factory=dict
    )  # without data: the columns, and values that tell their kinds
    new_categories: Values = field(default_factory=dict)
    magnitudes: Mapping[str, float] = field(default_factory=dict)  # of numbers that are unusually large


def bind(inputs: BindingInputs, model: Model, rows: RowFacts, reused: Sequence[Feature] = ()) -> BoundModel:
    """`model` is imported for the rows' dtypes. The `reused` features need not be described again."""
    model = _resolved(inputs, model, rows)
    features, faults = _features(inputs, model, rows, {feature.name: feature for feature in reused})
    vocabulary = {name: kind_of(feature, inputs.data is not None) for name, feature in features.items()}
    _check_named(inputs, features, faults)
    if inputs.written is not None:
        inputs.written.check(vocabulary)
    _check_read(model, inputs, features)

    ground = [rules.ground(vocabulary) for rules in inputs.rules]
    sums = [
        groups.constant_sum_constraint(d, features) for d in inputs.declarations if d.kind == "constant_sum"
    ]
    one_hot = [d for d in inputs.declarations if d.kind == "one_hot"]
    switches = [effect for group in one_hot for effect in groups.one_hot_effects(group, features)]
    ground.append(GroundRules(effects=tuple(switches), constraints=tuple(sums)))
    joined = GroundRules(*(sum((getattr(g, f.name) for g in ground), ()) for f in fields(GroundRules)))
    joined = with_special_codes(joined, features)
    texts = in_words(model, inputs.written), "\n\n".join(map(listing, inputs.rules))
    model, joined = _in_short_floats(model, joined, features)
    causal = CausalModel(list(features.values()), joined, inputs.cost)
    if isinstance(model.form, Scores):
        model = replace(model, form=_on_features(model.form, features, inputs.data, rows))
    if model.form is not None and inputs.trust.lost_because:
        columns = model.columns or tuple(model.form.features)
        model = replace(model, form=None, columns=columns, opaque_because=inputs.trust.lost_because)
    bound = BoundModel(causal, model, inputs.data, texts, inputs.trust)
    for position in bound.relevant:
        if causal.names[position] in faults:
            raise faults[causal.names[position]]
    return bound


def _in_short_floats(
    model: Model, rules: GroundRules, features: Mapping[str, Feature]
) -> tuple[Model, GroundRules]:
    rounded = {name: dtype for name, dtype in model.types.short_floats.items() if name not in model.widens_to}
    if not rounded:
        return model, rules
    restate = partial(as_in_pandas, features=features, dtypes=rounded)
    if isinstance(model.form, DecisionList):
        decisions = with_tests_replaced(model.form.decisions, restate)
        model = replace(model, form=replace(model.form, decisions=decisions))
    return model, GroundRules(*(with_tests_replaced(getattr(rules, f.name), restate) for f in fields(rules)))


def _on_features(
    form: Scores, features: Mapping[str, Feature], data: pd.DataFrame | None, rows: RowFacts
) -> Scores:
    """The form with the noise that these features' values can bring, and without slopes on categories."""
    if form.rounding:
        spans = {}
        for name in form.slopes:
            (low, high), size = _usual_span(features[name], data), rows.magnitudes.get(name)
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


def _resolved(inputs: BindingInputs, model: Model, rows: RowFacts) -> Model:
    """Without data, the spellings in FOLD's Prolog are matched to the rows."""
    if inputs.written is None or inputs.data is not None:
        return model
    values = {name: (*seen, *rows.new_categories.get(name, ())) for name, seen in rows.values.items()}
    for declaration in inputs.declarations:
        if declaration.kind in ("categories", "ordered") and declaration.feature in values:
            values[declaration.feature] += declaration.arguments
    form = inputs.written.resolved(values).form
    return replace(model, form=form, classes=tuple(form.labels))


def _features(
    inputs: BindingInputs, model: Model, rows: RowFacts, reused: Mapping[str, Feature]
) -> tuple[dict[str, Feature], dict[str, C3GError]]:
    """Also what is wrong with each column that cannot be read, which matters only if something reads it."""
    declared: dict[str, list[Declaration]] = defaultdict(list)
    for declaration in inputs.declarations:
        declared[declaration.feature].append(declaration)
    constants, data = _constants(inputs, model), inputs.data
    known = {} if isinstance(model.form, DecisionList) else model.categories
    one_hot = [d.feature for d in inputs.declarations if d.kind == "one_hot"]
    features, faults = {}, {}
    for name in dict.fromkeys([*(rows.values if data is None else data.columns), *one_hot]):
        evidence = Evidence(
            name,
            None if data is None else data.get(name),
            tuple(declared[name]),
            tuple(constants[name]),
            known.get(name),
            rows.values.get(name, ()),
            rows.new_categories.get(name, ()),
        )
        try:
            is_same = name in reused and name not in rows.new_categories
            feature = reused[name] if is_same else describe(evidence, inputs.cost)
        except C3GError as fault:
            feature, faults[name] = Feature(name).without_actions(NO_DOMAIN), fault
        features[name] = replace(feature, label=inputs.labels.get(name), widens_to=model.widens_to.get(name))
    return features, faults


def _constants(inputs: BindingInputs, model: Model) -> dict[str, list[Any]]:
    constants: dict[str, list[Any]] = defaultdict(list)
    for rules in inputs.rules:
        for name, values in rules.constants.items():
            constants[name].extend(values)
    if isinstance(model.form, DecisionList):
        for test in walk(decision.body for decision in model.form.decisions):
            if isinstance(test, Compare):
                constants[test.feature].append(test.value)
    elif model.form is not None and inputs.data is not None:
        for name in set(model.form.features) - set(model.categories):
            constants[name].append(0)  # trees and slopes read it as a number
    return constants


def kind_of(feature: Feature, has_data: bool) -> Kind:
    if feature.categories is None:
        return Kind()
    closed = has_data or bool(feature.declared("categories", "ordered", "one_hot"))
    return Kind(feature.categories, feature.categories[: feature.levels], closed)


def _check_named(inputs: BindingInputs, known: Mapping[str, Feature], faults: Mapping[str, C3GError]) -> None:
    for name in inputs.named() if faults else ():
        if name in faults:
            raise faults[name]
    for keyword in inputs.keywords:
        name = keyword.feature
        if name not in known:
            raise C3GError(
                f"`{keyword.source}` names {name!r}, which is no column.{did_you_mean(name, known)}"
            )
        if keyword.kind == "range" and known[name].categories is not None:
            raise C3GError(f"`{keyword.source}` gives numbers for {name!r}, which holds categories.")


def _check_read(model: Model, inputs: BindingInputs, known: Mapping[str, Feature]) -> None:
    place = "the row" if inputs.data is None else "`data`"
    for name in model.columns or (model.form.features if model.form else ()):
        if name not in known:
            raise C3GError(
                f"The model reads the column {name!r}, which {place} lacks.{did_you_mean(name, known)}"
            )


def check_domains(bound: BoundModel, features: Sequence[Feature]) -> None:
    """A feature that the model reads and that can be acted on needs values to choose among."""
    for feature in (features[position] for position in bound.read if not features[position].actionable):
        if [declaration.source for declaration in feature.declared("immutable", "indirect")] == [NO_DOMAIN]:
            domain = "range" if feature.categories is None else "categories"
            raise C3GError(
                f"Nothing says which values {feature.name!r} can take. Pass `data`, "
                f"declare its {domain}(...), or make it immutable."
            )
