import pickle

import numpy as np
import pandas as pd
import pytest
import wittgenstein

from c3g import C3GError
from c3g.language.evaluate import Truth
from c3g.language.formulas import Compare, walk
from c3g.models.importers.wittgenstein import import_wittgenstein


def decide(imported, frame):
    columns = {name: frame[name].to_numpy(dtype=object) for name in imported.form.features}
    return [imported.form.labels[index] for index in imported.form.decide(Truth(len(frame), columns))]


def fit(X, y, learner=wittgenstein.RIPPER, pos_class=True):
    model = learner(random_state=0)
    model.fit(X, list(y), pos_class=pos_class)
    return model


@pytest.fixture(scope="module", params=[wittgenstein.RIPPER, wittgenstein.IREP])
def mixed(request):
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "signed": random.normal(0, 10, 500),
            "tiny": random.normal(0, 1e-5, 500),
            "few": random.integers(0, 4, 500),
            "band": random.choice(["1 - 2", "<5", "a,b", None], 500),
            "flag": random.random(500) < 0.5,
        }
    )
    y = (X["signed"].abs() > 13) | X["tiny"].between(-9e-6, -4e-6) | (X["few"].eq(2) & X["band"].eq("1 - 2"))
    return X, fit(X, y | (X["flag"] & X["band"].eq("<5")), request.param)


def test_agrees_with_predict_on_every_row_and_bin_edge(mixed):
    X, model = mixed
    imported = import_wittgenstein(model)
    tests = [test for test in walk(d.body for d in imported.form.decisions) if isinstance(test, Compare)]
    edges = [test for test in tests if test.op != "="]
    assert {test.feature for test in edges} == {"signed", "tiny"} and len(edges) < len(tests)
    probes = [X]
    for edge in edges:
        near = [np.nextafter(edge.value, -np.inf), edge.value, np.nextafter(edge.value, np.inf)]
        values = [*near, float(np.float32(edge.value)), np.nan, -1e300, 1e300]
        probes += [X[:15].assign(**{edge.feature: value}) for value in values]
    frame = pd.concat(probes, ignore_index=True)
    expected = model.predict(frame)
    assert decide(imported, frame) == expected
    assert imported.predictor.predict(frame).tolist() == expected


def test_the_judge_takes_repeated_index_labels_and_any_kind_of_missing_value(mixed):
    X, model = mixed
    X = X.assign(signed=X["signed"].mask(X.index % 5 == 0))
    predictor = pickle.loads(pickle.dumps(import_wittgenstein(model))).predictor
    with_none = X.astype(object).where(X.notna(), None)
    for awkward in (X.set_axis([7] * len(X)), with_none, X.convert_dtypes(), X.astype({"band": "category"})):
        assert predictor.predict(awkward).tolist() == model.predict(X)
    assert predictor.predict(X[:0]).tolist() == []
    with pytest.raises(C3GError, match="'signed' holds numbers"):
        predictor.predict(X.assign(signed="high"))


def test_a_value_in_no_bin_matches_no_rule():
    X = pd.DataFrame({"x": [0] * 280 + list(range(900, 920))})
    probes = pd.DataFrame({"x": [0, 500, 910]})
    for positive, expected in ((True, [False, False, True]), (False, [True, False, False])):
        model = fit(X, X["x"] > 0, pos_class=positive)
        assert decide(import_wittgenstein(model), probes) == model.predict(probes) == expected


@pytest.mark.filterwarnings("ignore")
def test_a_model_without_rules_is_always_false():
    X = pd.DataFrame({"x": ["a", "b"] * 10})
    imported = import_wittgenstein(fit(X, ["yes", "no"] * 10, pos_class="misspelt"))
    assert decide(imported, X) == imported.predictor.predict(X).tolist() == [False] * 20


def test_columns_of_an_array_are_numbered():
    X = np.random.default_rng(0).random((200, 2))
    model = fit(X, X[:, 1] > 0.8)
    frame, imported = pd.DataFrame(X, columns=["x0", "x1"]), import_wittgenstein(model)
    assert decide(imported, frame) == imported.predictor.predict(frame).tolist() == model.predict(X)
    assert "x1" in imported.columns


def test_refuses_what_it_cannot_import(mixed):
    with pytest.raises(C3GError, match="not fitted"):
        import_wittgenstein(wittgenstein.RIPPER())
    model = pickle.loads(pickle.dumps(mixed[1]))
    model.bin_transformer_.thresholds_ = {"signed": np.array([0.0])}
    with pytest.raises(C3GError, match="engine"):
        import_wittgenstein(model)
