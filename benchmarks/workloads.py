"""Data sets and fitted ensembles that the benchmarks share."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from xgboost import XGBClassifier

import c3g

ADULT = ("sex", "race", "native_country")
# name: (the data set, the features that are fixed)
TASKS = {
    "adult": ("adult", ADULT),
    "adult, capital fixed": ("adult", (*ADULT, "capital_gain", "capital_loss")),
    "german credit": ("german_credit", ("personal_status", "foreign_worker")),
    "telco": ("telco", ("gender", "SeniorCitizen")),
    "dropout": ("dropout", ("gender", "nacionality", "international")),
    "synthetic": ("synthetic", ()),
}


class Workload(NamedTuple):
    model: Any  # gives 1 for the wanted outcome
    data: pd.DataFrame
    fixed: tuple[str, ...]
    refused: pd.DataFrame  # held-out rows to which the model gives 0


@cache
def table(name):
    """Complete rows, with text as categories, and 1 for the wanted outcome."""
    if name == "synthetic":
        X, y = make_classification(10_000, 24, n_informative=12, n_redundant=4, random_state=0)
        return pd.DataFrame(X.round(3)).add_prefix("x"), pd.Series(y)
    X, y = c3g.datasets.load(name)
    X = X.drop(columns="fnlwgt", errors="ignore").dropna()
    if name == "dropout":  # the boosters refuse some characters in names
        X = X.round(2).rename(
            columns=lambda column: "".join(c if c.isalnum() else "_" for c in column.lower())
        )
    X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
    return X, (y[X.index] != c3g.datasets.catalogue().undesired[name]).astype(int)


@cache
def fitted(name, library, trees):
    """The boosters read categories themselves; a forest gets them one-hot, through a Pipeline."""
    X, y = table(name)
    train, test, labels, _ = train_test_split(X, y, test_size=0.25, random_state=0)
    options = {"n_estimators": trees, "max_depth": 6, "random_state": 0, "n_jobs": 1}
    if library == "xgboost":
        model = XGBClassifier(learning_rate=0.1, enable_categorical=True, **options)
    elif library == "lightgbm":
        model = LGBMClassifier(verbose=-1, **options)
    else:
        model = RandomForestClassifier(**options)
        if words := list(X.select_dtypes("category")):
            encoder = OneHotEncoder(
                categories=[list(X[w].cat.categories) for w in words], sparse_output=False
            )
            model = make_pipeline(make_column_transformer((encoder, words), remainder="passthrough"), model)
    model.fit(train, labels)
    return model, test[np.asarray(model.predict(test)) == 0]


def workload(task, library, trees, rows):
    name, fixed = TASKS[task]
    model, refused = fitted(name, library, trees)
    return Workload(model, table(name)[0], fixed, refused.head(rows))
