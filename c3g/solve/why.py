"""The reasons for an outcome. For trees and linear models: values that force it, whatever the others are."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

import numpy as np

from c3g.features import grid
from c3g.language.ground import Source
from c3g.models.forms import DecisionList, Scores
from c3g.models.targets import Labels, Target, opposites
from c3g.results.plain import capital, said
from c3g.results.reasons import Reason, Reasons
from c3g.results.rule_reasons import rule_reasons
from c3g.results.sentences import subject_of, wanted
from c3g.solve.lifting import known_span, model_alone
from c3g.solve.problem import Problem
from c3g.solve.question import Question
from c3g.solve.search import search_one

if TYPE_CHECKING:
    from c3g.solve.answering import Answering

SECONDS = 10.0
SAMPLES = 256
HELD = Source("held at the row's value")


def why(answering: Answering) -> Reasons:
    answering.problem.need_form("why")
    question = answering.questions[0]
    return reasons(answering.problem, answering.before[0], question.target, min(question.time_limit, SECONDS))


def reasons(problem: Problem, state: np.ndarray, target: Target, seconds: float) -> Reasons:
    """Why the state meets the target, or fails to."""
    world, form = problem.world, problem.model.form
    if isinstance(form, DecisionList):
        return rule_reasons(world, form, state)
    outcome = problem.outcomes(state[None], target).tolist()[0]
    if isinstance(target, Labels) and target.others:
        target = Labels((outcome,))
    meets = bool(target.accepts([outcome])[0])
    held, minimal = _Forcing(problem, state, opposites(target) if meets else [target]).values(seconds)

    features = [(world.features[position], state[position]) for position in held]
    parts = tuple(Reason(f"{f.name} is {said(f, value)}", feature=f.name) for f, value in features)
    claim = f"{capital(subject_of(target))} is {'' if meets else 'not '}{wanted(target)}"
    extent = "for these values, with the others" if held else "with the values"
    values = {feature.name: feature.decode(value) for feature, value in features}
    return Reasons(outcome, f"{claim} {extent} anywhere in their ranges", parts, values, minimal)


class _Forcing:
    """Lets go of one value after another, and takes it back where the outcome could then be another."""

    def __init__(self, problem: Problem, state: np.ndarray, others: list[Target]) -> None:
        form = problem.model.form
        assert isinstance(form, Scores)
        self.problem, self.state, self.others = model_alone(problem), state, others
        # A slope on a number without any bounds can give any score.
        self.needed = [p for p in problem.read if _is_unbounded(problem, p, form)]
        self.samples = self._samples()

    def values(self, seconds: float) -> tuple[list[int], bool]:
        """The positions that are held, and whether each is proved to be needed."""
        deadline = time.monotonic() + seconds
        free: list[int] = []
        minimal = True
        order = self._weakest_first([p for p in self.problem.read if p not in self.needed])
        for done, position in enumerate(order):
            left = deadline - time.monotonic()
            forced = self._forced([*free, position], left / min(3, len(order) - done)) if left > 0 else None
            minimal &= forced is not None
            if forced:
                free.append(position)
        return [position for position in self.problem.read if position not in free], minimal

    def _forced(self, free: list[int], seconds: float) -> bool | None:
        """None where the time ran out. A sample often shows another outcome, and spares the search."""
        if self._differ(self._varied(free)).any():
            return False
        features = self.problem.world.features
        allowed = tuple(f if p in free else f.without_actions(HELD) for p, f in enumerate(features))
        proved = True
        for other in self.others:
            question = Question(other, allowed, time_limit=seconds / len(self.others))
            found = search_one(self.problem, self.state, question)
            if found.actions:
                return False
            proved &= found.status == "infeasible"
        return proved or None

    def _weakest_first(self, positions: list[int]) -> list[int]:
        """Short reasons come from holding on to the values that do most to keep the outcome."""
        varied = self._varied(positions)
        kept = np.array([varied[:, p] == self.state[p] for p in positions]).reshape(-1, SAMPLES)
        differ = self._differ(varied)
        risk = (kept & differ).sum(axis=1) / np.maximum(kept.sum(axis=1), 1)
        return [positions[index] for index in np.argsort(-risk, kind="stable")]

    def _varied(self, free: list[int]) -> np.ndarray:
        states = np.tile(self.state, (SAMPLES, 1))
        states[:, free] = self.samples[:, free]
        return states

    def _differ(self, states: np.ndarray) -> np.ndarray:
        differ = np.zeros(len(states), bool)
        for other in self.others:
            differ |= self.problem.reaches(states, other)
        return differ

    def _samples(self) -> np.ndarray:
        """Each value is the state's own, an end of its range, or any other."""
        random = np.random.default_rng(0)
        samples = np.tile(self.state, (SAMPLES, 1))
        for position in self.problem.read:
            feature, own = self.problem.world.features[position], self.state[position]
            if feature.categories is None:
                low, high = feature.reach(own)
                low, high = grid.round_up(low, feature.step), grid.round_down(high, feature.step)
                shares = np.clip(random.uniform(-0.5, 1.5, SAMPLES), 0, 1)
                drawn = grid.round_half_away(low + shares * (high - low), feature.step)
            else:
                drawn = random.choice(feature.choices or [own], SAMPLES)
            samples[:, position] = np.where(random.random(SAMPLES) < 0.3, own, drawn)
        return samples


def _is_unbounded(problem: Problem, position: int, form: Scores) -> bool:
    feature = problem.world.features[position]
    return feature.name in form.slopes and known_span(feature) is None
