"""Runs each example, the studies in their reduced form, and checks what it finds."""

import os
import runpy
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import c3g

EXAMPLES = Path(__file__).parents[2] / "examples"
ADD_ONS = [
    "OnlineSecurity",
    "OnlineBackup",
    "DeviceProtection",
    "TechSupport",
    "StreamingTV",
    "StreamingMovies",
]

needs_data = pytest.mark.skipif(
    not os.environ.get("C3G_DATA"), reason="C3G_DATA names no folder of data sets"
)


def example(name):
    return runpy.run_path(str(EXAMPLES / f"{name}.py"))


def test_loan(capsys):
    advice = example("loan")["main"]()
    assert (advice.status, advice.cost) == ("optimal", pytest.approx(0.4))
    assert advice.state.to_dict() == {"debt": 0, "balance": 60_000, "credit_score": 620}
    assert "credit_score then rises from 599 to 620 (loan.lp:4)" in capsys.readouterr().out


def test_income_and_savings():
    independent, causal = example("income_and_savings")["main"]()
    assert independent.status == causal.status == "optimal"
    assert causal.cost < independent.cost
    moved = causal.state - causal.original
    assert moved["savings"] >= 0.3 * moved["income"] - 5 > 0


@needs_data
def test_paper():
    models, costs = example("c3g_paper")["main"](quick=True)
    assert len(models) == 6 * 2 * 2 + 2
    assert (models.pairs > 0).all() and (models.answered > 0.9).all()
    assert (models.valid == 1).all() and (models.causal["adult"] == 1).all()

    gap = (models.reported - models.accuracy).xs("published", level=2)
    assert (gap[["titanic"]] > 0.1).all() and gap["dropout", "foldse"] > 0.4
    assert (gap[["adult", "car", "mushroom", "voting", "german_credit"]].abs() < 0.08).all()

    ruled, free = costs.xs("with", level=2), costs.xs("without", level=2)
    assert (costs.valid == 1).all() and (ruled.causal == 1).all()
    assert (free.causal[["adult, no gain", "german_credit"]] < 1).all()
    assert (ruled.effects["adult, no gain"] > 0).all() and (free.effects == 0).all()


@needs_data
def test_telco(tmp_path):
    model, audited, audits, offers, leaving, staying, upsold = example("telco")["main"](True, tmp_path)
    for answers, label in [(offers, 0), (leaving, 1), (staying, 0), (upsold, 0)]:
        assert set(answers.status) <= {"optimal", "infeasible"} and (answers.status == "optimal").any()
        before, after = audited.loc[answers.states.index], answers.states
        assert (model.predict(after)[answers.status == "optimal"] == label).all()
        assert np.allclose(
            after.MonthlyCharges - before.MonthlyCharges, list_price(after) - list_price(before)
        )
        for add_on in ADD_ONS:
            assert (after[add_on] == "No internet service").equals(after.InternetService == "No")
    for customer, bill in upsold.states.MonthlyCharges.items():
        assert bill == pytest.approx(highest_bill(model, audited.loc[[customer]]))

    swapped = pd.Categorical.from_codes(1 - audited.gender.cat.codes, dtype=audited.gender.dtype)
    other = {"gender": swapped, "SeniorCitizen": 1 - audited.SeniorCitizen}
    for feature, audit in audits.items():
        flips = model.predict(audited.assign(**{feature: other[feature]})) != model.predict(audited)
        assert audit.flags.tolist() == flips.tolist()
    assert sorted(path.suffix for path in tmp_path.iterdir()) == [".html", ".html", ".png", ".png"]


def highest_bill(model, customer):
    """By trying every contract that the rules allow."""
    terms = ["InternetService", "MultipleLines", "Contract", "PaperlessBilling", "PaymentMethod"]
    choices = {name: customer[name].cat.categories for name in terms} | {
        name: ["No", "Yes"] for name in ADD_ONS
    }
    deals = pd.MultiIndex.from_product(choices.values(), names=list(choices)).to_frame(index=False)
    deals.loc[deals.InternetService == "No", ADD_ONS] = "No internet service"
    deals["PhoneService"] = np.where(deals.MultipleLines == "No phone service", "No", "Yes")
    deals = deals[(deals.InternetService != "No") | (deals.PhoneService == "Yes")]
    deals = deals.merge(customer.drop(columns=list(deals)), "cross")[list(customer)].astype(customer.dtypes)
    deals["MonthlyCharges"] += list_price(deals) - list_price(customer).item()
    return max(customer.MonthlyCharges.item(), deals.MonthlyCharges[model.predict(deals) == 0].max())


def list_price(customers):
    prices = pd.Series([5, 5, 5, 5, 10, 10, 20, 5], [*ADD_ONS, "PhoneService", "MultipleLines"])
    internet = customers.InternetService.astype(str).map({"No": 0, "DSL": 25, "Fiber optic": 50})
    return (customers[prices.index] == "Yes").astype(int) @ prices + internet


@needs_data
def test_microbiome(tmp_path, capsys):
    table = example("microbiome")["main"](quick=True, out=tmp_path)
    printed = capsys.readouterr().out
    assert "220 taxa" in printed and "Fusobacterium" in printed
    assert (table.loc[["c3g", "c3g, constant sum"], ["valid", "in range"]] == 3).all(axis=None)
    assert table.loc["c3g, constant sum", "sum kept"] == 3
    assert table.loc["c3g", "mean taxa"] == table["mean taxa"].min()
    assert len(table) == 4 if find_spec("dice_ml") else "dice-ml is not installed" in printed
    assert sorted(path.suffix for path in tmp_path.iterdir()) == [".html", ".png", ".png"]


@needs_data
def test_microbiome_in_log_ratios(capsys):
    table = example("microbiome")["main"](quick=True, log_ratios=True)
    assert "black box" in capsys.readouterr().out
    assert (table.loc[["c3g", "c3g, constant sum"], ["valid", "in range"]] == 1).all(axis=None)
    assert table.loc["c3g, constant sum", "sum kept"] == 1


@needs_data
def test_credit_card():
    model, refused, plans, table = example("credit_card")["main"](quick=True)
    after = plans.states
    assert (model.predict(after) == 0).all() and list(after) == list(refused)
    assert np.allclose(after.utilisation, after.balance / after.limit)
    for plan in plans:
        waited = plan.changes.set_index("feature").after.get("wait", 0)
        assert plan.state.clean_months == min(6, plan.original.clean_months + waited)
    assert table.possible.iloc[0] < table.possible.iloc[1] == table.possible.iloc[2] == len(refused)


def test_pruning_keeps_only_the_changes_that_dice_needs():
    model = c3g.RuleModel.parse('label("Control") :- a <= 1, c >= 5.', otherwise="CRC")
    candidates = pd.DataFrame({"a": [0, 1], "b": [7, 2], "c": [5, 9]})
    pruned = example("microbiome")["pruned"](model, pd.Series({"a": 3, "b": 4, "c": 6}), candidates)
    assert pruned.to_numpy().tolist() == [[0, 4, 6], [1, 4, 6]]
