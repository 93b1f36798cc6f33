"""Every importer against the model's own `predict`, on the data and on both sides of each threshold."""

import pickle
import subprocess
import sys

import lightgbm
import model_zoo as zoo
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn import ensemble, linear_model, preprocessing
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.tree import DecisionTreeClassifier

from c3g import C3GError, FoldSE, RuleModel
from c3g.language.evaluate import Truth
from c3g.language.formulas import AnyOf, Compare, Missing
from c3g.models import scoring
from c3g.models.conversion import parsed
from c3g.models.files.reading import read_model
from c3g.models.importers.dispatch import import_model


def truth_of(frame):
    return Truth(len(frame), {str(name): frame[name].to_numpy(object) for name in frame})


def parts(split):
    return split.parts if isinstance(split, AnyOf) else (split,)


def with_edges(form, data):
    """The data, and some of its rows with one number moved to each side of each cut."""
    cuts = {part for split in form.splits for part in parts(split) if getattr(part, "op", "") == ">"}
    frames = [data]
    for feature in {cut.feature for cut in cuts}:
        values = sorted(cut.value for cut in cuts if cut.feature == feature)
        values = np.repeat([*values, *np.nextafter(values, np.inf)], 20)
        frames.append(data.sample(len(values), replace=True, random_state=0).assign(**{feature: values}))
    return pd.concat(frames, ignore_index=True)


def assert_exact(model, data, ask=None, given=...):
    """`ask` gives what the model's public methods take."""
    imported = import_model(model, data if given is ... else given)
    assert imported.opaque_because == ""
    form = imported.form
    frame = with_edges(form, data)
    rows = frame if ask is None else ask(frame)
    scored = scoring.scores(form, truth_of(frame))
    predicted = scoring.predictions(form, scored, imported.regressor)
    expected = model.predict(rows)
    np.testing.assert_array_equal(imported.predictor.predict(frame), expected)
    if imported.regressor:
        exp = form.link == "exp"
        np.testing.assert_allclose(predicted, expected, rtol=form.noise * exp, atol=form.noise * (not exp))
        return imported
    assert (np.array(imported.classes)[predicted] == expected).mean() > 0.99  # all but exact ties
    if form.link is None:
        assert (np.array(imported.classes)[predicted] == expected).all()
    else:
        np.testing.assert_allclose(scoring.probabilities(form, scored), model.predict_proba(rows), atol=1e-6)
        np.testing.assert_allclose(
            imported.predictor.probabilities(frame), model.predict_proba(rows), atol=1e-7
        )
    return imported


@pytest.mark.parametrize("name", zoo.EXACT)
def test_form_and_predictor_agree_with_the_model(name):
    model, data = zoo.fitted(name)
    imported = assert_exact(model, data)
    form = imported.form
    assert len(form.intercept) == (3 if name in zoo.MULTICLASS else 1)
    assert len({parts(split) for split in form.splits}) == len(form.splits)
    for split in form.splits:
        tests = [part for part in parts(split) if not isinstance(part, Missing)]
        by_category = parts(split)[0].feature in imported.categories
        assert all(test.op == "=" for test in tests) if by_category else [t.op for t in tests] in ([], [">"])
    for tree in form.trees:
        inner = np.flatnonzero(tree.split >= 0)
        assert sorted([*tree.yes[inner], *tree.no[inner]]) == list(range(1, len(tree.split)))
        assert (np.minimum(tree.yes, tree.no)[inner] > inner).all()
    assert import_model(model).form is not None


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", zoo.EXACT + zoo.OPAQUE)
def test_predictor_pickles_and_takes_any_order_and_dtypes(name):
    model, data = zoo.fitted(name)
    data = data.dropna(subset=data.columns.intersection(zoo.TEXTS))  # an encoder tells pd.NA from NaN
    predictor = pickle.loads(pickle.dumps(import_model(model, data))).predictor
    expected = predictor.predict(data)
    for rows in (2, 50):
        head = data.iloc[:rows]
        for frame in (head.astype(object), head.convert_dtypes(), head.astype({"income": float})):
            found = predictor.predict(frame.assign(extra="x").iloc[:, ::-1])
            assert found.tolist() == pytest.approx(expected[:rows].tolist())
    assert len(predictor.predict(data.iloc[:0])) == 0


@pytest.mark.parametrize(
    ("name", "part"),
    list(
        zip(
            zoo.OPAQUE,
            ["MLP", "rbf", "KNeighbors", "PolynomialFeatures", "dart", "linear trees"],
            strict=True,
        )
    ),
)
def test_what_cannot_be_imported_is_named(name, part):
    model, data = zoo.fitted(name)
    imported = import_model(model, data)
    assert imported.form is None
    assert part in imported.opaque_because
    np.testing.assert_array_equal(imported.predictor.predict(data), model.predict(data))


def test_a_model_that_differs_from_its_trees_becomes_a_black_box():
    class Cautious(DecisionTreeClassifier):
        def predict(self, X):
            return (self.predict_proba(X)[:, 1] > 0.9).astype(int)

    data, merit = zoo.loans()
    model = Cautious(max_depth=3).fit(data, merit > 1)
    imported = import_model(model, data)
    assert imported.form is None
    assert "Cautious" in imported.opaque_because
    np.testing.assert_array_equal(imported.predictor.predict(data), model.predict(data))


def test_a_wrong_import_is_caught(monkeypatch):
    monkeypatch.setattr("c3g.models.importers.sklearn._in_float32", lambda sources: sources)
    assert "differs" in import_model(*zoo.fitted("forest")).opaque_because


@pytest.mark.parametrize("make", [zoo.forest, zoo.xgb, zoo.lgbm, zoo.histogram, zoo.logistic])
def test_models_fitted_on_arrays_take_names_from_the_data(make):
    data, merit = zoo.loans()
    model = make().fit(data.to_numpy(), merit > 1)
    assert assert_exact(model, data, pd.DataFrame.to_numpy).columns == tuple(data)
    with pytest.raises(C3GError, match="Pass `data`"):
        import_model(model)
    with pytest.raises(C3GError, match="3 unnamed columns"):
        import_model(model, data.assign(label=1))


def test_a_pipeline_fitted_on_an_array_of_objects():
    data, merit = zoo.loans("text")
    encoder = make_column_transformer((preprocessing.OneHotEncoder(), [1, 3]), remainder="passthrough")
    assert_exact(
        make_pipeline(encoder, zoo.forest()).fit(data.to_numpy(), merit > 1), data, pd.DataFrame.to_numpy
    )


@pytest.mark.parametrize("make", [zoo.decision_tree, zoo.xgb])
@pytest.mark.parametrize("values", [(0.1, 0.7), (-3e-30, 1e3), (2**24 + 1, 2**24 + 7), (-1e15, -1e14)])
def test_cuts_are_exact_in_float64(make, values):
    data = pd.DataFrame({"x": np.repeat(values, 30)})
    model = make_pipeline(preprocessing.StandardScaler(), make()).fit(data, np.repeat([0, 1], 30))
    (split,) = import_model(model, data).form.splits
    cut = parts(split)[0].value
    assert model.predict(pd.DataFrame({"x": [cut, np.nextafter(cut, np.inf)]})).tolist() == [0, 1]


@pytest.mark.parametrize("name", ["forest", "xgboost", "lightgbm", "histogram_three", "pipeline_xgboost"])
def test_missing_values_that_training_never_saw(name):
    model, data = zoo.fitted(name)
    assert_exact(model, data.assign(years=data.years.where(data.index % 3 > 0)), given=data)


@pytest.mark.parametrize(
    "name", ["histogram", "lightgbm_categories", "pipeline_infrequent", "pipeline_logistic"]
)
def test_unseen_categories_go_where_the_model_sends_them(name):
    model, data = zoo.fitted(name)
    jobs = data.job.astype(object).where(data.index % 3 > 0, "diver")
    assert_exact(
        model,
        data.assign(job=jobs.astype("category" if data.job.dtype == "category" else object)),
        given=data,
    )


@pytest.mark.parametrize(
    ("name", "column", "value", "message"),
    [
        ("pipeline_drop_first", "job", "diver", "the value 'diver' in column 'job'"),
        ("xgboost_categories", "home", "tent", "the value 'tent' in column 'home'"),
        ("boosting", "debt", np.nan, "a missing value in column 'debt'"),
        ("mlp", "debt", np.nan, "a missing value in column 'debt'"),
        ("forest", "years", "many", "'years' holds numbers, but has the value 'many'"),
        ("forest", "years", np.inf, "'years' has an infinite value"),
    ],
)
def test_a_refused_value_is_named(name, column, value, message):
    model, data = zoo.fitted(name)
    frame = data.iloc[:9].astype(object)
    frame.loc[6, column] = value
    with pytest.raises(C3GError, match=message):
        import_model(model, data).predictor.predict(frame)


def test_categories_include_a_dropped_level_but_no_placeholder():
    jobs = ("clerk", "cook", "nurse", "pilot")
    for name in ("pipeline_drop_first", "pipeline_imputed", "histogram", "lightgbm_categories"):
        assert import_model(*zoo.fitted(name)).categories == {"job": jobs, "home": ("own", "rent")}


def test_dropped_columns_are_not_needed():
    data, merit = zoo.loans("text")
    model = make_pipeline(make_column_transformer(("passthrough", ["debt", "income"])), zoo.forest())
    imported = assert_exact(model.fit(data, merit > 1), data)
    assert imported.columns == ("income", "debt")
    with pytest.raises(C3GError, match="'income'"):
        imported.predictor.predict(data[["debt"]])


def by_column(*parts, **options):
    return make_column_transformer(*parts, remainder="passthrough", **options)


ONE_HOT = preprocessing.OneHotEncoder(handle_unknown="ignore", sparse_output=False)
TRANSFORMERS = {
    "numeric codes": by_column((ONE_HOT, [*zoo.TEXTS, "years"])),
    "if binary": by_column((preprocessing.OneHotEncoder(drop="if_binary", min_frequency=30), zoo.TEXTS)),
    "target": by_column((preprocessing.TargetEncoder(), zoo.TEXTS)),
    "weights": by_column((ONE_HOT, zoo.TEXTS), ("drop", ["years"])).set_params(
        transformer_weights={"onehotencoder": 2, "remainder": -3}
    ),
    "nested": by_column((by_column((ONE_HOT, zoo.TEXTS)), [*zoo.TEXTS, "debt"])),
    "pandas": make_pipeline(
        by_column((ONE_HOT, zoo.TEXTS), verbose_feature_names_out=False),
        by_column((preprocessing.MaxAbsScaler(), ["income", "job_cook"])),
    ).set_output(transform="pandas"),
    "sparse then scaled": make_pipeline(
        by_column((preprocessing.OneHotEncoder(), zoo.TEXTS), sparse_threshold=1),
        preprocessing.StandardScaler(with_mean=False),
        SelectKBest(k=6),
    ),
    "ordinal bins": by_column(
        (preprocessing.OrdinalEncoder(), zoo.TEXTS),
        (make_pipeline(preprocessing.StandardScaler(), zoo.bins(encode="ordinal")), ["income"]),
        (preprocessing.Binarizer(threshold=0.3), ["debt"]),
        ("passthrough", ["debt"]),
    ),
    "marker": by_column(
        (make_pipeline(SimpleImputer(missing_values="cook", strategy="most_frequent"), ONE_HOT), zoo.TEXTS),
    ),
}


@pytest.mark.parametrize("make", [zoo.forest, zoo.xgb, zoo.lgbm, zoo.logistic])
@pytest.mark.parametrize("name", TRANSFORMERS)
def test_transformers(name, make):
    data, merit = zoo.loans("text")
    model = Pipeline([("prepare", clone(TRANSFORMERS[name])), ("skip", "passthrough"), ("model", make())])
    assert_exact(model.fit(data, merit > 1), data)


@pytest.mark.parametrize(
    "first",
    [preprocessing.MinMaxScaler(clip=True), SimpleImputer(missing_values=-1, add_indicator=True)],
    ids=["clip", "marker"],
)
def test_steps_that_bend_a_number(first):
    data, merit = zoo.loans()
    assert_exact(make_pipeline(first, zoo.forest()).fit(data, merit > 1), data)
    linear = make_pipeline(first, zoo.logistic()).fit(data, merit > 1)
    if isinstance(first, SimpleImputer):
        assert "column" in import_model(linear).opaque_because
    else:
        assert_exact(linear, pd.concat([data, 3 * data, -data], ignore_index=True))


@pytest.mark.parametrize("make", [zoo.forest, zoo.xgb, zoo.lgbm, zoo.logistic])
def test_dummy_columns_and_numbers_held_as_objects(make):
    data, merit = zoo.loans("text")
    data = pd.get_dummies(data)
    model = make().fit(data, merit > 1)
    for given in (data, data.astype(object)):
        assert_exact(model, data, lambda frame: frame.astype(float), given)


def test_any_object_with_predict():
    class Homemade:
        def predict(self, frame):
            return frame.income > 3

    data, _ = zoo.loans()
    for given in (data, None):
        assert import_model(Homemade(), given).predictor.predict(data).tolist() == (data.income > 3).tolist()


def test_none_and_booleans_as_categories():
    data, merit = zoo.loans("text+missing")
    data = data.assign(job=data.job.astype(object).where(data.job.notna(), None), home=data.home == "own")
    imported = assert_exact(zoo.encoded(zoo.forest()).fit(data, merit > 1), data)
    assert imported.categories["home"] == (False, True)


@pytest.mark.parametrize("make", [zoo.xgb, zoo.lgbm, zoo.histogram])
@pytest.mark.parametrize("jobs", [["é", "厨师", "b c", "a"], [30, 10, 7, 20]])
def test_native_categories_of_any_kind_and_order(make, jobs):
    data, merit = zoo.loans("category+missing")
    data = data.assign(job=data.job.cat.rename_categories(jobs), home=data.home.cat.as_ordered())
    data = data.rename(columns={"years": "years in job"})
    model = make().fit(data, merit > 1)
    assert set(assert_exact(model, data).categories["job"]) == set(jobs)
    scaled = by_column((preprocessing.StandardScaler(), ["debt"]))
    assert_exact(make_pipeline(scaled.set_output(transform="pandas"), make()).fit(data, merit > 1), data)


def test_integer_columns_declared_categorical():
    data, merit = zoo.loans()
    for model in (
        zoo.lgbm().fit(data, merit > 1, categorical_feature=["income"]),
        zoo.histogram(categorical_features=["income"]).fit(data, merit > 1),
    ):
        assert assert_exact(model, data).categories == {"income": tuple(range(13))}
    model = zoo.xgb(feature_types=["c", "q", "q"]).fit(data.to_numpy(), merit > 1)
    assert assert_exact(model, data, pd.DataFrame.to_numpy).categories == {"income": tuple(range(13))}


def stopped_early(library):
    data, merit = zoo.loans()
    noisy = (merit > 1) ^ (np.arange(len(data)) % 5 == 0)
    options = {"n_estimators": 60, "learning_rate": 0.9, "early_stopping_rounds": 5}
    model = zoo.xgb(**options) if library == "xgboost" else zoo.lgbm(**options)
    return model.fit(data[:200], noisy[:200], eval_set=[(data[200:], noisy[200:])]), data


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("suffix", [".json", ".ubj", ".txt"])
def test_early_stopping_in_a_wrapper_and_in_its_file(suffix, tmp_path):
    model, data = stopped_early("lightgbm" if suffix == ".txt" else "xgboost")
    assert len(assert_exact(model, data).form.trees) < 30
    path = tmp_path / f"modèle{suffix}"
    getattr(model, "booster_", model).save_model(path)
    if suffix != ".ubj":
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    imported = import_model(read_model(path))
    assert imported.form is not None
    np.testing.assert_array_equal(imported.predictor.probabilities(data), model.predict_proba(data))
    for content in (path.read_bytes()[:900], b"", b"{}"):
        path.write_bytes(content)
        with pytest.raises(C3GError, match="modèle"):
            read_model(path)


@pytest.mark.parametrize("name", ["model.pkl", "absent.json", "absent.txt"])
def test_files_that_are_not_read(name, tmp_path):
    with pytest.raises(C3GError, match=name):
        read_model(tmp_path / name)


@pytest.mark.parametrize("objective", ["binary:logistic", "multi:softprob"])
def test_bare_boosters(objective):
    data, merit = zoo.loans("category+missing")
    rows = xgboost.DMatrix(data, merit > 1, enable_categorical=True)
    options = {"objective": objective, "num_class": 2 if "multi" in objective else 0}
    first = xgboost.train(options, rows, 4)
    second = lightgbm.train({"objective": "binary", "verbose": -1}, lightgbm.Dataset(data, merit > 1), 4)
    for booster, expected in ((first, first.predict(rows)), (second, second.predict(data))):
        imported = import_model(booster, data.astype({"job": object, "home": object}))
        scored = scoring.scores(imported.form, truth_of(data))
        assert (imported.classes, scored.shape[1]) == ((0, 1), 1)
        expected = expected.reshape(len(data), -1)[:, -1]
        np.testing.assert_allclose(scoring.probabilities(imported.form, scored)[:, 1], expected, atol=1e-6)
        np.testing.assert_array_equal(imported.predictor.predict(data), expected > 0.5)


def test_noise_bounds_the_float32_margin():
    data, merit = zoo.loans()
    model = zoo.xgb(n_estimators=200).fit(data, merit > 1)
    form = import_model(model, data).form
    error = np.abs(scoring.scores(form, truth_of(data))[:, 0] - model.predict(data, output_margin=True))
    assert error.max() <= form.noise < 1e-3


@pytest.mark.parametrize("make", [zoo.forest, zoo.xgb, zoo.lgbm, zoo.histogram])
def test_trees_without_a_split(make):
    data = pd.DataFrame({"x": np.ones(40)})
    assert assert_exact(make().fit(data, np.arange(40) % 4 == 0), data).form.splits == ()


def test_a_split_on_missing_alone():
    data = pd.DataFrame({"x": np.tile([1.0, 2.0, np.nan], 30)})
    for make in (zoo.decision_tree, zoo.lgbm, zoo.histogram):
        assert Missing("x") in assert_exact(make().fit(data, data.x.isna()), data).form.splits


def test_a_linear_model_has_slopes_in_raw_units():
    data, _ = zoo.loans("text")
    model = zoo.encoded(linear_model.LinearRegression()).fit(
        data, 3 * data.income - data.debt + (data.job == "cook")
    )
    form = import_model(model, data).form
    assert [form.slopes[name][0] for name in zoo.NUMBERS] == pytest.approx([3, -1, 0], abs=1e-9)
    assert Compare("job", "=", "cook") in form.splits


def test_rule_learners_and_rule_files(tmp_path):
    data, merit = zoo.loans("text")
    learner = FoldSE().fit(data, zoo.outcome(merit, "words"))
    path = tmp_path / "model.lp"
    path.write_text(str(learner.rules_), encoding="utf-8")
    for model in (learner, make_pipeline("passthrough", learner), read_model(path)):
        imported = import_model(model, data)
        assert (imported.columns, set(imported.classes)) == (None, {"approved", "refused"})
        decided = np.array(imported.form.labels)[imported.form.decide(truth_of(data))]
        assert decided.tolist() == imported.predictor.predict(data).tolist() == learner.predict(data).tolist()


def test_prolog_names_are_matched_to_the_data():
    model = RuleModel.parse("label(X,'no') :- net_pay(X,N1), N1=<3.", otherwise="yes")
    assert import_model(model, pd.DataFrame({"Net Pay": [1, 5]})).form.features == ["Net Pay"]


def test_a_function_gets_the_dtypes_of_the_data():
    data, _ = zoo.loans("category")
    imported = import_model(lambda frame: frame.job.cat.codes + (frame.income & 1), data)
    assert (imported.form, imported.classes, imported.predictor.probabilities(data)) == (None, None, None)
    rows = data.iloc[:3].astype({"job": object, "income": float})
    assert imported.predictor.predict(rows).tolist() == (data.job.cat.codes + data.income % 2)[:3].tolist()
    with pytest.raises(C3GError, match="one outcome for each row"):
        import_model(lambda frame: 1).predictor.predict(data)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (zoo.forest(), "not fitted"),
        (zoo.xgb(), "not fitted"),
        (zoo.lgbm(), "not fitted"),
        (xgboost.Booster(), "not fitted"),
        (make_pipeline(preprocessing.StandardScaler(), zoo.forest().fit([[0], [1]], [0, 1])), "not fitted"),
        (zoo.encoded(zoo.logistic()), "not fitted"),
        (ensemble.RandomForestClassifier, "the class"),
        (preprocessing.StandardScaler().fit([[1]]), "no `predict`"),
        ("model.lp", "RuleModel.read"),
        (None, "NoneType"),
    ],
)
def test_things_that_are_not_fitted_models(model, message):
    with pytest.raises(C3GError, match=message):
        import_model(model, zoo.loans()[0])


@pytest.mark.parametrize(
    "model", [zoo.forest(), zoo.xgb(), ensemble.RandomForestRegressor(2), linear_model.Ridge()]
)
def test_several_targets_are_refused(model):
    data, merit = zoo.loans()
    with pytest.raises(C3GError, match="several targets"):
        import_model(model.fit(data, np.column_stack([merit > 1, merit > 0]) * 1), data)


@pytest.mark.parametrize("name", ["forest", "boosting", "histogram", "xgboost", "lightgbm"])
def test_the_size_limit(name, monkeypatch):
    monkeypatch.setattr(parsed, "MAX_NODES", 50)
    with pytest.raises(C3GError, match="the limit is 50"):
        import_model(*zoo.fitted(name))


def test_a_function_loads_no_model_library():
    script = (
        "import sys; from c3g.models.importers.dispatch import import_model; import_model(len); "
        "sys.exit(bool({'sklearn', 'xgboost', 'lightgbm', 'wittgenstein'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
