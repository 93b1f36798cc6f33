"""Principal reasons in words."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from c3g.models.targets import Labels, Target
from c3g.render.sentences import standing, subject_of, wanted
from c3g.results.principal_reasons import Fact, PrincipalReason
from c3g.results.wording import Wording, indented


def tell_reasons(wording: Wording, outcome: Any, target: Target, reasons: Sequence[PrincipalReason]) -> str:
    start = standing(outcome, target)
    if target.accepts([outcome])[0]:
        return f"{start}: the target is met already."
    claim = f"{subject_of(target)} is not {wanted(target)}"
    if target == Labels((outcome,), others=True):
        claim = "the outcome is no other"
    if not reasons:
        return f"{start}: no feature stands out as a reason why {claim}."
    lines = [f"{rank}. {_told(wording, reason)}." for rank, reason in enumerate(reasons, start=1)]
    return "\n".join([f"{start}: the principal reasons why {claim}, greatest first", *indented(lines)])


def _told(wording: Wording, reason: PrincipalReason) -> str:
    facts = "; ".join(_stated(wording, fact) for fact in reason.facts)
    return facts if reason.reason == reason.facts[0].feature else f"{reason.reason}: {facts}"


def _stated(wording: Wording, fact: Fact) -> str:
    text = fact.condition or f"{wording.name(fact.feature)} is {wording.roughly(fact.feature, fact.value)}"
    if not fact.typical_is_better:
        return text
    return f"{text} (typical of those accepted: {wording.value(fact.feature, fact.typical)})"
