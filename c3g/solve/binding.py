"""Joins models, their data and the user's rules into BoundModels."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, partial
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from c3g.causal import groups
from c3g.causal.feature import Cost, Feature
from c3g.causal.levers import check_levers, domain_of, refuse_as_columns
from c3g.causal.model import CausalModel
from c3g.causal.rounding import as_in_pandas, with_tests_replaced
from c3g.causal.schema import NO_DOMAIN, Evidence, describe
from c3g.causal.special import with_special_codes
from c3g.errors import C3GError, did_you_mean
from c3g.language.equations import check_equations
from c3g.language.formulas import Compare, walk
from c3g.language.ground import Declaration, GroundRules, Kind, Source
from c3g.language.rules import Rules
from c3g.models.describe import in_words, listing
from c3g.models.forms import DecisionList, Model, Scores
from c3g.models.importers.dispatch import UserModel
from c3g.models.importers.reference import Reference
from c3g.models.rules.model import RuleModel
from c3g.solve.bound_model import BoundModel, Trust
from c3g.solve.model_constraints import constraints_of
from c3g.solve.noise import on_features

Values: TypeAlias = Mapping[str, tuple[Any, ...]]  # by column


class GivenModel:
    """One of the user's models, and all that is known of it before it meets any rules or rows."""

    def __init__(self, model: Any, reference: Reference) -> None:
        self.imports, self.trust = UserModel(model, reference), Trust()
        self.usual = self.imports.usual  # for the data's dtypes
        self.written = model if isinstance(model, RuleModel) and self.usual.form is not None else None

    @property
    def trusted(self) -> Model:
        """As it is read now, which is as a black box once it has contradicted its form."""
        return _as_trusted(self.usual, self.trust)


@dataclass(frozen=True, eq=False)
class BindingInputs:
    given: tuple[GivenModel, ...]  # the first is the one that is being explained
    data: pd.DataFrame | None
    labels: Mapping[str, Any]  # the data's column labels that are not text, by their names as text
    rules: Sequence[Rules]
    keywords: Sequence[Declaration]
    cost: Cost

    @cached_property
    def declarations(self) -> list[Declaration]:
        stated = [d for each in self.given if each.written for d in each.written.declarations]
        stated += [
            Declaration("special", name, codes, Source(f"the {each.usual.name}'s special codes"))
            for each in self.given
            for name, codes in each.usual.special_codes.items()
        ]
        stated += [*self.keywords, *(d for rules in self.rules for d in rules.declarations)]
        members = [m for group in stated if group.kind == "one_hot" for m in groups.one_hot_members(group)]
        check_levers(stated)
        return stated + members + [domain_of(each) for each in stated if each.kind == "lever"]

    @cached_property
    def levers(self) -> list[Declaration]:
        return [each for each in self.declarations if each.kind == "lever"]

    def named(self) -> list[str]:
        """The columns that the rules and the models speak of."""
        names = [declaration.feature for declaration in self.declarations]
        names += [name for rules in self.rules for name in rules.constants]
        # FOLD's Prolog spells a name in lower case and with underscores, so it may be among those already.
        spelt = {name.lower().replace(" ", "_") for name in names} - set(names)
        read: list[str] = []
        for each in self.given:
            features = each.usual.form.features if each.usual.form else []
            read += each.usual.columns or ()
            read += [name for name in features if not (each.written and name in spelt)]
        return list(dict.fromkeys([*read, *names]))


@dataclass(frozen=True)
class RowFacts:
    """What a BoundModel must know of the rows in hand."""

    values: Values = field(
        default_factory=dict
    )  # without data: the columns, and values that tell their kinds
    new_categories: Values = field(default_factory=dict)
    magnitudes: Mapping[str, float] = field(default_factory=dict)  # of numbers that are unusually large


def bind(
    inputs: BindingInputs, imported: Sequence[Model], rows: RowFacts, reused: Sequence[Feature] = ()
) -> tuple[BoundModel, ...]:
    """The given models on one causal model.

    They are `imported` for the rows' dtypes. The `reused` features need not be described again.
    """
    models = [_resolved(inputs, *pair, rows) for pair in zip(inputs.given, imported, strict=True)]
    refuse_as_columns(inputs.levers, () if inputs.data is None else inputs.data.columns, "`data`")
    features, faults = _features(inputs, models, rows, {feature.name: feature for feature in reused})
    vocabulary = {name: kind_of(feature, inputs.data is not None) for name, feature in features.items()}
    _check_named(inputs, features, faults)
    for given, model in zip(inputs.given, models, strict=True):
        if given.written is not None:
            given.written.check(vocabulary)
        _check_read(model, inputs, features)

    short_floats = models[0].types.short_floats.items()
    rounded = {name: dtype for name, dtype in short_floats if name not in _widenings(models)}
    restate = partial(as_in_pandas, features=features, dtypes=rounded)
    rules = _ground_rules(inputs, models, features, vocabulary)
    if rounded:
        rules = GroundRules(*(with_tests_replaced(getattr(rules, f.name), restate) for f in fields(rules)))
    causal = CausalModel(list(features.values()), rules, inputs.cost)

    bound, rules_text = [], "\n\n".join(map(listing, inputs.rules))
    for given, model in zip(inputs.given, models, strict=True):
        texts, form = (in_words(model, given.written), rules_text), model.form
        if isinstance(form, Scores):
            form = on_features(form, features, inputs.data, rows.magnitudes)
        elif form is not None and rounded:
            form = replace(form, decisions=with_tests_replaced(form.decisions, restate))
        model = _as_trusted(_within_known_categories(replace(model, form=form), features), given.trust)
        bound.append(BoundModel(causal, model, inputs.data, texts, given.trust))
        for position in bound[-1].relevant:
            if causal.names[position] in faults:
                raise faults[causal.names[position]]
    return tuple(bound)


def _ground_rules(
    inputs: BindingInputs,
    models: Sequence[Model],
    features: Mapping[str, Feature],
    vocabulary: Mapping[str, Kind],
) -> GroundRules:
    """Those of the files, those that declarations stand for, and those that come with the models."""
    ground = [rules.ground(vocabulary) for rules in inputs.rules]
    sums = [
        groups.constant_sum_constraint(d, features) for d in inputs.declarations if d.kind == "constant_sum"
    ]
    one_hot = [d for d in inputs.declarations if d.kind == "one_hot"]
    switches = [effect for group in one_hot for effect in groups.one_hot_effects(group, features)]
    ground.append(GroundRules(effects=tuple(switches), constraints=tuple(sums)))
    for given, model in zip(inputs.given, models, strict=True):
        ground.append(GroundRules(constraints=tuple(constraints_of(model, given.written, inputs.data))))
    check_equations(ground)
    joined = GroundRules(*(sum((getattr(g, f.name) for g in ground), ()) for f in fields(GroundRules)))
    return with_special_codes(joined, features)


def _within_known_categories(model: Model, features: Mapping[str, Feature]) -> Model:
    """CatBoost may know a category that the data lacks, and its form cannot tell what it does with it."""
    for name in sorted(model.partly_known):
        for value in sorted(set(features[name].categories or ()) - set(model.categories[name]), key=str):
            because = f"it knows values of column {name!r} that `data` lacks, and {value!r} may be one"
            return replace(model, form=None, opaque_because=because)
    return model


def _as_trusted(model: Model, trust: Trust) -> Model:
    """A model that has contradicted its form is a black box."""
    if model.form is None or not trust.lost_because:
        return model
    columns = model.columns or tuple(model.form.features)
    return replace(model, form=None, columns=columns, opaque_because=trust.lost_because)


def _widenings(models: Sequence[Model]) -> dict[str, np.dtype]:
    """An answer comes back in one dtype. Where the models want different ones, the first has its way."""
    return {name: dtype for model in reversed(models) for name, dtype in model.widens_to.items()}


def _known_categories(models: Sequence[Model]) -> dict[str, tuple[Any, ...]]:
    """For each column that a model reads as categories, those that all such models know."""
    known: dict[str, tuple[Any, ...]] = {}
    for model in models:
        for name, values in model.categories.items():
            known[name] = tuple(filter(set(values).__contains__, known.get(name, values)))
    return known


def _resolved(inputs: BindingInputs, given: GivenModel, model: Model, rows: RowFacts) -> Model:
    """Without data, the spellings in FOLD's Prolog are matched to the rows."""
    if given.written is None or inputs.data is not None:
        return model
    values = {name: (*seen, *rows.new_categories.get(name, ())) for name, seen in rows.values.items()}
    for declaration in inputs.declarations:
        if declaration.kind in ("categories", "ordered") and declaration.feature in values:
            values[declaration.feature] += declaration.arguments
    form = given.written.resolved(values).form
    return replace(model, form=form, classes=tuple(form.labels))


def _features(
    inputs: BindingInputs, models: Sequence[Model], rows: RowFacts, reused: Mapping[str, Feature]
) -> tuple[dict[str, Feature], dict[str, C3GError]]:
    """Also what is wrong with each column that cannot be read, which matters only if something reads it."""
    declared: dict[str, list[Declaration]] = defaultdict(list)
    for declaration in inputs.declarations:
        declared[declaration.feature].append(declaration)
    constants, data = _constants(inputs, models), inputs.data
    known, widens_to = _known_categories(models), _widenings(models)
    added = [d.feature for d in inputs.declarations if d.kind in ("one_hot", "lever")]
    features, faults = {}, {}
    for name in dict.fromkeys([*(rows.values if data is None else data.columns), *added]):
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
        features[name] = replace(feature, label=inputs.labels.get(name), widens_to=widens_to.get(name))
    return features, faults


def _constants(inputs: BindingInputs, models: Sequence[Model]) -> dict[str, list[Any]]:
    constants: dict[str, list[Any]] = defaultdict(list)
    for rules in inputs.rules:
        for name, values in rules.constants.items():
            constants[name].extend(values)
    for model in models:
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
        return Kind(special=feature.special)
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
        if name not in known or known[name].is_lever:
            refuse_as_columns(inputs.levers, [name], "the model")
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
