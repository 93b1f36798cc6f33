"""Categories that are unseen, missing, dropped, one-hot or really numbers."""

import itertools
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from lenders import FAMILIES, applicants, changed, encoded, library, rule_model, tree

import c3g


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
