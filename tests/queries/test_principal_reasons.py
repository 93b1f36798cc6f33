"""Principal reasons, against Shapley values worked out from their definition with the model's own methods."""

import itertools
import json
import pickle
from math import comb

import numpy as np
import pandas as pd
import pytest
from lenders import ROW, lender, rule_model, tree
from model_zoo import fitted, loans
from scipy.special import logit
from sklearn.linear_model import LogisticRegression

import c3g
from c3g.queries.principal_reasons import trees

ALL = 99  # reasons


def just_accepted(data, scores, accepted):
    count = int(np.clip(accepted.sum() / 5, 10, 100))
    shuffled = data.assign(score=scores, accepted=accepted).sample(frac=1, random_state=0)
    return shuffled.query("accepted").sort_values("score", kind="stable").head(count)[data.columns]


def shortfalls(score, row, people, players=None):
    """Minus each player's Shapley value. `row` is a frame of one row."""
    players = players or {name: [name] for name in row}
    sets = [frozenset(s) for n in range(len(players) + 1) for s in itertools.combinations(players, n)]
    own = row.iloc[[0] * len(people)].set_axis(people.index)
    mixed = [people.assign(**{c: own[c] for name in each for c in players[name]}) for each in sets]
    worth = dict(zip(sets, score(pd.concat(mixed)).reshape(len(sets), -1).mean(axis=1), strict=True))
    return {
        name: sum(
            (worth[s] - worth[s | {name}]) / comb(len(players) - 1, len(s)) for s in sets if name not in s
        )
        / len(players)
        for name in players
    }


def weights(reasons):
    return dict(zip(reasons.table.reason, reasons.table.weight, strict=True))


def assert_exact(explainer, data, target, score, accepted, players=None, rows=3):
    people = just_accepted(data, score(data).round(9), accepted)
    refused = data[~accepted].head(rows)
    for position, reasons in enumerate(explainer.principal_reasons(refused, target, k=ALL)):
        truth = shortfalls(score, refused.iloc[[position]], people, players)
        assert weights(reasons) == pytest.approx({n: w for n, w in truth.items() if w > 1e-5}, abs=1e-4)
        assert reasons.table.weight.round(5).is_monotonic_decreasing


def log_odds(model):
    return lambda frame: logit(model.predict_proba(frame)[:, 1].astype(float))


@pytest.mark.parametrize(
    "name", ["histogram", "xgboost_categories", "lightgbm_categories", "pipeline_logistic", "scorecard"]
)
def test_weights_are_the_shapley_values_of_the_log_odds(name):
    model, data = fitted(name)
    target = model.classes_[1]
    assert_exact(c3g.Explainer(model, data), data, target, log_odds(model), model.predict(data) == target)


def test_a_forest_s_score_is_its_probability():
    model, data = fitted("pipeline_forest")
    chance = model.predict_proba(data)[:, 0]
    target = c3g.Probability("approved", at_least=0.7)
    assert_exact(
        c3g.Explainer(model, data), data, target, lambda f: model.predict_proba(f)[:, 0], chance >= 0.7
    )


@pytest.mark.parametrize("name", ["lightgbm_regressor", "ridge"])
def test_a_row_is_compared_at_the_end_of_the_range_that_it_misses(name):
    model, data = fitted(name)
    explainer, predicted = c3g.Explainer(model, data), model.predict(data)
    inside = (predicted >= 0.5) & (predicted <= 1.5)
    for sign, row in ((1, data.iloc[[predicted.argmin()]]), (-1, data.iloc[[predicted.argmax()]])):
        people = just_accepted(data, (sign * predicted).round(9), inside)
        truth = shortfalls(lambda frame, sign=sign: sign * model.predict(frame), row, people)
        found = explainer.principal_reasons(row.iloc[0], c3g.Between(0.5, 1.5), k=ALL)
        assert weights(found) == pytest.approx({n: w for n, w in truth.items() if w > 1e-5}, abs=1e-4)


def test_among_three_classes_the_score_is_the_lead_over_the_row_s_own():
    model, data = fitted("histogram_three")
    labels = model.predict(data)
    for own in (0, 2):

        def lead(frame, own=own):
            return model.decision_function(frame) @ (np.eye(3)[1] - np.eye(3)[own])

        row = data[labels == own].head(1)
        truth = shortfalls(lead, row, just_accepted(data, lead(data).round(9), labels == 1))
        found = c3g.Explainer(model, data).principal_reasons(row.iloc[0], 1, k=ALL)
        assert weights(found) == pytest.approx({n: w for n, w in truth.items() if w > 1e-5})


def test_a_one_hot_group_is_one_player():
    data, merit = loans("text")
    data = pd.get_dummies(data.drop(columns="home"), dtype=int)
    model = tree(max_depth=6).fit(data, merit > 1)
    jobs = [name for name in data if name.startswith("job")]
    explainer = c3g.Explainer(model, data, rules=c3g.Rules.parse(f"one_hot(job, ({', '.join(jobs)}))."))
    players = {"job": jobs, **{name: [name] for name in ("income", "debt", "years")}}
    assert_exact(
        explainer, data, True, lambda f: model.predict_proba(f)[:, 1], model.predict(data), players, 8
    )


def test_a_black_box_with_pair_terms_is_exact():
    data, _ = loans("text")

    def score(frame):
        return (frame.income * (1 - frame.debt) + frame.years + 2 * (frame.home == "own")).to_numpy()

    assert_exact(c3g.Explainer(score, data), data, c3g.Between(lo=6), score, score(data) >= 6)


def test_a_black_box_comes_near_and_names_nothing_that_helped():
    model, data = fitted("rbf_svm")
    accepted = model.predict(data) == 1
    people, refused = just_accepted(data, model.decision_function(data), accepted), data[~accepted].head(4)
    for position, reasons in enumerate(c3g.Explainer(model, data).principal_reasons(refused, 1)):
        truth = shortfalls(model.decision_function, refused.iloc[[position]], people)
        assert reasons.table.reason[1] == max(truth, key=truth.get)
        for name, weight in weights(reasons).items():
            assert truth[name] > 0 and weight == pytest.approx(truth[name], abs=0.05)


def test_a_path_with_too_many_features_is_sampled():
    width = trees.MOST_ON_A_PATH + 2
    data = pd.DataFrame(np.vstack([np.eye(width), np.zeros((12, width))])).add_prefix("flag")
    model = tree().fit(data, data.sum(axis=1) == 0)
    assert weights(c3g.Explainer(model, data).principal_reasons(data.iloc[7], True)) == {"flag7": 1.0}


@pytest.mark.parametrize("name", ["lightgbm_three", "mlp", "neighbours"])
def test_a_row_gets_the_same_reasons_alone_in_a_frame_and_from_another_explainer(name):
    model, data = fitted(name)
    batch = c3g.Explainer(model, data).principal_reasons(data.head(6))
    other = c3g.Explainer(model, data)
    for position in (5, 0, 3):
        alone = other.principal_reasons(data.iloc[position])
        assert len(alone) and str(alone) == str(batch[position])
        pd.testing.assert_frame_equal(alone.table, batch.table.loc[[position]].set_index("rank"))


def test_a_rule_model_names_only_conditions_that_refuse_and_that_hurt():
    random = np.random.default_rng(0)
    data = pd.DataFrame(
        {
            "status": random.choice(["married", "single"], 600),
            "school": random.integers(8, 17, 600),
            "gain": np.where(random.random(600) < 0.1, 9000, 0),
        }
    )
    model = c3g.RuleModel.parse(
        'label("no") :- status != "married", gain < 7000.\n'
        'label("no") :- status = "married", gain < 5000, school < 13.',
        otherwise="yes",
    )
    explainer = c3g.Explainer(model, data)
    married = explainer.principal_reasons({"status": "married", "school": 9, "gain": 0}, "yes")
    assert list(married.table.reason) == ["school", "gain"]
    assert "school is 9, which is under 13 (typical of those accepted: 14)" in str(married)
    single = explainer.principal_reasons({"status": "single", "school": 9, "gain": 0}, "yes")
    assert list(single.table.reason) == ["status", "gain"]


def test_a_rule_model_needs_no_data():
    reasons = c3g.Explainer(lender()).principal_reasons(ROW, "yes")
    assert reasons.table.to_numpy().tolist() == [["income", 2500, None, 1.0, "income"]]
    assert str(reasons).endswith("1. income is 2,500, which is under 3,000.")


def test_the_rule_for_a_third_label_is_no_reason():
    model = rule_model('label("refer") :- age > 60.\nlabel("yes") :- income >= 3000.')
    assert list(c3g.Explainer(model).principal_reasons(ROW, "yes").table.reason) == ["income"]


def test_an_accepted_row_has_no_reasons():
    model, data = fitted("histogram")
    batch = c3g.Explainer(model, data).principal_reasons(data.head(20), "approved", k=2)
    accepted = model.predict(data.head(20)) == "approved"
    assert batch.accepted.tolist() == accepted.tolist()
    assert set(batch.table.index) == set(np.flatnonzero(~accepted)) and batch.table["rank"].max() == 2
    one = batch[int(accepted.argmax())]
    assert one.accepted and one.table.empty and "met already" in str(one)
    assert c3g.Explainer(model, data).principal_reasons(data.head(0), "approved").table.empty


def savers(size):
    savings = np.random.default_rng(1).lognormal(9, 1, size).round(2)
    data = pd.DataFrame({"savings": savings})
    return data, LogisticRegression().fit(data, savings > np.median(savings))


def test_a_typical_value_is_nobody_s_own():
    data, model = savers(201)
    typical = c3g.Explainer(model, data).principal_reasons({"savings": 1.0}, True).table.typical[1]
    assert typical not in set(data.savings)
    assert typical == pytest.approx(data.savings[model.predict(data)].median(), rel=0.1)


def test_a_typical_value_is_told_only_where_it_would_do_better():
    data = pd.DataFrame({"gain": [0] * 40 + [9] * 10, "hours": [*range(20, 60), *range(12, 22)]})
    explainer = c3g.Explainer(lambda frame: frame.gain + frame.hours, data)
    reasons = explainer.principal_reasons({"gain": 1, "hours": 0}, c3g.Between(lo=20))
    assert reasons.table.typical.tolist() == [35, 0]
    assert str(reasons).endswith("1. hours is 0 (typical of those accepted: 35).\n  2. gain is 1.")


def test_nothing_is_typical_of_a_few_people():
    data, model = savers(12)
    reasons = c3g.Explainer(model, data).principal_reasons({"savings": 1.0}, True)
    assert reasons.table.typical[1] is None and "typical" not in str(reasons)


def test_reasons_are_plain_data_without_other_rows():
    model, data = fitted("histogram")
    reasons = c3g.Explainer(model, data).principal_reasons(data, "approved")
    one = reasons[int(reasons.accepted.argmin())]
    assert json.loads(json.dumps(one.to_dict(), allow_nan=False))["text"] == str(one)
    assert len(pickle.dumps(one)) < 3000 and str(pickle.loads(pickle.dumps(one))) == str(one)


def test_bad_questions_are_refused():
    model, data = fitted("boosting_regressor")
    with pytest.raises(c3g.C3GError, match="no row of `data` has the target"):
        c3g.Explainer(model, data).principal_reasons(data.iloc[0], c3g.Between(lo=99))
    with pytest.raises(c3g.C3GError, match="there is no `data`"):
        c3g.Explainer(lender("tree")).principal_reasons(ROW, "yes")
    with pytest.raises(c3g.C3GError, match="`k` must be"):
        c3g.Explainer(lender()).principal_reasons(ROW, "yes", k=0)
