"""Takes stored actions again, under today's rules, and puts the result to the user's own model."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import compress
from math import isclose
from typing import Any

import numpy as np

from c3g.causal.intervention import Intervention
from c3g.causal.model import CausalModel
from c3g.causal.rows import changed_record, encode_value
from c3g.errors import C3GError
from c3g.language.ground import Source
from c3g.queries.plans.common_sense import under_common_sense
from c3g.queries.plans.stability import stability
from c3g.queries.verification.stored import FOUND, StoredAnswer
from c3g.results.blockers import breach
from c3g.results.plain import plain
from c3g.results.safety import COMMON_SENSE
from c3g.results.verification import Verification
from c3g.results.wording import listed, spoken
from c3g.solve import verify
from c3g.solve.batch import Batch
from c3g.solve.query import Query

NOISE = 1e-6  # a model may compute in single precision
PRECISION = 1e-5  # of a proof that an answer is cheapest


def replay(
    batch: Batch, stored: Sequence[StoredAnswer], found: Sequence[Verification], has_same_data: bool
) -> None:
    """The answers share their question, and the batch holds their rows."""
    query = batch.first_query
    if stored[0].question.has_common_sense and any(answer.actions for answer in stored):
        query = under_common_sense(query, ())  # its special codes bear on effects and on costs
    actions = np.array([_encoded(query.causal, answer) for answer in stored])
    done = query.apply(batch.before, actions)
    # No rule binds a row that needs nothing. Drafted ones are left out, since they follow the data.
    needs_nothing = np.array([answer.status == "already" and not answer.actions for answer in stored])
    broken = [
        [] if needs_nothing[row] else [source for source in done.broken(row) if source.file != COMMON_SENSE]
        for row in range(len(stored))
    ]
    within_limits = query.allows(done) | ~done.admissible | needs_nothing
    # The model need not be able to judge a state that the rules forbid.
    after = np.where((needs_nothing | list(map(bool, broken)))[:, None], batch.before, done.after)
    costs = np.where(needs_nothing, 0.0, done.cost)
    outcomes = [verify.predict(*each, batch.rows, batch.before, [after])[0] for each in query.requirements]
    measured = np.array([has_same_data and answer.stability is not None for answer in stored])
    shares = np.full(len(stored), np.nan)
    if measured.any():
        shares[measured] = stability(batch.model, after[measured], query.target)

    for row, (answer, result) in enumerate(zip(stored, found, strict=True)):
        result.note("outcome", _differs("The row's outcome", answer.outcome, batch.outcome[row]))
        if answer.status not in FOUND:
            continue
        result.note(
            "admissible", *(f"The answer breaks {_rule(done, row, source)}." for source in broken[row])
        )
        if broken[row]:
            continue
        beyond = None if within_limits[row] else "The answer is outside the limits of its own question."
        result.note("admissible", beyond, _other_state(query.causal, answer, batch.before[row], after[row]))
        result.note("valid", *_refusals(query, answer, [each[row] for each in outcomes]))
        result.note("cost", _differs("The cost", answer.cost, costs[row], tolerance=1e-9))
        if measured[row]:
            result.note("stability", _differs("The plan's stability", answer.stability, shares[row]))


def prove_again(batch: Batch, stored: Sequence[StoredAnswer], found: Sequence[Verification]) -> None:
    """A stored claim that nothing is cheaper, or that nothing works, is put to a new search."""
    again = batch.solve()
    for answer, result, status, cost in zip(stored, found, again.status, again.cost.tolist(), strict=True):
        if status in FOUND and (answer.cost is None or cost < answer.cost - PRECISION * max(1.0, cost)):
            result.note(
                "proof", f"The status is {answer.status}, but there is an answer that costs {cost:.6g}."
            )
        elif status in ("optimal", "infeasible"):
            result.note("proof")
        else:
            result.unchecked.append("the proof, as a new search ended without one.")


def _encoded(causal: CausalModel, answer: StoredAnswer) -> np.ndarray:
    actions = np.full(len(causal.features), np.nan)
    for name, value in answer.actions.items():
        if name not in causal.index:
            raise C3GError(f"It acts on {name!r}, which is no feature.")
        actions[causal.index[name]] = code = encode_value(causal[name], value)
        if np.isnan(code) or (causal[name].categories and code >= len(causal[name].categories or ())):
            raise C3GError(f"It sets {name!r} to {value!r}, which is none of its values.")
    return actions


def _rule(done: Intervention, row: int, source: Source) -> str:
    """A keyword argument's source does not say which feature it is about."""
    moved = compress(done.features, done.direct[row] | done.changed[row])
    names = [feature.name for feature in moved if any(d.source == source for d in feature.declarations)]
    return f"{source} for {listed(names, 'or')}" if names and not source.line else breach(source)


def _other_state(
    causal: CausalModel, answer: StoredAnswer, before: np.ndarray, after: np.ndarray
) -> str | None:
    state = changed_record(causal, answer.row, before, after)
    wrong = [
        f"{name} {plain(value)!r} (not {answer.state.get(name)!r})"
        for name, value in state.items()
        if not _is_same(answer.state.get(name), plain(value), 1e-12)
    ]
    return f"The actions lead to {listed(wrong)}." if wrong else None


def _refusals(query: Query, answer: StoredAnswer, outcomes: list[Any]) -> list[str | None]:
    refusals: list[str | None] = [
        f"The {model.imported.name if place else 'model'} gives {spoken(outcome)} for the result, "
        f"and the target is {target}."
        for place, ((model, target), outcome) in enumerate(zip(query.requirements, outcomes, strict=True))
        if not target.accepts([outcome])[0]
    ]
    return refusals or [_differs("The result's outcome", answer.new_outcome, outcomes[0])]


def _differs(what: str, then: Any, now: Any, tolerance: float = NOISE) -> str | None:
    now = plain(now)
    if _is_same(then, now, tolerance):
        return None
    was, is_now = (f"{each:.9g}" if isinstance(each, float) else each for each in (then, now))
    return f"{what} is {is_now}, and the record says {was}."


def _is_same(then: Any, now: Any, tolerance: float) -> bool:
    if isinstance(then, int | float) and isinstance(now, int | float):
        return isclose(then, now, rel_tol=tolerance, abs_tol=tolerance)
    return bool(then == now)
