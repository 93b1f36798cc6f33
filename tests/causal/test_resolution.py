"""The step and the width that a column of numbers gets from its data."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import c3g
from c3g.causal.resolution import infer_resolution, sample_of

BAND = "label(1) :- ratio >= 0.2, ratio <= 0.4.  otherwise(0)."
OUTLIERS = [[1e9], [-1e9], [1e6, 1e12, -1e15], [1e300], [999_999_999.0] * 2000]


@pytest.mark.parametrize("dtype", ["float64", "float32", "Float32"])
@pytest.mark.parametrize("kind", ["rules", "tree", "linear"])
def test_a_typo_does_not_hide_the_answer(kind, dtype):
    clean = pd.DataFrame({"ratio": np.arange(100) / 100}, dtype=dtype)
    model = {
        "rules": c3g.RuleModel.parse(BAND),
        "tree": DecisionTreeClassifier().fit(clean, [int(20 <= n <= 40) for n in range(100)]),
        "linear": LogisticRegression(C=1e4).fit(clean, [int(n <= 40) for n in range(100)]),
    }[kind]
    data = pd.concat([clean, pd.DataFrame({"ratio": [1e9]}, dtype=dtype)])
    answer = c3g.Explainer(model, data).counterfactual(data.iloc[[45]])
    assert (answer.status, answer.new_outcome) == ("optimal", 1)
    assert answer.state["ratio"] == pytest.approx(0.4, abs=1e-7)


@pytest.mark.seeds(20)
def test_outliers_do_not_coarsen_the_step(seed):
    rng = np.random.default_rng(seed)
    size, digits, scale = rng.choice([40, 500, 5000]), rng.choice([1, 2, 4, 15]), 10.0 ** rng.integers(0, 3)
    clean = np.round(rng.random(size) * scale, digits)
    expected = max(10.0**-digits, scale * 1e-6)
    assert infer_resolution(clean).step == pytest.approx(expected)
    for outliers in OUTLIERS:
        assert infer_resolution(np.append(clean, outliers)).step == pytest.approx(expected)


@pytest.mark.parametrize(
    "values", [[0.45, 1e9], [0.25, 0.5, 0.75, 1e9, 2e9, 3e9, 4e9], [0.0] * 900 + [0.07, 0.31, 1e9]]
)
def test_few_values_keep_their_decimals(values):
    assert infer_resolution(np.array(values)) == (0.01, False)


def test_a_wide_column_gets_no_finer_step_than_a_millionth_of_its_spread():
    cents = np.round(np.random.default_rng(0).uniform(0, 1e5, 500), 2)
    assert infer_resolution(cents) == (0.1, True)


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
@pytest.mark.seeds(15)
def test_the_dtype_holds_every_step_in_the_range(seed, dtype):
    rng = np.random.default_rng(seed)
    scale = 10.0 ** rng.integers(-2, 10 if dtype is np.float32 else 2)
    draws = [
        rng.random(300),
        1000 / (1 + 999 * (dtype is np.float16)) + rng.random(300),
        rng.lognormal(size=300),
    ]
    values = (draws[seed % 3] * scale).astype(dtype)
    step = infer_resolution(values.astype(float), np.dtype(dtype)).step
    steps = np.floor(float(values.max()) / step) - np.arange(200)
    assert len(np.unique((steps * step).astype(dtype))) == 200
    assert step <= max(10 * float(np.spacing(values.max())), 4e-6 * float(np.ptp(values)))


def test_a_column_read_in_parts_gives_the_same_sample():
    numbers = np.random.default_rng(0).normal(size=10_000)
    parts = np.concatenate([sample_of(part) for part in np.array_split(numbers, 3)])
    assert sorted(sample_of(parts)) == sorted(sample_of(numbers))


@pytest.mark.parametrize(("cost", "expected"), [("l1", 0.5), ("mad", 0.5), ("l2", 0.25)])
@pytest.mark.parametrize("value", [0, 0.1])
def test_a_constant_column_takes_the_width_of_its_range(cost, expected, value):
    model = c3g.RuleModel.parse(f"label(1) :- wait >= {12 + value}.  otherwise(0).")
    data = pd.DataFrame({"wait": [value] * 3})
    explainer = c3g.Explainer(model, data, rules=c3g.Rules.parse("range(wait, 0, 24)."), cost=cost)
    assert explainer.counterfactual(data.iloc[0]).cost == pytest.approx(expected)


def test_a_constant_column_takes_the_decimals_of_its_range():
    data = pd.DataFrame({"ratio": [0, 0, 0]})
    explainer = c3g.Explainer(c3g.RuleModel.parse(BAND), data, ranges={"ratio": (0, 0.5)})
    answer = explainer.counterfactual(data.iloc[0])
    assert (answer.state["ratio"], answer.cost) == (0.2, pytest.approx(0.4))


def test_an_outlier_does_not_loosen_a_constant_sum():
    data = pd.DataFrame({"a": [*np.arange(50) / 10, 1e9], "b": np.arange(51) / 100})
    model = c3g.RuleModel.parse("label(1) :- b >= 0.23.  otherwise(0).")
    rules = c3g.Rules.parse("constant_sum((a, b)).")
    assert not c3g.Explainer(model, data, rules=rules).what_if(data.iloc[20], {"b": 0.23}).admissible
