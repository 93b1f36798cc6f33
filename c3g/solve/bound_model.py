"""A model bound to the features of a causal model, so that it can judge states."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from c3g.causal.breakpoints import Breakpoints
from c3g.causal.feature import Cost, Feature
from c3g.causal.model import CausalModel
from c3g.causal.rows import decode_frame, encode_frame
from c3g.errors import C3GError
from c3g.language.formulas import Compare, Formula
from c3g.language.ground import GroundRules
from c3g.models import scoring
from c3g.models.class_scores import class_scores, lead
from c3g.models.forms import OUTPUT_NOISE, DecisionList, Model, Scores
from c3g.models.targets import Between, Labels, Lead, Probability, Target, ask
from c3g.solve.conditions import Clause, clauses, verdicts
from c3g.solve.memo import Memo, memoized

if TYPE_CHECKING:
    from c3g.solve.trees.forest import FlatForest

CHUNK = 50_000  # rows whose tests are all held in memory at once
SAMPLE_ROWS = 20_000


@dataclass(eq=False)
class Trust:
    """Whether c3g's reading of the model still stands. All that is made of one model shares this."""

    lost_because: str = ""


class BoundModel:
    def __init__(
        self,
        causal: CausalModel,
        imported: Model,
        data: pd.DataFrame | None = None,
        texts: tuple[str, str] = ("", ""),
        trust: Trust | None = None,
    ) -> None:
        self.causal = causal
        self.imported = imported
        self.form, self.classes, self.regressor = imported.form, imported.classes, imported.regressor
        self.is_ensemble = isinstance(self.form, Scores) and self.form.is_ensemble
        self.averages_curves = isinstance(self.form, Scores) and self.form.mean is not None
        self.data = data
        self.texts = texts  # the model and the rules, for people to read
        self.trust = trust or Trust()
        self.memo = Memo()

        read = self.form.features if self.form else imported.columns or set(causal.names) - causal.added
        self.read = sorted(causal.index[name] for name in read)  # the features that the model reads
        self.columns = imported.columns or tuple(causal.names[position] for position in self.read)
        self.column_index = pd.Index(self.columns, dtype=object)
        # No other feature can matter to an answer.
        self.relevant = sorted(causal.ruled.union(self.read))

    def under(self, features: Sequence[Feature], rules: GroundRules, cost: Cost | None = None) -> BoundModel:
        """The same model, with other declarations or rules."""
        causal = CausalModel(features, rules, cost or self.causal.cost)
        bound = BoundModel(causal, self.imported, self.data, self.texts, self.trust)
        if self.is_ensemble:
            bound.forest = self.forest
        return bound

    @cached_property
    def forest(self) -> FlatForest:
        from c3g.solve.trees.forest import FlatForest  # only tree ensembles pay for loading numba

        assert isinstance(self.form, Scores)
        return FlatForest([self.form], self.causal.features)

    @cached_property
    def sample(self) -> np.ndarray:
        """Some of the data's rows as states, in a fixed random order."""
        if self.data is None:
            return np.empty((0, len(self.causal.features)))
        rows = self.data.sample(min(len(self.data), SAMPLE_ROWS), random_state=0)
        return self.causal.with_levers_at_start(encode_frame(self.causal, rows, ()))

    def __getstate__(self) -> dict[str, Any]:
        """A worker process gets the sample, and not all the data."""
        state = {**vars(self), "sample": self.sample, "data": None}
        state.pop("forest", None)  # which is quicker to lay out again than to send
        return state

    @memoized
    def breakpoints(self, *others: BoundModel) -> Breakpoints:
        """Of the rules and this model, and of any other models that share its causal model."""
        decisions: list[Formula] = []
        splits: list[Formula] = []
        slopes: list[str] = []
        for form in (model.form for model in (self, *others)):
            if isinstance(form, DecisionList):
                decisions += [decision.body for decision in form.decisions]
            elif form is not None:
                splits += form.splits
                splits += [Compare(name, ">", end) for name, ends in form.limits.items() for end in ends]
                slopes += form.slopes
        return Breakpoints(self.causal, decisions, splits, slopes)

    @property
    def bodies(self) -> list[Formula]:
        """Every condition of the rules, and of a rule model."""
        decisions = self.form.decisions if isinstance(self.form, DecisionList) else ()
        return [*self.causal.bodies, *(decision.body for decision in decisions)]

    def is_exact_for(self, target: Target | None) -> bool:
        """Whether the form tells the outcome in the terms of the target, so that a proof can rest on it."""
        if isinstance(target, Probability):
            return isinstance(self.form, Scores) and self.form.link is not None
        return self.form is not None

    def need_form(self, question: str) -> None:
        because = self.trust.lost_because or self.imported.opaque_because
        if self.form is None or self.trust.lost_because:
            raise C3GError(f"`{question}` needs a proof, and this model is a black box: {because}.")

    def frame(self, states: np.ndarray) -> pd.DataFrame:
        """The states in dtypes on which the model computes as it does on the user's rows."""
        return decode_frame(self.causal, states, self.column_index, self.imported.types)

    def ask(self, states: np.ndarray, target: Target | None) -> np.ndarray:
        """What the user's own model says of each state."""
        return ask(self.imported, self.frame(states), target) if len(states) else np.empty(0, object)

    def outcomes(self, states: np.ndarray, target: Target | None) -> np.ndarray:
        """What the model says of each state: by its form, but where its own rounding could tip the scale."""
        if not self.is_exact_for(target):
            return self.ask(states, target)
        outcomes, doubtful = self.expected(states, target)
        if doubtful.any():
            outcomes[doubtful] = self.ask(states[doubtful], target)
        return outcomes

    def reaches(self, states: np.ndarray, target: Target) -> np.ndarray:
        accepted = target.accepts(self.outcomes(states, target))
        if isinstance(target, Lead) and accepted.any():
            accepted[accepted] = self.leads(states[accepted], target) >= target.by
        return accepted

    def leads(self, states: np.ndarray, target: Labels) -> np.ndarray:
        """How far the best score of a wanted label is above that of any other. NaN without scores."""
        if isinstance(self.form, Scores):
            scores = self.scores(states)
            if self.form.mean is not None:
                scores = self.form.mean.lead(scores)[:, None]
            return lead(
                np.hstack([0 * scores, scores]) if scores.shape[1] == 1 else scores, self.classes, target
            )
        asked = None if self.form else class_scores(self.imported, self.frame(states))
        return np.full(len(states), np.nan) if asked is None else lead(asked, self.classes, target)

    def expected(self, states: np.ndarray, target: Target | None) -> tuple[np.ndarray, np.ndarray]:
        """The outcomes by the form alone, and which of them are too close to a cut-off to be sure."""
        if len(states) > CHUNK:
            parts = [self.expected(states[at : at + CHUNK], target) for at in range(0, len(states), CHUNK)]
            return np.concatenate([part[0] for part in parts]), np.concatenate([part[1] for part in parts])
        if isinstance(self.form, DecisionList):
            return self._labels[self.form.decide(self.causal.truth(states))], np.zeros(len(states), bool)

        assert self.form is not None
        scores = self.scores(states)
        if isinstance(target, Probability | Between):
            possibly, surely = verdicts(self.clauses(target), scores)
            return self._numbers(scores, target), possibly & ~surely
        if self.regressor:
            return self._numbers(scores, None), np.zeros(len(states), bool)
        doubtful = scoring.nearly_tied(self.form, scores, self.form.noise + OUTPUT_NOISE / 2)
        return self._labels[scoring.predictions(self.form, scores)], doubtful

    def scores(self, states: np.ndarray) -> np.ndarray:
        assert isinstance(self.form, Scores)
        if self.is_ensemble:
            return self.forest.scores(states)
        return scoring.scores(self.form, self.causal.truth(states))

    @memoized
    def clauses(self, target: Target) -> list[Clause]:
        assert isinstance(self.form, Scores)
        return clauses(self.form, self.classes, target)

    def _numbers(self, scores: np.ndarray, target: Probability | Between | None) -> np.ndarray:
        assert isinstance(self.form, Scores)
        if not isinstance(target, Probability):
            return scoring.predictions(self.form, scores, regressor=True).copy()
        probabilities = scoring.probabilities(self.form, scores)
        assert probabilities is not None and self.classes is not None
        return probabilities[:, self.classes.index(target.label)]

    @cached_property
    def _labels(self) -> np.ndarray:
        labels = self.form.labels if isinstance(self.form, DecisionList) else self.classes
        return np.array(labels, dtype=object)
