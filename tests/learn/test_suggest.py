import re

import numpy as np
import pandas as pd
import pytest

from c3g import C3GError, Rules, datasets, suggest_rules
from c3g.language.evaluate import Truth
from c3g.language.ground import Kind

FAMILY = ["marital_status", "relationship", "sex", "age"]


@pytest.fixture(scope="module")
def adult():
    return datasets.load("adult")[0]


def ground(rules, data):
    numbers = data.select_dtypes("number")
    return rules.ground(
        {name: Kind(None if name in numbers else tuple(data[name].dropna().unique())) for name in data}
    )


def test_on_adult_spouses_are_married_and_husbands_male(adult):
    text = str(suggest_rules(adult, FAMILY))
    for spouse in ("Husband", "Wife"):
        assert f'\nmarital_status = "Married-civ-spouse" :- relationship = "{spouse}".' in text
    assert '\nsex = "Male" :- relationship = "Husband".' in text


def test_the_other_direction_becomes_a_constraint_so_that_the_file_loads(adult, tmp_path):
    suggest_rules(adult, FAMILY, path=tmp_path / "family.lp")
    rules = ground(Rules.read(tmp_path / "family.lp"), adult)
    assert "relationship" not in {effect.feature for effect in rules.effects}
    assert any('relationship != "Husband"' in constraint.source.text for constraint in rules.constraints)


def test_no_effect_changes_an_immutable_feature(adult):
    rules = suggest_rules(adult, FAMILY, immutable=["sex"])
    assert ':- relationship = "Husband", sex != "Male".' in str(rules)
    assert {effect.feature for effect in ground(rules, adult).effects} == {"marital_status"}


def test_support_and_precision_are_those_of_the_rule_as_written(adult):
    rules = suggest_rules(adult, [*FAMILY, "education", "education_num"])
    truth = Truth(len(adult), {name: adult[name].to_numpy() for name in adult})
    effects = ground(rules, adult).effects
    assert len(effects) > 10
    for effect in effects:
        line = str(rules).split("\n")[effect.source.line - 1]
        covered = adult[effect.feature][truth(effect.body)]
        obeys = covered == getattr(effect.bound, "constant", effect.bound)
        figures = [float(figure) / 100 for figure in re.findall(r"([\d.]+)%", line)]
        assert figures == pytest.approx([len(covered) / len(adult), obeys.mean()], abs=5e-5)


def test_odd_names_stay_text_and_a_missing_value_breaks_no_constraint():
    data = pd.DataFrame({"Home `town`": ['a".\n', "b%"] * 50, "zone": ["north", "south"] * 45 + [None] * 10})
    rules = ground(suggest_rules(data, list(data), immutable=["zone"]), data)
    truth = Truth(len(data), {name: data[name].to_numpy(dtype=object) for name in data})
    assert rules.constraints and not any(truth(rule.body).any() for rule in rules.constraints)


def test_independent_features_give_no_rules():
    random = np.random.default_rng(0)
    data = pd.DataFrame({"mostly": random.random(3000) < 0.99, "die": random.integers(0, 6, 3000)})
    data["noise"] = random.random(3000)
    assert ":-" not in str(suggest_rules(data, list(data)))


def test_bad_input_is_named(adult, tmp_path):
    with pytest.raises(C3GError, match="Did you mean 'relationship'"):
        suggest_rules(adult, ["sex", "relationshp"])
    with pytest.raises(C3GError, match="two or more"):
        suggest_rules(adult, "sex")
    with pytest.raises(C3GError, match="min_precision"):
        suggest_rules(adult, FAMILY, min_precision=98)
    vetted = tmp_path / "vetted.lp"
    vetted.write_text("immutable(sex).")
    with pytest.raises(C3GError, match="Choose another path"):
        suggest_rules(adult, FAMILY, path=vetted)
    assert vetted.read_text() == "immutable(sex)."


def test_marks_for_missing_values_are_declared_and_not_restated():
    random = np.random.default_rng(0)
    data = pd.DataFrame(random.integers(0, 9, (2000, 2)), columns=["late", "open"])
    data["job"] = random.choice(["clerk", "nurse"], 2000)
    data.loc[:300] = -9, -9, "?"
    rules = suggest_rules(data, list(data))
    assert "special(late, (-9))." in str(rules)
    assert not ground(rules, data).effects
