"""A file's statements, sorted by role and checked as far as is possible without a vocabulary."""

from __future__ import annotations

from collections.abc import Iterator
from difflib import get_close_matches
from functools import partial
from typing import NamedTuple

from c3g.language.bodies import Signature
from c3g.language.functions import with_functions
from c3g.language.graphs import components
from c3g.language.parser import parse
from c3g.language.plan import Plan, plan_rule
from c3g.language.rewrite import Simplifier, expand
from c3g.language.syntax import GroundingLimit, Node, Rule, descendants, is_call
from c3g.language.terms import closest
from c3g.language.text import Mistake, Text
from c3g.language.values import write_name

# The heads that mean something to c3g: each one's role, and how it is written.
BUILT_IN: dict[Signature, tuple[str, str]] = {
    ("immutable", 1): ("declaration", "immutable(f), or immutable(f; g) for several"),
    ("indirect", 1): ("declaration", "indirect(f), or indirect(f; g) for several"),
    ("increasing", 1): ("declaration", "increasing(f), or increasing(f; g) for several"),
    ("decreasing", 1): ("declaration", "decreasing(f), or decreasing(f; g) for several"),
    ("categorical", 1): ("declaration", "categorical(f), or categorical(f; g) for several"),
    ("fillable", 1): ("declaration", "fillable(f), or fillable(f; g) for several"),
    ("range", 3): ("declaration", "range(f, Low, High), or range((f; g), Low, High) for several"),
    ("step", 2): ("declaration", "step(f, S), or step((f; g), S) for several"),
    ("weight", 2): ("declaration", "weight(f, W), or weight((f; g), W) for several"),
    ("special", 2): ("declaration", "special(f, (-7, -8, -9))"),
    ("categories", 2): ("declaration", 'categories(f, ("a", "b", "c"))'),
    ("ordered", 2): ("declaration", 'ordered(f, ("low", "mid", "high"))'),
    ("one_hot", 2): ("declaration", "one_hot(job, (job_a, job_b, job_c))"),
    ("constant_sum", 2): ("declaration", "constant_sum(Group, Column)"),
    ("constant_sum", 1): ("declaration", "constant_sum((a, b, c))"),
    ("lever", 1): ("declaration", "lever(f) for true or false, or lever(f, Low, High) for a number"),
    ("lever", 3): ("declaration", "lever(f, Low, High) for a number, or lever(f) for true or false"),
    ("name", 2): ("declaration", 'name(f, "text"), or name(f, Value, "text") for a value'),
    ("name", 3): ("declaration", 'name(f, Value, "text"), or name(f, "text") for the feature'),
    ("unit", 2): ("declaration", 'unit(f, "$"), or unit((f; g), "$") for several'),
    ("reason", 2): ("declaration", 'reason("text", (f, g))'),
    ("cost", 1): ("charge", "cost(C) :- conditions"),
    ("label", 1): ("decision", 'label("yes") :- conditions'),
    ("otherwise", 1): ("otherwise", 'otherwise("no")'),
}
# Words that a file may have chosen for a helper. One whose own bodies read such a predicate keeps it.
UNRESERVED = {key for key in BUILT_IN if key[0] in ("special", "lever", "name", "unit", "reason")}
USAGE = {key[0]: usage for key, (_, usage) in BUILT_IN.items()}
_RESERVED = sorted({key[0] for key in BUILT_IN.keys() - UNRESERVED})


class PlannedRule(NamedTuple):
    role: str
    rule: Rule
    plan: Plan

    @property
    def head(self) -> Node:
        assert self.rule.head is not None
        return self.rule.head


class Program:
    def __init__(self, text: Text) -> None:
        self.text = text
        self.clauses: list[PlannedRule] = []  # all but the helpers, in the file's order
        self.helpers: dict[Signature, list[PlannedRule]] = {}
        self.needs: dict[Signature, dict[Signature, None]] = {}
        self.used: dict[Signature, Node] = {}
        with text.blamed():
            parsed = parse(text)
            self.const_names = {name: term.at for name, term in parsed.constants.items()}
            self.written = expand(parsed.rules, parsed.constants, GroundingLimit())
            own = UNRESERVED & {atom.value for rule in self.written for atom in atoms(rule.body)}
            roles = [_role(rule, own) for rule in self.written]
            heads = [
                r.head for r, role in zip(self.written, roles, strict=True) if role == "helper" and r.head
            ]
            self.symbols = {node.value for node in descendants(heads) if node.kind == "name"}
            terms = {(node.value, len(node.parts)) for node in descendants(heads) if node.kind == "call"}
            self.written = [rule.mapped(partial(with_functions, own=terms)) for rule in self.written]
            simplifier = Simplifier(self.symbols)
            for rule, role in zip(map(simplifier.rule, self.written), roles, strict=True):
                self._add(PlannedRule(role, rule, plan_rule(rule)))
            self._mark_weight_rules()
            # `#defined f/0.` lets the data lack the column f.
            self.optional = {name for name, arity in parsed.defined if not arity}
            self._check_predicates(parsed.defined)
            self._check_strata()

    def of(self, *roles: str) -> list[PlannedRule]:
        return [clause for clause in self.clauses if clause.role in roles]

    def unused(self) -> list[PlannedRule]:
        return [clause for key, clauses in self.helpers.items() if key not in self.used for clause in clauses]

    def _add(self, clause: PlannedRule) -> None:
        needs = {}
        if clause.role == "helper":
            self.helpers.setdefault(clause.head.value, []).append(clause)
            needs = self.needs.setdefault(clause.head.value, {})
        else:
            self.clauses.append(clause)
        for atom in atoms(clause.rule.body):
            self.used.setdefault(atom.value, atom)
            needs[atom.value] = None

    def _mark_weight_rules(self) -> None:
        """A weight is no plain declaration if it, or a helper of it, speaks of old values or changes."""
        historic: set[Signature] = set()

        def is_historic(clause: PlannedRule) -> bool:
            return any(
                is_call(node, "was", "change")
                or (node.kind, node.value) == ("test", "changed")
                or (node.kind == "atom" and node.value in historic)
                for node in descendants(clause.rule.body)
            )

        for group in components(self.needs, self.needs):
            if any(is_historic(clause) for key in group for clause in self.helpers.get(key, ())):
                historic.update(group)
        for place, clause in enumerate(self.clauses):
            if clause.role == "declaration" and clause.head.value == ("weight", 2) and is_historic(clause):
                self.clauses[place] = clause._replace(role="weight")

    def _check_predicates(self, defined: set[Signature]) -> None:
        for (name, arity), atom in self.used.items():
            if (name, arity) in self.helpers or (name, arity) in defined:
                continue
            arities = [other for known, other in self.helpers if known == name]
            if (name, arity) in BUILT_IN:
                fix = f"{name} can stand only in a head. Give a helper of your own another name."
            elif arities:
                fix = f"It is defined with {arities[0]} argument{'s' * (arities[0] != 1)}."
            elif name in ("was", "change"):
                fix = f"{name}(f) is a value: compare it with something, or write changed(f)."
            elif close := closest(name, ["changed", "missing", *(known for known, _ in self.helpers)]):
                fix = f"Did you mean {close}?"
            else:
                fix = "Define it with a fact or a rule in this file."
                fix += f" If it is a feature, compare it, as in {write_name(name)} = true." * (arity == 0)
            raise Mistake(atom.at, f"Unknown predicate {name}/{arity}. {fix}")
        for (name, arity), clauses in self.helpers.items():
            if (name, arity) not in self.used and arity:
                if name == "special" and arity > 2:
                    raise Mistake(clauses[0].rule.at, f"List the codes, as in {BUILT_IN[name, 2][1]}.")
                if (name, arity) == ("lever", 2) or (name == "reason" and arity > 2):
                    raise Mistake(
                        clauses[0].rule.at, f"Unknown predicate {name}/{arity}. Write {USAGE[name]}."
                    )
                for close in get_close_matches(name[:200], _RESERVED, n=1, cutoff=0.8):
                    raise Mistake(
                        clauses[0].rule.at, f"Unknown predicate {name}/{arity}. Write {USAGE[close]}."
                    )

    def _check_strata(self) -> None:
        for group in components(self.needs, self.needs):
            members = set(group)
            for clause in (clause for signature in group for clause in self.helpers.get(signature, ())):
                for literal in clause.rule.body:
                    if literal.kind != "atom" and any(atom.value in members for atom in atoms((literal,))):
                        names = ", ".join(name for name, _ in group[:12])
                        way = "Negation" if literal.kind == "not" else "An aggregate"
                        raise Mistake(
                            literal.at,
                            f"{way} runs through a cycle of helpers ({names}), so they have no single "
                            "meaning. Define one of them without the others.",
                        )


def atoms(body: tuple[Node, ...]) -> Iterator[Node]:
    return (node for node in descendants(body) if node.kind == "atom")


def _role(rule: Rule, own: set[Signature]) -> str:
    head = rule.head
    if head is None:
        return "constraint"
    if head.kind == "atom":
        if head.value in (("was", 1), ("change", 1)):
            raise Mistake(head.at, f"{head.value[0]}(f) is a value, so it cannot be a head.")
        return "helper" if head.value in own else BUILT_IN.get(head.value, ("helper",))[0]
    if head.kind not in ("compare", "shift"):
        raise Mistake(
            head.at, "This cannot be a head. To forbid something, write a constraint: :- conditions."
        )
    if head.kind == "compare" and "!=" in head.value:
        raise Mistake(
            head.at,
            "An effect cannot have != in its head, as that names no value to move to. "
            "Forbid the value with a constraint: :- f = value, conditions.",
        )
    if len(head.parts) > 2:
        raise Mistake(head.at, "An effect sets one bound. Write one rule for each.")
    is_named = head.parts[0].kind in ("name", "variable")
    if head.value == "~":
        if not is_named:
            raise Mistake(head.at, "An equation has one feature alone on its left, as in hr ~ 220 - age.")
        return "equation"
    if not is_named:
        raise Mistake(
            head.at,
            "An effect starts with the feature that changes, as in score >= 620 or score += 20. "
            "To forbid something, write a constraint: :- conditions.",
        )
    return "effect" if head.kind == "compare" else "shift"
