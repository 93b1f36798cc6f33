"""`c3g demo`."""

from __future__ import annotations

import textwrap
import time
from argparse import Namespace

from c3g import datasets
from c3g.explainer import Explainer
from c3g.learn.fold import learn_rules
from c3g.models.rules.model import RuleModel

PEOPLE, COHORT = 3, 500


def demo(options: Namespace) -> None:
    people, income = datasets.load("adult")
    model = RuleModel.from_decisions(learn_rules(people, income), "model")
    predicted = model.predict(people)
    right = (predicted == income).mean()
    _section(f"Rules learned from the {len(people):,} people of the Adult census ({right:.1%} right)", model)

    rules = datasets.rules("adult")
    _section("What people can change, and what follows from it", rules)
    refused = people[predicted == datasets.catalogue().undesired["adult"]].head(COHORT)
    start = time.perf_counter()
    answers = Explainer(model, people, rules=rules).plans(refused)
    seconds = time.perf_counter() - start

    # One person for each of the commonest plans.
    changes = answers.changes
    routes = (changes.feature + changes.after.map(repr)).groupby(level=0).sum()
    for route in routes.value_counts().index[:PEOPLE]:
        number = routes.eq(route).idxmax()
        person = people.loc[number]
        who = f"{person.sex}, {person.age}, {person.education}, {person.marital_status}"
        _section(f"Person {number} ({who})", answers[refused.index.get_loc(number)])
    _section(f"The first {len(refused):,} people with a low predicted income, in {seconds:.1f} s", answers)
    print("For your own data, see `c3g learn --help` and `c3g plan --help`.")
    print("To audit a model by the very least change that it accepts, see `c3g explain --help`.")


def _section(title: str, body: object) -> None:
    print(f"{title}:\n{textwrap.indent(str(body), '  ')}\n", flush=True)
