import pickle
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import c3g

MODEL = c3g.RuleModel.parse('label("yes") :- job = "nurse", income >= 30. otherwise("no").')
DATA = pd.DataFrame({"job": ["clerk", "nurse", "clerk"], "income": [10, 50, 20]})


def test_a_batch_leaves_an_unpickled_frame_as_it_was():
    frame = pickle.loads(pickle.dumps(DATA))
    answers = c3g.Explainer(MODEL, DATA).counterfactuals(frame, "yes")
    assert answers.states.job.tolist() == ["nurse"] * 3
    pd.testing.assert_frame_equal(frame, DATA)


def test_later_edits_to_the_frame_do_not_reach_the_answers():
    frame = DATA.copy()
    answers = c3g.Explainer(MODEL, DATA).counterfactuals(frame, "yes")
    frame.loc[1, "income"] = 0
    assert answers.states.income.tolist() == [30, 50, 30]


def test_a_refused_row_does_not_spoil_later_calls():
    rules = c3g.Rules.parse('ordered(job, ("clerk", "nurse")).')
    explainer = c3g.Explainer(MODEL, DATA, rules=rules)
    with pytest.raises(c3g.C3GError, match="pilot"):
        explainer.counterfactual({"job": "pilot", "income": 10})
    assert explainer.counterfactual({"job": "clerk", "income": 10}).cost == 1.5


def test_a_step_finer_than_the_floats_still_moves():
    model = c3g.RuleModel.parse('label("yes") :- x > 1e18. otherwise("no").')
    answer = c3g.Explainer(model, ranges={"x": (0, 1e19)}).counterfactual({"x": 0})
    assert answer.status == "optimal"
    assert answer.state["x"] > 1e18


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"cost": "L3"}, "cost"),
        ({"rules": "immutable(job)."}, "Rules.parse"),
        ({"rules": 3}, "rules"),
        ({"ranges": {"income": (5, 1)}}, "income"),
        ({"ranges": {"job": (0, 1)}}, "job"),
        ({"weights": {"income": -1}}, "income"),
        ({"weights": [1, 2]}, "weights"),
        ({"immutable": "Job"}, "Did you mean 'job'"),
    ],
)
def test_a_bad_setting_is_named(options, named):
    with pytest.raises(c3g.C3GError, match=named):
        c3g.Explainer(MODEL, DATA, **options)


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"target": "Yes"}, "Did you mean 'yes'"),
        ({"target": []}, "target"),
        ({"target": c3g.Between(0, 1)}, "regressor"),
        ({"target": c3g.Probability("yes", at_least=0.5)}, "no probabilities"),
        ({"actionable": ["incom"]}, "Did you mean 'income'"),
        ({"max_changes": -1}, "max_changes"),
        ({"time_limit": 0}, "time_limit"),
    ],
)
def test_a_bad_question_is_named(options, named):
    with pytest.raises(c3g.C3GError, match=named):
        c3g.Explainer(MODEL, DATA).counterfactual(DATA.iloc[0], **options)


def test_no_answer_depends_on_the_rows_asked_about_before():
    model = c3g.RuleModel.parse('label("no") :- job = "clerk". otherwise("yes").')
    explainer = c3g.Explainer(model, DATA.assign(job="clerk"))

    def answers():
        return str(explainer.audit("job")), str(explainer.counterfactual(DATA.iloc[0]))

    first = answers()
    assert explainer.counterfactual({"job": "pilot", "income": 10}).outcome == "yes"
    assert answers() == first
    assert "pilot" not in str(explainer.counterfactuals(DATA.assign(job=["clerk", "pilot", "clerk"]))[0])


def test_a_category_in_another_type_is_refused():
    model = c3g.RuleModel.parse("label(1) :- flag = true. otherwise(0).")
    explainer = c3g.Explainer(model, pd.DataFrame({"flag": [True, False]}))
    with pytest.raises(c3g.C3GError, match="'flag' has the value 'True', but its category is True"):
        explainer.counterfactual({"flag": "True"})


def test_column_labels_that_are_not_text_come_back_as_they_were():
    data = pd.DataFrame([[0, 0], [10, 20]])
    explainer = c3g.Explainer(lambda frame: frame[0] + frame[1] > 10, data)
    assert explainer.counterfactual(data.iloc[0]).state.to_dict() == {0: 0, 1: 11}
    assert explainer.counterfactuals(data, True).states[1].tolist() == [11, 20]
    assert explainer.what_if(data.iloc[0], {0: 3}).state[0] == 3


@pytest.mark.parametrize("cells", [[float("inf"), 1.0, 2.0], [[1], [2], [3]], [5, "five", None]])
def test_a_column_that_nothing_reads_may_hold_anything(cells):
    frame = DATA.assign(note=cells)
    rules = c3g.Rules.parse('categories(job, ("clerk", "nurse")). range(income, 10, 50).')
    for data in (frame, DATA.assign(note=1), None):
        explainer = c3g.Explainer(MODEL, data, rules=rules)
        assert explainer.counterfactuals(frame, "yes").cost.tolist() == [1.5, 0, 1.25]
        assert [explainer.counterfactual(row, "yes").cost for _, row in frame.iterrows()] == [1.5, 0, 1.25]


def test_changed_columns_keep_their_dtypes():
    frame = DATA.astype({"job": object, "income": "category"})
    states = c3g.Explainer(MODEL, frame).counterfactuals(frame, "yes").states
    assert states.job.dtype == object
    assert states.income.cat.categories.tolist() == [10, 20, 50, 30]


def test_naming_a_column_of_a_one_hot_group_makes_the_group_actionable():
    model = c3g.RuleModel.parse('label("yes") :- job_b = 1. otherwise("no").')
    data = pd.DataFrame({"job_a": [1, 0], "job_b": [0, 1]})
    explainer = c3g.Explainer(model, data, rules=c3g.Rules.parse("one_hot(job, (job_a, job_b))."))
    assert explainer.counterfactual(data.iloc[0], actionable=["job_a", "job_b"]).cost == 1


def test_fold_names_are_found_among_the_declared_ones_without_a_row():
    model = c3g.RuleModel.parse("label(X,'good') :- credit_amount(X,N1), N1=<27.0.", otherwise="bad")
    explainer = c3g.Explainer(model, ranges={"Credit Amount": (0, 100)})
    assert explainer.audit("Credit Amount").status == "changes"


def test_threads_may_share_an_explainer():
    X, _ = c3g.datasets.load("adult")
    explainer = c3g.Explainer(c3g.datasets.published("adult", "ripper"), X, rules=c3g.datasets.rules("adult"))
    rows = [row for _, row in X.head(120).iterrows()]
    with ThreadPoolExecutor(4) as pool:
        shared = list(pool.map(lambda row: str(explainer.counterfactual(row)), rows))
    assert shared == [str(explainer.counterfactual(row)) for row in rows]


@pytest.mark.parametrize(
    "model",
    [
        DecisionTreeClassifier(),
        make_pipeline(StandardScaler(), LogisticRegression()),
        RandomForestClassifier(3, random_state=0),
        c3g.FoldSE(),
    ],
)
def test_a_model_that_was_fitted_again_is_refused(model):
    X = pd.DataFrame({"x": range(20)})
    explainer = c3g.Explainer(model.fit(X, X.x > 10), X)
    assert pickle.loads(pickle.dumps(explainer)).counterfactual({"x": 0}).status == "optimal"
    model.fit(X, X.x > 5)
    with pytest.raises(c3g.C3GError, match="fitted again"):
        explainer.counterfactual({"x": 0})


@pytest.mark.parametrize(
    ("function", "named"),
    [
        (lambda frame: frame.income / 7, "Between"),
        (lambda frame: frame.income.where(frame.income > 99), "missing"),
    ],
)
def test_a_function_that_gives_no_labels_is_named(function, named):
    with pytest.raises(c3g.C3GError, match=named):
        c3g.Explainer(function, DATA).counterfactual(DATA.iloc[0])


def test_a_batch_about_a_lambda_pickles():
    answers = c3g.Explainer(lambda frame: frame.income > 30, DATA).counterfactuals(DATA)
    assert str(pickle.loads(pickle.dumps(answers))[0]) == str(answers[0])


def test_the_order_of_rule_files_changes_no_cost():
    model = c3g.RuleModel.parse("label(1) :- x > 8. otherwise(0).")
    files = [c3g.Rules.parse("range(x, 0, 10)."), c3g.Rules.parse("range(x, 0, 100).")]
    assert {
        c3g.Explainer(model, rules=each).counterfactual({"x": 0}).cost for each in (files, files[::-1])
    } == {0.09}
