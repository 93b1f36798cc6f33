"""The ways to write a row or a batch, and what comes back untouched."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from lenders import (
    FAMILIES,
    PROVED,
    RANGES,
    ROW,
    applicants,
    changed,
    encoded,
    lender,
    lending,
    library,
    rule_model,
    tree,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

import c3g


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
