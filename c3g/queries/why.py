"""The reasons for an outcome.

For trees and linear models they are an abductive explanation: a minimal set of the state's values that forces
the outcome, whatever the others are.
"""

from __future__ import annotations

from typing import Any, Protocol

import numpy as np

from c3g.models.forms import DecisionList, Scores
from c3g.models.targets import Labels, Target, opposites
from c3g.queries.relaxation import model_alone
from c3g.render.rule_reasons import rule_reasons
from c3g.render.sentences import subject_of, wanted
from c3g.results.reasons import Reason, Reasons
from c3g.results.wording import Wording, capital
from c3g.solve.batch import Batch
from c3g.solve.bound_model import BoundModel
from c3g.solve.budget import Budget
from c3g.solve.linear_reachability import LinearReachability
from c3g.solve.memo import memoized


class Reachability(Protocol):
    def can_reach(self, state: np.ndarray, free: np.ndarray, budget: Budget) -> tuple[bool | None, float]:
        """Whether the `free` features can give the target, or None; and a bound on the margin to spare."""


def why(batch: Batch) -> Reasons:
    batch.model.need_form("why")
    query = batch.first_query
    return reasons(batch.model, batch.before[0], batch.outcome.tolist()[0], query.target, query.budget())


def reasons(model: BoundModel, state: np.ndarray, outcome: Any, target: Target, budget: Budget) -> Reasons:
    """Why the state, which has `outcome`, meets the target, or fails to."""
    if isinstance(model.form, DecisionList):
        return rule_reasons(model.causal, model.form, state)
    if isinstance(target, Labels) and target.others:
        target = Labels((outcome,))
    meets = bool(target.accepts([outcome])[0])
    held, minimal = _abductive(model, state, opposites(target) if meets else [target], budget)

    features = [(model.causal.features[position], state[position]) for position in held]
    claim = f"{capital(subject_of(target))} is {'' if meets else 'not '}{wanted(target)}"
    extent = "for these values, with the others" if held else "with the values"
    values = {feature.name: feature.decode(value) for feature, value in features}
    wording = Wording.of(model.causal)
    parts = tuple(
        Reason(f"{wording.name(n)} is {wording.roughly(n, v)}", feature=n) for n, v in values.items()
    )
    return Reasons(outcome, f"{claim} {extent} anywhere in their ranges", parts, values, minimal)


def _abductive(
    model: BoundModel, state: np.ndarray, others: list[Target], budget: Budget
) -> tuple[list[int], bool]:
    """The positions that are held, and whether each is proved to be needed.

    Frees one value after another, and holds it again where the outcome could then be one of the `others`.
    """
    searches = [_reachability(model, other) for other in others]

    def can_flip(free: np.ndarray, budget: Budget) -> tuple[bool | None, float]:
        verdict: bool | None = False
        margin = -np.inf
        for search in searches:
            reached, own_margin = search.can_reach(state, free, budget)
            if reached:
                return True, own_margin
            verdict, margin = None if reached is None else verdict, max(margin, own_margin)
        return verdict, margin

    # The weakest values go first, which keeps the reasons short. One that flips the outcome alone must stay.
    strengths = {}
    for position in model.read:
        if not _is_unbounded(model, position):
            flips, margin = can_flip(np.arange(len(state)) == position, budget)
            if not flips:
                strengths[position] = margin

    free, minimal = np.zeros(len(state), bool), True
    for done, position in enumerate(sorted(strengths, key=strengths.__getitem__)):
        free[position] = True
        flips, _ = can_flip(free, budget.share(1 / min(3, len(strengths) - done)))
        free[position] = flips is False
        minimal &= flips is not None
    return [position for position in model.read if not free[position]], minimal


@memoized
def _reachability(model: BoundModel, target: Target) -> Reachability:
    if model.is_ensemble:
        from c3g.solve.trees.reachability import TreeReachability  # only tree ensembles pay for loading numba

        return TreeReachability(model_alone(model), target)
    return LinearReachability(model_alone(model), target)


def _is_unbounded(model: BoundModel, position: int) -> bool:
    """A slope on a number without any bounds can give any score."""
    feature = model.causal.features[position]
    return isinstance(model.form, Scores) and feature.name in model.form.slopes and feature.known_span is None
