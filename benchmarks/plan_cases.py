"""The data sets, models and refits on which plans are measured. Fitted models are cached on disk."""

import os
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import Memory
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from wittgenstein import RIPPER
from workloads import ONE_JOB, table
from xgboost import XGBClassifier

import c3g

PARENTS = [
    f"{parent}_s_{what}" for parent in ("mother", "father") for what in ("qualification", "occupation")
]
# Only what is obviously fixed: who a person is, their family, and the economy.
FIXED = {
    "credit_card_default": ["SEX", "AGE", "MARRIAGE"],
    "adult": ["age", "sex", "race", "native_country", "marital_status", "relationship"],
    "german_credit": ["age", "personal_status", "foreign_worker", "num_dependents"],
    "telco": ["gender", "SeniorCitizen", "Partner", "Dependents"],
    "dropout": [
        *("gender", "age_at_enrollment", "nacionality", "international", "marital_status", *PARENTS),
        *("educational_special_needs", "unemployment_rate", "inflation_rate", "gdp"),
    ],
}
# The default margins were chosen without these. The last is the credit card data at 18,000 rows.
FURTHER = {
    "ocean_compas": ["AgeGroup", "Race", "Sex"],
    "ocean_spambase": [],
    "titanic": ["Sex", "Age"],
    "credit_card_default, large": FIXED["credit_card_default"],
}
ESTIMATORS = {
    "LightGBM": lambda: LGBMClassifier(verbose=-1, **ONE_JOB),
    "XGBoost": lambda: XGBClassifier(**ONE_JOB),
    "random forest": lambda: RandomForestClassifier(**ONE_JOB),
    "MLP": lambda: MLPClassifier(random_state=0),
    "logistic": lambda: LogisticRegression(),
}
RULE_LEARNERS = ("FOLD-SE", "RIPPER")  # c3g is given what `retrain` makes of these by default
# Refits that score the answers, and that no tool is given.
UNSEEN, UNSEEN_IF_SLOW, SLOW = 20, 10, ("MLP", "random forest", "RIPPER")
TRAINING_ROWS, RIPPER_ROWS = 3000, 1000  # at most; wittgenstein is slow

cache = Memory(os.environ.get("C3G_BENCHMARK_CACHE", Path.home() / ".cache" / "c3g-benchmarks"), verbose=0)


class PlanCase(NamedTuple):
    model: Any
    target: int  # 1, but for a RIPPER whose rules describe the refused
    given: list | None
    unseen: list
    train: pd.DataFrame
    fixed: list
    refused: pd.DataFrame  # held-out rows, by the model's verdict
    accepted: pd.DataFrame

    def explainer(self):
        return c3g.Explainer(self.model, self.train, immutable=self.fixed)


def split(name, kind):
    """Held-out rows with a category that the training rows lack are left out, since the peers refuse them."""
    name, _, large = name.partition(", ")
    X, y = table(name)
    words = list(X.select_dtypes("category"))
    X = X.astype(dict.fromkeys(words, object))
    most = len(X) if large else RIPPER_ROWS if kind == "RIPPER" else TRAINING_ROWS
    size = min(most, int(0.6 * len(X)))
    train, test, labels, _ = train_test_split(X, y, train_size=size, random_state=0)
    for word in words:
        test = test[test[word].isin(train[word])]
    return train, labels, test


@cache.cache
def fitted(name, kind, train, labels):
    words = list(train.select_dtypes(exclude="number"))
    with warnings.catch_warnings(action="ignore"):
        if kind == "RIPPER":
            model = RIPPER(random_state=0)
            model.fit(train.reset_index(drop=True), labels.to_numpy(), pos_class=1)
        elif kind == "FOLD-SE":
            model = c3g.FoldSE().fit(train, labels)
        else:
            model, numbers = (
                ESTIMATORS[kind](),
                StandardScaler() if kind in ("MLP", "logistic") else "passthrough",
            )
            if words or numbers != "passthrough":
                encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
                model = make_pipeline(make_column_transformer((encoder, words), remainder=numbers), model)
            model.fit(train, labels)
        given = c3g.retrain(model, train, labels) if kind in RULE_LEARNERS else None
        unseen = UNSEEN_IF_SLOW if kind in SLOW else UNSEEN
        return model, given, c3g.retrain(model, train, labels, unseen, random_state=1)


def plan_case(name, kind):
    train, labels, test = split(name, kind)
    target = int(kind != "RIPPER" or labels.mean() < 0.5)  # it is made to learn the rarer class
    model, given, unseen = fitted(name, kind, train, labels if target else 1 - labels)
    wanted = np.asarray(model.predict(test.reset_index(drop=True))) == target
    return PlanCase(model, target, given, unseen, train, (FIXED | FURTHER)[name], test[~wanted], test[wanted])
