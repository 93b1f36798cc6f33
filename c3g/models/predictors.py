"""Ways to ask the user's own model about a frame of raw columns."""

from __future__ import annotations

import pickle
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from c3g.errors import C3GError
from c3g.models.columnwise import Columnwise
from c3g.models.layout import Layout, dense
from c3g.models.pipelines.transforms import DerivedColumn, plain

_Arrays = Mapping[str, np.ndarray]
SEVERAL_TARGETS = "The model predicts several targets at once. Explain a model of one target."


@dataclass(frozen=True, eq=False)
class RulePredictor:
    model: Any

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        return np.asarray(self.model.predict(frame))

    def probabilities(self, frame: pd.DataFrame) -> None:
        return None


@dataclass(frozen=True, eq=False)
class FunctionPredictor:
    function: Callable[[Any], Any]
    layout: Layout | None  # the data's, when there is data

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        if self.layout is None:
            given = frame.infer_objects().copy()
        else:
            given = self.layout.arrange(self.layout.arrays(frame))
        output = np.asarray(self.function(given))
        if output.shape not in ((len(frame),), (len(frame), 1)):
            raise C3GError(
                f"The model function must return one outcome for each row. For {len(frame)} rows it "
                f"returned an array of shape {output.shape}."
            )
        if pd.isna(output).any():
            raise C3GError("The model function returned a missing value. It must give every row an outcome.")
        return output.reshape(-1)

    def probabilities(self, frame: pd.DataFrame) -> None:
        return None

    def __reduce__(self) -> tuple[Any, ...]:
        import cloudpickle  # it takes lambdas too

        return _function_judge, (cloudpickle.dumps(self.function), self.layout)


def _function_judge(function: bytes, layout: Layout | None) -> FunctionPredictor:
    return FunctionPredictor(pickle.loads(function), layout)


@dataclass(frozen=True, eq=False)
class EstimatorPredictor:
    """Calls the estimator's public methods."""

    layout: Layout
    estimator: Any
    gives_probabilities: bool

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        if not len(frame):
            return np.asarray(getattr(self.estimator, "classes_", ()))[:0]
        output = self._ask("predict", frame)
        if output.size != len(frame):
            raise C3GError(SEVERAL_TARGETS)
        return output.reshape(-1)

    def probabilities(self, frame: pd.DataFrame) -> np.ndarray | None:
        if not self.gives_probabilities:
            return None
        if not len(frame):
            return np.empty((0, len(self.estimator.classes_)))
        return self._ask("predict_proba", frame)

    def decisions(self, frame: pd.DataFrame) -> np.ndarray | None:
        """The estimator's `decision_function`, where it has one."""
        return self._ask("decision_function", frame) if hasattr(self.estimator, "decision_function") else None

    def _call(self, method: str, arrays: _Arrays) -> Any:
        return getattr(self.estimator, method)(self.layout.arrange(arrays))

    def _ask(self, method: str, frame: pd.DataFrame) -> np.ndarray:
        arrays = self.layout.arrays(frame)
        with warnings.catch_warnings(action="ignore"):
            try:
                return np.asarray(self._call(method, arrays))
            except (ValueError, TypeError) as error:
                reason = str(error).strip().partition("\n")[0]
                raise C3GError(f"The model refuses {self._culprit(arrays)}: {reason}") from error

    def _refuses(self, arrays: _Arrays) -> bool:
        try:
            self._call("predict", arrays)
        except (ValueError, TypeError):
            return True
        return False

    def _culprit(self, arrays: _Arrays) -> str:
        """Halves the rows down to one that is refused, then mends its values until it is taken."""
        while (rows := len(next(iter(arrays.values())))) > 1:
            head = {name: values[: rows // 2] for name, values in arrays.items()}
            arrays = head if self._refuses(head) else {name: v[rows // 2 :] for name, v in arrays.items()}
        mended = dict(arrays)
        for name, example in self.layout.examples.items():
            mended[name] = np.array([plain(example)], object)
            if not self._refuses(mended):
                value = plain(arrays[name][0])
                return f"{'a missing value' if pd.isna(value) else f'the value {value!r}'} in column {name!r}"
        return "the row"


@dataclass(frozen=True, eq=False)
class MatrixJudge(EstimatorPredictor):
    """Hands the estimator's own predictor a float matrix, which spares the library's costly checks."""

    shortcut: Any
    inputs: Sequence[DerivedColumn]
    takes_missing: bool

    def _call(self, method: str, arrays: _Arrays) -> Any:
        matrix = np.array([source(arrays[source.feature]) for source in self.inputs]).T
        if not self.takes_missing and not np.isfinite(matrix).all():
            raise ValueError("it takes only finite numbers")
        return getattr(self.shortcut, method)(matrix)


@dataclass(frozen=True, eq=False)
class PipelineJudge(EstimatorPredictor):
    """Runs the pipeline's own transformers, then the estimator's predictor on the matrix that they give."""

    transformers: Sequence[Any]
    shortcut: Any
    takes_missing: bool
    columnwise: Columnwise | None

    def _call(self, method: str, arrays: _Arrays) -> Any:
        matrix: Any = self.columnwise and self.columnwise.transform(arrays)
        if matrix is None:
            matrix = self.layout.arrange(arrays)
            for transformer in self.transformers:
                matrix = transformer.transform(matrix)
            matrix = dense(matrix)
        if not self.takes_missing and not np.isfinite(matrix).all():
            raise ValueError("it takes only finite numbers")
        return getattr(self.shortcut, method)(matrix)
