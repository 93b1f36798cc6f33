"""The ground instances of a body, each with the condition on features under which it holds."""

from __future__ import annotations

from collections.abc import Iterator
from operator import itemgetter
from typing import Any, TypeAlias

from c3g.language.aggregates import Aggregate
from c3g.language.arithmetic import FeatureTerm, Linear
from c3g.language.comparisons import Comparisons
from c3g.language.formulas import FALSE, MIRRORED, TRUE, Changed, Compare, Formula, Missing
from c3g.language.logic import all_of, any_of, negated
from c3g.language.plan import Plan, PlannedLiteral
from c3g.language.rewrite import is_hidden
from c3g.language.syntax import Node
from c3g.language.terms import Binding, Terms
from c3g.language.text import Mistake
from c3g.language.values import Ground, Symbol, exact, size_of, write_name, write_value

Signature: TypeAlias = tuple[str, int]
Arguments: TypeAlias = tuple[Ground, ...]
Outcomes: TypeAlias = Iterator[tuple[Binding, Formula]]


class AtomTable:
    """The atoms of one helper that can hold, each with its condition."""

    def __init__(self) -> None:
        self.atoms: dict[Arguments, Formula] = {}
        self._indexes: dict[tuple[int, ...], dict[Arguments, list[Arguments]]] = {}

    def add(self, arguments: Arguments, condition: Formula) -> None:
        if arguments not in self.atoms:
            for places, index in self._indexes.items():
                index.setdefault(tuple([arguments[place] for place in places]), []).append(arguments)
        self.atoms[arguments] = condition

    def find(self, places: tuple[int, ...], values: Arguments) -> list[Arguments]:
        if places not in self._indexes:
            index = self._indexes[places] = {}
            for arguments in self.atoms:
                index.setdefault(tuple([arguments[place] for place in places]), []).append(arguments)
        return self._indexes[places].get(values, [])


class Bodies:
    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        self.budget = terms.budget
        self.comparisons = Comparisons(terms)
        self.tables: dict[Signature, AtomTable] = {}

    def instances(self, plan: Plan, binding: Binding) -> list[tuple[Binding, Formula]]:
        # Conditions are kept as a chain of (position, condition, earlier), which instances share.
        partial: list[tuple[Binding, Any]] = [(binding, None)]
        for step in plan:
            extended = []
            for known, chain in partial:
                self.budget.spend(1, step.literal.at)
                for found, condition in self._outcomes(step, known):
                    if found is not known:
                        self.budget.spend(1 + sum(map(size_of, found.values())) // 4, step.literal.at)
                    if condition is not FALSE:
                        extended.append(
                            (found, chain if condition is TRUE else (step.position, condition, chain))
                        )
            partial = extended
        return [(found, self._as_written(chain, plan)) for found, chain in partial]

    def _as_written(self, chain: Any, plan: Plan) -> Formula:
        if chain is None:
            return TRUE
        links = []
        while chain:
            links.append(chain)
            chain = chain[2]
        self.budget.spend(len(links) // 4, plan[0].literal.at)
        return all_of(link[1] for link in sorted(links, key=itemgetter(0)))

    def _outcomes(self, step: PlannedLiteral, binding: Binding) -> Outcomes:
        literal = step.literal
        if literal.kind == "atom":
            yield from self._atoms(literal, binding)
        elif literal.kind == "not":
            yield binding, negated(any_of(holds for _, holds in self.instances(step.inner[0], binding)))
        elif literal.kind == "truth":
            yield binding, TRUE if literal.value else FALSE
        elif literal.kind == "test":
            feature = self.terms.feature(literal.parts[0], binding)
            if literal.value == "changed" and feature.was:
                raise Mistake(literal.at, "An old value does not change. Remove was.")
            yield binding, Changed(feature.name) if literal.value == "changed" else Missing(*feature)
        elif "aggregate" in (literal.parts[0].kind, literal.parts[1].kind):
            yield from self._aggregate(step, binding)
        elif literal.parts[1].kind == "interval":
            yield from self._interval(*literal.parts, binding=binding)
        elif step.assigns:
            yield from self._assignment(*literal.parts, binding=binding)
        else:
            yield binding, self.comparisons.compare(literal, binding)

    def match(self, patterns: tuple[Node, ...], values: Arguments, binding: Binding) -> Binding | None:
        """The binding, extended so that the patterns equal the values."""
        found = dict(binding)
        pairs = list(zip(patterns, values, strict=True))
        for pattern, value in pairs:
            if pattern.kind == "variable":
                if found.setdefault(pattern.value, value) != value:
                    return None
            elif pattern.kind == "call":
                shape = (value.name, len(value.arguments)) if isinstance(value, Symbol) else None
                if not isinstance(value, Symbol) or shape != (pattern.value, len(pattern.parts)):
                    return None
                pairs += zip(pattern.parts, value.arguments, strict=True)
            elif self.terms.ground(pattern, found) != value:
                return None
        self.budget.spend(len(pairs) // 8, patterns[0].at if patterns else 0)
        return found

    def _atoms(self, atom: Node, binding: Binding) -> Outcomes:
        table = self.tables.get(atom.value)
        if table is None:
            return
        places = tuple([place for place, part in enumerate(atom.parts) if _is_known(part, binding)])
        values = tuple([self.terms.ground(atom.parts[place], binding) for place in places])
        if len(places) == len(atom.parts):
            yield binding, table.atoms.get(values, FALSE)
            return
        for arguments in table.find(places, values):
            found = self.match(atom.parts, arguments, binding)
            if found is None:
                self.budget.spend(1, atom.at)
            else:
                yield found, table.atoms[arguments]

    def _interval(self, variable: Node, interval: Node, *, binding: Binding) -> Outcomes:
        low, high = (self.terms.ground(end, binding) for end in interval.parts)
        if type(low) is not int or type(high) is not int:
            raise Mistake(interval.at, "An interval's ends must be whole numbers. Write 0.5 <= x <= 1.5.")
        if variable.value in binding:
            value = binding[variable.value]
            yield binding, TRUE if type(value) is int and low <= value <= high else FALSE
            return
        self.budget.spend(max(0, high - low), interval.at)
        for value in range(low, high + 1):
            yield {**binding, variable.value: value}, TRUE

    def _assignment(self, pattern: Node, term: Node, *, binding: Binding) -> Outcomes:
        value = self.terms.operand(term, binding)
        if not isinstance(value, FeatureTerm | Linear):
            if (
                pattern.kind == "variable"
                and pattern.value in self.terms.vocabulary
                and term.kind == "constant"
            ):
                raise Mistake(pattern.at, f"{pattern.value} is a variable here. Write `{pattern.value}`.")
            if (found := self.match((pattern,), (value,), binding)) is not None:
                yield found, TRUE
            return
        if isinstance(value, Linear) or not self.comparisons.is_category(value):
            fix = "Compare the feature itself, as in income > 5000."
            if isinstance(value, FeatureTerm):
                written = write_name(value.name)
                declare = (
                    f"categorical({written})" if self.terms.complete else f"categories({written}, (...))"
                )
                fix += f" If {written} holds categories, declare {declare}."
            at = term.at if pattern.kind != "variable" or is_hidden(pattern.value) else pattern.at
            raise Mistake(at, f"A variable can take a category's value, not a number's. {fix}")
        if pattern.kind != "variable":
            raise Mistake(pattern.at, f"This cannot be a value of {write_name(value.name)}.")
        for category in self.comparisons.spellings(value.name):
            yield {**binding, pattern.value: exact(category)}, Compare(value.name, "=", category, value.was)

    def _aggregate(self, step: PlannedLiteral, binding: Binding) -> Outcomes:
        (operator,), (node, other) = step.literal.value, step.literal.parts
        if node.kind != "aggregate":
            operator, node, other = MIRRORED[operator], other, node
        tuples: dict[Arguments, list[Formula]] = {}
        for element, plan in zip(node.parts, step.inner, strict=True):
            self.budget.spend(1, node.at)
            for found, condition in self.instances(plan, binding):
                terms = tuple([self.terms.ground(term, found) for term in element.parts[0].parts])
                tuples.setdefault(terms, []).append(condition)
        if node.value in ("#min", "#max"):
            self._refuse_features(tuples, node)
        conditions = {terms: any_of(bodies) for terms, bodies in tuples.items()}
        aggregate = Aggregate(node.value, conditions, self.budget, node.at)
        if step.assigns:
            for value in aggregate.values():
                if (matched := self.match((other,), (value,), binding)) is not None:
                    yield matched, aggregate.compare("=", value)
            return
        bound = self.terms.operand(other, binding)
        if not isinstance(bound, FeatureTerm | Linear):
            yield binding, aggregate.compare(operator, bound)
            return
        cases = [
            all_of(
                [aggregate.compare("=", value), self.comparisons.between(value, operator, bound, node, other)]
            )
            for value in aggregate.values()
        ]
        yield binding, any_of(cases)

    def _refuse_features(self, tuples: dict[Arguments, list[Formula]], node: Node) -> None:
        for first, *_ in filter(None, tuples):
            if isinstance(first, Symbol) and not first.arguments and self.terms.is_feature(first.name):
                raise Mistake(
                    node.at,
                    f"{node.value} takes fixed values, not the feature {write_value(first)}. "
                    "Compare each feature in a rule of its own.",
                )


def _is_known(pattern: Node, binding: Binding) -> bool:
    if pattern.kind == "variable":
        return pattern.value in binding
    return all(_is_known(part, binding) for part in pattern.parts)
