"""Borrowers whose risk is known, so that a test can tell sensible advice from noise."""

from functools import cache

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import c3g

HOUSING = {"rents": -0.8, "shares": 0.0, "owns": 0.8}
NO_RECORD = -9


@cache
def borrowers(size=1500):
    """Income and months since a default help, debt harms, and the lucky number means nothing."""
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "age": random.integers(20, 70, size),
            "income": random.integers(15_000, 90_000, size),
            "debt": random.integers(0, 30_000, size),
            "months": np.where(random.random(size) < 0.1, NO_RECORD, random.integers(0, 60, size)),
            "lucky": random.integers(0, 1000, size),
            "housing": random.choice(list(HOUSING), size),
        }
    )
    months = X.months.mask(X.months == NO_RECORD, 70)
    merit = (
        (X.income - 50_000) / 12_000 - (X.debt - 15_000) / 8000 + (months - 35) / 25 + X.housing.map(HOUSING)
    )
    return X, merit, (merit + random.logistic(size=size) > 0).astype(int)


def encoded(estimator):
    columns = make_column_transformer(
        (OneHotEncoder(sparse_output=False), ["housing"]), remainder=StandardScaler()
    )
    return make_pipeline(columns, estimator)


LEARNERS = {
    "booster": lambda: encoded(HistGradientBoostingClassifier(max_iter=40, max_depth=4)),
    "forest": lambda: encoded(RandomForestClassifier(15, min_samples_leaf=10, random_state=0)),
    "linear": lambda: encoded(LogisticRegression()),
    "network": lambda: encoded(MLPClassifier((6,), solver="lbfgs", alpha=5, tol=1e-2, random_state=0)),
    "rules": c3g.FoldSE,
}


@cache
def lender(kind):
    """The model, its Explainer, and some rows that it refuses."""
    X, _, y = borrowers()
    model = LEARNERS[kind]().fit(X, y)
    return model, c3g.Explainer(model, X, immutable="age"), X[model.predict(X) == 0].head(12)
