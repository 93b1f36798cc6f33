"""Small fitted models of every kind that c3g imports, on made-up loan data.

`fitted(name)` gives `(model, data)`. `EXACT` and `OPAQUE` list the names; `BINARY`, `MULTICLASS` and
`REGRESSORS` divide `EXACT`. The data has few distinct values, so that brute force over it is quick.
"""

import warnings
from functools import cache, partial

import lightgbm
import numpy as np
import pandas as pd
import xgboost
from sklearn import ensemble, linear_model, preprocessing, svm, tree
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, OneHotEncoder, OrdinalEncoder, StandardScaler

NUMBERS = ["income", "debt", "years"]
TEXTS = ["job", "home"]


def loans(kind="numbers", rows=400):
    """`kind` is "numbers", "text" or "category"; with "+missing", debt and job have gaps."""
    random = np.random.default_rng(0)
    data = pd.DataFrame(
        {
            "income": random.integers(0, 13, rows),
            "job": random.choice(["clerk", "cook", "nurse", "pilot"], rows, p=[0.4, 0.3, 0.25, 0.05]),
            "debt": random.integers(0, 11, rows) / 10,
            "home": random.choice(["own", "rent"], rows),
            "years": random.integers(-2, 4, rows),
        }
    )
    merit = data.income / 4 - 2 * data.debt + data.years / 3 + random.normal(0, 0.3, rows)
    merit += data.job.map({"clerk": 0, "cook": -1, "nurse": 1, "pilot": 2}) + (data.home == "own") / 2
    if "missing" in kind:
        for column in ("debt", "job"):
            gaps = random.random(rows) < 0.12
            data[column] = data[column].mask(gaps)
            merit += gaps * 0.8
    if "numbers" in kind:
        data = data[NUMBERS]
    if "category" in kind:
        data = data.astype(dict.fromkeys(TEXTS, "category"))
    return data, merit.to_numpy()


def outcome(merit, task):
    return {
        "binary": (merit > 1).astype(int),
        "words": np.where(merit > 1, "approved", "refused"),
        "three": np.digitize(merit, [0.3, 1.7]),
        "amount": merit,
        "positive": np.exp(merit / 3),
    }[task]


def encoded(estimator, text=None, numbers=None, **options):
    text = OneHotEncoder(handle_unknown="ignore") if text is None else text
    numbers = StandardScaler() if numbers is None else numbers
    return make_pipeline(make_column_transformer((text, TEXTS), (numbers, NUMBERS), **options), estimator)


def imputed(estimator):
    text = make_pipeline(SimpleImputer(strategy="constant"), OneHotEncoder(handle_unknown="ignore"))
    numbers = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
    return encoded(estimator, text, numbers)


SMALL = {"n_estimators": 6, "max_depth": 3, "random_state": 0}
decision_tree = partial(tree.DecisionTreeClassifier, max_depth=4, random_state=0)
forest = partial(ensemble.RandomForestClassifier, **SMALL)
boosting = partial(ensemble.GradientBoostingClassifier, learning_rate=0.5, **SMALL)
HISTOGRAM = {"max_iter": 6, "max_depth": 3, "learning_rate": 0.5, "min_samples_leaf": 5}
histogram = partial(ensemble.HistGradientBoostingClassifier, **HISTOGRAM)
xgb = partial(xgboost.XGBClassifier, enable_categorical=True, n_jobs=1, **SMALL)
LIGHT = {"learning_rate": 0.5, "min_child_samples": 5, "min_data_per_group": 5, "verbose": -1, "n_jobs": 1}
lgbm = partial(lightgbm.LGBMClassifier, **SMALL, **LIGHT)
logistic = linear_model.LogisticRegression
bins = partial(KBinsDiscretizer, n_bins=4, strategy="uniform")

# name: (an unfitted model, the kind of data, the task)
_EXACT = {
    "tree": (decision_tree(), "numbers", "words"),
    "tree_regressor": (tree.DecisionTreeRegressor(max_depth=4, random_state=0), "numbers", "amount"),
    "forest": (forest(), "numbers", "binary"),
    "forest_missing": (forest(), "numbers+missing", "binary"),
    "forest_three": (forest(), "numbers", "three"),
    "forest_regressor": (ensemble.RandomForestRegressor(**SMALL), "numbers", "amount"),
    "extra_trees": (ensemble.ExtraTreesClassifier(**SMALL), "numbers", "words"),
    "boosting": (boosting(), "numbers", "binary"),
    "boosting_exponential": (boosting(loss="exponential"), "numbers", "binary"),
    "boosting_three": (boosting(), "numbers", "three"),
    "boosting_regressor": (ensemble.GradientBoostingRegressor(**SMALL), "numbers", "amount"),
    "histogram": (histogram(), "category+missing", "words"),
    "histogram_three": (histogram(), "category", "three"),
    "histogram_poisson": (
        ensemble.HistGradientBoostingRegressor("poisson", **HISTOGRAM),
        "numbers",
        "positive",
    ),
    "xgboost": (xgb(), "numbers", "binary"),
    "xgboost_categories": (xgb(max_cat_to_onehot=1), "category+missing", "binary"),
    "xgboost_marker": (xgb(missing=-1), "numbers", "binary"),
    "xgboost_pruned": (xgb(tree_method="exact", gamma=4, enable_categorical=False), "numbers", "binary"),
    "xgboost_three": (xgb(), "category", "three"),
    "xgboost_softmax": (xgb(objective="multi:softmax"), "numbers", "three"),
    "xgboost_forest": (xgboost.XGBRFClassifier(**SMALL), "numbers", "binary"),
    "xgboost_regressor": (xgboost.XGBRegressor(**SMALL), "numbers+missing", "amount"),
    "xgboost_gamma": (xgboost.XGBRegressor(objective="reg:gamma", **SMALL), "numbers", "positive"),
    "lightgbm": (lgbm(), "numbers", "words"),
    "lightgbm_categories": (lgbm(), "category+missing", "binary"),
    "lightgbm_zero_missing": (lgbm(zero_as_missing=True), "numbers+missing", "binary"),
    "lightgbm_sigmoid": (lgbm(sigmoid=2), "numbers", "binary"),
    "lightgbm_dart": (lgbm(boosting_type="dart"), "numbers", "binary"),
    "lightgbm_forest": (lgbm(boosting_type="rf", subsample=0.6, subsample_freq=1), "numbers", "binary"),
    "lightgbm_three": (lgbm(), "category", "three"),
    "lightgbm_regressor": (lightgbm.LGBMRegressor(**SMALL, **LIGHT), "category+missing", "amount"),
    "logistic": (logistic(), "numbers", "words"),
    "logistic_three": (encoded(logistic()), "text", "three"),
    "ridge": (encoded(linear_model.Ridge()), "text", "amount"),
    "poisson": (encoded(linear_model.PoissonRegressor(alpha=0.01)), "text", "positive"),
    "linear_svm": (encoded(svm.LinearSVC()), "text", "binary"),
    "linear_svc": (encoded(svm.SVC(kernel="linear"), sparse_threshold=1), "text", "binary"),
    "scorecard": (encoded(logistic(), numbers=bins()), "text", "binary"),
    "pipeline_logistic": (imputed(logistic()), "text+missing", "binary"),
    "pipeline_forest": (encoded(forest()), "text", "words"),
    "pipeline_imputed": (imputed(boosting()), "text+missing", "binary"),
    "pipeline_drop_first": (encoded(decision_tree(), OneHotEncoder(drop="first")), "text", "binary"),
    "pipeline_infrequent": (
        encoded(forest(), OneHotEncoder(max_categories=3, handle_unknown="infrequent_if_exist")),
        "text",
        "binary",
    ),
    "pipeline_ordinal": (
        encoded(lgbm(), OrdinalEncoder(), preprocessing.MinMaxScaler()),
        "text+missing",
        "binary",
    ),
    "pipeline_binned": (encoded(forest(), numbers=bins()), "text", "binary"),
    "pipeline_xgboost": (encoded(xgb(), numbers=preprocessing.RobustScaler()), "text+missing", "binary"),
    "pipeline_sparse": (encoded(xgb(), numbers="passthrough", sparse_threshold=1), "text", "binary"),
    "search": (
        GridSearchCV(encoded(forest()), {"randomforestclassifier__max_depth": [2, 3]}, cv=2),
        "text",
        "binary",
    ),
}
_OPAQUE = {
    "mlp": (encoded(MLPClassifier((8,), solver="lbfgs", max_iter=60, random_state=0)), "text", "words"),
    "rbf_svm": (encoded(svm.SVC()), "text", "binary"),
    "neighbours": (KNeighborsClassifier(), "numbers", "binary"),
    "polynomial": (make_pipeline(preprocessing.PolynomialFeatures(), decision_tree()), "numbers", "binary"),
    "xgboost_dart": (xgb(booster="dart"), "category", "binary"),
    "lightgbm_linear": (lgbm(linear_tree=True), "numbers", "binary"),
}
EXACT, OPAQUE = list(_EXACT), list(_OPAQUE)
BINARY = [name for name in EXACT if _EXACT[name][2] in ("binary", "words")]
MULTICLASS = [name for name in EXACT if _EXACT[name][2] == "three"]
REGRESSORS = [name for name in EXACT if _EXACT[name][2] in ("amount", "positive")]


@cache
def fitted(name):
    """The model and its data are shared between tests: change neither."""
    model, kind, task = (_EXACT | _OPAQUE)[name]
    data, merit = loans(kind)
    with warnings.catch_warnings(action="ignore"):
        return model.fit(data, outcome(merit, task)), data
