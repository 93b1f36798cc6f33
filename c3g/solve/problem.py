"""A model together with the causal model that it judges."""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from c3g.causal.feature import Feature
from c3g.causal.intervention import Intervention
from c3g.causal.model import CausalModel
from c3g.causal.rows import decode_frame
from c3g.errors import C3GError
from c3g.language.formulas import Formula
from c3g.language.ground import GroundRules
from c3g.models.forms import DecisionList, Model
from c3g.models.targets import Probability, Target, ask
from c3g.solve.question import Question

Kept = TypeVar("Kept")
MOST_KEPT = 64
CHUNK = 50_000  # rows whose tests are all held in memory at once


class Problem:
    def __init__(
        self,
        causal: CausalModel,
        model: Model,
        sample: np.ndarray | None = None,
        texts: tuple[str, str] = ("", ""),
    ) -> None:
        self.causal = causal
        self.model = model
        # Some of the data's states, for a black box.
        self.sample = np.empty((0, len(causal.features))) if sample is None else sample
        self.texts = texts  # the model and the rules, for people to read
        groups = {group.feature for group in causal.one_hot_groups}
        read = model.form.features if model.form else model.columns or set(causal.names) - groups
        self.read = sorted(causal.index[name] for name in read)  # the features that the model reads
        self.columns = model.columns or tuple(causal.names[position] for position in self.read)
        self.column_index = pd.Index(self.columns, dtype=object)
        # No other feature can matter to an answer.
        self.relevant = sorted(causal.ruled.union(self.read))
        self._local = threading.local()

    def kept(self, key: Hashable, make: Callable[[], Kept]) -> Kept:
        """Work that is done once in each thread, such as a ground program: solvers cannot be shared."""
        kept: dict[Hashable, Any] = vars(self._local).setdefault("kept", {})
        if key not in kept:
            if len(kept) >= MOST_KEPT:
                del kept[next(iter(kept))]
            kept[key] = make()
        return kept[key]

    def under(self, features: Sequence[Feature], rules: GroundRules) -> Problem:
        """The same model, in a causal model with other declarations or rules."""
        return Problem(CausalModel(features, rules, self.causal.cost), self.model, self.sample, self.texts)

    @property
    def bodies(self) -> list[Formula]:
        """Every condition of the rules, and of a rule model."""
        decisions = self.model.form.decisions if isinstance(self.model.form, DecisionList) else ()
        return [*self.causal.bodies, *(decision.body for decision in decisions)]

    def relevant_with(self, subject: int | None) -> list[int]:
        return self.relevant if subject is None else sorted({*self.relevant, subject})

    def apply(self, before: np.ndarray, actions: np.ndarray, question: Question) -> Intervention:
        return Intervention(self.causal, before, actions, question.features, question.lifted)

    def frame(self, states: np.ndarray) -> pd.DataFrame:
        return decode_frame(self.causal, states, self.column_index)

    def outcomes(self, states: np.ndarray, target: Target | None) -> np.ndarray:
        """What the model says of each state. Rules are imported exactly, so their form can speak for it."""
        if isinstance(self.model.form, DecisionList) and not isinstance(target, Probability):
            if len(states) > CHUNK:
                parts = np.array_split(states, len(states) // CHUNK + 1)
                return np.concatenate([self.outcomes(part, target) for part in parts])
            return self._labels[self.model.form.decide(self.causal.truth(states))]
        return ask(self.model, self.frame(states), target) if len(states) else np.empty(0)

    def reaches(self, states: np.ndarray, target: Target) -> np.ndarray:
        return target.accepts(self.outcomes(states, target))

    def need_form(self, question: str) -> None:
        if self.model.form is None:
            raise C3GError(
                f"`{question}` needs a proof, and this model is a black box: {self.model.opaque_because}."
            )

    @cached_property
    def _labels(self) -> np.ndarray:
        assert isinstance(self.model.form, DecisionList)
        return np.array(self.model.form.labels, dtype=object)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_local"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _local=threading.local())
