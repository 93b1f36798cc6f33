"""Default targets, labels and probabilities."""

import numpy as np
import pandas as pd
import pytest
from lenders import FAMILIES, ROW, changed, lending, tree

import c3g


class TestTargets:
    @pytest.mark.parametrize("family", FAMILIES)
    def test_each_row_flips_its_own_outcome(self, family):
        batch = lending(family).counterfactuals(pd.DataFrame([ROW, {**ROW, "income": 3200}]))
        assert [changed(answer) for answer in batch] == [{"income": 3000}, {"income": 2999}]

    @pytest.mark.parametrize(("at_least", "x"), [(0.5, 2), (0.6, 2), (0.7, 3), (0.8, 3), (0.81, None)])
    def test_a_probability_passes_over_a_leaf_that_only_wins(self, at_least, x):
        X = pd.DataFrame({"x": np.repeat([0, 1, 2, 3], 10)})
        model = tree().fit(X, np.concatenate([np.arange(10) < wins for wins in (2, 2, 6, 8)]).astype(int))
        answer = c3g.Explainer(model, X).counterfactual({"x": 0}, c3g.Probability(1, at_least=at_least))
        assert (answer.status, changed(answer)) == (("optimal", {"x": x}) if x else ("infeasible", {}))

    @pytest.mark.parametrize("family", ["rules", "tree"])
    def test_an_unknown_label_is_named(self, family):
        with pytest.raises(c3g.C3GError, match="Yes"):
            lending(family).counterfactual(ROW, "Yes")
