"""`fit_equations` against the mechanisms that made the data."""

import re
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import c3g

PAY = {"clerk": 20, "nurse": 30, "pilot": 60}


def people(seed=0, size=2000):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame({"hours": rng.integers(10, 61, size), "job": rng.choice(list(PAY), size)})
    return data, rng.normal(0, 1, size)


def statements(rules):
    return [line for line in str(rules).splitlines() if line and not line.startswith("%")]


def moved(rules, data, row, **actions):
    """How far `y` moves."""
    explainer = c3g.Explainer(lambda frame: frame.y > 0, data, rules=rules)
    return explainer.what_if(row, actions).state["y"] - row["y"]


def test_an_exact_line_is_written_as_it_is():
    data = people()[0].assign(y=lambda x: 204.5 - 1.25 * x.hours)
    assert statements(c3g.fit_equations(data, [("hours", "y")])) == ["y ~ 204.5 - 1.25 * hours."]


@pytest.mark.parametrize("size", [60, 2000])
@pytest.mark.seeds(5)
def test_noise_and_an_idle_category_make_no_pieces(seed, size):
    data, noise = people(seed, size)
    rules = c3g.fit_equations(data.assign(y=2 * data.hours + 20 * noise), [("hours", "y"), ("job", "y")])
    assert len(statements(rules)) == 1
    assert "Not used: job." in str(rules)


@pytest.mark.parametrize(
    "mechanism",
    [
        lambda hours, job: 10 * np.maximum(hours, 40),
        lambda hours, job: (hours - 35) ** 2,
        lambda hours, job: 500 * np.tanh((hours - 35) / 8),
        lambda hours, job: PAY[job] * hours,
        lambda hours, job: 10 * PAY[job] + 600 * np.log(hours),
    ],
    ids=["kink", "parabola", "saturation", "slopes by category", "offsets and a curve"],
)
def test_interventions_have_nearly_their_true_effect(mechanism):
    data, noise = people()
    truth = np.vectorize(mechanism)(data.hours, data.job)
    data["y"] = truth + truth.std() / 10 * noise
    rules = c3g.fit_equations(data, [("hours", "y"), ("job", "y")])
    errors = []
    for (_, row), (_, other) in zip(data[:20].iterrows(), data[20:40].iterrows(), strict=True):
        true_move = mechanism(other.hours, other.job) - mechanism(row.hours, row.job)
        errors.append(moved(rules, data, row, hours=other.hours, job=other.job) - true_move)
    assert np.sqrt(np.mean(np.square(errors))) < 0.15 * truth.std()
    assert 2 <= len(statements(rules)) <= 9
    assert float(re.search(r"held-out R2 (\S+),", str(rules))[1]) == pytest.approx(0.985, abs=0.01)


def test_pieces_meet_at_their_knots():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"x": rng.uniform(2000, 2020, 2000)})
    data["y"] = (data.x - 2008) ** 2 + rng.normal(0, 1, 2000)
    rules = c3g.fit_equations(data, [("x", "y")])
    knots = set(re.findall(r"<= ([\d.]+?)\.\n", str(rules)))
    assert knots
    for knot in map(float, knots):
        assert abs(moved(rules, data, {"x": knot, "y": 5.0}, x=knot + 0.001)) < 0.01 * data.y.std()


def test_the_fit_is_measured_on_rows_that_it_did_not_see():
    data = pd.DataFrame(
        np.random.default_rng(0).normal(size=(120, 21)), columns=[*"abcdefghijklmnopqrst", "y"]
    )
    rules = c3g.fit_equations(data, [(name, "y") for name in data.columns[:-1]])
    assert "held-out R2 -" in str(rules)


def test_missing_values_and_odd_names():
    data, noise = people()
    odd = 'a"). :- #true. %\n'
    y = 3 * data.hours + 100 * (data.job == "pilot") + noise
    data = pd.DataFrame(
        {
            "Hours %\n": data.hours.astype(str).mask(data.index < 100, "?"),
            "job": data.job.replace({"pilot": odd, "clerk": None}),
            "y": y.mask(data.index >= 1950),
        }
    )
    rules = c3g.fit_equations(data, [("Hours %\n", "y"), ("job", "y")])
    assert "left out for a missing number: 150." in str(rules)
    row = {"Hours %\n": 20, "job": "nurse", "y": 60.0}
    assert moved(rules, data, row, job=odd) == pytest.approx(100, abs=1)
    assert moved(rules, data, row, **{"Hours %\n": 30}) == pytest.approx(30, abs=1)


def test_causes_that_are_constant_collinear_or_true_and_false():
    data = people()[0].assign(one=1, twice=lambda x: 2 * x.hours, pilot=lambda x: x.job == "pilot", flat=7)
    data["y"] = 4 * data.hours + 50 * data.pilot
    graph = [*((name, "y") for name in ("one", "hours", "twice", "pilot")), ("hours", "flat")]
    rules = c3g.fit_equations(data, graph)
    row = data[~data.pilot & (data.hours == 20)].iloc[0]
    assert moved(rules, data, row, hours=30, twice=60, pilot=True) == 90
    assert "flat ~ 7." in statements(rules)


def test_a_graph_object_and_a_file(tmp_path):
    data = people()[0].assign(y=lambda x: 2 * x.hours, z=lambda x: -x.y)
    graph = SimpleNamespace(is_directed=lambda: True, edges=lambda: [("y", "z"), ("hours", "y")])
    rules = c3g.fit_equations(data, graph, tmp_path / "fitted.lp")
    assert statements(c3g.Rules.read(tmp_path / "fitted.lp")) == ["y ~ 2 * hours.", "z ~ -y."]
    assert rules.name == "fitted.lp"
    with pytest.raises(c3g.C3GError, match="Cannot write"):
        c3g.fit_equations(data, graph, tmp_path / "fitted.lp")


@pytest.mark.parametrize(
    ("graph", "words"),
    [
        ([("hours", "y"), ("y", "hours")], "cycle: y -> hours -> y"),
        ([("y", "y")], "cycle: y -> y"),
        ([("huors", "y")], "Did you mean 'hours'"),
        ([("hours", "job")], "'job' holds categories"),
        ([("sparse", "y")], "needs 24 rows.* has 5"),
        ([("day", "y")], "Make it numbers or text"),
        (("hours", "y"), "pairs"),
        ({"y": ["hours"]}, "pairs"),
        ([(["hours", "job"], "y")], "pairs"),
        (None, "pairs"),
        ([], "no edge"),
        (SimpleNamespace(is_directed=lambda: False), "no directions"),
    ],
)
def test_a_bad_graph_is_named(graph, words):
    data = people()[0].assign(y=1.5, sparse=lambda x: x.hours[:5], day=pd.Timestamp("2020-01-01"))
    with pytest.raises(c3g.C3GError, match=words):
        c3g.fit_equations(data, graph)
