"""John is refused a loan. He cannot set his credit score, but he can clear his debt, which raises it."""

from pathlib import Path

import c3g

HERE = Path(__file__).parent
JOHN = {"debt": 10_000, "balance": 40_000, "credit_score": 599}


def main():
    model = c3g.RuleModel.read(HERE / "loan_model.lp")
    explainer = c3g.Explainer(model, rules=HERE / "loan.lp")
    advice = explainer.counterfactual(JOHN)

    answers = {
        "Why was John refused?": explainer.why(JOHN),
        "What should he do?": advice,
        "What if he only clears his debt?": explainer.what_if(JOHN, {"debt": 0}),
        "What if he cannot touch his debt?": explainer.counterfactual(JOHN, actionable=["balance"]),
        "Would saving alone ever be enough?": explainer.semifactual(JOHN, maximize="balance"),
        "Once approved, how much room does he have?": explainer.leeway(advice.state),
    }
    for question, answer in answers.items():
        print(f"{question}\n{answer}\n")
    return advice


if __name__ == "__main__":
    main()
