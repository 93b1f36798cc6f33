"""Intervals and ratios by group."""

import re
from datetime import date
from importlib.metadata import version

import numpy as np
import pandas as pd
import pytest
from lenders import rule_model
from scipy import stats

import c3g
from c3g.results.groups import with_comparisons


def answers():
    """Those under 20 cannot reach 60. The others pay a hundredth for each step."""
    x = np.random.default_rng(0).integers(0, [[60], [40], [60]], (3, 80))
    rows = pd.DataFrame({"x": [*x[0], *x[1][:50], *x[2][:5]], "town": ["A"] * 80 + ["B"] * 50 + ["C"] * 5})
    rules = c3g.Rules.parse("range(x, 0, 100). :- change(x) > 40.", "town.lp")
    return rows, c3g.Explainer(rule_model('label("yes") :- x >= 60.'), rules=rules).counterfactuals(
        rows, "yes"
    )


def test_intervals_are_those_of_wilson_and_student():
    rows, batch = answers()
    table = batch.by("town")
    for town in "AB":
        x, line = rows.x[rows.town == town], table.loc[town]
        costs = (60 - x[x >= 20]) / 100
        wilson = stats.binomtest(len(costs), len(x)).proportion_ci(method="wilson")
        assert (line.share_low, line.share_high) == pytest.approx(wilson)
        student = stats.ttest_1samp(costs, 0).confidence_interval()
        assert (line.mean_cost_low, line.mean_cost_high) == pytest.approx(student)
    assert table.too_small.tolist() == [False, False, True] and np.isnan(table.mean_cost_low["C"])


def test_ratios_are_to_the_largest_group_or_to_the_one_named():
    batch = answers()[1]
    for named, reference in ((None, "A"), ("B", "B")):
        table = batch.by("town", named)
        assert table.index[table.reference].tolist() == [reference]
        assert table.share_ratio.tolist() == pytest.approx(table.share / table.share[reference])
        assert table.cost_ratio.tolist() == pytest.approx(table.mean_cost / table.mean_cost[reference])
    with pytest.raises(c3g.C3GError, match=r"`reference_group` is 'a', .* Did you mean 'A'"):
        batch.by("town", "a")


@pytest.mark.parametrize(("own", "other"), [(0.3, 0.6), (0.05, 0.5), (0.9, 0.95)])
def test_the_interval_of_a_ratio_covers_the_truth(own, other):
    random, covered = np.random.default_rng(0), []
    for _ in range(150):
        found, rows = random.binomial([60, 200], [own, other]), np.array([60, 200])
        counts = {"rows": rows, "already": 0, "optimal": found, "feasible": 0, "mean_cost": 1.0}
        summary = pd.DataFrame({**counts, "share": found / rows, "share_at_most": found / rows})
        line = with_comparisons(summary, np.ones(2), None).iloc[0]
        covered.append(line.share_ratio_low <= own / other <= line.share_ratio_high)
    assert 0.9 <= np.mean(covered) < 1


def test_the_report_says_what_it_is_about_and_marks_groups(monkeypatch):
    monkeypatch.setattr("c3g.render.canvas.available", lambda: False)
    batch = answers()[1]
    page, facts = batch.to_html(by="town", reference_group="B"), batch[0].to_dict()["provenance"]
    made = dict(re.findall("<dt>(.*?)</dt><dd>(.*?)</dd>", page))
    assert (made["Target"], made["Made with"]) == ("the outcome is yes", f"c3g {version('c3g')}")
    assert abs(date.today() - date.fromisoformat(made["Date"])).days <= 1
    assert facts["model"]["fingerprint"] in made["Model"] and "town.lp" in made["Rules"]
    assert "B\n(reference)" in page and "C\n(too few to judge)" in page
