"""The encodings in `asp/`, ground once, and stated in a MILP by their Clark completion.

The ground program has no positive loop, so an atom holds exactly when the body of one of its rules does.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import clingo

from c3g.language.formulas import Changed, Compare, Missing, Relation, Test
from c3g.solve.asp.facts import Facts
from c3g.solve.asp.grounding import GroundAtom, ground
from c3g.solve.backend import Structure
from c3g.solve.milp.comparisons import Milp
from c3g.solve.milp.expression import NO, Affine, total

ENCODINGS = ("formulas", "effects", "numbers", "admissible", "query", "decision")
# The inputs, and then what the MILP asks about.
PREDICATES = """given dropped wanted lifted acted_on immutable indirect increasing decreasing passes violates
    falls_short goes_up goes_down out_of_range applies active rests_on charged tried""".split()  # noqa: SIM905


class NumberFacts(Facts):
    """The facts for `numbers.lp`, which needs no cells."""

    def __init__(self, structure: Structure) -> None:
        self.value_tests: dict[int, Compare | Missing | Relation] = {}
        super().__init__(structure)

    def _test(self, test: Test) -> int:
        if isinstance(test, Changed):
            return self._node("on_change", self.causal.index[test.feature])
        number = next(self._numbers)
        self.value_tests[number] = test
        self.add("on_values", number)
        return number


class GroundRule(NamedTuple):
    choice: bool
    body: Sequence[int]
    weights: Sequence[int] = ()  # if there are any, those of the literals that hold must reach `bound`
    bound: int = 0


class GroundProgram:
    """clingo calls `rule`, `weight_rule` and `external` as it grounds."""

    def __init__(self, structure: Structure) -> None:
        self.facts = NumberFacts(structure)
        self.rules: dict[int, list[GroundRule]] = defaultdict(list)  # by head; constraints under 0
        self._externals: set[int] = set()
        self.atoms = ground(ENCODINGS, self.facts.lines, self, PREDICATES)
        self.inputs = {atom: key for key, atom in self.atoms.items() if atom in self._externals}
        # What the row decides comes first in a body, as it often spares reading the rest.
        for rules in self.rules.values():
            rules[:] = [r if r.weights else r._replace(body=sorted(r.body, key=self._late)) for r in rules]

    def rule(self, choice: bool, head: Sequence[int], body: Sequence[int]) -> None:
        self._add(head, GroundRule(choice, body))

    def weight_rule(
        self, choice: bool, head: Sequence[int], bound: int, body: Sequence[tuple[int, int]]
    ) -> None:
        if body or bound <= 0:
            self._add(head, GroundRule(choice, [literal for literal, _ in body], [w for _, w in body], bound))

    def external(self, atom: int, value: clingo.TruthValue) -> None:
        self._externals.add(atom)

    def _add(self, head: Sequence[int], rule: GroundRule) -> None:
        assert rule.choice or len(head) <= 1
        for atom in head if rule.choice else head or [0]:
            self.rules[atom].append(rule)

    def _late(self, literal: int) -> bool:
        key = self.inputs.get(abs(literal))
        return key is None or key[0] in ("violates", "falls_short", "goes_up", "goes_down")


class ClarkCompletion:
    """Turns atoms into conditions as they are needed. `meaning` gives each input's condition."""

    def __init__(self, program: GroundProgram, milp: Milp, meaning: Callable[[GroundAtom], Affine]) -> None:
        self.program, self.milp, self.meaning = program, milp, meaning
        self._known: dict[int, Affine] = {}

    def __call__(self, *key: object) -> Affine:
        return self._literal(self.program.atoms[key]) if key in self.program.atoms else NO

    def add_constraints(self) -> None:
        for model in self.program.facts.decision_lists:
            place = 1
            while not self("tried", model, place).never:  # in order, or a long list would recurse deeply
                place += 1
        for rule in self.program.rules.get(0, ()):
            self.milp.forbid(self._body(rule))

    def _literal(self, literal: int) -> Affine:
        atom = abs(literal)
        if atom not in self._known:
            if atom in self.program.inputs:
                self._known[atom] = self.meaning(self.program.inputs[atom])
            else:
                self._known[atom] = self.milp.any_of(map(self._derives, self.program.rules.get(atom, ())))
        return self._known[atom] if literal > 0 else ~self._known[atom]

    def _derives(self, rule: GroundRule) -> Affine:
        body = self.milp.all_of(self._body(rule))
        if not rule.choice or body.never:
            return body
        chosen = self.milp.binary()
        self.milp.require(body, when=chosen)
        return chosen

    def _body(self, rule: GroundRule) -> Iterator[Affine]:
        parts = map(self._literal, rule.body)
        if rule.weights:
            weighed = total(part * weight for part, weight in zip(parts, rule.weights, strict=True))
            yield self.milp.compare(weighed, ">=", rule.bound)
        else:
            yield from parts
