import pickle
import subprocess
import sys
from math import sqrt

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier
from sklearn.datasets import load_iris
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from c3g import C3GError, FoldSE, RuleModel, datasets
from c3g.language.evaluate import Truth
from c3g.language.formulas import AllOf, Compare, Helper, Missing, Not, walk
from c3g.learn.fold import Learner
from c3g.learn.literals import Literal, SlottedFrame


def messy_frame(random, size):
    return pd.DataFrame(
        {
            "whole": random.integers(0, 6, size),
            "gappy": random.choice([0.5, 1.5, 2.5, np.nan], size),
            "Some Words": random.choice(np.array(["a", 'b "c"', "d", None]), size),
            "mixed": random.choice(np.array([1, 2, 3, "many", None], dtype=object), size),
            "flag": random.random(size) < 0.5,
        }
    )


def truth_of(frame):
    return Truth(len(frame), {name: frame[name].to_numpy(dtype=object) for name in frame})


def every_test(frame):
    for name in frame:
        yield Missing(name)
        for value in frame[name].dropna().tolist():
            yield from (
                Compare(name, op, value) for op in (["="] if isinstance(value, str | bool) else ["<=", ">"])
            )


@pytest.mark.parametrize("seed", range(30))
def test_the_best_literal_is_as_pure_as_any_by_brute_force(seed):
    random = np.random.default_rng(seed)
    frame = messy_frame(random, 30)
    side = random.integers(0, 3, 30)  # positive, negative or out of play
    truth = truth_of(frame)

    def impurity(test):
        tp, fp, fn, tn = (int(held[side == s].sum()) for held in (truth(test), ~truth(test)) for s in (0, 1))
        return sqrt(tp * fp) + sqrt(tn * fn) if tp and tn and tp + tn >= fp + fn else np.inf

    table = SlottedFrame(frame)
    best = table.formula(table.best(np.flatnonzero(side == 0), np.flatnonzero(side == 1)))
    assert impurity(best) == min(min(impurity(test), impurity(Not(test))) for test in every_test(frame))


def test_tidying_a_rule_keeps_its_meaning():
    random = np.random.default_rng(0)
    frame = messy_frame(random, 200)
    table, truth = SlottedFrame(frame), truth_of(frame)
    literals = [
        Literal(slot, op, negated)
        for slot, is_number in enumerate(table.is_number)
        for op in (["<=", ">"] if is_number else ["="])
        for negated in (False, True)
    ]
    shortened = 0
    for one in literals:
        assert (truth(table.formula(table.negate(one))) == ~truth(table.formula(one))).all()
        for other in literals:
            tidy = Learner(table, 0.5, 1)._tidy([one, other], []).literals
            both = truth(table.formula(one)) & truth(table.formula(other))
            assert (truth(AllOf(tuple(map(table.formula, tidy)))) == both).all()
            shortened += len(tidy) == 1 and one != other
    assert shortened


def test_on_adult_it_learns_the_published_rules():
    X, y = datasets.load("adult")
    model = FoldSE().fit(X, y)
    married = Compare("marital_status", "=", "Married-civ-spouse")
    single, wedded = (decision.body.parts for decision in model.rules_.form.decisions)
    assert single[0].part == married and single[1:] == (Compare("capital_gain", "<=", 6849),)
    assert set(wedded) == {married, Compare("capital_gain", "<=", 5013), Compare("education_num", "<=", 12)}
    assert (model.predict(X) == datasets.published("adult", "foldse").predict(X)).all()
    assert model.score(X, y) >= 0.84


@pytest.mark.parametrize("seed", range(6))
def test_learned_rules_print_parse_back_and_pickle(seed):
    random = np.random.default_rng(seed)
    X, fresh = messy_frame(random, 120), messy_frame(random, 200)
    model = FoldSE(tail=0).fit(X, random.choice(["x", "y", "z"][: 2 + seed % 2], 120))
    expected = model.predict(fresh).tolist()
    assert len(set(expected)) > 1
    assert list(RuleModel.parse(str(model.rules_)).predict(fresh)) == expected
    assert pickle.loads(pickle.dumps(model)).predict(fresh).tolist() == expected


def test_exceptions_are_named_helpers():
    X = pd.DataFrame(
        np.random.default_rng(0).random((400, 3)) < [0.9, 0.4, 0.4], columns=["bird", "big", "ab1"]
    )
    flies = X["bird"] & ~(X["big"] & X["ab1"])
    model = FoldSE().fit(X, flies)
    assert model.score(X, flies) == 1
    parts = walk(decision.body for decision in model.rules_.form.decisions)
    assert [part.name for part in parts if isinstance(part, Helper)] == ["ab2"]  # ab1 is a column


def test_a_missing_value_is_neither_low_nor_high():
    X = pd.DataFrame({"x": [1, 2, 3, 4, 5, 6, None, None]}, dtype="Int64")
    for y in ([0, 0, 0, 1, 1, 1, 1, 1], [0, 0, 0, 1, 1, 1, 0, 0], [0, 0, 0, 0, 0, 0, 1, 1]):
        assert FoldSE().fit(X, y).predict(X).tolist() == y


def test_numbers_with_blank_cells_are_not_categories():
    X = pd.DataFrame({"total": ["9.5", "10", "20.25", "100", "200", " "]})
    model = FoldSE().fit(X, [0, 0, 0, 1, 1, 1])
    assert model.predict(pd.DataFrame({"total": ["15", "150", " "]})).tolist() == [0, 1, 1]


def test_a_categorical_column_of_numbers_holds_codes():
    X = pd.DataFrame({"code": pd.Categorical([1, 2, 3] * 5)})
    model = FoldSE().fit(X, X["code"] == 2)
    assert "code != 2" in str(model.rules_)


def test_with_nothing_to_learn_it_gives_the_larger_class():
    X = pd.DataFrame({"same": [1] * 5, "empty": [None] * 5})
    assert FoldSE().fit(X, list("abbbb")).predict(X).tolist() == list("bbbbb")
    assert FoldSE().fit(X, list("aaaaa")).predict(X).tolist() == list("aaaaa")


def test_the_order_of_rows_does_not_matter():
    random = np.random.default_rng(1)
    X, y, order = messy_frame(random, 100), random.integers(0, 2, 100), random.permutation(100)
    assert str(FoldSE().fit(X, y).rules_) == str(FoldSE().fit(X.iloc[order], y[order]).rules_)


def test_it_works_with_scikit_learn_on_many_classes():
    X, y = load_iris(return_X_y=True)
    assert is_classifier(FoldSE()) and clone(FoldSE(ratio=0.2)).ratio == 0.2
    search = GridSearchCV(make_pipeline(StandardScaler(), FoldSE()), {"foldse__ratio": [0.1, 0.5]}, cv=3).fit(
        X, y
    )
    assert search.best_score_ > 0.9
    assert search.predict(X).dtype == y.dtype and list(search.classes_) == [0, 1, 2]


def test_columns_are_matched_by_name():
    X, y = load_iris(return_X_y=True, as_frame=True)
    model = FoldSE().fit(X, y)
    assert (model.predict(X[X.columns[::-1]]) == model.predict(X.to_numpy())).all()
    with pytest.raises(C3GError, match="petal"):
        model.predict(X.filter(like="sepal"))
    with pytest.raises(NotFittedError):
        FoldSE().predict(X)


@pytest.mark.parametrize(
    ("options", "X", "y", "message"),
    [
        ({"ratio": -1}, [[1], [2]], [0, 1], "ratio must be"),
        ({"tail": "5%"}, [[1], [2]], [0, 1], "tail must be"),
        ({}, [[1], [2]], [0, 1, 1], "one label for each of the 2 rows"),
        ({}, [[1], [2]], ["a", None], "y is missing in 1"),
        ({}, [[1], [2]], [0.5, 1.7], "y is continuous"),
        ({}, [1, 2], [0, 1], "table of rows and columns"),
        ({}, pd.DataFrame({"a": []}), [], "at least one row"),
        ({}, pd.DataFrame([[1, 2]], columns=["a", "a"]), [0], "two columns named 'a'"),
        ({}, pd.DataFrame({"day": pd.date_range("2020", periods=2)}), [0, 1], "column 'day'"),
        ({}, pd.DataFrame({"tags": [["a"], ["b"]]}), [0, 1], "column 'tags'"),
    ],
)
def test_bad_input_is_named(options, X, y, message):
    with pytest.raises(C3GError, match=message):
        FoldSE(**options).fit(X, y)


def test_the_learner_itself_needs_no_scikit_learn():
    code = "import sys, c3g.learn.fold; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
