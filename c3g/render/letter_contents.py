"""What a notice's template is given: facts and not sentences, so that it can tell them in any language."""

from __future__ import annotations

import math
from collections.abc import Container, Mapping, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from typing import Any

from c3g.results.answer import Answer
from c3g.results.plain import plain
from c3g.results.principal_reasons import Fact, PrincipalReason
from c3g.results.steps import Move, Step
from c3g.results.wording import Wording


def contents(plan: Answer, reasons: Sequence[PrincipalReason]) -> dict[str, Any]:
    accepted = bool(plan.target.accepts([plan.outcome])[0])
    steps = [] if accepted else plan.steps
    return plain(
        {
            "accepted": accepted,
            "outcome": plan.outcome,
            "row": plan.record,
            "reasons": [_reason(reason, plan.wording) for reason in reasons],
            "steps": [_step(step, plan.room, plan.wording) for step in steps],
            "safe": bool(steps) and _is_safe(plan),
        }
    )


def _is_safe(plan: Answer) -> bool:
    """Whether the plan is as safe as was asked. One that could not be measured is not."""
    assert plan.standard is not None
    share = plan.stability if plan.survival is None else plan.survival
    return not plan.standard.is_noisy if share is None else share >= plan.standard.goal


def _reason(reason: PrincipalReason, wording: Wording) -> dict[str, Any]:
    is_group = reason.reason != reason.facts[0].feature
    facts = [_fact(fact, wording) for fact in reason.facts]
    return {"title": reason.reason if is_group else None, "facts": facts}


def _fact(fact: Fact, wording: Wording) -> dict[str, Any]:
    typical = fact.typical if fact.typical_is_better else None
    return _described(fact.feature, wording, value=fact.value, typical=typical)


def _step(step: Step, room: Mapping[str, float], wording: Wording) -> dict[str, Any]:
    moves = [(move.change.kind, _move(move, room, wording)) for move in step.moves]
    return {
        "actions": [move for kind, move in moves if kind == "direct"],
        "effects": [move for kind, move in moves if kind == "induced"],
    }


def _move(move: Move, room: Mapping[str, float], wording: Wording) -> dict[str, Any]:
    change, way = move
    goal, is_action = change.after, change.kind == "direct"
    low = high = None
    if change.feature in wording.categorical or (change.feature, goal) in wording.words.values:
        # A word is no amount: "raise it to yes" and "on time or less" would mean nothing.
        way = "change" if way in ("raise", "lower") else way
    elif is_action and room.get(change.feature, goal) != goal:
        low, high = sorted([goal, _rounded_inward(room[change.feature], goal)])
    # An action may start from where an effect carries the value, which would only confuse.
    before = None if is_action and change.settled != change.before else change.before
    ends = {"before": before, "after": goal, "at_least": low, "at_most": high}
    return {
        **_described(change.feature, wording, ("after", "at_least", "at_most") if is_action else (), **ends),
        "way": way,
    }


def _rounded_inward(limit: float, goal: float) -> float:
    """To the first digit of its distance from the goal, so that it reads as a round number."""
    if math.isinf(limit):
        return limit
    unit = Decimal(1).scaleb(math.floor(math.log10(abs(limit - goal))))
    rounded = float(Decimal(repr(limit)).quantize(unit, ROUND_FLOOR if limit > goal else ROUND_CEILING))
    return rounded if (rounded - goal) * (limit - goal) > 0 else limit


def _described(feature: str, wording: Wording, exact: Container[str] = (), **values: Any) -> dict[str, Any]:
    """Each value comes `raw` and as `text`, or is None where there is none."""
    described: dict[str, Any] = {"feature": feature, "name": _on_one_line(wording.spaced_name(feature))}
    for key, value in values.items():
        text = wording.value(feature, value) if key in exact else wording.roughly(feature, value)
        if isinstance(plain(value), bool) and text == str(value):
            text = "yes" if value else "no"
        described[key] = None if plain(value) is None else {"raw": value, "text": _on_one_line(text)}
    return described


def _on_one_line(text: str) -> str:
    """So that no value can pass for a paragraph of the letter."""
    return " ".join(text.split())
