"""The two causal models in which an audit looks for a witness: under the rules, and with them set aside.

A rule such as "husbands are male" can hide that the model treats women otherwise. So where no admissible
change alters the outcome, the question is asked again without the rules.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from c3g.causal.domains import extent, finest_step
from c3g.causal.feature import Feature
from c3g.causal.intervention import Intervention
from c3g.causal.model import CausalModel
from c3g.causal.special import off_the_codes
from c3g.errors import C3GError
from c3g.language.ground import GroundRules, Source
from c3g.queries.relaxation import fillable
from c3g.results.audit import Witness
from c3g.results.changes import Change, changes_of
from c3g.solve.bound_model import BoundModel
from c3g.solve.memo import memoized

NOT_AUDITED = Source("not audited")


class Scope(NamedTuple):
    """The model, with actions on the audited features alone."""

    status: Literal["changes", "forbidden"]  # that a witness here earns
    model: BoundModel
    ruled: CausalModel  # the same under all the rules

    def witnesses(
        self,
        before: np.ndarray,
        actions: np.ndarray,
        outcomes: Sequence[object],
        new_outcomes: Sequence[object],
    ) -> list[Witness]:
        done = Intervention(self.model.causal, before, actions)
        ruled = done if self.status == "changes" else Intervention(self.ruled, before, actions)
        # Rows differ mostly in what the witness leaves alone, so each distinct change is described once.
        moved = np.flatnonzero((done.changed | done.direct).any(axis=0))
        stages = np.hstack([stage[:, moved] for stage in (done.before, done.settled, done.after)])
        described: dict[bytes, tuple[Change, ...]] = {}
        found = []
        for row, (outcome, new_outcome) in enumerate(zip(outcomes, new_outcomes, strict=True)):
            key = stages[row].tobytes()
            if key not in described:
                described[key] = tuple(changes_of(done, row))
            broken = () if ruled.admissible[row] else tuple(ruled.broken(row))
            found.append(Witness(described[key], outcome, new_outcome, broken))
        return found


@memoized
def scopes(model: BoundModel, names: tuple[str, ...]) -> tuple[Scope, Scope]:
    causal = model.causal
    _check(causal, names)
    features = [
        _audited(f, causal) if f.name in names else f.without_actions(NOT_AUDITED) for f in causal.features
    ]
    ruled = model.under(features, causal.rules)

    # Effects still follow the change, but none holds an audited feature in place.
    effects = tuple(effect for effect in causal.rules.effects if effect.feature not in names)
    free = [
        replace(feature, declarations=(*feature.declarations, fillable(feature)))
        if feature.name in names
        else feature.lifting(*feature.declared("immutable", "increasing", "decreasing", "range"))
        for feature in features
    ]
    unruled = model.under(free, GroundRules(effects, causal.rules.shifts, off_the_codes(free)))
    return Scope("changes", ruled, ruled.causal), Scope("forbidden", unruled, ruled.causal)


def _audited(feature: Feature, causal: CausalModel) -> Feature:
    """An audit compares people, so limits on what one person can do are lifted. Effects keep their steps."""
    freed = feature.lifting(*feature.declared("immutable", "indirect", "increasing", "decreasing"))
    if feature.categories is None and causal.index[feature.name] not in causal.affected:
        return replace(freed, step=finest_step(feature))
    return freed


def _check(causal: CausalModel, names: Sequence[str]) -> None:
    if not names:
        raise C3GError("`features` is empty. Name at least one column to audit.")
    for name in names:
        for group in causal.one_hot_groups:
            if name in group.arguments:
                raise C3GError(f"{name!r} is one column of a one-hot group. Audit {group.feature!r} instead.")
        extent(causal[name])  # raises where nothing says which values it takes
