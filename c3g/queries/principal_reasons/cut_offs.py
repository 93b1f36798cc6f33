"""The cut-off that a row misses, the score that it is a cut-off on, and the people who only just passed."""

from __future__ import annotations

from collections.abc import Iterator
from math import inf
from typing import NamedTuple

import numpy as np

from c3g.errors import C3GError
from c3g.models.forms import Scores
from c3g.models.targets import Between, Labels, Target
from c3g.queries.plans.clearance import level
from c3g.solve.bound_model import BoundModel
from c3g.solve.heuristic.oracle import filled
from c3g.solve.memo import memoized

# "Just accepted" are this share of the accepted people, within these counts.
NEAREST_SHARE, FEWEST_PEOPLE, MOST_PEOPLE = 0.2, 10, 100


class CutOff(NamedTuple):
    """The score is a weighted sum of the model's outputs, and a higher one is better."""

    target: Target
    weights: tuple[float, ...]
    threshold: float = -inf  # where the target can be met in several ways: the score that meets it this way


def has_readable_scores(model: BoundModel, target: Target) -> bool:
    """Whether the target's cut-offs are on weighted sums of the form's scores."""
    return isinstance(model.form, Scores) and model.is_exact_for(target) and not model.averages_curves


def missed_cut_offs(
    model: BoundModel, states: np.ndarray, target: Target
) -> Iterator[tuple[np.ndarray, CutOff]]:
    """Groups refused states by the cut-off that each is furthest from.

    Among several classes, that lies between the state's own class and the wanted class that it is nearest to.
    """
    if has_readable_scores(model, target):
        cut_offs, chosen = _by_clauses(model, states, target)
    else:
        cut_offs, chosen = [CutOff(target, (1.0,)), CutOff(target, (-1.0,))], np.zeros(len(states), int)
        if not isinstance(target, Labels):
            chosen[
                model.outcomes(states, target)
                > (target.hi if isinstance(target, Between) else target.at_most)
            ] = 1
    for number in np.unique(chosen).tolist():
        yield np.flatnonzero(chosen == number), cut_offs[number]


def score(model: BoundModel, cut_off: CutOff, states: np.ndarray) -> np.ndarray:
    """A model that gives only labels scores 1 where it accepts, and else 0."""
    target = cut_off.target
    if has_readable_scores(model, target):
        return model.scores(states) @ cut_off.weights
    if not isinstance(target, Labels):
        return cut_off.weights[0] * level(model, states, target)
    return (
        model.reaches(states, target) * 1.0
        if gives_only_labels(model, target)
        else model.leads(states, target)
    )


@memoized
def accepted_people(model: BoundModel, target: Target) -> np.ndarray:
    """The rows of the data's sample that have the target, as states."""
    people = model.sample if model.form is not None or not len(model.sample) else filled(model.sample)
    return people[model.reaches(people, target)] if len(people) else people


def check_somebody_is_accepted(model: BoundModel, target: Target) -> None:
    if not len(accepted_people(model, target)):
        lack = f"no row of `data` has the target, {target}" if len(model.sample) else "there is no `data`"
        raise C3GError(f"Principal reasons compare a row with people who were accepted, but {lack}.")


@memoized
def just_accepted(model: BoundModel, cut_off: CutOff) -> np.ndarray:
    """The accepted people who are nearest to the cut-off. Where all score alike, any of them will do."""
    people = accepted_people(model, cut_off.target)
    scores = score(model, cut_off, people)
    passes = scores >= cut_off.threshold
    if passes.any():
        people, scores = people[passes], scores[passes]
    count = (
        np.clip(NEAREST_SHARE * len(people), FEWEST_PEOPLE, MOST_PEOPLE) if np.ptp(scores) else MOST_PEOPLE
    )
    return people[np.argsort(scores, kind="stable")[: int(count)]]


@memoized
def gives_only_labels(model: BoundModel, target: Target) -> bool:
    somebody = accepted_people(model, target)[:1]
    return isinstance(target, Labels) and bool(np.isnan(model.leads(somebody, target)).all())


def _by_clauses(model: BoundModel, states: np.ndarray, target: Target) -> tuple[list[CutOff], np.ndarray]:
    """A cut-off for each sum in the target's clauses, and for each state the one that decides."""
    scores, cut_offs, margins, deciding = model.scores(states), list[CutOff](), [], []
    for clause in model.clauses(target):
        sums = scores @ clause.weights.T
        deciding.append(len(cut_offs) + (-sums if clause.combine == "softmin" else sums).argmax(axis=1))
        margins.append(clause.value(scores) - clause.necessary)
        cut_offs += [CutOff(target, tuple(weights), clause.necessary) for weights in clause.weights.tolist()]
    return cut_offs, np.array(deciding)[np.argmin(margins, axis=0), np.arange(len(states))]
