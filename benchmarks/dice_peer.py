"""DiCE (Mothilal et al., 2020) behind one call. `requirements-peers.txt` says how to install it."""

import contextlib
import io
import random
import warnings

import dice_ml
import numpy as np
from raiutils.exceptions import UserConfigValidationException

METHODS = ("random", "genetic", "kdtree")
OUTCOME = "outcome"


class DicePeer:
    """`model` has `predict` and `predict_proba` for two classes. `data` has no missing values.

    DiCE is told all that it can take: the features that are `fixed`, their `weights`, and each row's limits.
    """

    def __init__(self, model, data, method="random", fixed=(), weights=None):
        self.options = {"feature_weights": dict(weights)} if weights and method == "genetic" else {}
        self.free = [name for name in data if name not in fixed]
        self.numbers = list(data.select_dtypes("number"))
        self.words = {name: object for name in data if name not in self.numbers}
        outcome = model.predict_proba(data).argmax(axis=1)
        table = data.astype(self.words).assign(**{OUTCOME: outcome})
        described = dice_ml.Data(dataframe=table, continuous_features=self.numbers, outcome_name=OUTCOME)
        self.dice = dice_ml.Dice(described, dice_ml.Model(_Numbered(model), backend="sklearn"), method=method)

    def counterfactual(self, row, limits=None):
        """A one-row frame with the other class, or None. `row` is a one-row frame.

        `limits` maps a number to its [low, high], and a category to its permitted values.
        """
        random.seed(0)
        np.random.seed(0)
        quiet = io.StringIO()
        with (
            contextlib.redirect_stdout(quiet),
            contextlib.redirect_stderr(quiet),
            warnings.catch_warnings(action="ignore"),
        ):
            try:
                found = self.dice.generate_counterfactuals(
                    row.astype(self.words),
                    total_CFs=1,
                    features_to_vary=self.free,
                    permitted_range=limits,
                    **self.options,
                ).cf_examples_list[0]
            except UserConfigValidationException as error:
                if "No counterfactuals found" not in str(error):
                    raise
                return None
        answers = found.final_cfs_df if found.final_cfs_df_sparse is None else found.final_cfs_df_sparse
        if answers is None or answers.empty:
            return None
        kinds = dict.fromkeys(self.numbers, float) | self.words
        return answers[list(row)].head(1).astype(kinds).set_axis(row.index)


class _Numbered:
    """DiCE takes the classes to be 0 and 1."""

    def __init__(self, model):
        self.predict_proba = model.predict_proba

    def predict(self, frame):
        return self.predict_proba(frame).argmax(axis=1)
