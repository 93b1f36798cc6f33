"""`c3g.retrain`."""

import numpy as np
import pandas as pd
import pytest
import wittgenstein
from sklearn.compose import make_column_transformer
from sklearn.ensemble import IsolationForest, RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from xgboost import XGBClassifier

import c3g

RANDOM = np.random.default_rng(0)
X = pd.DataFrame({"a": RANDOM.normal(size=150), "b": RANDOM.normal(size=150)}, index=np.arange(150) // 2)
Y = pd.Series(np.where(X.a + X.b + RANDOM.normal(0, 0.5, 150) > 0, "yes", "no"), index=X.index)


def slopes(models):
    return [tuple(model.coef_[0]) for model in models]


def test_copies_differ_repeat_and_leave_the_model_alone():
    model = LogisticRegression(C=0.5).fit(X, Y)
    before = model.coef_.copy()
    copies = c3g.retrain(model, X, Y, n=4)
    assert len(set(slopes(copies))) == 4 and {copy.C for copy in copies} == {0.5}
    assert all((copy.predict(X) == Y).mean() > 0.8 for copy in copies)
    assert slopes(c3g.retrain(model, X, Y, n=4, n_jobs=2)) == slopes(copies)
    assert slopes(c3g.retrain(model, X, Y, n=4, random_state=1)) != slopes(copies)
    assert (model.coef_ == before).all()


def test_a_model_without_a_seed_repeats_too():
    model = make_pipeline(RandomForestClassifier(3))
    first, second = (c3g.retrain(model, X.to_numpy(), list(Y), n=1)[0] for _ in range(2))
    assert (first.predict_proba(X.to_numpy()) == second.predict_proba(X.to_numpy())).all()


def test_every_copy_knows_a_rare_class_and_a_rare_category():
    data, labels = X.assign(job=["rare"] + ["usual"] * 149), [*Y[:-1], "review"]
    encoder = make_column_transformer((OneHotEncoder(), ["job"]), remainder="passthrough")
    for copy in c3g.retrain(make_pipeline(encoder, LogisticRegression()), data, labels, n=10):
        assert copy.predict_proba(data).shape == (150, 3)


def test_a_search_keeps_what_it_chose():
    search = GridSearchCV(LogisticRegression(), {"C": [1e-6, 2.0]}, cv=2).fit(X, Y)
    assert [copy.C for copy in c3g.retrain(search, X, Y, n=2)] == [2.0, 2.0]


def test_rule_learners():
    ripper = wittgenstein.RIPPER(k=1, max_rules=6)
    ripper.fit(X.reset_index(drop=True), Y.to_numpy(), pos_class="no")
    for copy in c3g.retrain(ripper, X, Y, n=2):
        assert copy.max_rules == 6
        assert (np.array(copy.predict(X.reset_index(drop=True))) == (Y == "no")).mean() > 0.6
    assert len({str(copy.rules_) for copy in c3g.retrain(c3g.FoldSE(), X, Y, n=3)}) == 3


def test_a_regressor_and_a_model_without_labels():
    assert c3g.retrain(LinearRegression(), X, 2 * X.a, n=1)[0].coef_ == pytest.approx([2, 0])
    assert set(c3g.retrain(IsolationForest(n_estimators=5), X, None, n=1)[0].predict(X)) == {-1, 1}


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (lambda frame: frame.a > 0, {}, "A function cannot be refitted"),
        (c3g.RuleModel.parse('otherwise("no").'), {}, "A RuleModel cannot be refitted"),
        (FrozenEstimator(LogisticRegression().fit(X, Y)), {}, "ignores `fit`"),
        (LogisticRegression, {}, "is the class"),
        (wittgenstein.RIPPER(), {}, "not fitted"),
        (XGBClassifier(), {}, "XGBClassifier could not be refitted"),
        (LogisticRegression(), {"n": 0}, "`n` must be"),
        (LogisticRegression(), {"y": [0, 1]}, "`y` must hold one value"),
        (LogisticRegression(), {"X": "data.csv"}, "`X` must be"),
    ],
)
def test_what_cannot_be_refitted(model, options, message):
    with pytest.raises(c3g.C3GError, match=message):
        c3g.retrain(model, **{"X": X, "y": Y} | options)
