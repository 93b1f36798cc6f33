"""A classifier made of rules."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from c3g.causal.frames import Frame, in_pandas
from c3g.errors import C3GError
from c3g.language.evaluate import Truth
from c3g.language.formulas import Value
from c3g.language.ground import Constraint, Declaration, Kind, Source
from c3g.language.text import Text
from c3g.language.values import write_value
from c3g.models.forms import NO_LABEL, DecisionList
from c3g.models.rules import fold_reader, jrip
from c3g.models.rules.columns import read_columns, uses_of
from c3g.models.rules.file import RuleFile
from c3g.models.rules.fold import FoldProgram, labels_of
from c3g.models.rules.prolog import write_prolog
from c3g.models.rules.rounded import rounding_constraints
from c3g.models.rules.text import Names, as_value, flattened, write_lines

LEARNED = "% Learned from data."


class RuleModel:
    """Rules that give each row a label: the first that holds wins, else `otherwise`.

    Make one with `RuleModel.read` or `RuleModel.parse`, or take a fitted `FoldSE`'s `rules_`.
    """

    def __init__(
        self,
        form: DecisionList,
        text: str,
        name: str,
        origin: RuleFile | FoldProgram | None = None,
        decimals: int | None = None,  # to which a learner rounded the thresholds in the text
    ) -> None:
        self.form = form
        self.name = name
        self.declarations: tuple[Declaration, ...] = ()
        if isinstance(origin, RuleFile):
            self.declarations = tuple(declaration for declaration, _ in origin.declared)
        self._text = text
        self._origin = origin
        self._decimals = decimals
        self._uses = uses_of(form)
        self._labels = _label_array(form.labels)

    @classmethod
    def read(cls, path: str | os.PathLike[str], otherwise: Value | None = None) -> RuleModel:
        """The model in a UTF-8 file. See `parse`."""
        return cls._from_text(Text.read(path), otherwise)

    @classmethod
    def parse(cls, text: str, otherwise: Value | None = None, name: str = "<model>") -> RuleModel:
        """The model in `text`: the rule language, or what FOLD-R++, FOLD-RM, FOLD-SE or Weka's JRip prints.

        `otherwise` is the label when no rule holds, for a text that does not give it. Without it, FOLD's
        rules for several labels give "(no label)" there, which no answer aims for.
        """
        return cls._from_text(Text(text, name), otherwise)

    @classmethod
    def from_decisions(cls, form: DecisionList, name: str = "<model>") -> RuleModel:
        """A learner's rules. Each decision's source becomes its line in `str(model)`."""
        form = flattened(form, Names())
        lines = write_lines(form)
        decisions = [replace(d, source=Source(name, i + 1, lines[i])) for i, d in enumerate(form.decisions)]
        return cls(DecisionList(tuple(decisions), form.otherwise), "\n".join(lines), name)

    @classmethod
    def _from_text(cls, text: Text, given: Value | None) -> RuleModel:
        if jrip.is_jrip(text.content):
            return cls._from_jrip(text, given)
        if fold_reader.is_fold(text.content):
            return cls._from_fold(text, given)
        file = RuleFile(text)
        otherwise, content = _settle_otherwise(text, file.otherwise, given)
        return cls(DecisionList(file.decisions, otherwise), content, text.name, file)

    @classmethod
    def _from_fold(cls, text: Text, given: Value | None) -> RuleModel:
        with text.blamed():
            reader = fold_reader.FoldReader(text)
            written = RuleFile(reader.otherwise).otherwise if reader.otherwise else None
            if written is None and given is None and len(labels_of(reader.rules)) > 1:
                given = NO_LABEL
            otherwise, content = _settle_otherwise(text, written, given)
            program = FoldProgram(text, reader.rules, otherwise)
        decimals = fold_reader.DECIMALS if reader.rounds else None
        return cls(program.form({}, {}), content, text.name, program, decimals)

    @classmethod
    def _from_jrip(cls, text: Text, given: Value | None) -> RuleModel:
        if given is not None:
            raise C3GError(
                f"The last rule of {text.name} gives the label otherwise. Drop otherwise={given!r}."
            )
        with text.blamed():
            program = FoldProgram(text, *jrip.read_jrip(text), verbatim=True)
        return cls(program.form({}, {}), text.content, text.name, program, jrip.DECIMALS)

    def resolved(self, columns: pd.DataFrame | Mapping[str, Any] | Iterable[str]) -> RuleModel:
        """The model with a learner's printed spellings replaced by the real ones. Any other is left as it is.

        Given a DataFrame, or each column's values or Kind, it matches categories as well as names.
        """
        if not isinstance(self._origin, FoldProgram):
            return self
        form = flattened(self._origin.form_for(columns), Names())
        return RuleModel(form, "\n".join(write_lines(form)), self.name, decimals=self._decimals)

    def rounding_constraints(self, form: DecisionList, data: pd.DataFrame | None) -> list[Constraint]:
        """What keeps answers clear of thresholds that were rounded in print. `form` is the resolved one."""
        return [] if self._decimals is None else rounding_constraints(form, self._decimals, data)

    def check(self, vocabulary: Mapping[str, Kind]) -> None:
        """Raises if a written model names a feature or a category that does not exist."""
        if isinstance(self._origin, RuleFile):
            self._origin.check(vocabulary, self._uses)
        elif self._origin is not None:
            self._origin.form_for(list(vocabulary))

    @property
    def is_learned(self) -> bool:
        """Whether a learner made it. A text in the rule language is written by hand, unless it says so."""
        return not isinstance(self._origin, RuleFile) or LEARNED in self._text

    @property
    def features(self) -> list[str]:
        """The columns that the rules read."""
        return self.form.features

    def predict(self, X: Frame) -> np.ndarray:
        """The label of each row."""
        X = in_pandas(X)
        if not isinstance(X, pd.DataFrame):
            raise C3GError(f"predict takes a DataFrame, whose columns have names. X is a {type(X).__name__}.")
        form, uses = self.form, self._uses
        if isinstance(self._origin, FoldProgram):
            form = self._origin.form_for(X)
            uses = uses_of(form)
        columns = read_columns(X, uses, strict=isinstance(self._origin, RuleFile))
        return self._labels[form.decide(Truth(len(X), columns))]

    def to_prolog(self) -> str:
        """The model in the syntax of s(CASP), over facts `feature(X, Value)`."""
        return write_prolog(self.form)

    @cached_property
    def _meaning(self) -> tuple[Any, ...]:
        """What equal models share: their rules and declarations, whatever the layout and comments."""
        declared = frozenset((each.kind, each.feature, each.arguments) for each in self.declarations)
        return tuple(write_lines(flattened(self.form, Names()))), declared

    def __eq__(self, other: object) -> bool:
        return self._meaning == other._meaning if isinstance(other, RuleModel) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._meaning)

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return self._text


def _settle_otherwise(text: Text, written: Value | None, given: Value | None) -> tuple[Value, str]:
    """The label when no rule holds, and the model's text with that label in it."""
    if given is not None:
        given = as_value(given, "otherwise")
    if written is None:
        if given is None:
            raise C3GError(
                f"{text.name} does not give the label when no rule holds. "
                'End it with a line such as otherwise("no"). or pass otherwise="no".'
            )
        return given, f"{text.content.rstrip()}\notherwise({write_value(given)})."
    if given is not None and given != written:
        raise C3GError(f"{text.name} says otherwise({write_value(written)}). Drop otherwise={given!r}.")
    return written, text.content


def _label_array(labels: list[Value]) -> np.ndarray:
    """Labels of mixed types keep them, where numpy would turn all into one."""
    types = {type(label) for label in labels}
    return np.array(labels, dtype=None if types in ({int}, {float}, {bool}, {int, float}) else object)
