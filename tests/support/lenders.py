"""One small lending decision as rules, a tree and a function; and other models that the API's tests share."""

import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import c3g

ROW = {"income": 2500, "debt": 400, "age": 30}
RANGES = {"income": (0, 10000), "debt": (0, 1000)}
FAMILIES = ["rules", "tree", "function"]
PROVED = {"rules": "optimal", "tree": "optimal", "linear": "optimal", "function": "feasible"}


def rule_model(text):
    return c3g.RuleModel.parse(text, otherwise="no")


def tree(**options):
    return DecisionTreeClassifier(random_state=0, **options)


def library(name, **options):
    """An unfitted classifier."""
    if name == "xgboost":
        return pytest.importorskip(name).XGBClassifier(n_estimators=5, n_jobs=1, **options)
    if name == "lightgbm":
        return pytest.importorskip(name).LGBMClassifier(n_estimators=20, n_jobs=1, verbose=-1, **options)
    return {
        "tree": tree(),
        "forest": RandomForestClassifier(n_estimators=5, max_depth=4, random_state=0),
        "histogram": HistGradientBoostingClassifier(max_iter=20),
        "linear": LogisticRegression(C=100),
    }[name]


def lender(family="rules"):
    """Says "yes" when income >= 3000 and debt <= 500."""
    rules = rule_model('label("yes") :- income >= 3000, debt <= 500.')
    if family == "tree":
        corners = pd.DataFrame(itertools.product([2999, 3000], [500, 501]), columns=["income", "debt"])
        return tree().fit(corners, rules.predict(corners))
    return rules if family == "rules" else lambda frame: rules.predict(frame)


def lending(family="rules", **options):
    # Only data can say which columns a function reads.
    data = pd.DataFrame(RANGES) if family == "function" else None
    return c3g.Explainer(lender(family), data, ranges=RANGES, **options)


def changed(answer):
    return dict(zip(answer.changes.feature, answer.changes.after, strict=True))


def applicants(size=300):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "income": rng.normal(3000, 800, size).round(2),
            "ratio": rng.random(size),
            "age": rng.integers(18, 70, size),
            "country": rng.choice(["DE", "FR", "US"], size),
        }
    )
    return X, ((X.income / 1000 - 2 * X.ratio + (X.country == "DE")) > 2.5).astype(int)


def encoded(estimator, **options):
    columns = make_column_transformer((OneHotEncoder(**options), ["country"]), remainder=StandardScaler())
    return make_pipeline(columns, estimator)
