"""The same question with wider and wider margins."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from c3g.causal import grid
from c3g.models.forms import DecisionList, Scores
from c3g.models.targets import Between, Labels, Target
from c3g.queries.plans.clearance import peoples_clearance, widest_margin, with_margin
from c3g.queries.plans.common_sense import has_enough_data
from c3g.queries.plans.refits import voters
from c3g.queries.plans.stability import scales
from c3g.queries.plans.stricter_rules import enough_accept
from c3g.solve.bound_model import BoundModel
from c3g.solve.domains import number_domain
from c3g.solve.memo import memoized
from c3g.solve.query import UNKNOWN, Actions, Query, Requirement, Solution

MARGINS = 24
SAFEST_PEOPLE = 0.98  # the widest margin is the clearance at this quantile of the data,
LEAST_SPREADS = 1.5  # or this many standard deviations of it, if that is more
CROWDING = 1.4  # the narrow margins are closer together
# Without data, the widest margin in log-odds, in a forest's votes, and as a share of a regressor's target.
LOG_ODDS, VOTES, SHARE_OF_TARGET = 4.0, 0.45, 0.5
DEVIATIONS = (0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 4.0)  # of the jitter, by which thresholds are cleared
VOTE_SHARES = (0.5, 0.65, 0.8, 0.85, 0.9, 0.95, 1.0)


class Margins(NamedTuple):
    queries: list[Query]  # the narrowest margin first
    widths: list[float]  # the clearance that each asks for; empty for rules, which have no scores


def margins_for(query: Query, refits: tuple[BoundModel, ...]) -> Margins:
    """A model with scores must clear the target by more and more, and rules must hold with room to spare.

    A black box without scores can be given no margin.
    """
    model, target = query.model, query.target
    stricter, widths = _stricter(model, target, voters(model, refits))
    queries = [replace(query, requirements=(*each, *query.requirements[1:])) for each in stricter]
    return Margins(queries, widths)


def carried_further(query: Query, row: np.ndarray, actions: Actions, deviations: float) -> Solution:
    """The same actions, with each number taken further by so many deviations of the jitter, if that works."""
    further = dict(actions)
    for position, new in actions.items():
        feature, scale, old = query.features[position], scales(query.model).get(position), row[position]
        if feature.categories is None and scale is not None and not feature.blank(old):
            sign, (low, high) = np.sign(new - old), number_domain(feature, old)
            value = grid.multiple(np.rint(scale.moved(new, sign * deviations) / feature.step), feature.step)
            further[position] = float(np.clip(value, new, high) if sign > 0 else np.clip(value, low, new))
    return Solution("feasible", further) if query.accepts(query.apply(row, [further]))[0] else UNKNOWN


@memoized
def _stricter(
    model: BoundModel, target: Target, refits: tuple[BoundModel, ...]
) -> tuple[list[tuple[Requirement, ...]], list[float]]:
    """For each margin, what takes the place of the model's own requirement; and the margins' widths."""
    if not (isinstance(model.form, DecisionList) and isinstance(target, Labels)):
        widths = _widths(model, target)
        return [(Requirement(model, with_margin(model, target, width)),) for width in widths], widths
    own = Requirement(model, target)
    if not refits:
        return [(own, enough_accept(model, [model], target, 1, deviations)) for deviations in DEVIATIONS], []
    votes = sorted({int(np.ceil(share * len(refits))) for share in VOTE_SHARES})
    return [(own, enough_accept(model, refits, target, count, 0)) for count in votes], []


def _widths(model: BoundModel, target: Target) -> list[float]:
    """There are none where the model gives no scores."""
    if has_enough_data(model):
        people = peoples_clearance(model, target)
        top = max(np.quantile(people, SAFEST_PEOPLE), LEAST_SPREADS * people.std())
        if not top > 0:
            return []
    elif isinstance(target, Between):
        top = SHARE_OF_TARGET * (min(abs(target.lo), abs(target.hi)) or 1.0)
    elif model.form is None and not getattr(model.imported.predictor, "gives_probabilities", False):
        return []
    else:
        top = VOTES if isinstance(model.form, Scores) and model.form.link == "identity" else LOG_ODDS
    top = min(top, 0.9 * widest_margin(model, target))
    return (top * (np.arange(1, MARGINS + 1) / MARGINS) ** CROWDING).tolist() if np.isfinite(top) else []
