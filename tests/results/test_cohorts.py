from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from cohort_sample import MODEL, PEOPLE, RULES, answers, explainer

import c3g
from c3g.results import cohort

LABELS = ["no", "yes", "no", "yes", "no"]


def test_summary_leaves_accepted_rows_out_of_share_and_cost():
    counts = {"rows": 5, "already": 1, "optimal": 3, "feasible": 0, "infeasible": 1, "unknown": 0}
    costs = {"mean_cost": 0.7, "mean_lower_bound": 0.7, "median_cost": 0.6, "max_cost": 1.1}
    expected = {**counts, **costs, "share": 0.75, "share_at_most": 0.75, "mean_actions": 5 / 3}
    assert answers().summary().to_dict() == pytest.approx(expected)


def test_unproved_rows_widen_the_figures():
    findings = answers()._findings
    status = np.array(["feasible", "already", "unknown", "optimal", "optimal"], object)
    unproved = c3g.Explanations(replace(findings, status=status, lower_bound=np.array([0.1, 0, 9, 1.1, 0.6])))
    figures = unproved.summary()[["share", "share_at_most", "mean_cost", "mean_lower_bound"]]
    assert figures.tolist() == pytest.approx([0.75, 1, 0.7, 0.6])
    assert "1 feasible: an answer, not proved cheapest" in repr(unproved)


def test_importance_sets_actions_apart_from_effects():
    table = answers().importance().set_index(["kind", "feature"])
    assert table["rows"].to_dict() == {
        ("direct", "debt"): 2,
        ("direct", "balance"): 2,
        ("direct", "job"): 1,
        ("induced", "score"): 2,
    }
    assert table.loc["direct", "debt"].tolist() == pytest.approx([2, 2 / 3, 0, 2, -200, 200, 0, 0.4])
    assert table.loc["induced", "score"].tolist() == pytest.approx([2, 2 / 3, 2, 0, 170.5, 170.5, 620, 0])
    job = table.loc["direct", "job"]
    assert (job["up"], job["down"], job["commonest_end"]) == (0, 0, "clerk") and np.isnan(job["mean_size"])


def test_an_action_is_measured_from_where_effects_left_the_feature():
    rules = RULES.replace("indirect(score).", "").replace("620", "590") + "weight(score, 50)."
    table = explainer(rules).counterfactuals(PEOPLE.iloc[[4]]).importance().set_index("feature")
    assert table.loc["score", ["kind", "median_move"]].tolist() == ["direct", 10]


def test_figures_agree_with_the_single_answers_when_worked_in_parts(monkeypatch):
    monkeypatch.setattr(cohort, "CELLS_AT_ONCE", 40)
    random = np.random.default_rng(0)
    rows = PEOPLE.sample(60, replace=True, random_state=0).assign(balance=random.integers(0, 1000, 60))
    batch = answers(rows)
    changes = pd.concat([answer.changes for answer in batch if answer.found])
    counted = batch.importance().set_index(["feature", "kind"])["rows"]
    assert counted.to_dict() == changes.groupby(["feature", "kind"]).size().to_dict()
    for town, line in batch.by("town").iloc[:2].iterrows():
        costs = [a.cost for a in batch if a.original["town"] == town and a.status == "optimal"]
        assert (line["optimal"], line["mean_cost"]) == pytest.approx((len(costs), np.mean(costs)))


@pytest.mark.parametrize(
    "groups",
    ["town", ["town"], PEOPLE["town"], PEOPLE["town"].to_numpy(), list(PEOPLE["town"]), PEOPLE[["town"]]],
)
def test_groups_by_name_or_by_value_keep_the_missing_group(groups):
    table = answers().by(groups)
    assert table.index[:2].tolist() == ["A", "B"] and pd.isna(table.index[2])
    assert table["share"].tolist() == [1, 0.5, 1]
    assert table["mean_cost"].tolist() == pytest.approx([0.4, 1.1, 0.6])


def test_groups_by_several_columns_by_bands_and_by_a_shuffled_series():
    assert answers().by(["town", "job"]).loc[("B", "clerk"), "infeasible"] == 1
    assert answers().by(pd.cut(PEOPLE["debt"], [-1, 150, 1000, 2000]))["rows"].tolist() == [2, 3]
    rows = PEOPLE.reset_index(drop=True)
    batch = answers(rows.iloc[:4])
    pd.testing.assert_frame_equal(batch.by(rows["town"][::-1]), batch.by("town"))


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        ("twon", "Did you mean 'town'"),
        (["town", "jb"], "'jb'"),
        (np.arange(4), "each of the 5 rows"),
        (PEOPLE["town"][::-1], "index of `groups`"),
        ([], "empty"),
        ([[1]] * 5, "each of the 5 rows"),
        ([[1], [2, 3], 4, 5, 6], "each of the 5 rows"),
        ({"a": 1}, "each of the 5 rows"),
    ],
)
def test_bad_groups_are_named(groups, message):
    with pytest.raises(c3g.C3GError, match=message):
        answers().by(groups)


def test_an_empty_batch_has_empty_figures():
    batch = answers(PEOPLE.iloc[:0])
    assert batch.summary()["rows"] == 0 and np.isnan(batch.summary()["share"])
    assert batch.by("town").empty and list(batch.importance()) == list(answers().importance())
    assert np.isnan(batch.concordance(PEOPLE, LABELS, "yes"))
    assert repr(batch) == "Counterfactuals for 0 rows"


def test_semifactuals_are_summarised():
    batch = explainer().semifactuals(PEOPLE.iloc[[1]], minimize="balance")
    assert batch.importance()[["feature", "median_move"]].to_numpy().tolist() == [["balance", -100]]
    assert batch.summary()["share"] == 1
    assert repr(batch).startswith("Semifactuals for 1 row\n") and "cheapest" not in repr(batch)


def test_a_batch_that_flips_both_ways_says_so():
    batch = explainer().counterfactuals(PEOPLE)
    assert "Answers start from no (3), yes (1)" in repr(batch)
    assert batch.by(batch.outcome)["rows"].to_dict() == {"no": 4, "yes": 1}


def test_concordance_counts_changes_that_have_a_direction():
    # The medians are debt 250, balance 600 and score 775. Only debt's move from 100 to 0 heads away.
    assert answers().concordance(PEOPLE, LABELS, "yes") == pytest.approx(5 / 6)
    ordered = explainer(RULES + 'ordered(job, ("none", "clerk")).').counterfactuals(PEOPLE, "yes")
    assert ordered.concordance(PEOPLE, LABELS, "yes") == pytest.approx(6 / 7)
    with pytest.raises(c3g.C3GError, match="lacks the column 'debt'"):
        answers().concordance(PEOPLE.drop(columns="debt"), LABELS, "yes")


def test_plausible_range_covers_numbers_only():
    X = pd.DataFrame({"n": range(101), "text": [" ", *map(str, range(1, 101))], "word": "a", "flag": True})
    X["empty"] = np.nan
    assert c3g.plausible_range(X, np.ones(101), 1) == {"n": (5, 95), "text": (5, 96)}
    assert c3g.plausible_range(X, X["n"] > 49, True, q=(0, 1))["n"] == (50, 100)


def test_plausible_range_goes_straight_into_ranges():
    ranges = c3g.plausible_range(PEOPLE, [0, 1, 0, 0, 1], 1)
    row = PEOPLE.iloc[[2]]
    assert c3g.Explainer(c3g.RuleModel.parse(MODEL), PEOPLE, ranges=ranges).counterfactual(row).state[
        "balance"
    ] == pytest.approx(700)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((PEOPLE, LABELS, "Yes"), "Did you mean 'yes'"),
        ((PEOPLE, LABELS[1:], "yes"), "`y` must hold"),
        ((PEOPLE, LABELS, "yes", (5, 95)), "`q`"),
        ((PEOPLE.to_dict(), LABELS, "yes"), "`X`"),
    ],
)
def test_bad_reference_classes_are_named(arguments, message):
    with pytest.raises(c3g.C3GError, match=message):
        c3g.plausible_range(*arguments)


def test_a_lever_has_no_place_in_the_reference_class():
    batch = explainer(
        RULES + "lever(wait, 0, 500). weight(wait, 0.01). balance += change(wait)."
    ).counterfactuals(PEOPLE, "yes")
    assert "wait" in set(batch.changes.feature) and 0 < batch.concordance(PEOPLE, LABELS, "yes") <= 1
