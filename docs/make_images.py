"""Draws the pictures in docs/images. Run `python docs/make_images.py`."""

from io import BytesIO
from pathlib import Path

from PIL import Image

import c3g

LOAN_MODEL = """\
label("rejected") :- balance < 60000.
label("rejected") :- credit_score < 600.
otherwise("approved").
"""
LOAN_RULES = """\
% loan.lp
range(debt, 0, 50000).  range(balance, 0, 100000).  range(credit_score, 300, 850).
indirect(credit_score).
credit_score >= 620 :- debt = 0.
"""


def pictures():
    loan = c3g.Explainer(c3g.RuleModel.parse(LOAN_MODEL), rules=c3g.Rules.parse(LOAN_RULES, "loan.lp"))
    yield "answer", loan.counterfactual({"debt": 10000, "balance": 40000, "credit_score": 599}).plot()

    X, y = c3g.datasets.load("adult")
    explainer = c3g.Explainer(c3g.datasets.published("adult"), X, rules=c3g.datasets.rules("adult"))
    answers = explainer.counterfactuals(X.head(2000), ">50K")
    yield "importance", answers.plot_importance()
    yield "groups", answers.plot_by("sex")
    yield "heatmap", answers.plot_heatmap(X, y, ">50K")
    yield "leeway", explainer.leeway(X.iloc[7]).plot(top=6)


if __name__ == "__main__":
    for name, picture in pictures():
        image = Image.open(BytesIO(picture.png(110))).convert("RGB")
        image.quantize(128, Image.Quantize.MAXCOVERAGE).save(
            Path(__file__).parent / "images" / f"{name}.png", optimize=True
        )
