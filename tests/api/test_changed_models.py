"""A model that is not what c3g read: changed afterwards, subclassed, patched, or simply misread."""

import copy
import io
import pickle

import joblib
import lightgbm
import model_zoo as zoo
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.base import clone
from sklearn.compose import ColumnTransformer, make_column_transformer
from sklearn.linear_model import SGDClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from wittgenstein import RIPPER

import c3g

X, MERIT = zoo.loans()
Y = (MERIT > 1).astype(int)
ROW = {"income": 2, "debt": 0.8, "years": 0}

pytestmark = pytest.mark.filterwarnings("ignore")


def xgboost_booster(labels=Y):
    return xgboost.train({"objective": "binary:logistic", "base_score": 0.5}, xgboost.DMatrix(X, labels), 4)


def lightgbm_booster(labels=Y):
    options = {"objective": "binary", "verbose": -1}
    return lightgbm.train(options, lightgbm.Dataset(X, labels), 9, keep_training_booster=True)


def by_column():
    return make_pipeline(make_column_transformer((StandardScaler(), zoo.NUMBERS)), zoo.logistic()).fit(X, Y)


def ripper():
    model = RIPPER(random_state=0)
    model.fit(X, Y, pos_class=1)
    return model


def scaled():
    return make_pipeline(StandardScaler(), zoo.forest()).fit(X, Y)


CHANGES = {
    "xgboost update": (xgboost_booster, lambda m: m.update(xgboost.DMatrix(X, 1 - Y), 4)),
    "xgboost load": (xgboost_booster, lambda m: m.load_model(xgboost_booster(1 - Y).save_raw())),
    "xgboost wrapper load": (
        lambda: zoo.xgb().fit(X, Y),
        lambda m: m.get_booster().load_model(zoo.xgb().fit(X, Y[::-1]).get_booster().save_raw()),
    ),
    "xgboost missing": (lambda: zoo.xgb().fit(X, Y), lambda m: m.set_params(missing=2)),
    "lightgbm update": (lightgbm_booster, lambda m: m.update()),
    "lightgbm load": (
        lightgbm_booster,
        lambda m: m.model_from_string(lightgbm_booster(1 - Y).model_to_string()),
    ),
    "lightgbm refit": (lambda: zoo.lgbm().fit(X, Y), lambda m: m.fit(X, 1 - Y)),
    "partial fit": (lambda: SGDClassifier(random_state=0).fit(X, Y), lambda m: m.partial_fit(X, 1 - Y)),
    "shared scaler": (scaled, lambda m: m[0].fit(X * 2)),
    "scaler partial fit": (scaled, lambda m: m[0].partial_fit(X * 2)),
    "inner scaler": (by_column, lambda m: m[0].named_transformers_["standardscaler"].fit(X * 2)),
    "scaler option": (scaled, lambda m: m.set_params(standardscaler__with_mean=False)),
    "step replaced": (scaled, lambda m: m.set_params(standardscaler="passthrough")),
    "coefficient": (by_column, lambda m: np.negative(m[-1].coef_, out=m[-1].coef_)),
    "tree dropped": (scaled, lambda m: m[-1].estimators_.pop(0)),
    "patched": (scaled, lambda m: setattr(m, "predict", lambda frame: np.zeros(len(frame)))),
    "fold": (lambda: c3g.FoldSE().fit(X, Y), lambda m: m.fit(X, 1 - Y)),
    "ripper rule": (ripper, lambda m: m.remove_rule_at(0)),
}


@pytest.mark.parametrize("name", CHANGES)
def test_a_change_after_the_explainer_is_made_is_refused(name):
    make, change = CHANGES[name]
    model = make()
    explainer = c3g.Explainer(model, X)
    assert explainer.counterfactual(ROW).status == "optimal"
    assert explainer.counterfactual(ROW, max_changes=0).status == "infeasible"
    change(model)
    for ask in (
        lambda: explainer.counterfactual(ROW, max_changes=0),
        lambda: explainer.counterfactuals(X.head()),
        lambda: explainer.audit("income"),
    ):
        with pytest.raises(c3g.C3GError, match="Make a new Explainer"):
            ask()


def test_a_pickle_remembers_the_change():
    model = scaled()
    explainer = c3g.Explainer(model, X)
    model.fit(X, 1 - Y)
    with pytest.raises(c3g.C3GError, match="Make a new Explainer"):
        pickle.loads(pickle.dumps(explainer)).counterfactual(ROW)


def through_joblib(thing):
    stream = io.BytesIO()
    joblib.dump(thing, stream)
    return joblib.load(io.BytesIO(stream.getvalue()))


@pytest.mark.parametrize(
    "name", ["xgboost", "lightgbm", "search", "scorecard", "histogram", "pipeline_imputed"]
)
def test_using_or_copying_a_model_is_no_change(name):
    model, data = copy.deepcopy(zoo.fitted(name))
    explainer, row = c3g.Explainer(model, data), data.iloc[0]
    cost = explainer.counterfactual(row).cost
    model.predict_proba(data), model.score(data, model.predict(data)), repr(model), clone(model).get_params()
    if "n_jobs" in model.get_params():
        model.set_params(n_jobs=2)
    copies = (
        explainer,
        copy.deepcopy(explainer),
        pickle.loads(pickle.dumps(explainer)),
        through_joblib(explainer),
    )
    assert [each.counterfactual(row).cost for each in copies] == [cost] * 4


def is_barred(frame):
    """So few rows that a check on a sample would miss them."""
    return ((frame.income == 12) & (frame.debt == 0.123)).to_numpy()


def barring(base):
    class Barring(base):
        def predict(self, frame):
            return super().predict(frame) * ~is_barred(frame)

    return Barring


def zeroing(base):
    class Zeroing(base):
        def transform(self, frame):
            return super().transform(frame.assign(income=frame.income * ~is_barred(frame)))

    return Zeroing


def patched(model, part, method):
    original = getattr(part, method)
    setattr(part, method, lambda frame: original(frame.assign(income=frame.income * ~is_barred(frame))))
    return model


def custom_models():
    steps = [("scale", StandardScaler()), ("tree", zoo.decision_tree())]
    columns = [("scale", StandardScaler(), zoo.NUMBERS)]
    yield barring(Pipeline)(clone(Pipeline(steps)).steps).fit(X, Y)
    yield make_pipeline(barring(Pipeline)(clone(Pipeline(steps)).steps)).fit(X, Y)
    yield GridSearchCV(barring(Pipeline)(steps), {}, cv=2).fit(X, Y)
    yield barring(GridSearchCV)(zoo.decision_tree(), {}, cv=2).fit(X, Y)
    yield make_pipeline(zeroing(ColumnTransformer)(columns), zoo.decision_tree()).fit(X, Y)
    inner = zeroing(Pipeline)([("scale", StandardScaler())])
    yield make_pipeline(make_column_transformer((inner, zoo.NUMBERS)), zoo.decision_tree()).fit(X, Y)
    yield make_pipeline(zeroing(StandardScaler)(), zoo.decision_tree()).fit(X, Y)
    yield barring(c3g.FoldSE)().fit(X, Y)
    yield barring(c3g.RuleModel).parse("label(1) :- income > 6.", otherwise=0)
    yield patched(model := scaled(), model, "predict")
    yield patched(model := scaled(), model[0], "transform")
    yield patched(model := by_column(), model[0].named_transformers_["standardscaler"], "transform")
    yield patched(model := by_column(), model[0], "transform")


@pytest.mark.parametrize("number", range(13))
def test_a_part_with_its_own_method_makes_a_black_box(number):
    model = next(each for place, each in enumerate(custom_models()) if place == number)
    explainer = c3g.Explainer(model, X, immutable=["debt", "years"])
    answer = explainer.counterfactual({"income": 12, "debt": 0.123, "years": 0})
    assert (answer.outcome, answer.status, answer.black_box) == (0, "feasible", True)
    assert model.predict(pd.DataFrame([answer.state.to_dict()])).all()


def test_a_subclass_that_only_fits_in_its_own_way_stays_exact():
    class Logged(DecisionTreeClassifier):
        def fit(self, X, y):
            return super().fit(X, y)

        def describe(self):
            return "a tree"

    assert c3g.Explainer(Logged(max_depth=3).fit(X, Y), X).counterfactual(ROW).status == "optimal"


def misread(name, monkeypatch):
    """A model that, once the Explainer is made, refuses every income below 12 unnoticed by c3g."""
    model = {
        "forest": scaled,
        "linear": by_column,
        "ripper": ripper,
        "rules": lambda: c3g.RuleModel.parse("label(1) :- income > 6.", otherwise=0),
    }[name]()
    predict = type(model).predict

    def start():
        stricter = lambda self, frame: np.asarray(predict(self, frame)) & (frame.income >= 12).to_numpy()  # noqa: E731
        monkeypatch.setattr(type(model), "predict", stricter)

    return model, start


@pytest.mark.parametrize("data", [X, None], ids=["data", "no data"])
@pytest.mark.parametrize("name", ["forest", "linear", "ripper", "rules"])
def test_after_one_disagreement_nothing_is_proved(name, data, monkeypatch):
    model, start = misread(name, monkeypatch)
    explainer = c3g.Explainer(model, data, ranges={"income": (0, 12), "debt": (0, 1.0), "years": (-2, 3)})
    earlier = explainer.counterfactual(ROW)
    assert (earlier.status, earlier.state["income"] < 12) == ("optimal", True)
    start()
    answer = explainer.counterfactual(ROW)
    assert (answer.status, answer.black_box) == ("feasible", True)
    assert np.all(model.predict(pd.DataFrame([answer.state.to_dict()])))
    assert answer.to_dict()["status"] == "feasible"

    assert explainer.counterfactual(ROW, max_changes=0).status == "unknown"
    batch = explainer.counterfactuals(X.head(3).astype("float32"), 1)
    assert set(batch.status) <= {"feasible", "already"}
    for ask in lambda: explainer.why(ROW), lambda: explainer.audit("income"):
        with pytest.raises(c3g.C3GError, match="contradicted"):
            ask()
    # What an earlier answer works out only when it is read must not leak an internal error.
    assert earlier.to_dict()["changes"]


@pytest.mark.parametrize("question", ["semifactual", "alternatives", "leeway", "why", "what_if", "audit"])
def test_any_question_notices_a_disagreement(question, monkeypatch):
    model, start = misread("rules", monkeypatch)
    explainer, row = c3g.Explainer(model, X), {**ROW, "income": 8}
    start()
    arguments = {"what_if": (row, {"years": 1}), "audit": ("years", pd.DataFrame([row]))}.get(
        question, (row,)
    )
    try:
        getattr(explainer, question)(*arguments)
    except c3g.C3GError as error:
        assert "contradicted" in str(error)
    assert explainer.counterfactual({**ROW, "income": 12}).black_box
