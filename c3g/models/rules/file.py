"""A model written in the rule language."""

from __future__ import annotations

from collections.abc import Mapping

from c3g.errors import C3GError
from c3g.language.constants import visible_constants
from c3g.language.declarations import read_declarations
from c3g.language.formulas import TRUE, Value
from c3g.language.ground import Decision, Kind
from c3g.language.grounder import Grounder
from c3g.language.program import Program
from c3g.language.syntax import descendants, is_call
from c3g.language.text import Mistake, Text
from c3g.language.values import write_name, write_value
from c3g.models.rules.columns import Use


class RuleFile:
    def __init__(self, text: Text) -> None:
        self.text = text
        self.program = Program(text)
        with text.blamed():
            self._refuse_what_is_not_a_model()
            self.declared = read_declarations(self.program)
            self.kinds = self._kinds()
            grounder = Grounder(self.program, self.declared, self.kinds, complete=False)
            self.decisions = self._decisions(grounder)
            self.otherwise = self._otherwise(grounder)

    def check(self, vocabulary: Mapping[str, Kind], uses: Mapping[str, Use]) -> None:
        kinds = dict(vocabulary)
        for name, use in uses.items():
            categories = kinds[name].categories if name in kinds else None
            if categories is None or name in self.kinds:
                continue
            if use.in_sums:
                raise C3GError(
                    f"{self.text.name} uses {write_name(name)} as a number, but it holds categories. "
                    "To add it up, give it a dtype of numbers and declare no categories for it. "
                    f"To compare categories, declare categories({write_name(name)}, (...)) in the model."
                )
            if use.in_order and not any(isinstance(value, str) for value in categories):
                kinds[name] = Kind()  # rules may limit a number to a few values
        with self.text.blamed():
            self._decisions(Grounder(self.program, self.declared, kinds))

    def _refuse_what_is_not_a_model(self) -> None:
        for clause in self.program.of("effect", "shift", "equation", "constraint", "charge"):
            raise Mistake(clause.rule.at, f"A model holds no {clause.role}s. Move this to a file of rules.")
        for node in descendants(node for rule in self.program.written for node in rule.nodes):
            if is_call(node, "was", "change") or (node.kind, node.value) == ("test", "changed"):
                raise Mistake(
                    node.at, f"A model sees only present values, so {node.value} belongs in a file of rules."
                )

    def _kinds(self) -> dict[str, Kind]:
        """What the file alone says of its features. Other categories may exist."""
        values: dict[str, dict[Value, None]] = {}
        orders: dict[str, tuple[Value, ...]] = {}
        for declaration, head in self.declared:
            name, arguments = declaration.feature, declaration.arguments
            if declaration.kind in ("categories", "ordered"):
                values.setdefault(name, {}).update(dict.fromkeys(arguments))
            if declaration.kind == "ordered" and orders.setdefault(name, arguments) != arguments:
                raise Mistake(head.at, f"{write_name(name)} has two different orders. Remove one.")
        shown = visible_constants(self.program) if values else {}
        return {
            name: Kind(tuple({**known, **dict.fromkeys(shown.get(name, ()))}), orders.get(name, ()), False)
            for name, known in values.items()
        }

    def _decisions(self, grounder: Grounder) -> tuple[Decision, ...]:
        return tuple(each for clause in self.program.of("decision") for each in grounder.decisions(clause))

    def _otherwise(self, grounder: Grounder) -> Value | None:
        label: Value | None = None
        for clause in self.program.of("otherwise"):
            for decision in grounder.decisions(clause):
                if decision.body is not TRUE:
                    raise Mistake(
                        clause.rule.at, "otherwise takes no conditions. Write label(L) :- conditions."
                    )
                if label is not None and label != decision.label:
                    raise Mistake(clause.rule.at, f"The model has otherwise({write_value(label)}) already.")
                label = decision.label
        return label
