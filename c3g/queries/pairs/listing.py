"""Without a row: which regions are refused, which are accepted, and what changes between them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations, permutations
from typing import Any, NamedTuple

import numpy as np

from c3g.causal import grid
from c3g.causal.feature import Feature
from c3g.causal.model import CausalModel
from c3g.causal.transition import Transition, moves, plus, starts_consistent, value_of
from c3g.errors import C3GError
from c3g.language.formulas import TRUE, Changed, Compare, Formula, Operator, Relation, Sum, Term, walk
from c3g.language.ground import Decision, Source
from c3g.language.logic import all_of, any_of, negated
from c3g.language.substitution import beforehand
from c3g.models import scoring
from c3g.models.forms import NO_LABEL, DecisionList, Model
from c3g.models.targets import OWN_LABEL, Between, Labels, Probability, Target
from c3g.queries.pairs.cells import PairCells
from c3g.queries.pairs.search import CellRegion, PairSearch
from c3g.results.pairs import Pair, Pairs
from c3g.solve.query import Query

NO_BOXES = (
    "`pairs` answers in intervals and sets, which cannot hold {}. Ask `counterfactual` or `audit` instead."
)


class OutcomePair(NamedTuple):
    outcome: Any
    new_outcome: Any
    formula: Formula  # that two states make such a pair


def pairs(
    query: Query,
    fixed: Sequence[int] = (),
    changed: Sequence[int] = (),
    up: Sequence[int] = (),
    down: Sequence[int] = (),
) -> Pairs:
    """Without a target, a pair is any two outcomes that differ."""
    query.model.need_form("pairs")
    causal = query.causal
    form, target = _as_rules(query.model.imported, query.target)
    if query.breakpoints.linked or query.breakpoints.curved:
        raise C3GError(NO_BOXES.format("shifts, or arithmetic across features"))
    _check_moves(causal, {"fixed": fixed, "changed": changed, "up": up, "down": down})
    positions = sorted({*query.relevant, *changed, *up, *down})
    features = causal.features

    transition, landings = GridTransition(causal), {p: _landings(causal, p) for p in positions}
    rules = [starts_consistent(causal), transition.constraints()]
    for p in positions:
        off_step = [v for v in landings[p] if grid.round_down(v, features[p].step) != v]
        rules.append(
            transition.of_feature(p, negated(any_of(Compare(features[p].name, "=", v) for v in off_step)))
        )
    rules += [negated(Changed(features[p].name)) for p in fixed if p in positions]
    rules += [Changed(features[p].name) for p in changed]
    rules += [*(moves(features[p], ">") for p in up), *(moves(features[p], "<") for p in down)]

    having = {label: form.gives([label == each for each in form.labels]) for label in form.labels}
    wanted = dict(zip(form.labels, target.accepts(form.labels), strict=True))
    cases = [
        OutcomePair(old, new, all_of([*rules, beforehand(having[old]), having[new]]))
        for old, new in permutations(form.labels, 2)
        if (new != NO_LABEL if target is OWN_LABEL else wanted[new] and not wanted[old])
    ]
    tests = _tests_by_feature([case.formula for case in cases])
    cells = {
        features[p].name: PairCells(features[p], tests[features[p].name], landings[p]) for p in positions
    }
    return Pairs(partial(_listing, cells, cases))


class GridTransition(Transition):
    """For states that lie on the steps, so that nothing needs rounding."""

    def landing(self, feature: Feature, op: Operator, bound: Sum, parts: list[Formula]) -> Sum:
        return plus(Sum(bound.terms), super().landing(feature, op, Sum((), bound.constant), parts))


def _listing(cells: dict[str, PairCells], cases: list[OutcomePair]) -> Iterator[Pair]:
    search = PairSearch(cells, [case.formula for case in cases])
    for changes in range(1, len(cells) + 1):
        for case in cases:
            for region in search.regions(case.formula, changes):
                yield _pair(cells, region, case)


def _pair(cells: dict[str, PairCells], region: CellRegion, case: OutcomePair) -> Pair:
    refused, accepted, changed, by = {}, {}, [], {}
    for name, chosen in region.items():
        moved = cells[name].still not in chosen["move"]
        if moved or len(chosen["was"]) < len(cells[name].cells["was"]):
            refused[name], accepted[name], limits = cells[name].described(chosen)
            changed += [name] * moved
            if limits:
                by[name] = limits
    return Pair(refused, accepted, tuple(changed), by, case.outcome, case.new_outcome)


def _landings(causal: CausalModel, position: int) -> list[float]:
    """The fixed numbers that effects can leave the feature at."""
    feature, found = causal.features[position], []
    for effect in causal.effects.get(position, ()) if feature.categories is None else ():
        assert isinstance(effect.bound, Sum)
        strict = effect.op in ("<", ">")
        bound = (
            GridTransition(causal).landing(feature, effect.op, effect.bound, []) if strict else effect.bound
        )
        if not bound.terms:
            found.append(bound.constant)
        elif bound.terms != value_of(feature.name, was=True).terms:
            raise C3GError(NO_BOXES.format(f"the arithmetic at {effect.source}"))
        elif grid.round_down(bound.constant, feature.step) != bound.constant:
            raise C3GError(NO_BOXES.format(f"the move by part of a step at {effect.source}"))
    return found


def _tests_by_feature(formulas: list[Formula]) -> dict[str, list[Compare | Relation]]:
    tests: dict[str, list[Compare | Relation]] = defaultdict(list)
    for test in walk(formulas):
        if isinstance(test, Compare):
            tests[test.feature].append(test)
        elif isinstance(test, Relation):
            first, *rest = test.sum.terms
            if rest != [Term(-first.coefficient, first.feature, not first.was)]:
                names = " and ".join(dict.fromkeys(term.feature for term in test.sum.terms))
                raise C3GError(NO_BOXES.format(f"the arithmetic on {names}"))
            tests[first.feature].append(test)
    return tests


def _check_moves(causal: CausalModel, named: dict[str, Sequence[int]]) -> None:
    for one, other in combinations(named, 2):
        if one != "changed" and (both := set(named[one]) & set(named[other])):
            raise C3GError(f"{causal.names[min(both)]!r} is in both `{one}` and `{other}`. Keep one.")
    for feature in (causal.features[position] for position in (*named["up"], *named["down"])):
        if feature.unordered:
            raise C3GError(
                f"{feature.name!r} has no order to go `up` or `down`. Put it in `changed`, "
                f"or declare ordered({feature.name}, ...)."
            )


def _as_rules(model: Model, target: Target) -> tuple[DecisionList, Target]:
    """A single tree is a list of rules, one for each outcome."""
    form = model.form
    if isinstance(form, DecisionList) and not isinstance(target, Probability):
        return form, target
    if form is None or isinstance(form, DecisionList):
        raise C3GError("This model gives no probabilities. Give a label as `target`.")
    if len(form.trees) != 1 or form.slopes:
        raise C3GError(
            "`pairs` takes a rule model or a single decision tree. Ask `counterfactual` or `audit` instead."
        )
    (tree,) = form.trees
    scores = form.intercept + tree.value
    outcomes = scoring.predictions(form, scores, model.regressor)
    if isinstance(target, Probability):
        if (chances := scoring.probabilities(form, scores)) is None or model.classes is None:
            raise C3GError("This model gives no probabilities. Give a label as `target`.")
        outcomes = chances[:, model.classes.index(target.label)]
    if isinstance(target, Between | Probability):
        labels = np.where(target.accepts(outcomes), str(target), f"not {target}").tolist()
        target = Labels((str(target),))
    else:
        labels = [(model.classes or ())[outcome] for outcome in outcomes]
    paths: dict[int, Formula] = {0: TRUE}
    leaves = defaultdict(list)
    for node, split in enumerate(tree.split.tolist()):
        if split < 0:
            leaves[labels[node]].append(paths[node])
        else:
            paths[tree.yes[node]] = all_of([paths[node], form.splits[split]])
            paths[tree.no[node]] = all_of([paths[node], negated(form.splits[split])])
    *listed, otherwise = leaves
    decisions = tuple(Decision(label, any_of(leaves[label]), Source("the tree")) for label in listed)
    return DecisionList(decisions, otherwise), target
