"""A plan in words: goals to reach, and how safe it is."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from math import isinf

from c3g.results.answer import Answer
from c3g.results.safety import Standard
from c3g.results.steps import Step
from c3g.results.wording import percent


def as_goals(step: Step, room: Mapping[str, float]) -> Step:
    """The step with each number that may be passed worded as a goal."""
    phrases = []
    for action, phrase in zip(step.actions, step.doing, strict=True):
        goal, limit = action.after, room.get(action.feature, action.after)
        if limit != goal:
            write = partial(step.wording.value, action.feature)
            reach = f"at {'least' if limit > goal else 'most'} {write(goal)}"
            if not isinf(limit):
                reach += f" (but not {'above' if limit > goal else 'below'} {write(limit)})"
            phrase = phrase.removesuffix(write(goal)) + reach
        phrases.append(phrase)
    return replace(step, doing=tuple(phrases))


def how_safe(answer: Answer, standard: Standard) -> list[str]:
    lines = []
    if answer.survival is not None:
        accepting = round(answer.survival * standard.refits)
        measured = f"{accepting:,} of {standard.refits:,} retrained models accept the result"
        lines.append(_verdict(answer.survival, standard.goal, measured))
    elif answer.stability is not None:
        measured = f"the model accepts {percent(answer.stability)} of the cases that are much like the result"
        lines.append(_verdict(answer.stability, standard.goal, measured))
    elif not standard.is_noisy:
        lines.append("The model is written by hand, so the plan needs no safety margin.")
    else:
        lines.append("Not checked for safety: that takes more data, or retrained models.")
    if not standard.has_data:
        lines.append("With so little data, only your own rules say which moves are sensible.")
    return lines


def _verdict(share: float, goal: float, measured: str) -> str:
    if share >= goal:
        return f"Safety: {measured}."
    return f"Less safe than the {percent(goal)} asked for, and no clearly safer plan was found: {measured}."
