"""FOLD-R++ and FOLD-RM, as objects and as the text that they print, against their own `predict`."""

import copy
import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
from small_world import NUMBERS, TEXTS, applicants, assert_agrees, assert_cheapest

import c3g
from c3g.models.forms import NO_LABEL
from c3g.models.importers.dispatch import import_model

foldrpp, foldrm = pytest.importorskip("foldrpp"), pytest.importorskip("foldrm")
# Their `load_data` leaves its file open.
pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning")

X, MERIT = applicants()
YES, GRADE = (
    np.where(MERIT > 0, "yes", "no"),
    np.array(["low", "mid", "high"])[np.digitize(MERIT, [-0.6, 0.6])],
)
GAPPED = X.assign(debt=X.debt.mask(MERIT > 0.8), job=X.job.mask(MERIT < -1))
CODED = X.assign(town=X.town.map({"Bonn": 1, "Köln": 2, "Ulm": 3}), home=X.home == "own")
FINE = X.assign(debt=X.debt + np.random.default_rng(0).random(len(X)) / 10)


def loaded(learner, path, frame, y="", blank=""):
    """The rows as the learner itself reads them from a file, with a float32 as the number that it is."""
    wide = frame.astype(dict.fromkeys(frame.select_dtypes("float32"), float))
    wide.assign(y=y).to_csv(path, index=False, na_rep=blank)
    return learner.load_data(path)


@pytest.fixture(params=["FOLD-R++", "FOLD-RM"])
def tool(request):
    return request.param


@pytest.fixture
def fit(tmp_path):
    def fitted(tool, data, blank="", y=None):
        """The learner, and its `predict` for a frame."""
        if tool == "FOLD-R++":
            learner, usual = foldrpp.Foldrpp(TEXTS, NUMBERS, "y", "yes"), YES
        else:
            learner, usual = foldrm.Classifier(list(data), NUMBERS, "y"), GRADE
        load = partial(loaded, learner, tmp_path / "rows.csv", blank=blank)
        learner.fit(load(data, usual if y is None else y))
        return learner, lambda frame: [NO_LABEL if y is None else y for y in learner.predict(load(frame))]

    return fitted


@pytest.mark.parametrize(
    ("data", "blank"),
    [(X, ""), (GAPPED, ""), (GAPPED, "?"), (CODED, ""), (X.astype({"debt": "float32"}), "")],
    ids=["plain", "empty cells", "question marks", "codes", "float32"],
)
def test_it_agrees_with_predict_and_brute_force(tool, fit, data, blank):
    learner, predict = fit(tool, data, blank)
    assert_agrees(learner, data, predict, missing=[*NUMBERS, "job"], more=data[:20].assign(job="pilot"))
    assert_cheapest(learner, data, predict, unwanted=[NO_LABEL])


def test_fitted_in_float64_and_asked_in_float32(tool, fit):
    learner, predict = fit(tool, X)
    assert_agrees(learner, X.astype({"debt": "float32"}), predict)
    assert_cheapest(learner, X.astype({"debt": "float32"}), predict, unwanted=[NO_LABEL])


def test_foldrpp_from_its_own_file(fit, tmp_path):
    learner, predict = fit("FOLD-R++", GAPPED)
    learner.asp()
    foldrpp.save_model_to_file(learner, tmp_path / "model.json")
    assert_agrees(foldrpp.load_model_from_file(tmp_path / "model.json"), GAPPED, predict, missing=NUMBERS)


def test_no_answer_aims_for_no_rule_to_fire():
    learner = foldrm.Classifier(["age", "y"], ["age"], "y")
    learner.rules = [
        ((-1, "==", "young"), [(0, "<=", 30.0)], [], 0),
        ((-1, "==", "old"), [(0, ">", 60.0)], [], 0),
    ]
    data = pd.DataFrame({"age": [20, 40, 70]})
    for model in learner, c3g.RuleModel.parse("\n".join(learner.asp())):
        explainer = c3g.Explainer(model, data)
        assert explainer.counterfactuals(data).states.age.tolist() == [61, 30, 30]
        assert explainer.counterfactual({"age": 40}).outcome == NO_LABEL
        assert explainer.counterfactual({"age": 20}, NO_LABEL).state["age"] == 31
        assert len(list(explainer.pairs())) == 4
        stuck = c3g.Explainer(model, data, ranges={"age": (20, 50)}).counterfactual({"age": 20})
        assert stuck.status == "infeasible"
    with_default = c3g.RuleModel.parse("\n".join(learner.asp()), otherwise="middling")
    assert c3g.Explainer(with_default, data).counterfactual({"age": 20}).new_outcome == "middling"


def test_the_oddities_of_foldrms_text():
    learner = foldrm.Classifier(["band", "y"], [], "y")
    learner.rules = [((-1, "==", "a"), [(0, "==", "<=200 DM")], [], 0), ((-1, "==", "b"), [], [], 0)]
    for simple in False, True:
        text = "\n".join(
            foldrm.decode_rules(foldrm.flatten_rules(learner.rules), learner.attrs)
            if simple
            else learner.asp()
        )
        assert c3g.RuleModel.parse(text).predict(pd.DataFrame({"band": ["<=200 DM", "more"]})).tolist() == [
            "a",
            "b",
        ]


def test_the_learner_accepts_every_answer_from_its_rounded_text(tool, fit):
    y = np.where((FINE.debt < 0.2) | ((FINE.debt > 0.5) & (FINE.debt < 0.8) & (FINE.years > 2)), "yes", "no")
    learner, predict = fit(tool, FINE, y=y)
    model = c3g.RuleModel.parse("\n".join(learner.asp()), "no" if tool == "FOLD-R++" else None)
    spelt = {True: "yes", False: "no"}

    def refused(model):
        answers = c3g.Explainer(model, FINE).counterfactuals(FINE[:100])
        assert set(answers.status) == {"optimal"}
        own = [spelt.get(label, label) for label in predict(answers.states)]
        return (np.array(own) != model.predict(answers.states)).sum(), answers.cost

    as_printed, least = refused(c3g.RuleModel.parse(str(model.resolved(FINE))))
    kept_clear, cost = refused(model)
    assert kept_clear == 0 < as_printed
    assert np.allclose(cost, least, atol=0.002)


@pytest.mark.parametrize(
    ("threshold", "values", "lowered_to"),
    [
        ("0.125", [0, 0.00001, 1], 0.1245),
        ("0.125", [0, 0.001, 1], 0.125),  # no number in such data was rounded
        ("0.0", [-1, 0, 0.01234, 1], 0),
        ("0.0", [-1, 0, 0.00001, 1], -0.0005),
        ("0.1255", [0, 0.00001, 1], 0.1255),  # FOLD did not print this
    ],
)
def test_which_thresholds_count_as_rounded(threshold, values, lowered_to):
    model = c3g.RuleModel.parse(f"y(X,'yes') :- debt(X,N1), N1=<{threshold}.", "no")
    explainer = c3g.Explainer(
        model, pd.DataFrame({"debt": values}), rules=c3g.Rules.parse("step(debt, 0.0001).")
    )
    assert explainer.counterfactual({"debt": 1}).state["debt"] == lowered_to


def test_rounding_without_data_and_in_a_value_that_stays():
    text = "y(X,'yes') :- debt(X,N1), N1=<0.125, age(X,N2), N2>30.0."
    explainer = c3g.Explainer(c3g.RuleModel.parse(text, "no"), ranges={"debt": (0, 1), "age": (0, 99)})
    for debt in 0.5, 0.1248:
        assert dict(explainer.counterfactual({"debt": debt, "age": 20}).state) == {"debt": 0.1245, "age": 31}
    exact = c3g.RuleModel.parse(c3g.RuleModel.parse('label("yes") :- debt <= 0.125.', "no").to_prolog(), "no")
    assert c3g.Explainer(exact, ranges={"debt": (0, 1)}).counterfactual({"debt": 0.5}).state["debt"] == 0.125


def test_a_subclass_with_its_own_method_is_a_black_box(fit):
    class Contrary(foldrpp.Foldrpp):
        def classify(self, x):
            return not super().classify(x)

    learner, predict = fit("FOLD-R++", X)
    contrary = copy.copy(learner)
    contrary.__class__ = Contrary
    assert "its own `classify`" in import_model(contrary, X).opaque_because
    answer = c3g.Explainer(contrary, X).counterfactual(X.iloc[0])
    assert (answer.status, answer.new_outcome) == ("feasible", predict(X[:1])[0])


def test_a_new_fit_is_noticed_and_printing_is_not(fit, tmp_path):
    learner, _ = fit("FOLD-RM", X)
    explainer = c3g.Explainer(learner, X)
    learner.asp()
    assert pickle.loads(pickle.dumps(explainer)).counterfactual(X.iloc[0]).status == "optimal"
    learner.fit(loaded(learner, tmp_path / "few.csv", X[:50], GRADE[:50]))
    with pytest.raises(c3g.C3GError, match="Make a new Explainer"):
        explainer.counterfactual(X.iloc[0])


def test_mistakes(tool, fit):
    learner, _ = fit(tool, X)
    with pytest.raises(c3g.C3GError, match="file's order"):
        c3g.Explainer(learner, X.iloc[:, ::-1])
    with pytest.raises(c3g.C3GError, match="'debt', which `data` lacks"):
        c3g.Explainer(learner, X.drop(columns="debt"))
    mixed = X.assign(debt=X.debt.astype(str).mask(MERIT > 1, "secret"))
    assert "'debt' mixes numbers and text" in import_model(learner, mixed).opaque_because
    learner.rules = None
    with pytest.raises(c3g.C3GError, match="not fitted"):
        c3g.Explainer(learner, X)
