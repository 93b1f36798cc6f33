"""Which interventions answer a question, by the word of the rules and of the user's own model."""

from __future__ import annotations

import numpy as np

from c3g.causal.intervention import Intervention
from c3g.solve.bound_model import BoundModel
from c3g.solve.query import Query

TIED = 2e-6  # goals that differ by less are equally well met


def answering(problem: BoundModel, question: Query, done: Intervention) -> np.ndarray:
    """The positions of the interventions that are answers."""
    allowed, counts = done.admissible.copy(), done.direct.sum(axis=1)
    if question.max_changes is not None:
        allowed &= counts <= question.max_changes
    if question.aim != "cheapest":
        allowed &= counts > 0
    for earlier in filter(None, question.avoid):
        allowed &= ~done.direct[:, list(earlier)].all(axis=1)
    if question.subject is not None:
        old, new = (s[:, question.subject] * subject_scale(question) for s in (done.before, done.after))
        allowed &= ~np.isnan(new) & ~(new >= old)
    found = np.flatnonzero(allowed)
    return found[problem.reaches(done.after[found], question.target)] if len(found) else found


def goal_values(question: Query, done: Intervention) -> list[np.ndarray]:
    """What the question minimises, the first before the second."""
    if question.subject is None:
        return [-done.cost if question.aim == "costliest" else done.cost]
    return [done.after[:, question.subject] * subject_scale(question), done.cost]


def subject_scale(question: Query) -> float:
    """Turns the subject's value into something to minimise, on which a step stands well out."""
    assert question.subject is not None
    return (-1e-2 if question.aim == "highest" else 1e-2) / question.features[question.subject].step
