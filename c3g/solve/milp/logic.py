"""The encodings in `asp/`, ground once, and read as the rows of an integer program.

The ground program has no positive loop, so an atom holds exactly when the body of one of its rules does.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import clingo

from c3g.language.formulas import Changed, Compare, Missing, Relation
from c3g.language.ground import Effect
from c3g.models.forms import DecisionList
from c3g.solve.asp.cells import Axis
from c3g.solve.asp.facts import Facts, Shape
from c3g.solve.asp.solver import Key, encoding, key_of
from c3g.solve.bound_model import BoundModel
from c3g.solve.milp.comparisons import Arithmetic
from c3g.solve.milp.linear import NO, Linear, total

ENCODINGS = ("formulas", "effects", "numbers", "admissible", "questions", "decision")


class ValueFacts(Facts):
    """The facts for `numbers.lp`, which needs no cells."""

    def __init__(self, problem: BoundModel, shape: Shape) -> None:
        self.value_tests: dict[int, Compare | Missing | Relation] = {}
        self.effects_on: dict[int, list[int]] = defaultdict(list)
        form = problem.form
        self.labels = form.labels if isinstance(form, DecisionList) else []
        super().__init__(problem, shape)

    def _test(self, test: Compare | Missing | Changed | Relation) -> int:
        if isinstance(test, Changed):
            return self._node("on_change", self.causal.index[test.feature])
        number = next(self._numbers)
        self.value_tests[number] = test
        self.add("on_values", number)
        return number

    def _effect(self, number: int, effect: Effect) -> None:
        self.effects_on[self.causal.index[effect.feature]].append(number)
        self.add("effect", number, self.causal.index[effect.feature], self.formulas[effect.body])

    def _axis(self, axis: Axis) -> None:
        pass


class Rule(NamedTuple):
    choice: bool
    body: Sequence[int]
    weights: Sequence[int] = ()  # if there are any, those of the literals that hold must reach `bound`
    bound: int = 0


class Logic:
    """The ground program. clingo calls `rule`, `weight_rule` and `external` as it grounds."""

    def __init__(self, problem: BoundModel, shape: Shape) -> None:
        self.facts = ValueFacts(problem, shape)
        self.rules: dict[int, list[Rule]] = defaultdict(list)  # by head; constraints under 0
        self._externals: set[int] = set()
        control = clingo.Control(["--warn=none"])
        control.register_observer(self, replace=True)  # type: ignore[arg-type]
        control.add("\n".join([*map(encoding, ENCODINGS), *self.facts.lines]))
        control.ground()
        self.atoms: dict[Key, int] = {}
        for name, arity, _ in control.symbolic_atoms.signatures:
            for atom in control.symbolic_atoms.by_signature(name, arity):
                if atom.literal in self._externals or name in ("holds", "rests_on", "tried"):
                    self.atoms[key_of(atom.symbol)] = atom.literal
        self.inputs = {atom: key for key, atom in self.atoms.items() if atom in self._externals}
        # What the row decides comes first in a body, as it often spares reading the rest.
        for rules in self.rules.values():
            rules[:] = [r if r.weights else r._replace(body=sorted(r.body, key=self._late)) for r in rules]

    def rule(self, choice: bool, head: Sequence[int], body: Sequence[int]) -> None:
        self._add(head, Rule(choice, body))

    def weight_rule(
        self, choice: bool, head: Sequence[int], bound: int, body: Sequence[tuple[int, int]]
    ) -> None:
        if body or bound <= 0:
            self._add(head, Rule(choice, [literal for literal, _ in body], [w for _, w in body], bound))

    def external(self, atom: int, value: clingo.TruthValue) -> None:
        self._externals.add(atom)

    def _add(self, head: Sequence[int], rule: Rule) -> None:
        assert rule.choice or len(head) <= 1
        for atom in head if rule.choice else head or [0]:
            self.rules[atom].append(rule)

    def _late(self, literal: int) -> bool:
        key = self.inputs.get(abs(literal))
        return key is None or key[0] in ("violates", "falls_short", "goes_up", "goes_down")


class Completion:
    """Turns atoms into conditions as they are needed. `meaning` gives each input's condition."""

    def __init__(self, logic: Logic, program: Arithmetic, meaning: Callable[[Key], Linear]) -> None:
        self.logic, self.program, self.meaning = logic, program, meaning
        self._known: dict[int, Linear] = {}

    def __call__(self, *key: object) -> Linear:
        return self._literal(self.logic.atoms[key]) if key in self.logic.atoms else NO

    def add_constraints(self) -> None:
        place = 1
        while not self("tried", place).never:  # in order, or a long list of decisions would recurse deeply
            place += 1
        for rule in self.logic.rules.get(0, ()):
            self.program.forbid(self._body(rule))

    def _literal(self, literal: int) -> Linear:
        atom = abs(literal)
        if atom not in self._known:
            if atom in self.logic.inputs:
                self._known[atom] = self.meaning(self.logic.inputs[atom])
            else:
                self._known[atom] = self.program.any_of(map(self._derives, self.logic.rules.get(atom, ())))
        return self._known[atom] if literal > 0 else ~self._known[atom]

    def _derives(self, rule: Rule) -> Linear:
        body = self.program.all_of(self._body(rule))
        if not rule.choice or body.never:
            return body
        chosen = self.program.flag()
        self.program.require(body, when=chosen)
        return chosen

    def _body(self, rule: Rule) -> Iterator[Linear]:
        parts = map(self._literal, rule.body)
        if rule.weights:
            weighed = total(part * weight for part, weight in zip(parts, rule.weights, strict=True))
            yield self.program.compare(weighed, ">=", rule.bound)
        else:
            yield from parts
