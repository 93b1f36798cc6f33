"""A file of causal and cost rules."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from c3g.language.constants import visible_constants
from c3g.language.declarations import read_declarations
from c3g.language.equations import check_equations
from c3g.language.formulas import Value
from c3g.language.ground import Declaration, GroundRules, Kind
from c3g.language.grounder import Grounder
from c3g.language.order import causes_first
from c3g.language.program import Program
from c3g.language.text import Mistake, Text


class Rules:
    """What is known of the world: what may change, what follows from it, and what it costs.

    Make one with `Rules.read` or `Rules.parse`.
    """

    declarations: tuple[Declaration, ...]
    constants: Mapping[str, tuple[Value, ...]]  # what the text compares each feature with, or sets it to

    def __init__(self, text: Text) -> None:
        self.name = text.name
        self._text = text
        self._program = Program(text)
        with text.blamed():
            for clause in self._program.of("decision", "otherwise"):
                raise Mistake(clause.rule.at, "This is part of a model. Move it to the model's file.")
            self._declared = read_declarations(self._program)
            self.constants = visible_constants(self._program)
        self.declarations = tuple(declaration for declaration, _ in self._declared)

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> Rules:
        """The rules in a UTF-8 file."""
        return cls(Text.read(path))

    @classmethod
    def parse(cls, text: str, name: str = "<rules>") -> Rules:
        """The rules in `text`. Errors and answers call it `name`."""
        return cls(Text(text, name))

    def ground(self, vocabulary: Mapping[str, Kind]) -> GroundRules:
        """The rules without variables, checked against the features."""
        with self._text.blamed():
            rules = Grounder(self._program, self._declared, vocabulary).rules()
        check_equations([rules])
        causes_first(rules)
        return rules

    def __str__(self) -> str:
        return self._text.content

    def __repr__(self) -> str:
        return f"<Rules from {self.name}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Rules.parse, (self._text.content, self._text.name)
