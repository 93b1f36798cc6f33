"""Inputs as people really have them, and the faults that they bring out in counterfactual libraries."""

import io
import itertools
import json
import os
import pickle
import random
import signal
import subprocess
import sys
import threading
from decimal import Decimal
from pathlib import Path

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

pytestmark = pytest.mark.filterwarnings("ignore:::wittgenstein")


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


class TestAnswersAreValid:
    @pytest.mark.parametrize(("name", "rows"), [("forest", 50), ("linear", 5)])
    def test_alternatives_survive_json_and_csv(self, name, rows):
        X, y = applicants()
        pipeline = encoded(library(name)).fit(X, y)
        explainer, refused = c3g.Explainer(pipeline, X), X[pipeline.predict(X) == 0].head(rows)
        answers = [one for _, row in refused.iterrows() for one in explainer.alternatives(row, 1, k=5)]
        assert len(answers) > rows
        assert {answer.status for answer in answers} == {"optimal"}
        states = pd.DataFrame([answer.state.to_dict() for answer in answers])
        from_json = pd.DataFrame([json.loads(json.dumps(one.to_dict()))["state"] for one in answers])
        from_pandas_json = pd.read_json(io.StringIO(states.to_json()))
        from_csv = pd.read_csv(io.StringIO(states.to_csv(index=False)))
        for frame in states, from_json, from_pandas_json, from_csv:
            assert pipeline.predict(frame).all()

    @pytest.mark.parametrize("name", ["xgboost", "lightgbm", "tree", "histogram"])
    @pytest.mark.parametrize("rules", ["", "step(x, 0.000000001)."])
    @pytest.mark.parametrize("start", [0.1, 0.7])
    def test_the_answer_is_across_the_split_in_float32_too(self, name, rules, start):
        X = pd.DataFrame({"x": [0.1, 0.7] * 50})
        model = library(name).fit(X, (X.x > 0.4).astype(int))
        explainer = c3g.Explainer(model, X, rules=c3g.Rules.parse(rules))
        answer = explainer.counterfactual({"x": start})
        assert answer.status == "optimal"
        state = pd.DataFrame([answer.state.to_dict()])
        assert model.predict(state)[0] == (start < 0.4)
        narrow = explainer.counterfactuals(pd.DataFrame({"x": [start]}, dtype="float32"))
        assert model.predict(narrow.states)[0] == (start < 0.4)

    @pytest.mark.parametrize("name", ["lightgbm", "xgboost", "histogram", "tree"])
    @pytest.mark.parametrize(("missing_is_good", "needed"), [(True, 30), (False, 70)])
    def test_a_missing_value_stays_and_takes_the_models_branch(self, name, missing_is_good, needed):
        lines = list(itertools.product(range(100), [1, 5, 20, 40, np.nan]))
        X = pd.DataFrame(lines, columns=["income", "months_since_default"])
        good = (X.months_since_default > 10) | (X.months_since_default.isna() & missing_is_good)
        model = library(name).fit(X, (X.income >= np.where(good, 30, 70)).astype(int))
        gaps = X[X.months_since_default.isna()]
        least = gaps.income[model.predict(gaps) == 1].min()
        assert abs(least - needed) < 5
        answer = c3g.Explainer(model, X).counterfactual(gaps.iloc[0])
        assert (answer.status, changed(answer)) == ("optimal", {"income": least})
        assert pd.isna(answer.state["months_since_default"])

    @pytest.mark.parametrize("value", [500, -5, 0, 899.5, 919, 2000])
    def test_ripper_is_believed_about_a_value_in_no_bin(self, value):
        from wittgenstein import RIPPER

        X = pd.DataFrame({"gain": [0] * 280 + list(range(900, 920))})
        model = RIPPER(random_state=0)
        model.fit(X, np.where(X.gain > 0, 1, 0), pos_class=1)
        (own,) = model.predict(pd.DataFrame({"gain": [value]}))
        answer = c3g.Explainer(model, X).counterfactual({"gain": value})
        assert bool(answer.outcome) == own
        grid = pd.DataFrame({"gain": range(int(min(0, value)), int(max(919, value)) + 1)})
        others = grid.gain[np.array(model.predict(grid)) != own]
        assert answer.status == "optimal"
        assert answer.state["gain"] in set(others)
        assert abs(answer.state["gain"] - value) == (others - value).abs().min()

    def test_the_way_out_of_neighbouring_rules_does_not_stop_between_them(self):
        model = rule_model('label("yes") :- x > 1, x <= 2. label("yes") :- x > 2, x <= 4.')
        explainer = c3g.Explainer(model, rules=c3g.Rules.parse("range(x, 1.5, 9). step(x, 0.5)."))
        assert changed(explainer.counterfactual({"x": 1.5})) == {"x": 4.5}

    def test_the_way_out_of_neighbouring_ripper_bins_does_not_stop_between_them(self):
        from wittgenstein import RIPPER

        X = pd.DataFrame({"x": np.tile(np.arange(100), 5)})
        model = RIPPER(random_state=0)
        model.fit(X, np.where(X.x.between(10, 39), 1, 0), pos_class=1)
        assert len(model.ruleset_.rules) > 1
        outside = X.x[~np.array(model.predict(X)) & (X.x > 15)]
        answer = c3g.Explainer(model, X, rules=c3g.Rules.parse("increasing(x).")).counterfactual({"x": 15})
        assert changed(answer) == {"x": outside.min()}


class TestWhatIsNotChangedIsKept:
    @pytest.mark.parametrize("family", FAMILIES)
    @pytest.mark.parametrize(
        "fixed", [37.123456789, 0.1 + 0.2, 2**63 - 1, "Oslo", "007", True, pd.Timestamp("2020-02-29"), None]
    )
    def test_a_column_of_the_row(self, family, fixed):
        answer = lending(family).counterfactual({**ROW, "other": fixed})
        assert (answer.status, changed(answer)) == (PROVED[family], {"income": 3000})
        assert repr(answer.state["other"]) == repr(fixed)

    def test_a_value_that_the_model_reads(self):
        model = rule_model('label("yes") :- income >= 3000, lat > 37.1234567.')
        data = pd.DataFrame({"income": [0, 10000], "lat": [30.5, 40.5]})
        answer = c3g.Explainer(model, data).counterfactual({"income": 2500, "lat": 37.123456789})
        assert answer.state.to_dict() == {"income": 3000, "lat": 37.123456789}

    @pytest.mark.parametrize("family", FAMILIES)
    @pytest.mark.parametrize("dtype", ["int64", "int16", "uint16", "Int64", "float32", "Float64"])
    def test_the_dtypes_and_index_of_a_batch(self, family, dtype):
        frame = pd.DataFrame(
            {
                "id": [2**62 + 1, 2**62 + 3],
                "debt": pd.array([400, 100], dtype="Int32"),
                "lat": np.float32([37.1, 0.3]),
                "grade": pd.Categorical(["b", None], categories=["c", "b", "a"], ordered=True),
                "note": pd.array(["x", None], dtype="string"),
                "owner": pd.array([True, None], dtype="boolean"),
                "since": pd.to_datetime(["2020-01-01", "2021-01-01"], utc=True),
                "income": pd.Series([2500, 100]).astype(dtype),
            }
        ).set_axis(pd.Index(["ann", "ann"], name="who"))
        given = frame.copy()
        states = lending(family).counterfactuals(frame).states
        pd.testing.assert_frame_equal(frame, given, check_exact=True)
        expected = given.assign(income=3000).astype({"income": dtype})
        pd.testing.assert_frame_equal(states, expected, check_exact=True)

    @pytest.mark.parametrize(("dtype", "least"), [("int8", 300), ("uint8", -1), ("Int64", 2.5)])
    def test_a_column_too_narrow_for_its_answer_is_widened(self, dtype, least):
        rules = c3g.Rules.parse("range(x, -5, 20000000). step(x, 0.5).")
        explainer = c3g.Explainer(rule_model(f'label("yes") :- x = {least}.'), rules=rules)
        assert explainer.counterfactuals(pd.DataFrame({"x": [1]}, dtype=dtype)).states.x.tolist() == [least]

    def test_a_category_column_takes_a_level_that_it_lacks(self):
        rules = c3g.Rules.parse('categories(job, ("clerk", "nurse")).')
        explainer = c3g.Explainer(rule_model('label("yes") :- job = "nurse".'), rules=rules)
        states = explainer.counterfactuals(pd.DataFrame({"job": ["clerk"]}, dtype="category")).states
        assert (states.job.tolist(), states.job.dtype) == (["nurse"], "category")


class TestCategories:
    @pytest.mark.parametrize("name", ["forest", "linear"])
    def test_an_unseen_category_is_answered_unless_the_model_refuses_it(self, name):
        X, y = applicants()
        row = {"income": 1500, "ratio": 0.9, "age": 30, "country": "Oslo"}
        tolerant = encoded(library(name), handle_unknown="ignore").fit(X, y)
        answer = c3g.Explainer(tolerant, X, immutable="country").counterfactual(row)
        assert (answer.status, answer.state["country"]) == ("optimal", "Oslo")
        assert tolerant.predict(pd.DataFrame([answer.state.to_dict()])).all()
        strict = encoded(library(name)).fit(X, y)
        with pytest.raises(c3g.C3GError, match=r"(?s)(?=.*country)(?=.*Oslo)"):
            c3g.Explainer(strict, X, immutable="country").counterfactual(row)

    @pytest.mark.parametrize("with_data", [False, True])
    @pytest.mark.parametrize("missing", [np.nan, None, pd.NA])
    def test_a_lone_row_with_a_missing_category(self, with_data, missing):
        X = pd.DataFrame(itertools.product(["FR", "US", np.nan], range(10)), columns=["country", "years"])
        pipeline = encoded(tree()).fit(X, X.years > np.where(X.country.isna(), 6, 3))
        explainer = c3g.Explainer(pipeline, X if with_data else None, ranges={"years": (0, 9)})
        answer = explainer.counterfactual({"country": missing, "years": 0})
        assert list(changed(answer)) == ["years"]
        assert 6 < answer.state["years"] <= 7

    def test_one_rows_unseen_category_is_not_offered_to_another(self):
        model = rule_model('label("yes") :- city != "Rome", city != "Bern".')
        explainer = c3g.Explainer(model, pd.DataFrame({"city": ["Rome", "Bern"]}))
        batch = explainer.counterfactuals(pd.DataFrame({"city": ["Oslo", "Rome"]}), "yes")
        assert batch.status.tolist() == ["already", "infeasible"]
        assert explainer.counterfactual({"city": "Rome"}).status == "infeasible"

    @pytest.mark.parametrize("name", ["tree", "linear"])
    def test_a_dropped_level_can_be_reached(self, name):
        X, _ = applicants()
        pipeline = encoded(library(name), drop="first").fit(X, (X.country != "FR").astype(int))
        rules = c3g.Rules.parse('categories(country, ("FR", "DE")).')
        answer = c3g.Explainer(pipeline, X, rules=rules).counterfactual(X[X.country == "FR"].iloc[0])
        assert changed(answer) == {"country": "DE"}

    @pytest.mark.parametrize("family", [*FAMILIES, "linear"])
    @pytest.mark.parametrize("dtype", [int, bool, float])
    def test_a_switch_within_one_hot_columns_is_one_change(self, family, dtype):
        X = pd.get_dummies(pd.DataFrame({"job": list("abc") * 10}), dtype=dtype)
        if family == "rules":
            model = c3g.RuleModel.parse(f"label(1) :- job_c = {'true' if dtype is bool else 1}.", otherwise=0)
        else:
            model = library("linear" if family == "linear" else "tree").fit(X, X.job_c.astype(int))
        rules = c3g.Rules.parse("one_hot(job, (job_a, job_b, job_c)).")
        asked = (lambda frame: model.predict(frame)) if family == "function" else model
        batch = c3g.Explainer(asked, X, rules=rules).counterfactuals(X.head(2), max_changes=1)
        pd.testing.assert_frame_equal(batch.states, X.iloc[[2, 2]].set_axis([0, 1]))
        assert batch.cost.tolist() == [1, 1]

    @pytest.mark.parametrize("blank", [" ", "", "?", "NA"])
    def test_numbers_read_as_text_are_numbers(self, blank):
        data = pd.DataFrame({"total": [blank, *(f"{cents / 100}" for cents in range(0, 100001, 125))]})
        explainer = c3g.Explainer(rule_model('label("yes") :- total > 500.'), data)
        batch = explainer.counterfactuals(pd.DataFrame({"total": ["400.01", blank]}))
        assert batch.status.tolist() == ["optimal", "infeasible"]
        assert batch.cost[0] == pytest.approx(0.1)
        assert float(batch.states.total[0]) == 500.01

    @pytest.mark.skipif("C3G_DATA" not in os.environ, reason="needs the Telco data in C3G_DATA")
    def test_telcos_total_charges_are_numbers(self):
        data = pd.read_csv(Path(os.environ["C3G_DATA"], "telco_churn.csv.gz"))
        blank = data.TotalCharges.str.strip() == ""
        explainer = c3g.Explainer(rule_model('label("yes") :- `TotalCharges` > 100.'), data)
        assert explainer.counterfactuals(data[blank]).status.tolist() == ["infeasible"] * 11
        assert float(explainer.counterfactual(data.iloc[0]).state["TotalCharges"]) == 100.01

    @pytest.mark.parametrize("family", FAMILIES)
    def test_nobody_is_told_to_become_unknown(self, family):
        X = pd.DataFrame(itertools.product(["?", "?", "FR", "US"], range(11)), columns=["country", "years"])
        rules = rule_model('label("yes") :- country != "FR", country != "US". label("yes") :- years > 9.')
        fitted = encoded(tree()).fit(X, rules.predict(X))
        model = {"rules": rules, "tree": fitted, "function": lambda frame: fitted.predict(frame)}[family]
        answer = c3g.Explainer(model, X, weights={"years": 5}).counterfactual({"country": "FR", "years": 0})
        assert changed(answer) == {"years": 10}

    def test_nobody_in_adult_is_told_to_become_unknown(self):
        X = c3g.datasets.load("adult")[0][["workclass"]].astype(object).fillna("?")
        known = ", ".join(f'workclass != "{name}"' for name in set(X.workclass) - {"?"})
        explainer = c3g.Explainer(rule_model(f'label("yes") :- {known}.'), X)
        assert set(explainer.counterfactuals(X, "yes").status) == {"infeasible", "already"}


class TestTargets:
    @pytest.mark.parametrize("family", FAMILIES)
    def test_each_row_flips_its_own_outcome(self, family):
        batch = lending(family).counterfactuals(pd.DataFrame([ROW, {**ROW, "income": 3200}]))
        assert [changed(answer) for answer in batch] == [{"income": 3000}, {"income": 2999}]

    @pytest.mark.parametrize(("at_least", "x"), [(0.5, 2), (0.6, 2), (0.7, 3), (0.8, 3), (0.81, None)])
    def test_a_probability_passes_over_a_leaf_that_only_wins(self, at_least, x):
        X = pd.DataFrame({"x": np.repeat([0, 1, 2, 3], 10)})
        model = tree().fit(X, np.concatenate([np.arange(10) < wins for wins in (2, 2, 6, 8)]).astype(int))
        answer = c3g.Explainer(model, X).counterfactual({"x": 0}, c3g.Probability(1, at_least=at_least))
        assert (answer.status, changed(answer)) == (("optimal", {"x": x}) if x else ("infeasible", {}))

    @pytest.mark.parametrize("family", ["rules", "tree"])
    def test_an_unknown_label_is_named(self, family):
        with pytest.raises(c3g.C3GError, match="Yes"):
            lending(family).counterfactual(ROW, "Yes")


class TestShapes:
    @pytest.mark.parametrize("family", FAMILIES)
    def test_a_row_without_an_answer_keeps_its_place(self, family):
        frame = pd.DataFrame({"income": [3500, 2500, 4000], "debt": [600, 400, 900]}, index=[9, 4, 7])
        batch = lending(family, immutable="income").counterfactuals(frame, "yes")
        none = "unknown" if family == "function" else "infeasible"
        assert batch.status.to_dict() == {9: PROVED[family], 4: none, 7: PROVED[family]}
        assert batch.states.debt.tolist() == [500, 400, 500]

    @pytest.mark.parametrize("family", FAMILIES)
    @pytest.mark.parametrize("question", ["counterfactuals", "semifactuals"])
    def test_an_empty_batch(self, family, question):
        empty = pd.DataFrame([ROW]).head(0)
        batch = getattr(lending(family), question)(empty)
        assert (len(batch), len(batch.status), len(batch.changes)) == (0, 0, 0)
        pd.testing.assert_frame_equal(batch.states, empty)

    @pytest.mark.parametrize("name", ["tree", "linear"])
    @pytest.mark.parametrize("values", [[0, 1], [0.5, 0.6], [False, True], ["a", "b"]])
    def test_one_kind_of_column_beside_a_constant_one(self, name, values):
        X = pd.DataFrame({"x": values * 10, "same": values[:1] * 20})
        steps = [OneHotEncoder()] if values == ["a", "b"] else []
        model = make_pipeline(*steps, library(name)).fit(X, [0, 1] * 10)
        answer = c3g.Explainer(model, X).counterfactual(X.iloc[0])
        assert (answer.status, changed(answer)) == ("optimal", {"x": values[1]})
        assert answer.cost == pytest.approx(1)

    @pytest.mark.parametrize("family", ["rules", "tree"])
    def test_a_model_that_always_says_the_same(self, family):
        X = pd.DataFrame([ROW, {**ROW, "income": 9000}])
        model = rule_model("") if family == "rules" else tree(min_samples_leaf=9).fit(X, ["no", "yes"])
        explainer = c3g.Explainer(model, X)
        assert explainer.counterfactual(ROW).status == "infeasible"
        assert explainer.counterfactual(ROW, "no").status == "already"

    @pytest.mark.parametrize("family", FAMILIES)
    def test_a_range_reaches_past_data_that_is_all_refused(self, family):
        data = pd.DataFrame({"income": range(2100, 2600, 100), "debt": range(100, 600, 100)})
        explainer = c3g.Explainer(lender(family), data, rules=c3g.Rules.parse("range(income, 0, 10000)."))
        assert changed(explainer.counterfactual(ROW)) == {"income": 3000}

    def test_the_model_is_asked_about_the_batch_and_not_about_the_data(self, monkeypatch):
        rng, model, asked = np.random.default_rng(0), lender("tree"), []
        data = pd.DataFrame({name: rng.integers(*ends, 1_000_000) for name, ends in RANGES.items()})
        validate = DecisionTreeClassifier._validate_X_predict

        def counting(self, X, *options, **keywords):
            asked.append(len(X))
            return validate(self, X, *options, **keywords)

        monkeypatch.setattr(DecisionTreeClassifier, "_validate_X_predict", counting)
        explainer = c3g.Explainer(model, data)
        assert set(explainer.counterfactuals(data.head(1000)).status) == {"optimal"}
        assert 0 < len(asked) < 20
        assert sum(asked) < 10_000


class TestWaysToWriteARow:
    @pytest.mark.parametrize("family", FAMILIES)
    @pytest.mark.parametrize(
        "row",
        [
            {"age": 30, "debt": np.float32(3.5), "income": np.int16(2500)},
            {"income": Decimal("2500"), "debt": Decimal("400.10")},
            pd.Series(ROW, dtype="Int64"),
            pd.Series(ROW, dtype="float32"),
            pd.DataFrame([ROW]).iloc[:, ::-1],
            pd.DataFrame([ROW]).convert_dtypes(),
            pd.DataFrame([ROW], dtype="category"),
        ],
    )
    def test_the_answer_is_the_same(self, family, row):
        answer = lending(family).counterfactual(row)
        assert (changed(answer), answer.cost) == ({"income": 3000}, pytest.approx(0.05))

    @pytest.mark.parametrize(
        "rewrite",
        [
            pd.DataFrame.convert_dtypes,
            lambda X: X.astype({"country": "category"}),
            lambda X: X.astype({"country": object, "age": "uint8"}),
            lambda X: X.iloc[:, ::-1],
        ],
    )
    def test_the_datas_dtypes_and_order_change_nothing(self, rewrite):
        X, y = applicants()
        model = encoded(library("forest")).fit(X, y)
        plain, other = (c3g.Explainer(model, data).counterfactuals(data.head()) for data in (X, rewrite(X)))
        assert [changed(answer) for answer in other] == [changed(answer) for answer in plain]

    @pytest.mark.parametrize("family", ["rules", "tree"])
    @pytest.mark.parametrize(
        "row",
        [
            {"income": 2500},
            {"income": 2500, "Debt": 400},
            {"income": 2500, "debt": "a lot"},
            {"income": 2500, "debt": np.inf},
            {"income": 2500, "debt": [400]},
            pd.DataFrame([[2500, 400, 900]], columns=["income", "debt", "debt"]),
        ],
    )
    def test_a_column_that_is_absent_or_unreadable_is_named(self, family, row):
        with pytest.raises(c3g.C3GError, match="debt"):
            lending(family).counterfactual(row)

    @pytest.mark.parametrize("with_data", [False, True])
    @pytest.mark.parametrize(
        ("settings", "options"),
        [
            ({"weights": {"incme": 2}}, {}),
            ({"immutable": ["incme"]}, {}),
            ({"ranges": {**RANGES, "incme": (0, 1)}}, {}),
            ({"rules": c3g.Rules.parse("weight(incme, 2).")}, {}),
            ({}, {"actionable": ["incme"]}),
        ],
    )
    def test_a_misspelt_feature_is_named(self, with_data, settings, options):
        data = pd.DataFrame([ROW]) if with_data else None
        with pytest.raises(c3g.C3GError, match="incme"):
            c3g.Explainer(lender(), data, **{"ranges": RANGES, **settings}).counterfactual(ROW, **options)


class TestRuleFiles:
    @pytest.mark.parametrize(
        "saved",
        [
            lambda text: "\ufeff" + text,
            lambda text: text.replace("\n", "\r\n"),
            lambda text: text.replace("\n", "\r"),
            lambda text: text.replace(" ", "\u00a0"),
            lambda text: text.replace(" ", "\t").rstrip(),
        ],
    )
    def test_a_file_reads_as_the_clean_one_does(self, tmp_path, saved):
        texts = {
            "model.lp": '% Who is approved\nlabel("yes") :- income >= 3000.\notherwise("no").\n',
            "rules.lp": "% Überstunden\nrange(income, 0, 10000).\ndebt <= 100 :- income > 2900.\n",
        }
        for name, text in texts.items():
            (tmp_path / name).write_bytes(saved(text).encode())
        model = c3g.RuleModel.read(tmp_path / "model.lp")
        explainer = c3g.Explainer(model, rules=tmp_path / "rules.lp", ranges={"debt": (0, 1000)})
        answer = explainer.counterfactual(ROW)
        assert changed(answer) == {"income": 3000, "debt": 100}
        assert "rules.lp:3" in str(answer.changes.set_index("feature").rule["debt"])

    @pytest.mark.parametrize(
        "helper", ["n(0). n(X+1) :- n(X).", "n(1..2000000000).", "n(2). n(X*X) :- n(X)."]
    )
    def test_a_helper_that_grounds_for_ever_is_refused(self, helper):
        with pytest.raises(c3g.C3GError, match=r":1:"):
            lending(rules=c3g.Rules.parse(f"{helper} :- n(X), debt = X.")).counterfactual(ROW)


def tied_answers(n_jobs=1, order=1):
    """Answers that only the fixed order decides, for a rule model, a tree and a linear model."""
    X = pd.DataFrame(
        itertools.product([0, 1], [0, 1], ["DE", "FR", "NO", "US"]), columns=["a", "b", "country"]
    )
    rules = rule_model('label("yes") :- a >= 1. label("yes") :- b >= 1. label("yes") :- country != "US".')
    y = rules.predict(X)
    models = [rules, encoded(tree()).fit(X, y), encoded(library("linear")).fit(X, y)]
    batches = [c3g.Explainer(model, X).counterfactuals(X[::order], n_jobs=n_jobs) for model in models]
    return [batch.states.sort_index().to_csv() for batch in batches]


class TestTheSameAnswerEveryTime:
    def test_in_any_batch_order_and_job_count(self):
        assert tied_answers() == tied_answers(order=-1) == tied_answers(n_jobs=2)

    def test_in_another_process_under_another_hash_seed(self):
        other = subprocess.run(
            [sys.executable, "-c", "import test_inputs; print(test_inputs.tied_answers())"],
            env={
                **os.environ,
                "PYTHONHASHSEED": "2718",
                "PYTHONPATH": str(Path(__file__).parents[1] / "support"),
            },
            cwd=Path(__file__).parent,
            capture_output=True,
            text=True,
            check=True,
        )
        assert other.stdout.strip() == str(tied_answers())

    @pytest.mark.parametrize("family", ["rules", "tree"])
    def test_after_pickling_an_explainer_that_was_used(self, family):
        explainer = lending(family)
        answer = explainer.counterfactual(ROW)
        assert changed(pickle.loads(pickle.dumps(explainer)).counterfactual(ROW)) == changed(answer)


def cover(size):
    """An explainer and a row whose answer is hard to prove: raise one end of every edge of a graph."""
    rng, names = random.Random(0), [f"x{number}" for number in range(size)]
    edges = rng.sample(list(itertools.combinations(names, 2)), 3 * size)
    text = " ".join(f'label("no") :- {one} = 0, {other} = 0.' for one, other in edges)
    model = c3g.RuleModel.parse(text, otherwise="yes")
    read = sorted({name for edge in edges for name in edge})
    weights = {name: rng.randint(50, 99) for name in read}
    return c3g.Explainer(model, ranges=dict.fromkeys(read, (0, 1)), weights=weights), dict.fromkeys(read, 0)


def crowd(name):
    """A model of many numbers, and a row that is far from its target."""
    X = pd.DataFrame(np.random.default_rng(0).integers(0, 100, (400, 8)), columns=list("abcdefgh"))
    model = library(name).fit(X, (X.sum(axis=1) > 450).astype(int))
    return c3g.Explainer(model, X), dict.fromkeys(X, 10)


class TestStopping:
    @pytest.mark.parametrize("name", ["rules", "forest", "linear"])
    def test_a_search_cut_short_claims_nothing(self, name):
        explainer, row = cover(40) if name == "rules" else crowd(name)
        hurried = [explainer.counterfactual(row, time_limit=seconds) for seconds in (1e-9, 1e-3, 1e-2)]
        best = explainer.counterfactual(row, time_limit=600)
        assert best.status == "optimal"
        assert name != "rules" or hurried[0].status in ("unknown", "feasible")
        for answer in hurried:
            assert answer.status in ("unknown", "feasible", "optimal")
            assert answer.lower_bound <= best.cost + 1e-5
            assert answer.status != "optimal" or answer.cost == pytest.approx(best.cost, abs=1e-5)

    def test_ctrl_c_stops_a_batch_and_the_explainer_works_on(self):
        explainer, row = cover(200)
        nearly = {**dict.fromkeys(row, 1), "x0": 0, "x1": 0}
        before = explainer.counterfactual(nearly, max_changes=1)
        handler = signal.signal(signal.SIGINT, signal.default_int_handler)
        ctrl_c = threading.Timer(0.3, signal.raise_signal, [signal.SIGINT])
        try:
            with pytest.raises(KeyboardInterrupt):
                ctrl_c.start()
                explainer.counterfactuals(pd.DataFrame([row, {**row, "x0": 1}]), time_limit=30)
        finally:
            ctrl_c.cancel()
            signal.signal(signal.SIGINT, handler)
        after = explainer.counterfactual(nearly, max_changes=1)
        assert (after.status, changed(after)) == ("optimal", changed(before))
