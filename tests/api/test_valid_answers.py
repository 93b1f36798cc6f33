"""Answers that survive the libraries' thresholds, bins and missing values, and a trip through a file."""

import io
import itertools
import json

import numpy as np
import pandas as pd
import pytest
from lenders import (
    applicants,
    changed,
    encoded,
    library,
    rule_model,
)

import c3g

pytestmark = pytest.mark.filterwarnings("ignore:::wittgenstein")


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
