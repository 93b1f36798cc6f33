"""An answer in words."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from c3g.causal.model import CausalModel
from c3g.language.ground import Source
from c3g.models.targets import Between, Labels, Probability, Target
from c3g.render.plans import as_goals, how_safe
from c3g.render.steps import numbered, what_follows
from c3g.results.answer import Answer
from c3g.results.changes import Change, Charge
from c3g.results.wording import Wording, indented, listed, rounded, sentence, spoken


def tell(answer: Answer, changes: list[Change], causal: CausalModel) -> str:
    if answer.status == "already":
        first, rest = f"{standing(answer.outcome, answer.target)}: the target is met already.", []
    elif not answer.found:
        first, *rest = _without_answer(answer, Wording.of(causal))
    elif answer.semifactual:
        first, *rest = _even_if(answer, changes, causal)
    else:
        move = movement(answer.outcome, answer.new_outcome, answer.target)
        first = f"{move}, cost {rounded(answer.cost)} ({_how_cheap(answer)})"
        if answer.standard:
            rest = numbered(as_goals(step, answer.room) for step in answer.steps) + how_safe(
                answer, answer.standard
            )
        else:
            rest = numbered(answer.steps, answer.known_region)
    remarks = [] if answer.status == "already" else notes(answer.charges, answer.exceptions)
    if answer.black_box and answer.status == "feasible":
        remarks.append(answer.black_box_note)
    also = list(map(str, answer.also))
    rest = [*rest, *also] if answer.found else [*also, *rest]
    return "\n".join([first, *indented([*rest, *remarks])])


def standing(outcome: Any, target: Target | None) -> str:
    if isinstance(target, Probability):
        return f"P({target.label}) {rounded(outcome)}"
    return f"prediction {rounded(outcome)}" if isinstance(target, Between) else str(outcome)


def movement(outcome: Any, new_outcome: Any, target: Target | None) -> str:
    new = rounded(new_outcome) if isinstance(target, Probability | Between) else new_outcome
    return f"{standing(outcome, target)} -> {new}"


def subject_of(target: Target) -> str:
    if isinstance(target, Probability):
        return f"the probability of {target.label}"
    return "the prediction" if isinstance(target, Between) else "the outcome"


def wanted(target: Target) -> str:
    """What the target asks of its subject."""
    if isinstance(target, Labels):
        return str(target)
    if isinstance(target, Between):
        low, high = (None if abs(end) == float("inf") else end for end in (target.lo, target.hi))
    else:
        low, high = target.at_least or None, None if target.at_most == 1 else target.at_most
    if low is not None and high is not None:
        return f"between {spoken(low)} and {spoken(high)}"
    if low is None:
        return "anything" if high is None else f"at most {spoken(high)}"
    return f"at least {spoken(low)}"


def notes(charges: Iterable[Charge], exceptions: list[Source]) -> list[str]:
    lines = [f"The cost includes a charge of {rounded(each.amount)} ({each.rule})." for each in charges]
    if exceptions:
        places = listed(dict.fromkeys(map(str, exceptions)))
        lines.append(f"The row breaks {places} as it stands, which brings it no free change.")
    return lines


def _how_cheap(answer: Answer) -> str:
    if answer.standard:
        plan = "plan with this safety margin" if answer.standard.has_margin else "plan"
        return f"proved the cheapest {plan}" if answer.status == "optimal" else "not proved cheapest"
    if answer.status == "optimal":
        return "proved cheapest" if answer.rank == 1 else "proved cheapest of the other routes"
    floor = f"; none costs less than {rounded(answer.lower_bound)}" if answer.lower_bound > 0 else ""
    return f"not proved cheapest{floor}"


def _without_answer(answer: Answer, wording: Wording) -> list[str]:
    target, start = answer.target, standing(answer.outcome, answer.target)
    aim = f"makes {subject_of(target)} {wanted(target)}"
    if answer.semifactual and target.accepts([answer.outcome])[0]:
        aim = f"keeps {subject_of(target)} {wanted(target)}"
    elif target == Labels((answer.outcome,), others=True):
        aim = "gives another outcome"
    if answer.also:
        aim += f" and satisfies the other model{'s' * (len(answer.also) > 1)}"
    if answer.subject is not None:
        aim = f"{'raises' if answer.aim == 'highest' else 'lowers'} {wording.name(answer.subject)} and {aim}"
    if answer.status == "infeasible" and not answer.blockers.misread:
        nothing = "no plan" if answer.standard else "no allowed change"
        return [f"{start}: {nothing} {aim} (proved)", *str(answer.blockers).splitlines()]
    lines = [f"{start}: no {'plan' if answer.standard else 'change'} was found that {aim} (there may be one)"]
    if answer.blockers.misread:
        return [*lines, str(answer.blockers)]
    if answer.blockers.closest:
        lines.append(answer.blockers.closest.told(wording))
    if answer.lower_bound > 0 and not answer.semifactual:
        lines.append(f"None costs less than {rounded(answer.lower_bound)}.")
    advice = answer.black_box_note or "A longer time_limit may settle it."
    return [*lines, advice]


def _yours(name: str) -> str:
    """A name for people may bring its own article."""
    return name if name.lower().startswith(("your ", "the ", "a ", "an ")) else f"your {name}"


def _even_if(answer: Answer, changes: list[Change], causal: CausalModel) -> list[str]:
    target, wording = answer.target, Wording.of(causal)
    suppositions = [
        f"{_yours(wording.spaced_name(action.feature))} were {wording.value(action.feature, action.after)}"
        for step in answer.steps
        for action in step.actions
    ]
    outcome = str(answer.new_outcome)
    kept = answer.outcome == answer.new_outcome
    if not isinstance(target, Labels):
        outcome, kept = (
            f"{wanted(target)} ({rounded(answer.new_outcome)})",
            target.accepts([answer.outcome])[0],
        )
    opening, still = ("even if", "still ") if kept else ("if", "")
    lines = [sentence(f"{opening} {listed(suppositions)}, {subject_of(target)} would {still}be {outcome}")]
    effects = [effect for step in answer.steps for effect in step.effects]
    for change in changes:
        if change.kind == "induced":
            rules = (
                rule for e in effects if e.feature == change.feature for rule in (e.rule or "").split(", ")
            )
            lines += what_follows(causal, change._replace(rule=", ".join(dict.fromkeys(filter(None, rules)))))
    cost, proved = rounded(answer.cost), answer.status == "optimal"
    if answer.subject is None:
        claim = "costliest" if answer.rank == 1 else "costliest of the other changes"
        return [*lines, f"That change costs {cost} ({'proved' if proved else 'not proved'} {claim})."]
    (reached,) = (change.after for change in changes if change.feature == answer.subject)
    name, value = wording.name(answer.subject), wording.value(answer.subject, reached)
    proof = "proved" if proved else "not proved"
    if [change.feature for change in changes] == [answer.subject]:
        return [*lines, f"That is the {answer.aim} value ({proof}), at a cost of {cost}."]
    return [*lines, f"That takes {name} to {value} ({proof} {answer.aim}), at a cost of {cost}."]
