"""What a model is handed, and what c3g can tell of it, for models as people really have them."""

import json
import tracemalloc

import model_zoo as zoo
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import VotingClassifier
from sklearn.linear_model import SGDClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, PolynomialFeatures, StandardScaler
from sklearn.svm import SVC
from wittgenstein import RIPPER

import c3g
from c3g.models.files.reading import read_model

X, MERIT = zoo.loans()
Y = (MERIT > 1).astype(int)
ROW = {"income": 2, "debt": 0.8, "years": 0}

pytestmark = pytest.mark.filterwarnings("ignore")


class ByPosition:
    """Reads its columns by position, as CatBoost does once they are an array."""

    def __init__(self, **attributes):
        vars(self).update(attributes)

    def fit(self):
        return self

    def predict(self, frame):
        cells = np.asarray(frame, float)
        return (cells[:, 0] - 10 * cells[:, 1] > 1).astype(int)


class TestColumns:
    def test_they_go_by_catboosts_names(self):
        model = ByPosition(feature_names_=zoo.NUMBERS, n_features_in_=3)
        data, rows = X[["years", "debt", "income"]], X[["debt", "income", "years"]].head()
        states = c3g.Explainer(model, data).counterfactuals(rows).states
        assert (model.predict(states[zoo.NUMBERS]) != model.predict(X.head())).all()

    @pytest.mark.parametrize("order", [zoo.NUMBERS, ["years", "debt", "income"]])
    def test_without_names_the_model_gets_the_frame_as_it_is(self, order):
        model, rows = ByPosition(), X[order].head()
        answers = c3g.Explainer(model, X).counterfactuals(rows)
        assert set(answers.status) == {"feasible"}
        assert (model.predict(answers.states) != model.predict(rows)).all()

    def test_ripper_fitted_on_an_array_reads_the_datas_in_order(self):
        model = RIPPER(random_state=0)
        model.fit(X.to_numpy(), Y, pos_class=1)
        for data in X, pd.DataFrame(X.to_numpy()):
            answers = c3g.Explainer(model, data).counterfactuals(data.head().iloc[:, ::-1])
            assert set(answers.status) == {"optimal"}
            states = answers.states.iloc[:, ::-1].to_numpy()
            assert np.not_equal(model.predict(states), model.predict(X.head().to_numpy())).all()

    def test_the_model_is_asked_about_the_very_frame_that_comes_back(self, monkeypatch):
        data = X.astype({"income": "int8", "debt": "float32", "years": "Int64"})
        model, asked = zoo.forest().fit(data, Y), []
        explainer, predict = c3g.Explainer(model, data), type(model).predict
        monkeypatch.setattr(
            type(model), "predict", lambda self, rows: asked.append(rows) or predict(self, rows)
        )
        states = explainer.counterfactuals(data.head()).states
        pd.testing.assert_frame_equal(asked[-1], states, check_exact=True)
        state = explainer.counterfactual(ROW).state
        assert (asked[-1].dtypes.tolist(), asked[-1].iloc[-1].tolist()) == (
            data.dtypes.tolist(),
            state.tolist(),
        )

    def test_a_model_that_works_in_place_cannot_alter_the_answers(self):
        data = X.astype(float)
        model = make_pipeline(StandardScaler(copy=False), zoo.forest()).fit(data.copy(), Y)
        answers = c3g.Explainer(model, data).counterfactuals(data.head())
        pd.testing.assert_frame_equal(data, X.astype(float))
        assert (model.predict(answers.states.copy()) != model.predict(data.head().copy())).all()

    def test_sparse_ones_are_read_as_dense(self):
        model, sparse = zoo.forest().fit(X, Y), X.astype(pd.SparseDtype(float, 0.0))
        explainer, expected = (
            c3g.Explainer(model, sparse),
            c3g.Explainer(model, X).counterfactuals(X.head()).cost,
        )
        assert explainer.counterfactuals(sparse.head()).cost.tolist() == expected.tolist()
        for row in sparse.iloc[0], sparse.iloc[[0]]:
            assert explainer.counterfactual(row).cost == expected.iloc[0]

    @pytest.mark.parametrize("rules", [False, True])
    @pytest.mark.parametrize(
        "date", [np.datetime64("2020-01-31", "ns"), pd.Timestamp("2020-01-31"), np.timedelta64(5, "ns")]
    )
    def test_a_date_among_numbers_is_named(self, date, rules):
        model = (
            c3g.RuleModel.parse("label(1) :- years > 1.", otherwise=0) if rules else zoo.forest().fit(X, Y)
        )
        explainer, mixed = c3g.Explainer(model, X), pd.Series([1, date], dtype=object)
        for ask in (
            lambda: explainer.counterfactual({**ROW, "years": date}),
            lambda: explainer.counterfactuals(X.head(2).assign(years=date)),
            lambda: explainer.counterfactuals(X.head(2).assign(years=mixed)),
        ):
            with pytest.raises(c3g.C3GError, match=r"'years' holds numbers, but has the value .*(2020|ime)"):
                ask()

    @pytest.mark.parametrize("blank", [None, np.nan, pd.NA])
    def test_a_missing_category_means_what_it_does_to_the_encoder(self, blank):
        model, data = zoo.fitted("pipeline_xgboost")
        rows = data[data.job.isna()].head(20).assign(job=pd.Series(blank, data.index, object))
        rows["job"] = np.array([blank] * len(rows), object)
        answers = c3g.Explainer(model, data).counterfactuals(rows)
        assert set(answers.status) == {"optimal"}
        assert (model.predict(answers.states) != model.predict(rows)).all()


def coded():
    data = X.assign(years=(X.years % 3 + 1) * 10)
    encoder = make_column_transformer((OneHotEncoder(), ["years"]), remainder=StandardScaler())
    return data, ((data.years == 10) | (data.income > 10)).astype(int), encoder


class TestCategories:
    @pytest.mark.parametrize(
        "wrap",
        [
            lambda encoder: make_pipeline(encoder, SVC()),
            lambda encoder: make_pipeline(encoder, PolynomialFeatures(), zoo.logistic()),
            lambda encoder: make_pipeline(encoder.set_params(remainder=PolynomialFeatures()), zoo.forest()),
            lambda encoder: CalibratedClassifierCV(make_pipeline(encoder, SVC()), cv=2),
            lambda encoder: VotingClassifier([("svc", make_pipeline(encoder, SVC()))]),
        ],
    )
    @pytest.mark.parametrize("as_method", [False, True])
    def test_a_black_boxs_encoder_tells_them(self, wrap, as_method):
        data, labels, encoder = coded()
        model = wrap(encoder).fit(data, labels)
        explainer = c3g.Explainer(model.predict if as_method else model, data, immutable=["income", "debt"])
        answer = explainer.counterfactual({**ROW, "years": 20})
        assert (answer.status, answer.state["years"], answer.cost) == ("feasible", 10, 1)

    def test_an_unseen_one_lists_those_that_are_known(self):
        model, data = zoo.fitted("pipeline_drop_first")
        with pytest.raises(
            c3g.C3GError, match=r"(?s)'diver' in column 'job'.*'clerk', 'cook', 'nurse', 'pilot'"
        ):
            c3g.Explainer(model, data).counterfactual({**data.iloc[0], "job": "diver"})

    @pytest.mark.parametrize("categorical", [[0], [0, 1]])
    @pytest.mark.parametrize("passed", [["owner"], ["owner", "income", "debt"]])
    def test_histogram_boosting_on_ordinal_codes_and_a_bool(self, categorical, passed):
        data, merit = zoo.loans("text")
        data = data.assign(owner=data.home == "own")[["job", *passed]]
        encoder = make_column_transformer((OrdinalEncoder(), ["job"]), remainder="passthrough")
        model = make_pipeline(encoder, zoo.histogram(categorical_features=categorical)).fit(data, merit > 1)
        answers = c3g.Explainer(model, data).counterfactuals(data.head(20))
        assert set(answers.status) == {"optimal"}
        assert (model.predict(answers.states) != model.predict(data.head(20))).all()
        assert answers.states.owner.dtype == bool

    def test_thousands_of_levels_are_imported_in_little_memory(self):
        rng = np.random.default_rng(0)
        data = pd.DataFrame(
            {"zip": [f"z{n % 5000}" for n in range(10_000)], "pay": rng.integers(0, 99, 10_000)}
        )
        encoder = make_column_transformer(
            (OneHotEncoder(handle_unknown="ignore"), ["zip"]), remainder="passthrough"
        )
        model = make_pipeline(encoder, zoo.logistic()).fit(data, data.pay + rng.normal(0, 9, 10_000) > 50)
        tracemalloc.start()
        explainer = c3g.Explainer(model, data, immutable="zip")
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 100e6  # a dense table of the encoder alone takes 200 MB
        assert explainer.counterfactual(data.iloc[0]).status == "optimal"


def graded(levels, **options):
    """A model that accepts the first of the levels, which are not in alphabetical order."""
    data = pd.DataFrame({"grade": pd.Categorical(levels * 40, levels), "n": np.arange(120) % 7})
    labels = (data.grade == levels[0]).astype(int)
    noisy = labels ^ (np.arange(120) % 5 == 0)
    return zoo.xgb(n_estimators=30, **options).fit(
        data, labels, eval_set=[(data, noisy)], verbose=False
    ), data


@pytest.mark.skipif(xgboost.__version__ < "3.1", reason="older versions record no categories")
class TestXGBoostFiles:
    @pytest.mark.parametrize("suffix", [".json", ".ubj"])
    @pytest.mark.parametrize("levels", [["low", "mid", "high"], [30, 10, 20]])
    def test_one_that_stopped_early_keeps_its_codes(self, suffix, levels, tmp_path):
        model, data = graded(levels, early_stopping_rounds=2)
        assert model.best_iteration + 1 < model.get_booster().num_boosted_rounds()
        model.save_model(tmp_path / f"model{suffix}")
        as_read = data.assign(grade=data.grade.tolist())
        answer = c3g.Explainer(read_model(tmp_path / f"model{suffix}"), as_read).counterfactual(
            as_read.iloc[1]
        )
        assert (answer.status, answer.state["grade"]) == ("optimal", levels[0])

    @pytest.mark.parametrize("booster", ["gbtree", "dart"])
    @pytest.mark.parametrize("levels", [["low", "mid", "high"], [30, 10, 20]])
    def test_one_without_its_codes_needs_them_from_the_data(self, booster, levels, tmp_path):
        model, data = graded(levels, booster=booster)
        saved = json.loads(model.get_booster().save_raw("json"))
        trees = saved["learner"]["gradient_booster"]
        del trees.get("gbtree", trees)["model"]["cats"]  # as XGBoost 3.0 saves it
        (tmp_path / "model.json").write_text(json.dumps(saved))
        old, as_read = read_model(tmp_path / "model.json"), data.assign(grade=data.grade.tolist())
        with pytest.raises(c3g.C3GError, match=r"categories of column 'grade'.*`category` dtype"):
            c3g.Explainer(old, as_read)
        assert c3g.Explainer(old, data).counterfactuals(as_read.iloc[[1]]).states.grade.tolist() == levels[:1]


def test_an_xgboost_that_is_too_old_is_named(monkeypatch):
    model = zoo.xgb().fit(X, Y)
    monkeypatch.setattr(xgboost, "__version__", "1.7.6")
    for each in model, model.get_booster():
        with pytest.raises(c3g.C3GError, match=r"XGBoost 1\.7\.6 is too old"):
            c3g.Explainer(each, X)


class Wrapper:
    def __init__(self, model):
        self.predict, self.predict_proba = model.predict, model.predict_proba


class TestProbabilities:
    @pytest.mark.parametrize("data", [X, None], ids=["data", "no data"])
    @pytest.mark.parametrize("wrap", [Wrapper, lambda model: model.predict_proba])
    @pytest.mark.parametrize("target", [None, 1, c3g.Probability(1, at_least=0.8)])
    def test_without_classes_they_are_numbered(self, wrap, data, target):
        model, ranges = zoo.logistic().fit(X, Y), {"income": (0, 12), "debt": (0, 1.0), "years": (-2, 3)}
        answer = c3g.Explainer(wrap(model), data, ranges=ranges).counterfactual(ROW, target)
        assert answer.status == "feasible"
        assert model.predict_proba(pd.DataFrame([answer.state.to_dict()]))[0, 1] >= getattr(
            target, "at_least", 0.5
        )

    @pytest.mark.parametrize("target", [None, 1, [0, 1], True])
    def test_a_function_that_gives_one_points_to_between(self, target):
        model = zoo.forest().fit(X, Y)
        explainer = c3g.Explainer(lambda frame: model.predict_proba(frame)[:, 1], X)
        with pytest.raises(c3g.C3GError, match="Between"):
            explainer.counterfactual(ROW, target)
        assert explainer.counterfactual(ROW, c3g.Between(0.5, 1)).status == "feasible"

    @pytest.mark.parametrize(
        ("estimator", "task"),
        [
            (SVC(kernel="linear", probability=True, random_state=0), "binary"),
            (SGDClassifier("modified_huber", alpha=0.01, random_state=0), "binary"),
            (SGDClassifier("log_loss", random_state=0), "three"),
        ],
    )
    def test_a_linear_model_with_its_own_link_gives_an_answer(self, estimator, task):
        model = make_pipeline(StandardScaler(), estimator).fit(X, zoo.outcome(MERIT, task))
        label, explainer = model.classes_[-1], c3g.Explainer(model, X)
        answer = explainer.counterfactual(ROW, c3g.Probability(label, at_least=0.6))
        assert answer.status == "feasible"
        assert model.predict_proba(pd.DataFrame([answer.state.to_dict()]))[0, -1] >= 0.6
        assert explainer.counterfactual(ROW, label).status == "optimal"


def test_a_target_may_be_an_array_of_no_dimensions():
    explainer = c3g.Explainer(zoo.forest().fit(X, Y), X)
    assert explainer.counterfactual(ROW, np.array(1)).cost == explainer.counterfactual(ROW, 1).cost
    assert explainer.counterfactuals(X.head(1), np.array(1)).cost.equals(
        explainer.counterfactuals(X.head(1), 1).cost
    )
