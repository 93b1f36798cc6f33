"""Stored records: an untouched one holds, and a changed model, rule or answer is caught and named."""

import json
import os
import pickle
import subprocess
import sys
from copy import deepcopy
from pathlib import Path

import borrowers
import numpy as np
import pandas as pd
import pytest
from lenders import FAMILIES, RANGES, ROW, lending, rule_model, tree
from model_zoo import fitted, loans, outcome
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.tree import DecisionTreeClassifier

import c3g
from c3g.results.provenance import checksum

STORED = Path(__file__).parents[1] / "stored"


def stored(result):
    return json.loads(json.dumps(result.to_dict(), allow_nan=False))


def failed(verification):
    return {check for check, passed in verification.checks.items() if not passed}


def under(text, name="bank.lp", **options):
    return lending(rules=c3g.Rules.parse(text, name), **options)


def resealed(record, **changes):
    """As somebody would edit it who also mends the checksums."""
    record = deepcopy(record) | changes
    record["provenance"]["checksums"] |= {key: checksum(part) for key, part in changes.items()}
    return record


@pytest.mark.parametrize("family", FAMILIES)
def test_every_kind_of_answer_holds(family):
    explainer, rich = lending(family), {**ROW, "income": 5000}
    answers = [
        explainer.counterfactual(ROW),
        explainer.counterfactual(rich, "yes"),
        explainer.counterfactual(ROW, actionable="debt", work_limit=0.05),
        explainer.counterfactual(ROW, weights={"income": 3}, max_cost=5),
        explainer.plan(ROW),
        explainer.semifactual(rich, minimize="income"),
        *explainer.alternatives(rich, semifactual=True),
    ]
    checked = lending(family).verify([stored(answer) for answer in answers])
    assert checked.ok, checked
    assert checked.table[["model", "rules", "unedited", "outcome"]].notna().all(axis=None)
    assert checked.table.cost.notna().tolist() == [answer.found for answer in answers]


@pytest.mark.parametrize("name", ["histogram", "xgboost_three", "pipeline_logistic", "lightgbm_regressor"])
def test_a_batch_holds_for_the_model_once_pickled_and_the_data_shuffled(name):
    model, data = fitted(name)
    target = c3g.Between(lo=1) if "regressor" in name else None
    records = stored(c3g.Explainer(model, data).counterfactuals(data.head(8), target, max_changes=2))
    checked = c3g.Explainer(pickle.loads(pickle.dumps(model)), data[::-1]).verify(records)
    assert checked.ok and not any(each.unchecked for each in checked), checked
    assert checked.table.proof.any()


def test_plans_hold_with_their_drafted_rules_and_stability():
    _, explainer, rows = borrowers.lender("booster")
    checked = explainer.verify(stored(explainer.plans(rows, c3g.Probability(1, at_least=0.6))))
    assert checked.ok and checked.table.stability.sum() > 6, checked


def test_a_row_that_needs_nothing_may_break_a_rule_or_bear_a_charge():
    explainer = under(":- debt > 300. cost(2) :- income > 0.")
    assert explainer.verify(stored(explainer.counterfactual({**ROW, "income": 5000}, "yes"))).checks["cost"]
    assert explainer.verify(stored(explainer.plans(pd.DataFrame([ROW, {**ROW, "income": 5000}]), "yes")))


def test_a_lever_holds():
    explainer = under("indirect(income). lever(months, 0, 24). income += 100 * change(months).")
    record = stored(explainer.counterfactual(ROW))
    assert (
        record["changes"][-1]["feature"] == "months" and explainer.verify([record, record]).table.cost.all()
    )


def test_float32_cells_and_intervals_come_back_from_json():
    data = pd.DataFrame({"ratio": np.arange(40) / 10, "band": pd.cut(np.arange(40) % 7, 2)})

    def model(frame):
        return (frame.ratio > 0.25) & (frame.band == data.band.max())

    explainer = c3g.Explainer(model, data)
    records = stored(explainer.counterfactuals(data.head(3).astype({"ratio": "float32"})))
    assert explainer.verify(records).table.valid.all(skipna=False), explainer.verify(records)


def test_further_models_are_checked_where_they_are_given():
    explainer, other = lending(), rule_model('label("yes") :- debt <= 100.')
    record = stored(explainer.counterfactual(ROW, also=[(other, "yes")]))
    assert not explainer.verify(record, also=[other]).unchecked
    assert "Pass them as `also`" in str(explainer.verify(record))
    changed = explainer.verify(record, also=[rule_model('label("yes") :- debt <= 50.')])
    assert failed(changed) == {"model", "valid"} and "Model 1 of `also` has changed" in str(changed)


@pytest.mark.parametrize("name", ["forest", "logistic", "neighbours"])
def test_a_refitted_model_is_named(name):
    model, data = fitted(name)
    record = stored(c3g.Explainer(model, data).counterfactual(data.iloc[0]))
    labels = model.predict(data)
    checked = c3g.Explainer(clone(model).fit(data[5:], labels[5:]), data).verify(record)
    assert not checked and checked.problems[0].startswith(
        f"The model has changed: it was {type(model).__name__}"
    )


def test_a_moved_threshold_is_another_model():
    model, data = fitted("logistic")
    low, high = (
        FixedThresholdClassifier(clone(model), threshold=each).fit(data, model.predict(data))
        for each in (0.4, 0.41)
    )
    record = stored(c3g.Explainer(low, data).what_if(data.iloc[0], {}))
    assert failed(c3g.Explainer(high, data).verify(record)) == {"model"}


def test_a_black_box_says_how_little_is_known_of_it():
    model, data = fitted("neighbours")
    record = stored(c3g.Explainer(model, data).counterfactual(data.iloc[0]))
    same = c3g.Explainer(model, data).verify(record)
    assert same.checks["model"] and "known only by its outputs" in str(same)
    other_data = c3g.Explainer(model, data[1:]).verify(record)
    assert (
        other_data.ok and "model" not in other_data.checks and "`data`, which has changed" in str(other_data)
    )


def test_a_black_box_that_is_fitted_again_in_place_is_caught():
    data, merit = loans()
    model = clone(fitted("neighbours")[0]).fit(data, outcome(merit, "binary"))
    explainer = c3g.Explainer(model, data)
    record = stored(explainer.counterfactual(data.iloc[0]))
    model.fit(data[100:], outcome(merit, "binary")[100:])
    assert "model" in failed(explainer.verify(record))


def test_a_stricter_model_refuses_the_result():
    stricter = c3g.Explainer(rule_model('label("yes") :- income >= 3500, debt <= 500.'), ranges=RANGES)
    checked = stricter.verify(stored(lending().counterfactual(ROW, "yes")))
    assert failed(checked) == {"model", "valid"}
    assert "The model gives no for the result, and the target is yes." in checked.problems


@pytest.mark.parametrize(
    ("now", "checks", "problem"),
    [
        (lambda: under("weight(debt, 3)."), {"rules"}, "The rules in bank.lp have changed."),
        (lending, {"rules"}, "The record was made with the rules in bank.lp."),
        (lambda: under("weight(debt, 2).", immutable="age"), {"rules"}, "without the rules in immutable=."),
        (
            lambda: under("weight(income, 2)."),
            {"rules", "cost"},
            "The cost is 0.1, and the record says 0.05.",
        ),
        (lambda: under("weight(debt, 2).", cost="l0"), {"rules", "cost"}, "with cost='l1', not 'l0'"),
        (
            lambda: under("immutable(income)."),
            {"rules", "admissible"},
            "breaks `immutable(income).` (bank.lp:1)",
        ),
        (lambda: lending(immutable="income"), {"rules", "admissible"}, "breaks immutable= for income."),
        (lambda: under("debt += -0.1 * change(income)."), {"rules", "admissible"}, "debt 350 (not 400)"),
    ],
)
def test_a_changed_rule_is_named(now, checks, problem):
    checked = now().verify(stored(under("weight(debt, 2).").counterfactual(ROW)))
    assert failed(checked) == checks and problem in str(checked)


def test_comments_spacing_and_file_names_do_not_count():
    record = stored(under("weight(debt, 2).").counterfactual(ROW))
    assert under("% Debt is dear.\nweight( debt,2 ).\n", "moved.lp").verify(record)


def test_an_edit_to_any_part_is_named():
    explainer = lending()
    record = stored(explainer.counterfactual(ROW))
    for key in record.keys() - {"format", "provenance"}:
        for edited in (record | {key: "edited"}, {k: part for k, part in record.items() if k != key}):
            assert f"The record has been edited: `{key}`." in explainer.verify(edited).problems
    record["provenance"]["limits"]["max_changes"] = 3
    assert explainer.verify(record).problems == ["The record has been edited: `provenance`."]
    for key, part in (("state", ROW | {"age": [1]}), ("target", record["target"] | {"labels": [[1, 2]]})):
        assert not explainer.verify(record | {key: part})
    assert not explainer.verify(record | {"provenance": None})


def test_what_a_database_does_to_json_is_no_edit():
    explainer = lending()
    text = json.dumps(
        explainer.counterfactual(ROW, weights={"income": 20}).to_dict() | {"id": 7}, sort_keys=True
    )
    assert explainer.verify(
        json.loads(text, parse_float=lambda n: float(n) if float(n) % 1 else int(float(n)))
    )


def test_mended_checksums_do_not_hide_a_false_answer():
    explainer = lending()
    record = stored(explainer.counterfactual(ROW))
    assert failed(explainer.verify(resealed(record, cost=0.01))) == {"cost"}
    for income, cost, check in ((2900, 0.04, "valid"), (3500, 0.1, "proof")):
        changes, state = [record["changes"][0] | {"after": income}], ROW | {"income": income}
        assert failed(explainer.verify(resealed(record, changes=changes, state=state, cost=cost))) == {check}
    assert failed(explainer.verify(resealed(record, status="infeasible", changes=[]))) == {"proof"}


def test_one_bad_record_does_not_spoil_the_others():
    explainer = lending()
    records = stored(explainer.counterfactuals(pd.DataFrame([ROW] * 3), "yes"))
    records["answers"][1]["changes"][0]["feature"] = "salary"
    checked = explainer.verify(records)
    assert checked.table.ok.tolist() == [True, False, True] and "'salary', which is no feature" in str(
        checked
    )
    assert checked[0].checks == checked[2].checks == explainer.verify(records["answers"][0]).checks


def test_every_result_says_how_it_was_made():
    explainer, rows = lending(), pd.DataFrame([ROW])
    results = {
        "why": explainer.why(ROW),
        "leeway": explainer.leeway(ROW),
        "what_if": explainer.what_if(ROW, {"debt": 0}),
        "audit": explainer.audit("debt", rows),
        "pairs": explainer.pairs("yes"),
        "principal_reasons": explainer.principal_reasons(rows)[0],
    }
    for question, result in [*results.items(), ("audit", explainer.audit("debt"))]:
        record = stored(pickle.loads(pickle.dumps(result)))
        assert record["provenance"]["question"] == question and explainer.verify(record)
        assert failed(lending("tree").verify(record)) == {"model"}


def test_a_record_holds_nothing_of_other_people():
    data = pd.DataFrame({"income": [1111.25, 2222.75, 7777.5, 8888.125], "name": ["Ann", "Bo", "Cy", "Di"]})
    model = LogisticRegression().fit(data[["income"]], data.income > 5000)
    explainer = c3g.Explainer(model, data, ranges={"income": (0, 10_000)})
    text = json.dumps(
        [ask(data.iloc[1], True).to_dict() for ask in (explainer.plan, explainer.principal_reasons)]
    )
    assert not any(str(cell) in text for cell in data.drop(1).to_numpy().ravel())


def test_fingerprints_are_the_same_in_another_process(tmp_path):
    data, merit = loans("text")
    model = fitted("scorecard")[0]
    learned = c3g.FoldSE().fit(data, merit > 1)
    (tmp_path / "models").write_bytes(pickle.dumps((data, [model, model.predict_proba, learned])))
    script = (
        "import c3g, json, pickle\n"
        f"data, models = pickle.load(open({str(tmp_path / 'models')!r}, 'rb'))\n"
        "row, fixed = data.iloc[0], {'job', 'home'}\n"
        "made = [c3g.Explainer(model, data, immutable=fixed).what_if(row, {}) for model in models]\n"
        "facts = json.dumps([each.to_dict()['provenance'] for each in made])\n"
    )
    here = {}
    exec(script, here)
    environment = os.environ | {"PYTHONHASHSEED": "123"}
    there = subprocess.check_output(
        [sys.executable, "-c", f"{script}print(facts)"], env=environment, text=True
    )
    assert there.strip() == here["facts"]


@pytest.mark.parametrize(("answers", "rules"), [("answers-1", "rules-1"), ("answers-2", "equations-2")])
def test_records_that_do_not_say_how_they_were_made_are_worked_out_again(answers, rules):
    explainer = c3g.Explainer(c3g.RuleModel.read(STORED / "model-1.lp"), rules=STORED / f"{rules}.lp")
    records = json.loads((STORED / f"{answers}.json").read_text(encoding="utf-8"))
    checked = explainer.verify(records)
    assert checked.ok and checked[0].checks == dict.fromkeys(["outcome", "admissible", "valid", "cost"], True)
    assert "does not say how it was made" in str(checked)
    assert failed(explainer.verify(records[0] | {"cost": 9})) == {"cost"}


def released(kind):
    if kind == "rules":
        return c3g.Explainer(c3g.RuleModel.read(STORED / "model-1.lp"), rules=STORED / "rules-1.lp")
    data = pd.DataFrame({"income": [1000, 2999, 3000, 9000.5], "town": ["Ayr", "Ely", "Ayr", None]})
    models = {
        "tree": tree().fit(data[["income"]], data.income >= 3000),
        "function": lambda frame: (frame.income >= 3000) * 0.75,
    }
    return c3g.Explainer(models[kind], data, immutable="town")


@pytest.mark.parametrize("kind", ["rules", "tree", "function"])
def test_released_fingerprints_still_match(kind):
    records = json.loads((STORED / "records-3.json").read_text(encoding="utf-8"))[kind]
    checked = released(kind).verify(records)
    assert (
        checked.table[["ok", "model", "rules", "unedited", "valid", "cost"]].fillna(False).all(axis=None)
    ), checked
    assert "`data`" not in str(checked)


@pytest.mark.parametrize(
    "record", ["{}", {}, [], [3], {"status": "optimal"}, {"provenance": {}, "format": 2}]
)
def test_what_is_no_record_is_refused(record):
    with pytest.raises(c3g.C3GError, match="`record`"):
        lending().verify(record)


def test_a_record_does_not_vouch_for_a_black_box_that_was_fitted_after_it():
    data, merit = loans()
    model = clone(fitted("neighbours")[0]).fit(data, outcome(merit, "binary"))
    answer = c3g.Explainer(model, data).counterfactual(data.iloc[0])
    model.fit(data[100:], outcome(merit, "binary")[100:])
    record = stored(answer)
    assert record["provenance"]["model"]["fingerprint"] is None
    assert not c3g.Explainer(model, data).verify(record).checks.get("model")


def test_other_data_does_not_make_it_another_model():
    catboost = pytest.importorskip("catboost")
    random = np.random.default_rng(0)
    data = pd.DataFrame({"pay": random.integers(0, 99, 300) / 7, "job": random.choice(list("abcd"), 300)})
    labels = (data.pay + 3 * data.job.map(ord) > 303).astype(int)
    options = {"cat_features": ["job"], "verbose": 0, "thread_count": 1, "allow_writing_files": False}
    model = catboost.CatBoostClassifier(10, depth=3, **options).fit(data, labels)
    record = stored(c3g.Explainer(model, data).counterfactual(data[data.job == "a"].iloc[0]))
    assert c3g.Explainer(model, data.sort_values("job", ascending=False)).verify(record).checks["model"]
    assert "model" not in failed(c3g.Explainer(model, data[data.job != "d"]).verify(record))

    numbers = data[["pay"]]
    small = DecisionTreeClassifier(max_depth=3, random_state=0).fit(numbers, labels)
    record = stored(c3g.Explainer(small, numbers).counterfactual(numbers.iloc[0]))
    assert c3g.Explainer(small, numbers.astype("float32")).verify(record).checks["model"]
