"""The rules and the rule models as facts for the encodings in `asp/`. No user's text reaches clingo."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from itertools import count

import numpy as np

from c3g.causal.effects import is_exception
from c3g.causal.feature import Feature
from c3g.language.formulas import (
    TRUE,
    AllOf,
    AnyOf,
    AtLeast,
    Formula,
    Helper,
    Not,
    Test,
    reads,
    walk,
)
from c3g.language.ground import Effect, Shift, Source
from c3g.models.forms import DecisionList
from c3g.solve.asp.grounding import GroundAtom
from c3g.solve.backend import Structure
from c3g.solve.domains import may_act
from c3g.solve.query import Query


class Facts(ABC):
    """What does not depend on how values are stated: as cells for clingo, or as variables for HiGHS.

    A feature is named by its position in the causal model. `tests` are more formulas to evaluate.
    """

    def __init__(self, structure: Structure, tests: Iterable[Formula] = ()) -> None:
        self.structure, self.causal = structure, structure.models[0].causal
        self.lines: list[str] = []
        self.formulas: dict[Formula, int] = {}  # each one's number
        self.statements: dict[Source, int] = {}  # the number of each constraint as it was written
        self.row_tests: dict[Formula, int] = {}
        self._nodes: dict[tuple[object, ...], int] = {}
        self._numbers = count()

        rules = self.causal.rules
        changes: list[Effect | Shift] = [*rules.effects, *rules.shifts]
        self.rules = {rule: number for number, rule in enumerate(changes)}
        self.decision_lists = {
            place: model.form
            for place, model in enumerate(structure.models)
            if isinstance(model.form, DecisionList)
        }
        for formula in walk([TRUE, *(body for model in structure.models for body in model.bodies), *tests]):
            self.formulas[formula] = self._formula(formula)
        for model, form in self.decision_lists.items():
            self._decisions(model, form)
        for rule, number in self.rules.items():
            kind = "effect" if isinstance(rule, Effect) else "shift"
            self.add(kind, number, self.causal.index[rule.feature], self.formulas[rule.body])
        for constraint in rules.constraints:
            statement = self.statements.setdefault(constraint.source, len(self.statements))
            self.add("constraint", statement, self.formulas[constraint.body])
        for number, charge in enumerate(rules.charges):
            self.add("charge", number, self.formulas[charge.body])
        self._limits()

    def add(self, predicate: str, *arguments: object) -> None:
        self.lines.append(f"{predicate}({','.join(map(str, arguments))}).")

    def row_inputs(self, rows: np.ndarray) -> dict[GroundAtom, np.ndarray]:
        """The inputs that the untouched row decides, and for which of the rows each is true."""
        untouched = self.causal.truth(rows)
        inputs: dict[GroundAtom, np.ndarray] = {
            ("given", number): untouched(test) for test, number in self.row_tests.items()
        }
        for rule, number in self.rules.items():
            if isinstance(rule, Shift):
                missing = np.isnan(untouched.column(rule.feature))
                inputs["dropped", number] = is_exception(rule, untouched) | missing
            elif self.causal[rule.feature].categories is not None:
                inputs["dropped", number] = is_exception(rule, untouched)
        return inputs

    def query_inputs(self, query: Query) -> Iterator[GroundAtom]:
        """The wanted labels, the lifted constraints and the earlier answers."""
        for model, form in self.decision_lists.items():
            for label in np.flatnonzero(query.requirements[model].target.accepts(form.labels)).tolist():
                yield "wanted", model, label
        for source in query.lifted & self.statements.keys():
            yield "lifted", self.statements[source]
        for answer, positions in enumerate(query.avoid, start=1):
            for position in positions:
                yield "acted_on", answer, position

    @abstractmethod
    def _test(self, test: Test) -> int:
        """States a test that reads a new value, and gives its number."""

    def _formula(self, formula: Formula) -> int:
        match formula:
            case Not():
                return self._node("negation", self.formulas[formula.part])
            case AllOf():
                return self._joined("all_of", [self.formulas[part] for part in formula.parts])
            case AnyOf() | Helper():
                return self._joined("any_of", [self.formulas[part] for part in formula.parts])
            case AtLeast():
                number = next(self._numbers)
                self.add("at_least", number, formula.bound)
                for place, (weight, part) in enumerate(zip(formula.weights, formula.parts, strict=True)):
                    self.add("counts", number, place, self.formulas[part], weight)
                return number
        if all(was for _, was in reads([formula])):
            return self._row_test(formula)
        return self._test(formula)

    def _row_test(self, test: Formula) -> int:
        if test not in self.row_tests:
            self.row_tests[test] = next(self._numbers)
            self.add("on_row", self.row_tests[test])
        return self.row_tests[test]

    def _node(self, predicate: str, *arguments: int) -> int:
        key = predicate, *arguments
        if key not in self._nodes:
            self._nodes[key] = next(self._numbers)
            self.add(predicate, self._nodes[key], *arguments)
        return self._nodes[key]

    def _joined(self, connective: str, parts: list[int]) -> int:
        if len(parts) == 1:
            return parts[0]
        key = connective, frozenset(parts)
        if key not in self._nodes:
            number = self._nodes[key] = next(self._numbers)
            self.add(connective, number)
            for part in parts:
                self.add("part", number, part)
        return self._nodes[key]

    def _decisions(self, model: int, form: DecisionList) -> None:
        labels = {label: number for number, label in enumerate(form.labels)}
        decisions = [*((each.body, each.label) for each in form.decisions), (TRUE, form.otherwise)]
        for place, (body, label) in enumerate(decisions, start=1):
            self.add("decision", model, place, self.formulas[body], labels[label])

    def _limits(self) -> None:
        structure = self.structure
        for position in structure.relevant:
            self.add("feature", position)
        if structure.max_changes is not None:
            self.add("max_changes", min(structure.max_changes, len(structure.relevant)))
        if structure.earlier:
            self.add("earlier", f"1..{structure.earlier}")
        if structure.subject is not None:
            self.add(structure.aim, structure.subject)
        if structure.aim != "cheapest":
            self.lines.append("semifactual.")


def declared_inputs(position: int, feature: Feature, old: float) -> list[GroundAtom]:
    """The inputs that state a feature's declarations. A value that is filled in has no direction."""
    known = not feature.blank(old)
    holds = {
        "immutable": feature.immutable,
        "indirect": not may_act(feature, old),
        "increasing": feature.increasing and known,
        "decreasing": feature.decreasing and known,
    }
    return [(name, position) for name, stated in holds.items() if stated]
