"""The reasons that a rule model gives: the rules that hold, and why the others fail."""

from __future__ import annotations

from typing import Any

import numpy as np

from c3g.causal.model import CausalModel
from c3g.language.formulas import (
    AllOf,
    AnyOf,
    AtLeast,
    Compare,
    Formula,
    Helper,
    Missing,
    Not,
    Relation,
    parts_of,
    reads,
)
from c3g.language.ground import Decision
from c3g.models.forms import DecisionList
from c3g.results.reasons import Reason, Reasons
from c3g.results.wording import Wording, listed, spoken

# How a value stands to a bound: where the test holds, and where it fails.
STANDING = {
    "=": ("equal to", "not"),
    "<": ("under", "not under"),
    "<=": ("at most", "over"),
    ">": ("over", "not over"),
    ">=": ("at least", "under"),
}


def rule_reasons(causal: CausalModel, form: DecisionList, state: np.ndarray) -> Reasons:
    """A rule for another label matters only where it stands before the first rule that holds."""
    teller = _Teller(causal, state)
    holding = [decision for decision in form.decisions if teller.holds(decision.body)]
    label = holding[0].label if holding else form.otherwise
    earlier = form.decisions[: form.decisions.index(holding[0])] if holding else form.decisions
    told = [*(d for d in holding if d.label == label), *(d for d in earlier if d.label != label)]
    parts = tuple(teller.decision(decision) for decision in told)
    because = "because" if holding else "because no rule gives another"
    values = {name: causal[name].decode(teller.value(name)) for name in teller.named}
    return Reasons(label, f"The outcome is {label}, {because}", parts, values)


class _Teller:
    def __init__(self, causal: CausalModel, state: np.ndarray) -> None:
        self.causal, self.state = causal, state
        self.wording = Wording.of(causal)
        self.truth = causal.truth(state[None])
        self.named: dict[str, None] = {}
        self._helpers: set[Formula] = set()

    def holds(self, formula: Formula) -> bool:
        return bool(self.truth(formula)[0])

    def value(self, name: str) -> float:
        return float(self.state[self.causal.index[name]])

    def decision(self, decision: Decision) -> Reason:
        holds, place = self.holds(decision.body), str(decision.source)
        text = f"The rule for {decision.label} ({place}) {'holds' if holds else 'fails'}"
        return Reason(text, self.why(decision.body), holds, rule=place)

    def why(self, formula: Formula) -> tuple[Reason, ...]:
        """What makes the formula true, or false, as it is."""
        holds = self.holds(formula)
        match formula:
            case Not(Helper() as exception):
                return (self._helper(exception, f"the exception {exception.name}"),)
            case Not():
                return self.why(formula.part)
            case Helper():
                return (self._helper(formula, formula.name),)
            case AllOf() | AnyOf():
                return self._listing(formula, holds) or self._deciding(formula.parts, holds)
            case AtLeast():
                total = sum(w for w, p in zip(formula.weights, formula.parts, strict=True) if self.holds(p))
                text = f"a count comes to {total:,}, which is {STANDING['>='][not holds]} {formula.bound:,}"
                return (Reason(text, self._deciding(formula.parts, holds), holds),)
            case Relation():
                return (self._relation(formula, holds),)
            case Compare():
                return (self._about(formula.feature, self._standing(formula, holds), holds, formula.value),)
        assert isinstance(formula, Missing)
        return (self._about(formula.feature, "" if holds else ", not missing", holds),)

    def _listing(self, formula: Formula, holds: bool) -> tuple[Reason, ...]:
        """A long list of categories is summed up, and not gone through."""
        lookup = self.causal.lookup(formula)
        if lookup is None:
            return ()
        among = f"{'' if holds else 'not '}among the {len(parts_of(formula)):,}"
        names = [name for name, _ in lookup.columns]
        if len(names) == 1:
            return (self._about(names[0], f", which is {among} values listed", holds),)
        values = tuple(self._about(name, "", True) for name in names)
        return (Reason(f"these values are {among} matching combinations", values, holds),)

    def _deciding(self, parts: tuple[Formula, ...], holds: bool) -> tuple[Reason, ...]:
        """The parts that agree with the whole. The values that one feature does not have share a sentence."""
        reasons: list[Reason] = []
        lacking: dict[str, list[Compare]] = {}
        for part in parts:
            if self.holds(part) == holds:
                test = part.part if isinstance(part, Not) else part
                if isinstance(test, Compare) and test.op == "=" and not self.holds(test):
                    lacking.setdefault(test.feature, []).append(test)
                else:
                    reasons += self.why(part)
        merged = [
            self._about(name, f", not {listed(map(self._bound, tests), 'or')}", False)
            for name, tests in lacking.items()
        ]
        return tuple(dict.fromkeys([*merged, *reasons]))

    def _helper(self, helper: Helper, name: str) -> Reason:
        holds = self.holds(helper)
        text = f"{name} {'applies' if holds else 'does not apply'}"
        if helper in self._helpers:
            return Reason(f"{text}, as above", holds=holds)
        self._helpers.add(helper)
        return Reason(text, self._listing(helper, holds) or self._deciding(helper.parts, holds), holds)

    def _relation(self, test: Relation, holds: bool) -> Reason:
        named = [(weight, self.wording.name(name)) for weight, name, _ in test.sum.terms]
        terms = [
            f"{'-' if weight < 0 else '+'} {'' if abs(weight) == 1 else f'{spoken(abs(weight))} * '}{text}"
            for weight, text in named
        ]
        parts = tuple(self._about(name, "", True) for name, _ in reads([test]))
        known = not np.isnan(self.truth.total(test.sum)[0][0])
        standing = f"{STANDING[test.op][not holds]} {spoken(-test.sum.constant)}" if known else "unknown"
        return Reason(f"{' '.join(terms).removeprefix('+ ')} is {standing}", parts, holds)

    def _standing(self, test: Compare, holds: bool) -> str:
        if test.op == "=":
            return "" if holds else f", not {self._bound(test)}"
        if self.causal[test.feature].categories is not None or np.isnan(self.value(test.feature)):
            return f", which is {'' if holds else 'not '}{STANDING[test.op][0]} {self._bound(test)}"
        return f", which is {STANDING[test.op][not holds]} {self._bound(test)}"

    def _bound(self, test: Compare) -> str:
        write = self.wording.value if test.op == "=" else self.wording.amount
        return write(test.feature, test.value)

    def _about(self, name: str, remark: str, holds: bool, bound: Any = None) -> Reason:
        self.named[name] = None
        value = self.wording.roughly(name, self.causal[name].decode(self.value(name)), bound)
        text = f"{self.wording.name(name)} is {value}{remark}"
        return Reason(text, holds=holds, feature=name)
