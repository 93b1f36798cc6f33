"""For a scorecard, the weights of the principal reasons are the points lost, by the card's own table."""

import numpy as np
import pandas as pd
import pytest
from model_zoo import loans, logistic

import c3g

optbinning = pytest.importorskip("optbinning")
DOUBLING = 20  # the points that double the odds


@pytest.mark.filterwarnings("ignore")
def test_the_weights_are_the_points_lost():
    data, merit = loans("text")
    scale = {"pdo": DOUBLING, "odds": 1, "scorecard_points": 600}
    binning = optbinning.BinningProcess(list(data), max_n_prebins=6)
    card = optbinning.Scorecard(binning, logistic(), "pdo_odds", scale, reverse_scorecard=True)
    card.fit(data, (merit > 1) * 1)
    bins, table = card.binning_process_.transform(data, metric="indices"), card.table()
    points = pd.DataFrame(
        {name: table.Points[table.Variable == name].to_numpy()[bins[name]] for name in data}
    )
    total = pd.Series(card.score(data))
    cut_off = total[card.predict(data) == 1].min() - 1e-6
    order = (
        total.sample(frac=1, random_state=0)
        .loc[lambda each: each >= cut_off]
        .round(6)
        .sort_values(kind="stable")
    )
    lost = points.loc[order.index[: len(order) // 5]].mean() - points[total < cut_off]
    expected = lost.stack().loc[lambda each: each > 1e-9].sort_index()

    in_points = c3g.Explainer(card.score, data).principal_reasons(data, c3g.Between(lo=cut_off), k=5)
    in_log_odds = c3g.Explainer(card, data).principal_reasons(data, 1, k=5)
    for reasons, scale in ((in_points, 1), (in_log_odds, DOUBLING / np.log(2))):
        weights = reasons.table.set_index("reason", append=True).weight.sort_index() * scale
        assert weights.to_dict() == pytest.approx(expected.to_dict())
