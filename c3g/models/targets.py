"""The outcomes that a question can ask for."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from c3g.errors import C3GError, did_you_mean
from c3g.models.forms import NO_LABEL, Model

_NO_PROBABILITIES = "This model gives no probabilities. Ask for a label, or use Between if it returns one."


@dataclass(frozen=True)
class Labels:
    """Any of these labels; with `others`, any label but these."""

    labels: tuple[Any, ...]
    others: bool = False

    def accepts(self, outcomes: Any) -> np.ndarray:
        outcomes = np.asarray(outcomes, dtype=object)
        listed = np.zeros(len(outcomes), bool)
        for label in self.labels:
            listed |= outcomes == label
        return listed != self.others

    def __str__(self) -> str:
        return ("anything but " if self.others else "") + " or ".join(map(str, self.labels))


@dataclass(frozen=True)
class Lead(Labels):
    """One of the labels, with a score at least `by` above that of every other label.

    An outcome alone cannot show that, so only `BoundModel.reaches` judges all of it.
    """

    by: float = 0.0


@dataclass(frozen=True)
class Probability:
    """The target that the model gives `label` a probability in [`at_least`, `at_most`]."""

    label: Any
    at_least: float = 0.0
    at_most: float = 1.0

    def __post_init__(self) -> None:
        ends = self.at_least, self.at_most
        if not (all(isinstance(end, Real) for end in ends) and 0 <= self.at_least <= self.at_most <= 1):
            raise C3GError(f"Probability needs 0 <= at_least <= at_most <= 1, but has {ends}.")
        if ends == (0, 1):
            raise C3GError("Every row meets this Probability. Give `at_least` or `at_most`.")

    def accepts(self, outcomes: Any) -> np.ndarray:
        return _within(outcomes, self.at_least, self.at_most)

    def __str__(self) -> str:
        low, high = self.at_least or -np.inf, np.inf if self.at_most == 1 else self.at_most
        return f"P({self.label}) {_interval(low, high)}"


@dataclass(frozen=True)
class Between:
    """The target that a regressor predicts a value in [`lo`, `hi`]. Leave an end out to leave it open."""

    lo: float = -np.inf
    hi: float = np.inf

    def __post_init__(self) -> None:
        object.__setattr__(self, "lo", -np.inf if self.lo is None else self.lo)
        object.__setattr__(self, "hi", np.inf if self.hi is None else self.hi)
        if not (isinstance(self.lo, Real) and isinstance(self.hi, Real) and self.lo <= self.hi):
            raise C3GError(f"Between needs two numbers with lo <= hi, but has {self.lo!r} and {self.hi!r}.")

    def accepts(self, outcomes: Any) -> np.ndarray:
        return _within(outcomes, self.lo, self.hi)

    def __str__(self) -> str:
        return _interval(self.lo, self.hi)


Target: TypeAlias = Labels | Probability | Between

OWN_LABEL = Labels(())  # stands for the default target, until each row's label is known


def other_than(label: Any, classes: tuple[Any, ...] | None) -> Labels:
    """The default target: any other label. To be left without one is no outcome to aim for."""
    if classes is None or NO_LABEL not in classes:
        return Labels((label,), others=True)
    wanted = tuple(each for each in classes if each not in (label, NO_LABEL))
    return Labels(wanted) if wanted else Labels(classes, others=True)


def _within(outcomes: Any, low: float, high: float) -> np.ndarray:
    outcomes = np.asarray(outcomes, dtype=float)
    return (outcomes >= low) & (outcomes <= high)


def _interval(low: float, high: float) -> str:
    if high == np.inf:
        return f"at least {low:,g}"
    return f"at most {high:,g}" if low == -np.inf else f"between {low:,g} and {high:,g}"


def opposites(target: Target) -> list[Target]:
    """Targets that together hold every outcome but those of `target`."""
    if isinstance(target, Labels):
        return [Labels(target.labels, not target.others)]
    if isinstance(target, Between):
        under, over = float(np.nextafter(target.lo, -np.inf)), float(np.nextafter(target.hi, np.inf))
        sides = (target.lo > -np.inf, Between(hi=under)), (target.hi < np.inf, Between(lo=over))
        return [side for exists, side in sides if exists]
    found: list[Target] = []
    if target.at_least > 0:
        found.append(Probability(target.label, at_most=float(np.nextafter(target.at_least, 0))))
    if target.at_most < 1:
        found.append(Probability(target.label, at_least=float(np.nextafter(target.at_most, 1))))
    return found


def read_target(target: Any, model: Model) -> Target | None:
    """The user's `target`, checked against the model. None leaves it to each row's own label."""
    if isinstance(target, np.ndarray) and target.ndim == 0:
        target = target.item()
    if model.regressor and not isinstance(target, Between):
        raise C3GError("The model is a regressor, so give `target=c3g.Between(lo, hi)`.")
    if target is None or isinstance(target, Labels):
        return target
    if isinstance(target, Between):
        if model.classes is not None:
            raise C3GError("Between is for a regressor. Give a label, or a Probability, as `target`.")
        return target
    if isinstance(target, Probability):
        _check_label(target.label, model, strict=True)
        return target
    labels = tuple(target) if pd.api.types.is_list_like(target) else (target,)
    if not labels:
        raise C3GError("`target` is an empty list. Name at least one label.")
    for label in labels:
        _check_label(label, model, strict=False)
    return Labels(labels)


def _check_label(label: Any, model: Model, strict: bool) -> None:
    if label is pd.NA or pd.api.types.is_list_like(label):
        raise C3GError(f"`target` holds {label!r}, which cannot be a label.")
    if model.classes is None:
        if strict and not isinstance(label, int | np.integer):
            raise C3GError(_NO_PROBABILITIES)
    # A model without rules has a single label, and any other is simply out of reach.
    elif label not in model.classes and (strict or len(model.classes) > 1):
        raise C3GError(
            f"`target` is {label!r}, but the model's labels are {', '.join(map(repr, model.classes))}."
            f"{did_you_mean(label, model.classes)}"
        )


def ask(model: Model, frame: pd.DataFrame, target: Target | None) -> np.ndarray:
    """What the user's own model says of each row, in the terms that `target` accepts."""
    if isinstance(target, Probability):
        return _probability(model, frame, target.label)
    outcomes = model.predictor.predict(frame)
    if model.classes is None and isinstance(target, Labels) and outcomes.dtype.kind == "f":
        _check_are_labels(outcomes, target)
    return outcomes


def _probability(model: Model, frame: pd.DataFrame, label: Any) -> np.ndarray:
    chances = model.predictor.probabilities(frame)
    if chances is None or chances.ndim != 2:
        raise C3GError(_NO_PROBABILITIES)
    classes = model.classes or range(chances.shape[1])
    if label not in classes:
        raise C3GError(f"`target` is {label!r}, but the model's labels are {', '.join(map(repr, classes))}.")
    return chances[:, classes.index(label)]


def _check_are_labels(outcomes: np.ndarray, target: Labels) -> None:
    """A function that gives a probability would otherwise be searched for exactly 1.0."""
    fractions = outcomes[outcomes % 1 > 0]
    if len(fractions) and not any(isinstance(label, float) and label % 1 for label in target.labels):
        raise C3GError(
            f"The model gives numbers such as {fractions[0]:.6g}, so give `target=c3g.Between(lo, hi)`. "
            "For a probability above one half, that is `c3g.Between(0.5, 1)`."
        )
