"""`also=`: further models that an answer must satisfy."""

import itertools
import json
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import IsolationForest, RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

import c3g
from c3g.solve import binding

GRID = pd.DataFrame(itertools.product(range(11), range(11), "pqr"), columns=["a", "b", "job"])
NUMBERS = GRID[["a", "b"]]
ROW = {"a": 0, "b": 0, "job": "p"}


def rules(condition):
    return c3g.RuleModel.parse(f'label("yes") :- {condition}. otherwise("no").')


def piped(estimator, data, labels, words=("job",)):
    columns = make_column_transformer(
        (OneHotEncoder(sparse_output=False), list(words)), remainder="passthrough"
    )
    return make_pipeline(columns, estimator).fit(data, labels)


MODELS = {
    "rules": (rules('a >= 4, job != "q"'), "yes"),
    "forest": (
        piped(RandomForestClassifier(5, random_state=0), GRID, GRID.a + 5 * (GRID.job == "r") > 6),
        True,
    ),
    "logistic": (LogisticRegression().fit(NUMBERS, GRID.b + GRID.a / 3 > 5), True),
    "isolation": (IsolationForest(n_estimators=7, contamination=0.4, random_state=0).fit(NUMBERS), 1),
    "function": (lambda frame: (frame.b >= 3).astype(int), 1),
}


def accepted(name, frame):
    model, target = MODELS[name]
    frame = frame[list(getattr(model, "feature_names_in_", frame))]
    return np.asarray(getattr(model, "predict", model)(frame)) == target


@pytest.mark.parametrize(("first", "second"), list(itertools.permutations(MODELS, 2)))
def test_any_two_kinds_of_model_get_the_cheapest_state_that_both_accept(first, second):
    rows, valid = GRID.iloc[[0, 1, 35, 200, 362, 0]], GRID[accepted(first, GRID) & accepted(second, GRID)]
    model, target = MODELS[first]
    answers = c3g.Explainer(model, GRID).counterfactuals(rows, target, also=[MODELS[second]])
    for answer, row in zip(answers, rows.itertuples(), strict=True):
        costs = (abs(valid.a - row.a) + abs(valid.b - row.b)) / 10 + (valid.job != row.job)
        assert answer.cost == pytest.approx(costs.min())
        proved = "feasible" if "function" in (first, second) else "optimal"
        assert answer.status == (proved if costs.min() else "already")
    assert (accepted(first, answers.states) & accepted(second, answers.states)).all()


def test_rows_that_differ_only_where_the_second_model_reads_are_searched_apart():
    rows = pd.DataFrame({"a": 0, "b": [0, 4, 9], "job": "p"})
    ex = c3g.Explainer(rules("a >= 5"), GRID)
    for n_jobs in 1, 2:
        answers = ex.counterfactuals(rows, "yes", also=[(rules("b >= 6"), "yes")], n_jobs=n_jobs)
        assert answers.cost.tolist() == pytest.approx([1.1, 0.7, 0.5])
    assert ex.counterfactuals(rows, "yes").cost.tolist() == [0.5] * 3


def test_an_answer_says_so():
    regressor = LinearRegression().fit(NUMBERS, 10 * GRID.b)
    also = [MODELS["isolation"], (regressor, c3g.Between(45))]
    answer = c3g.Explainer(rules("a >= 5"), GRID).counterfactual(ROW, "yes", also=also)
    assert "The IsolationForest also gives 1, as asked." in str(answer)
    assert "The LinearRegression also gives at least 45, as asked (50)." in str(answer)
    stored = json.loads(json.dumps(pickle.loads(pickle.dumps(answer)).to_dict()))["also"]
    assert [each["model"] for each in stored] == ["IsolationForest", "LinearRegression"]
    assert [each["outcome"] for each in stored] == pytest.approx([1, 50])


def test_a_further_model_can_be_the_blocker():
    answer = c3g.Explainer(rules("a >= 5"), GRID).counterfactual(ROW, "yes", also=[(rules("a < 3"), "yes")])
    assert (answer.status, [blocker.kind for blocker in answer.blockers]) == ("infeasible", ["also"])
    assert "the RuleModel must give yes (also=)" in str(answer)
    assert answer.blockers.answer.cost == 0.5


def test_a_row_that_only_the_further_model_refuses():
    ex, row = c3g.Explainer(rules("a >= 5"), GRID, immutable="job"), ROW | {"a": 6}
    assert ex.counterfactual(row, "yes", also=[(rules("b >= 2"), "yes")]).cost == pytest.approx(0.2)
    hopeless = ex.counterfactual(row, "yes", also=[(rules("a < 3"), "yes")])
    assert hopeless.status == "infeasible" and hopeless.blockers.answer.status == "already"


def test_alternatives_and_regions_satisfy_it_too():
    ex = c3g.Explainer(c3g.RuleModel.parse("label(1) :- a >= 5. label(1) :- b >= 6. otherwise(0)."), GRID)
    first, second = ex.alternatives(ROW, 1, k=2, also=[(rules("a + b <= 8"), "yes")])
    assert (first.region["a"].high, second.region["b"].high) == (8, 8)


@pytest.mark.parametrize("column", ["job", "b"])
def test_no_action_chooses_a_category_that_a_further_model_never_met(column):
    known = GRID[(GRID.job != "r") & (GRID.b != 7)]
    narrow = piped(DecisionTreeClassifier(), known, known.a > 0, words=("job", "b"))
    ex = c3g.Explainer(rules({"job": 'job = "r"', "b": "b = 7"}[column]), GRID)
    assert ex.counterfactual(ROW, "yes").found
    assert ex.counterfactual(ROW, "yes", also=[(narrow, True)]).status == "infeasible"


def test_without_data_and_with_a_new_category():
    ex = c3g.Explainer(rules("a >= 5"), ranges={"a": (0, 10), "b": (0, 10)}, immutable="job")
    answer = ex.counterfactual(ROW | {"job": "new"}, "yes", also=[(rules('b >= 2, job != "p"'), "yes")])
    assert answer.state.tolist() == [5, 2, "new"]


def test_float32_rows():
    data = (NUMBERS / 10).astype("float32")
    tree = DecisionTreeClassifier().fit(data, data.a > 0.45)
    answers = c3g.Explainer(tree, data).counterfactuals(data.head(1), True, also=[(rules("b > 0.3"), "yes")])
    assert answers.states.iloc[0].tolist() == pytest.approx([0.5, 0.4])
    assert set(answers.states.dtypes) == {np.dtype("float32")}


def test_a_model_is_imported_once_and_again_when_it_changes(monkeypatch):
    ex, tree = c3g.Explainer(rules("a >= 5"), GRID), DecisionTreeClassifier().fit(NUMBERS, GRID.b >= 3)
    imports, importer = [], binding.UserModel
    monkeypatch.setattr(binding, "UserModel", lambda *given: imports.append(1) or importer(*given))
    assert [ex.counterfactual(ROW, "yes", also=[(tree, True)]).state["b"] for _ in range(3)] == [3] * 3
    tree.fit(NUMBERS, GRID.b >= 8)
    assert ex.counterfactual(ROW, "yes", also=[(tree, True)]).state["b"] == 8
    assert len(imports) == 2


def test_an_explainer_pickles_after_a_call_with_a_lambda():
    ex = c3g.Explainer(rules("a >= 5"), GRID)
    ex.counterfactual(ROW, "yes", also=[MODELS["function"]])
    assert pickle.loads(pickle.dumps(ex)).counterfactual(ROW, "yes", also=[MODELS["function"]]).cost == 0.8


def test_further_models_that_contradict_their_reading_become_black_boxes():
    ex = c3g.Explainer(rules("a >= 5"), GRID)
    trees = [DecisionTreeClassifier().fit(NUMBERS, GRID.b >= 3) for _ in range(2)]
    also = [(tree, True) for tree in trees]
    assert ex.counterfactual(ROW, "yes", also=also).status == "optimal"
    for tree, threshold in zip(trees, (4.5, 6.5), strict=True):
        tree.tree_.threshold[0] = threshold  # in place, where no fingerprint looks
    answer = ex.counterfactual(ROW, "yes", also=also)
    assert (answer.status, answer.state["b"]) == ("feasible", 7)
    assert ex.counterfactual(ROW, "yes").status == "optimal"


@pytest.mark.parametrize(
    ("also", "message"),
    [
        (MODELS["isolation"][0], "list of .model, target. pairs"),
        (MODELS["isolation"], "list of .model, target. pairs"),
        ([(MODELS["isolation"][0], None)], "needs a target"),
        ([(MODELS["isolation"][0], 0)], "In `also`: .* labels are -1, 1"),
        ([(IsolationForest(), 1)], "In `also`: The IsolationForest is not fitted"),
        ([(rules("salary > 1"), "yes")], "In `also`: .*salary"),
    ],
)
def test_mistakes(also, message):
    with pytest.raises(c3g.C3GError, match=message):
        c3g.Explainer(rules("a >= 5"), GRID).counterfactual(ROW, "yes", also=also)
