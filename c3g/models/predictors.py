"""Asks the user's own model about a frame, always through its public methods."""

from __future__ import annotations

import pickle
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from c3g.errors import C3GError
from c3g.models.layout import REFUSALS, Layout
from c3g.models.pipelines.transforms import plain

SEVERAL_TARGETS = "The model predicts several targets at once. Explain a model of one target."
MOST_LISTED = 12  # known values, in a message


@dataclass(frozen=True, eq=False)
class RulePredictor:
    """A rule model finds its columns by name, and its own errors say what is wrong."""

    model: Any

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        return np.asarray(self.model.predict(frame))

    def probabilities(self, frame: pd.DataFrame) -> None:
        return None


@dataclass(frozen=True, eq=False)
class FunctionPredictor:
    """The function gives each row an outcome, or a probability for each of the classes 0, 1 and so on."""

    function: Callable[[Any], Any]
    layout: Layout | None  # the data's, when there is data

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        output = self._output(frame)
        if _are_probabilities(output, len(frame)):
            return output.argmax(axis=1)
        if output.shape not in ((len(frame),), (len(frame), 1)):
            raise C3GError(
                "The model function must return one outcome for each row, or a probability for each class. "
                f"For {len(frame)} rows it returned an array of shape {output.shape}."
            )
        if pd.isna(output).any():
            raise C3GError("The model function returned a missing value. It must give every row an outcome.")
        return output.reshape(-1)

    def probabilities(self, frame: pd.DataFrame) -> np.ndarray | None:
        output = self._output(frame)
        return output if _are_probabilities(output, len(frame)) else None

    def _output(self, frame: pd.DataFrame) -> np.ndarray:
        if self.layout is None:
            return np.asarray(self.function(frame.infer_objects().copy()))
        return np.asarray(self.layout.ask(self.function, frame, refusals=Exception))

    def __reduce__(self) -> tuple[Any, ...]:
        import cloudpickle  # it takes lambdas too

        return _unpickled, (cloudpickle.dumps(self.function), self.layout)


def _unpickled(function: bytes, layout: Layout | None) -> FunctionPredictor:
    return FunctionPredictor(pickle.loads(function), layout)


def _are_probabilities(output: np.ndarray, rows: int) -> bool:
    if output.ndim != 2 or len(output) != rows or output.shape[1] < 2 or output.dtype.kind != "f":
        return False
    return bool((output >= 0).all() and np.allclose(output.sum(axis=1), 1, atol=1e-3))


@dataclass(frozen=True, eq=False)
class EstimatorPredictor:
    estimator: Any
    layout: Layout | None  # None when it takes the rows as they come
    gives_probabilities: bool
    categories: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)  # to list when it refuses another

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        if not len(frame):
            return np.empty(0, object)
        output = self._ask("predict", frame)
        if output.size != len(frame):
            raise C3GError(SEVERAL_TARGETS)
        return output.reshape(-1)

    def probabilities(self, frame: pd.DataFrame) -> np.ndarray | None:
        return self._ask("predict_proba", frame) if self.gives_probabilities else None

    def decisions(self, frame: pd.DataFrame) -> np.ndarray | None:
        """The estimator's `decision_function`, where it has one."""
        return self._ask("decision_function", frame) if hasattr(self.estimator, "decision_function") else None

    def _call(self, method: str, frame: pd.DataFrame) -> Any:
        bound = getattr(self.estimator, method)
        return bound(frame.infer_objects().copy()) if self.layout is None else self.layout.ask(bound, frame)

    def _ask(self, method: str, frame: pd.DataFrame) -> np.ndarray:
        with warnings.catch_warnings(action="ignore"):
            try:
                return np.asarray(self._call(method, frame))
            except C3GError:
                raise
            except REFUSALS as error:
                reason = str(error).strip().partition("\n")[0]
                culprit, advice = self._culprit(frame)
                raise C3GError(f"The model refuses {culprit}: {reason}{advice}") from error

    def _refuses(self, frame: pd.DataFrame) -> bool:
        try:
            self._call("predict", frame)
        except REFUSALS:
            return True
        return False

    def _culprit(self, frame: pd.DataFrame) -> tuple[str, str]:
        """Halves the rows down to one that is refused, then replaces its values until it is taken."""
        while len(frame) > 1:
            head, tail = frame.iloc[: len(frame) // 2], frame.iloc[len(frame) // 2 :]
            frame = head if self._refuses(head) else tail
        repaired = frame.copy()
        for name, example in self.layout.examples.items() if self.layout else ():
            repaired[name] = [plain(example)]
            if not self._refuses(repaired):
                value = plain(frame[name].iloc[0])
                what = "a missing value" if pd.isna(value) else f"the value {value!r}"
                return f"{what} in column {name!r}", self._known_values(name)
        return "the row", ""

    def _known_values(self, name: str) -> str:
        known = self.categories.get(name, ())
        rest = f" and {len(known) - MOST_LISTED:,} more" if len(known) > MOST_LISTED else ""
        return (
            f"\nThe values that it knows are {', '.join(map(repr, known[:MOST_LISTED]))}{rest}."
            if known
            else ""
        )
