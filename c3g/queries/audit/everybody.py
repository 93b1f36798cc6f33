"""The audit of everybody: a witness among the data's rows, or else a search of the twin network."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from c3g.causal import grid
from c3g.causal.intervention import Intervention
from c3g.causal.model import CausalModel
from c3g.causal.transition import starts_consistent
from c3g.errors import C3GError
from c3g.language.ground import GroundRules
from c3g.language.order import is_linear
from c3g.models.forms import Scores
from c3g.models.targets import OWN_LABEL, Target
from c3g.queries.audit.scopes import Scope, scopes
from c3g.queries.audit.twin_network import TwinNetwork
from c3g.queries.audit.twin_queries import twin_queries
from c3g.results.audit import ModelAudit
from c3g.solve import verify
from c3g.solve.budget import Budget
from c3g.solve.portfolio import solve
from c3g.solve.query import Query, as_matrix

STATES_AT_ONCE = 1024
MOST_VALUES = 16  # of one feature, that are tried on each of the data's rows
WORK_PER_TREE = 3e-7  # of scoring one state
FIRST_TRY = 0.25  # work for each twin query at first: any witness will do, so none is polished for long


class _Candidate(NamedTuple):
    person: np.ndarray  # (1, features)
    actions: np.ndarray


def audit_everybody(query: Query, names: tuple[str, ...]) -> ModelAudit:
    query.model.need_form("audit")
    if not query.model.is_exact_for(query.target):
        raise C3GError(
            "Without `frame`, this model cannot be audited for a Probability. Give a label as `target`."
        )
    budget, audited = query.budget(), [query.causal.index[name] for name in names]
    for scope in scopes(query.model, names):
        if scope.model.causal.downstream(audited).isdisjoint(query.model.read):
            continue
        for candidate in _among_the_data(query, scope, audited, budget.share(1 / 2)):
            if audit := _confirmed(query, scope, names, candidate):
                return audit
        proved = True
        for candidate_or_doubt in _among_twins(query, scope, audited, budget):
            if candidate_or_doubt and (audit := _confirmed(query, scope, names, candidate_or_doubt)):
                return audit
            proved = False
        if not proved:
            return ModelAudit(names, "unknown")
    return ModelAudit(names, "safe")


def _among_the_data(query: Query, scope: Scope, audited: list[int], budget: Budget) -> Iterator[_Candidate]:
    """Tries some values of one audited feature at a time, on the data's rows."""
    model, causal = query.model, query.causal
    people = model.sample[_is_audited(causal, model.sample, [*model.relevant, *audited])]
    people = np.where(np.isnan(people), [feature.typical for feature in causal.features], people)
    tried = [{p: value} for p in audited for value in _values_to_try(scope.model.causal, p, people[:, p])]
    if not tried:
        return
    actions, size = as_matrix(tried, len(causal.features)), max(1, STATES_AT_ONCE // len(tried))
    trees = len(model.form.trees) if isinstance(model.form, Scores) else 0
    for start in range(0, len(people), size):
        if budget.exhausted:
            return
        some = people[start : start + size]
        before, taken = np.repeat(some, len(actions), axis=0), np.tile(actions, (len(some), 1))
        budget.spend(len(before) * (trees + 10) * WORK_PER_TREE)
        done = Intervention(scope.model.causal, before, taken)
        trials = np.flatnonzero(done.admissible & done.direct.any(axis=1))
        outcomes = model.outcomes(np.vstack([some, done.after[trials]]), query.target)
        trials = trials[_differ(query.target, outcomes[trials // len(actions)], outcomes[len(some) :])]
        if len(trials):
            least = [trials[done.cost[trials].argmin()]]
            yield _Candidate(before[least], taken[least])


def _values_to_try(causal: CausalModel, position: int, held: np.ndarray) -> list[float]:
    feature = causal.features[position]
    if feature.categories is not None:
        return list(feature.choices[:MOST_VALUES])
    if not len(held):
        return []
    quantiles = np.quantile(held, np.linspace(0, 1, MOST_VALUES))
    return np.unique(grid.round_down(quantiles, feature.step)).tolist()


def _among_twins(
    query: Query, scope: Scope, audited: list[int], budget: Budget
) -> Iterator[_Candidate | None]:
    """Yields None for what it cannot settle. So where it yields nothing, there is no witness."""
    # Leaving nonlinear rules out only adds twins, unless the audited features set one of them off.
    causal = scope.model.causal
    if not all(is_linear(rule) for p in causal.downstream(audited) for rule in causal.rules_on(p)):
        yield None
        return
    positions = sorted({*query.relevant, *audited})
    network = TwinNetwork(_linear_part(causal), _linear_part(query.causal), positions)
    queries = twin_queries(query.model, query.target, network, budget)
    if queries is None:
        yield None
        return
    pending, patience = deque(queries), FIRST_TRY
    while pending and not budget.exhausted:
        twins = pending.popleft()
        start = np.array([feature.typical for feature in twins.features])
        found = solve(twins, start, budget.share(1 / 2 if pending else 1, most_work=patience))
        if found.found:
            first, second = network.people(twins.apply(start, [found.actions]).after)
            actions = np.full(first.shape, np.nan)
            actions[:, audited] = second[:, audited]
            yield _Candidate(first, actions)
        elif not found.proved:
            pending.append(twins)
            patience *= 3
    if pending or not network.exact:
        yield None


def _linear_part(causal: CausalModel) -> CausalModel:
    rules = causal.rules
    effects, shifts = tuple(filter(is_linear, rules.effects)), tuple(filter(is_linear, rules.shifts))
    linear = GroundRules(effects, shifts, tuple(filter(is_linear, rules.constraints)))
    return CausalModel(causal.features, linear, causal.cost)


def _confirmed(
    query: Query, scope: Scope, names: tuple[str, ...], candidate: _Candidate
) -> ModelAudit | None:
    """Only the person and the actions are taken from a search. The user's own model has the last word."""
    (person, actions), causal = candidate, query.causal
    shown = sorted({*query.relevant, *(causal.index[name] for name in names)})
    done = Intervention(scope.model.causal, person, actions)
    if not (done.admissible[0] and _is_audited(causal, person, shown)[0]):
        return None
    record = {
        feature.name: feature.decode(value) for feature, value in zip(causal.features, person[0], strict=True)
    }
    old, new = verify.predict(query.model, query.target, record, person, [person, done.after])
    if not _differ(query.target, old, new)[0]:
        return None
    (witness,) = scope.witnesses(person, actions, old.tolist(), new.tolist())
    shown = [position for position in shown if position not in causal.levers]
    original, state = (
        pd.Series({causal.names[p]: causal.features[p].decode(values[p]) for p in shown}, dtype=object)
        for values in (person[0], done.after[0])
    )
    return ModelAudit(names, scope.status, witness, original, state)


def _is_audited(causal: CausalModel, people: np.ndarray, positions: list[int]) -> np.ndarray:
    """Who meets the rules, and has a value for each of these features."""
    audited = causal.truth(people)(starts_consistent(causal))
    for position in positions:
        audited = audited & ~causal.features[position].blank(people[:, position])
    return audited


def _differ(target: Target, old: np.ndarray, new: np.ndarray) -> np.ndarray:
    return old != new if target is OWN_LABEL else target.accepts(old) != target.accepts(new)
