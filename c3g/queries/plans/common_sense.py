"""The rules that a plan assumes beside the user's own, as a rule file; and a query under them.

They are declarations and constraints that only take answers away, so they loosen no rule of the user's.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from c3g.causal.feature import Feature
from c3g.causal.schema import Evidence, describe
from c3g.causal.special import with_special_codes
from c3g.language.ground import Declaration
from c3g.language.rules import Rules
from c3g.models.describe import listing
from c3g.models.targets import Target
from c3g.queries.plans.clearance import is_two_sided
from c3g.queries.plans.data_rules import DataRules
from c3g.queries.plans.directions import Directions
from c3g.queries.plans.refits import is_hand_written
from c3g.queries.plans.stability import FEWEST_ROWS
from c3g.results.safety import COMMON_SENSE
from c3g.solve.binding import kind_of
from c3g.solve.bound_model import BoundModel
from c3g.solve.memo import memoized
from c3g.solve.query import Query, Requirement

HEADER = """\
% What a plan assumes beside your own rules, drafted from the model and {rows:,} rows.
% To change it, save and edit this text, add it to `rules=`, and ask for plans with `common_sense=False`."""
SPECIAL = "% Special codes: values that stand apart from a column's amounts. No plan leads to one."
STEPS = "% Round steps and no token moves; or, for a number with few values, only those that occur."
DIRECTIONS = (
    "% Directions: a feature moves only in a way that helps on average, up to a higher tier for a category."
)
BOTH_WAYS = "% The target has two ends, so a feature with a trend may move either way."
INVARIANTS = "% Invariants: what practically no row shows, no plan brings about."
TOO_LITTLE = f"% Nothing is drafted from fewer than {FEWEST_ROWS} rows of data."


def has_enough_data(model: BoundModel) -> bool:
    return len(model.sample) >= FEWEST_ROWS


@memoized
def common_sense(model: BoundModel, target: Target, voters: tuple[BoundModel, ...]) -> Rules:
    """`voters` are refits of a rule model, whose trends count with its own."""
    if not has_enough_data(model):
        return Rules.parse(TOO_LITTLE + "\n", COMMON_SENSE)
    data = _data_rules(model, voters)
    # Somebody meant every rule of a hand-written model, so it has no noise for a plan to keep off.
    directions = [] if is_hand_written(model) else Directions((model, *voters), target, data).lines()
    blocks = [
        HEADER.format(rows=len(model.sample)),
        _block(SPECIAL, data.special()),
        _block(STEPS, data.steps()),
        _block(BOTH_WAYS if is_two_sided(target) else DIRECTIONS, directions),
        _block(INVARIANTS, data.invariants()),
    ]
    return Rules.parse("\n\n".join(filter(None, blocks)) + "\n", COMMON_SENSE)


def under_common_sense(query: Query, voters: tuple[BoundModel, ...]) -> Query:
    drafted = _drafted_model(query.model, query.target, voters)
    others = [Requirement(beside(drafted, model), target) for model, target in query.requirements[1:]]
    features = []
    for usual, asked, new in zip(query.causal.features, query.features, drafted.causal.features, strict=True):
        own = asked.declarations[len(usual.declarations) :]  # such as the bans of `actionable=`
        features.append(
            new
            if asked is usual
            else new.variant(declarations=(*new.declarations, *own), weight=asked.weight)
        )
    requirements = Requirement(drafted, query.target), *others
    return replace(query, requirements=requirements, features=tuple(features))


@memoized
def beside(model: BoundModel, other: BoundModel) -> BoundModel:
    """The other model, in this one's causal model."""
    return BoundModel(model.causal, other.imported, model.data, other.texts, other.trust)


@memoized
def _data_rules(model: BoundModel, voters: tuple[BoundModel, ...]) -> DataRules:
    return DataRules((model, *voters))


@memoized
def _drafted_model(model: BoundModel, target: Target, voters: tuple[BoundModel, ...]) -> BoundModel:
    causal, rules = model.causal, common_sense(model, target, voters)
    features = [
        _declaring(model, feature, [each for each in rules.declarations if each.feature == feature.name])
        for feature in causal.features
    ]
    ground = rules.ground({feature.name: kind_of(feature, has_data=True) for feature in features})
    joined = replace(causal.rules, constraints=(*causal.rules.constraints, *ground.constraints))
    # The user's own codes are in the rules already.
    pairs = zip(causal.features, features, strict=True)
    joined = with_special_codes(
        joined, {new.name: new.lifting(*old.declared("special")) for old, new in pairs}
    )
    drafted = model.under(features, joined)
    drafted.texts = model.texts[0], "\n\n".join(filter(None, [model.texts[1], listing(rules)]))
    return drafted


def _declaring(model: BoundModel, feature: Feature, drafted: list[Declaration]) -> Feature:
    declarations = (*feature.declarations, *drafted)
    if not any(each.kind in ("step", "special") for each in drafted):
        return replace(feature, declarations=declarations)
    assert model.data is not None
    evidence = Evidence(feature.name, model.data[feature.name], declarations)
    return replace(describe(evidence, model.causal.cost), label=feature.label, widens_to=feature.widens_to)


def _block(comment: str, lines: Iterable[str]) -> str:
    lines = list(lines)
    return "\n".join([comment, *lines]) if lines else ""
