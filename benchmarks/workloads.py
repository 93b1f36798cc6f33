"""Data sets and fitted ensembles that the benchmarks share."""

import os
import re
from functools import cache, lru_cache
from pathlib import Path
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
    "credit card": ("credit_card_default", ("SEX", "MARRIAGE")),
    "compas": ("ocean_compas", ("Race", "Sex")),
    "breast cancer": ("ocean_breast_cancer_wisconsin", ()),
    "spambase": ("ocean_spambase", ()),
    "synthetic": ("synthetic", ()),
}
# Files in C3G_DATA that the catalogue lacks. The last column is the label, and 0 is the wanted one.
FILES = ("credit_card_default", "ocean_compas", "ocean_breast_cancer_wisconsin", "ocean_spambase")
ONE_JOB = {"random_state": 0, "n_jobs": 1}
MODELS = {
    # treecf takes a lone tree only as a forest of one.
    "tree": lambda: RandomForestClassifier(1, max_depth=8, max_features=None, bootstrap=False, **ONE_JOB),
    "forest 100x6": lambda: RandomForestClassifier(100, max_depth=6, **ONE_JOB),
    "forest 300x6": lambda: RandomForestClassifier(300, max_depth=6, **ONE_JOB),
    "XGBoost 100x6": lambda: XGBClassifier(learning_rate=0.1, enable_categorical=True, **ONE_JOB),
    "XGBoost 500x6": lambda: XGBClassifier(
        n_estimators=500, learning_rate=0.1, enable_categorical=True, **ONE_JOB
    ),
    "default forest": lambda: RandomForestClassifier(**ONE_JOB),
    "default XGBoost": lambda: XGBClassifier(enable_categorical=True, **ONE_JOB),
    "default LightGBM": lambda: LGBMClassifier(verbose=-1, **ONE_JOB),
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
    if name in FILES:
        X = pd.read_csv(Path(os.environ["C3G_DATA"]) / f"{name}.csv.gz").drop(columns="ID", errors="ignore")
        y = X.pop(X.columns[-1])
        return X.rename(columns=lambda column: re.sub(r"\W", lambda m: f"_{ord(m[0])}", column)), (
            y == 0
        ).astype(int)
    X, y = c3g.datasets.load(name)
    X = X.drop(columns="fnlwgt", errors="ignore").dropna()
    if name == "dropout":  # the boosters refuse some characters in names
        X = X.round(2).rename(
            columns=lambda column: "".join(c if c.isalnum() else "_" for c in column.lower())
        )
    X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
    return X, (y[X.index] != c3g.datasets.catalogue().undesired[name]).astype(int)


@lru_cache(maxsize=8)
def fitted(name, kind):
    """The boosters read categories themselves; a forest gets them one-hot, through a Pipeline."""
    X, y = table(name)
    train, test, labels, _ = train_test_split(X, y, test_size=0.25, random_state=0)
    model, words = MODELS[kind](), list(X.select_dtypes("category"))
    if words and isinstance(model, RandomForestClassifier):
        encoder = OneHotEncoder(categories=[list(X[w].cat.categories) for w in words], sparse_output=False)
        model = make_pipeline(make_column_transformer((encoder, words), remainder="passthrough"), model)
    model.fit(train, labels)
    return model, test[np.asarray(model.predict(test)) == 0]


def workload(task, kind, rows):
    name, fixed = TASKS[task]
    model, refused = fitted(name, kind)
    return Workload(model, table(name)[0], fixed, refused.head(rows))
