"""Other ways to an answer that outlasts retraining. Each gives a frame of states for each of its settings.

DiCE and NICE see the model with its cut-off raised by a margin, so that they too can pay for safety.
"""

import numpy as np
from contest import allowed_values, as_states, within_limit
from dice_peer import DicePeer
from nice_peer import NicePeer
from scipy.special import expit, logit
from treecf_peer import Treecf, best_form
from workloads import Workload

import c3g
from c3g.queries.plans.common_sense import INVARIANTS
from c3g.solve.binder import Binder

MARGINS = (0, 1, 2, 3)  # in log-odds
STABILITIES = (0, 0.8, 0.95, 1)
TREECF_SECONDS = 1.0  # for each row and margin; it starts from its heuristic's answer, and keeps its best
PEOPLE_AT_ONCE, MOST_PEOPLE = 25, 200


class WithMargin:
    def __init__(self, model, margin):
        self.model, self.margin = model, margin

    def predict_proba(self, frame):
        chance = expit(logit(self.model.predict_proba(frame)[:, 1]) - self.margin)
        return np.column_stack([1 - chance, chance])


def one_by_one(rows):
    return [rows.iloc[[place]] for place in range(len(rows))]


def dice(case, rows):
    for margin in MARGINS:
        peer, each = (
            DicePeer(WithMargin(case.model, margin), case.train, "random", case.fixed),
            one_by_one(rows),
        )
        yield margin, as_states(each, [within_limit(peer.counterfactual, row) for row in each])


def nice(case, rows):
    """Where nobody who shares a row's fixed values is accepted, it may change those. That is let pass."""
    for margin in MARGINS:
        model, each = WithMargin(case.model, margin), one_by_one(rows)
        if (model.predict_proba(case.train)[:, 1] > 0.5).any():
            peer = NicePeer(model, case.train, case.fixed)
            yield margin, as_states(each, list(map(peer.counterfactual, each)))


def treecf(case, rows):
    """It is held to the directions and ranges of a plan, but not to its steps, invariants or four actions."""
    drafted = c3g.Rules.parse(str(case.explainer().common_sense(1)).partition(INVARIANTS)[0])
    causal = Binder(case.model, case.train, [drafted], [], "l1").bound_model.causal
    data = case.train.astype(dict.fromkeys(case.train.select_dtypes(exclude="number"), "category"))
    free, each, ready = data.columns.drop(case.fixed), one_by_one(rows), []
    for row in each:
        limits = allowed_values(causal, row, free)
        still = [name for name in free if len(set(limits[name])) == 1]
        # A row may lie outside the data's range, where a fixed value must be allowed to stay.
        limits |= allowed_values(causal, row, case.fixed)
        peer = Treecf(Workload(case.model, data, (*case.fixed, *still), None), limits=limits)
        peer.aim(MARGINS[1])
        ready.append((peer, peer.encode(row)[0]))
    form = best_form(ready[:2], TREECF_SECONDS) | {"warm_start": True}
    for margin in MARGINS:
        states = []
        for peer, encoded in ready:
            peer.aim(margin)
            states.append(peer.decode(peer.exact(encoded, TREECF_SECONDS, form).state))
        yield margin, as_states(each, states)


def nearest_person(case, rows):
    """The row takes all that is not fixed from the nearest person with whom it is accepted, and stable."""
    explainer, each = case.explainer(), one_by_one(rows)
    found = [_stable_copies(case, explainer, row) for row in each]
    for stability in STABILITIES:
        yield stability, as_states(each, [copies.get(stability) for copies in found])


def _stable_copies(case, explainer, row):
    people = case.train.reset_index(drop=True).assign(**row[case.fixed].iloc[0])
    people = people[case.model.predict(people) == 1]
    numbers, own = case.train.select_dtypes("number"), row.iloc[0]
    moves = (people[numbers.columns] - own[numbers.columns].astype(float)).abs() / (
        numbers.max() - numbers.min()
    )
    words = people.columns.drop(numbers.columns)
    distance = moves.sum(axis=1) + (people[words] != own[words]).sum(axis=1)
    people, found = people.loc[distance.nsmallest(MOST_PEOPLE).index], {}
    for start in range(0, len(people), PEOPLE_AT_ONCE):
        some = people.iloc[start : start + PEOPLE_AT_ONCE]
        stable = explainer.evaluate(some, some, 1).stability
        for stability in STABILITIES:
            if (stable >= stability).any():
                found.setdefault(stability, some[stable >= stability].head(1))
        if len(found) == len(STABILITIES):
            break
    return found


PEERS = {"treecf": treecf, "DiCE random": dice, "NICE": nice, "nearest person": nearest_person}
