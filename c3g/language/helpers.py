"""Grounds a file's helpers, each after those that it needs."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypeAlias

from c3g.language.bodies import Arguments, AtomTable, Bodies, Signature
from c3g.language.formulas import FALSE, TRUE, AllOf, Formula, Helper
from c3g.language.graphs import components
from c3g.language.logic import all_of, helper
from c3g.language.plan import plan, variables
from c3g.language.program import PlannedRule, Program
from c3g.language.terms import Binding
from c3g.language.values import Symbol, size_of, write_value

Atom: TypeAlias = tuple[Signature, Arguments]


def ground_helpers(program: Program, wanted: Iterable[Signature], bodies: Bodies) -> None:
    """Fills `bodies.tables` for the wanted helpers and all that they need."""
    for group in components(program.needs, wanted):
        clauses = [clause for signature in group for clause in program.helpers.get(signature, ())]
        bodies.tables.update({signature: AtomTable() for signature in group})
        if len(group) > 1 or group[0] in program.needs.get(group[0], ()):
            _Recursion(set(group), bodies).ground(clauses)
            continue
        found: dict[Atom, list[Formula]] = {}
        for clause in clauses:
            for binding, condition in bodies.instances(clause.plan, {}):
                found.setdefault(_head(clause, binding, bodies), []).append(condition)
        for atom, conditions in found.items():
            bodies.tables[atom[0]].add(atom[1], _formula(atom, conditions))


def _head(clause: PlannedRule, binding: Binding, bodies: Bodies) -> Atom:
    head = clause.head
    bodies.budget.spend(1 + len(head.parts) // 4, head.at)
    return head.value, tuple([bodies.terms.ground(part, binding) for part in head.parts])


def _formula(atom: Atom, conditions: list[Formula]) -> Formula:
    (name, _), arguments = atom
    if any(condition is TRUE for condition in conditions):
        return TRUE
    size = 1 + sum(map(size_of, arguments))
    return helper(write_value(Symbol(name, arguments, size)) if arguments else name, conditions)


class _Recursion:
    """Helpers that need each other. A placeholder stands for each atom until all its rules are found."""

    def __init__(self, group: set[Signature], bodies: Bodies) -> None:
        self.group = group
        self.bodies = bodies
        self.atoms: dict[Formula, Atom] = {}  # by placeholder
        self.rules: dict[Formula, dict[object, tuple[Formula, ...]]] = {}
        self.queue: list[Atom] = []

    def ground(self, clauses: list[PlannedRule]) -> None:
        triggers: dict[Signature, list] = {signature: [] for signature in self.group}
        for clause in clauses:
            for literal in clause.rule.body:
                if literal.kind == "atom" and literal.value in self.group:
                    self.bodies.budget.spend(len(clause.rule.body), literal.at)
                    triggers[literal.value].append(
                        (clause, literal, plan(clause.rule.body, variables([literal])))
                    )
            self._add(clause, self.bodies.instances(clause.plan, {}))
        for signature, arguments in self.queue:  # grows as atoms are found
            for clause, literal, steps in triggers[signature]:
                self.bodies.budget.spend(1, clause.rule.at)
                binding = self.bodies.match(literal.parts, arguments, {})
                if binding is not None:
                    self._add(clause, self.bodies.instances(steps, binding))
        self._resolve(clauses[0].rule.at)

    def _add(self, clause: PlannedRule, instances: list[tuple[Binding, Formula]]) -> None:
        for binding, condition in instances:
            atom = signature, arguments = _head(clause, binding, self.bodies)
            table = self.bodies.tables[signature]
            if arguments not in table.atoms:
                self.queue.append(atom)
                # A fact needs no placeholder, and what follows from facts alone is then a fact too.
                table.add(arguments, TRUE if condition is TRUE else Helper("", ()))
            placeholder = table.atoms[arguments]
            if placeholder is not TRUE:
                self.atoms[placeholder] = atom
                parts = condition.parts if isinstance(condition, AllOf) else (condition,)
                self.rules.setdefault(placeholder, {})[id(clause), frozenset(binding.items())] = parts

    def _resolve(self, at: int) -> None:
        needs = {
            placeholder: [part for parts in rules.values() for part in parts if part in self.atoms]
            for placeholder, rules in self.rules.items()
        }
        known: dict[Formula, Formula] = dict.fromkeys(self.atoms, FALSE)

        def derived(placeholder: Formula) -> Formula:
            rules = self.rules[placeholder].values()
            self.bodies.budget.spend(sum(map(len, rules)), at)
            conditions = [all_of(known.get(part, part) for part in parts) for parts in rules]
            return _formula(self.atoms[placeholder], conditions)

        for cycle in components(needs, needs):
            # Each round settles at least one more atom of a cycle, so this many reach the least model.
            for _ in cycle:
                known.update([(placeholder, derived(placeholder)) for placeholder in cycle])
        for placeholder, (signature, arguments) in self.atoms.items():
            self.bodies.tables[signature].add(arguments, known[placeholder])
