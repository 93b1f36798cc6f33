"""One row's question as a text that plain clingo solves."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

import numpy as np

from c3g.causal.feature import Feature
from c3g.errors import C3GError
from c3g.models.forms import Scores
from c3g.models.targets import Target
from c3g.queries.program.offers import Offers
from c3g.queries.program.symbols import Symbols, printable, shortest_bound, term
from c3g.queries.program.tables import with_shifts_tabulated
from c3g.results.wording import spoken
from c3g.solve.asp import weights
from c3g.solve.asp.cell_facts import CellFacts, has_other_charges
from c3g.solve.asp.cells import Axis
from c3g.solve.asp.grounding import encoding
from c3g.solve.asp.instances import PricedPart
from c3g.solve.asp.search import CellSearch, Instance
from c3g.solve.asp.tree_facts import leaves_reached, tree_facts
from c3g.solve.backend import Structure
from c3g.solve.bound_model import BoundModel
from c3g.solve.budget import Budget
from c3g.solve.memo import memoized
from c3g.solve.query import Query
from c3g.solve.row_prices import own_prices

TRIAL_SECONDS = 10

HEADING = """\
% The cheapest actions that give one row the outcome: {target}
%
% Solve it with `clingo FILE` or `python -m clingo FILE`. The last answer is the cheapest:
%   action(Name, Value)   set this feature; a number that clingo cannot hold is written as text
%   follows(Name)         this feature changes as an effect
% The first number after "Optimization" is the cost times {scale:,.10g}, plus {premium} for each action.
% The other numbers break ties. UNSATISFIABLE means that there is no answer.
%
% You can add rules of your own, such as immutable("debt"). or :- action("debt", V), V < 500.
% answer.lp, below, lists what they can read, and the last section has the values that actions can choose."""
CAPPED = """\
% No price is written as more than {cost:,.10g}, so an answer that costs this much is not proved cheapest."""
TREES = """\
% Under rules of your own, an answer may lie within rounding of the model's cut-off: check with `what_if`."""
UNTRIED = """\
% This question was not solved within {seconds} seconds when it was written, so check clingo's answer with
% `what_if`: it may lie within rounding of the model's cut-off."""


def program(query: Query, row: np.ndarray) -> str:
    """The query is solved once first, which settles the scale of its weights and the states to rule out."""
    model = query.model
    model.need_form("program")
    if model.averages_curves:
        raise C3GError(
            "`program` writes for plain clingo, which cannot take a mean of calibrated or boosted models' "
            "probabilities. `counterfactual` answers this."
        )
    if model.reaches(row[None], query.target)[0]:
        raise C3GError(f"The row's outcome is {query.target} already. Give another `target`.")
    query = with_shifts_tabulated(query, row)
    if query.breakpoints.has_arithmetic:
        raise C3GError(
            "`program` writes for plain clingo, which cannot take a linear model, or a condition or "
            "an effect that does arithmetic across features. `counterfactual` answers this."
        )
    if has_other_charges(query):
        raise C3GError(
            "`program` takes a charge in proportion only to the change in a feature that no rule moves, "
            "such as `cost(0.01 * change(f)) :- change(f) > 0.` `counterfactual` answers this."
        )
    # States that are ruled out stay in the solver, so a tree model starts afresh.
    make = ExportedProgram if isinstance(model.form, Scores) else _exported
    ground = make(query.model, Structure.of(query), query.target)
    instance, proved = ground.try_out(query, np.ascontiguousarray(row))

    premium = 0 if query.causal.cost == "l0" else weights.PREMIUM
    text = [HEADING.format(target=printable(query.target), scale=instance.scale, premium=premium)]
    if not proved:
        text.append(UNTRIED.format(seconds=TRIAL_SECONDS))
    elif isinstance(model.form, Scores):
        text.append(TREES)
    symbols, axes = ground.symbols, ground.facts.axes
    prices = own_prices(query, row)
    offers = [
        Offers(query, axes[p], row, part, prices.get(p), instance.scale)
        for p, part in instance.features.items()
        if part.values
    ]
    if instance.capped or any(each.capped for each in offers):
        text.append(CAPPED.format(cost=weights.CAP / instance.scale))
    for name in ground.search.encodings:
        hidden = (line for line in encoding(name).splitlines() if not line.startswith("#show"))
        text += ["", f"% ======== {name}.lp ========", *hidden]
    text += ["", "% ======== answer.lp ========", encoding("answer")]
    sections = {
        "The features, their cells, and the cheapest value in each": _features(ground, instance, row),
        "The model and the rules": ground.lines,
        "States at the cut-off, which the model itself refuses": ground.refused,
        "The row, the declarations and the target": _inputs(instance, ground),
        "The row's prices": _weights(instance, ground),
        "Other values, for when your own rules refuse the cheapest": (
            line for each in offers for line in each.lines(symbols)
        ),
    }
    for title, section in sections.items():
        if lines := list(section):
            text += [f"% ======== {title} ========", *lines, ""]
    return "\n".join(text)


@memoized
def _exported(model: BoundModel, structure: Structure, target: Target) -> ExportedProgram:
    return ExportedProgram(model, structure, target)


class ExportedProgram:
    """All that does not depend on the row."""

    def __init__(self, model: BoundModel, structure: Structure, target: Target) -> None:
        form = model.form
        if isinstance(form, Scores):
            self.facts = CellFacts(structure, tests=form.splits)
            trees = tree_facts(form, model.clauses(target), self.facts.formulas)
            self.search = CellSearch(self.facts, "trees", trees)
        else:
            self.facts, trees = CellFacts(structure), []
            self.search = CellSearch(self.facts)
        self.symbols = Symbols(self.facts)
        self.lines = [*map(self.symbols.fact, [*self.facts.lines, *trees])]
        self.refused: list[str] = []
        self.atoms = {literal: atom for atom, literal in self.search.solver.literals.items()}

    def try_out(self, query: Query, row: np.ndarray) -> tuple[Instance, bool]:
        """The row's instance, and whether it was solved in time."""
        budget, (given,) = Budget(TRIAL_SECONDS), self.search.instances.of_rows(row[None])
        while True:
            found, instance = self.search.solve(query, row, given, budget)
            done = query.apply(row, [found.actions])
            if found.status != "optimal" or query.accepts(done)[0]:
                return instance, found.proved
            if budget.exhausted or not isinstance(query.model.form, Scores):
                return instance, False
            # Every state that ends in the same leaves gets the same outcome.
            leaves = leaves_reached(query.model.form, done.truth)
            self.search.forbid(leaves)
            self.refused.append(f":- {', '.join(self.symbols.atom(*leaf) for leaf in leaves) or '#true'}.")


def _features(ground: ExportedProgram, instance: Instance, row: np.ndarray) -> Iterator[str]:
    for position, feature in enumerate(ground.facts.causal.features):
        name = ground.symbols.of("feature", position)
        if position in ground.facts.axes:
            yield f"% {name} is {printable(spoken(feature.decode(row[position])))}"
            yield from _cells(ground.facts.axes[position], row, instance.features[position], ground.symbols)
        else:
            yield f"unread({name})."


def _cells(axis: Axis, row: np.ndarray, part: PricedPart, symbols: Symbols) -> Iterator[str]:
    feature, edges, name = axis.feature, axis.cells(row)[0], symbols.of("feature", axis.position)
    for cell, (low, high) in enumerate(zip(edges, [*edges[1:], np.inf], strict=True), start=1):
        chosen = [
            f"value({name}, {symbols.of('rule', origin)}, {cell}, {term(feature.decode(values[cell]))})."
            for origin, values in part.values.items()
            if not np.isnan(values[cell])
        ]
        yield f"  {' '.join(chosen):<48} % cell {cell}: {printable(_contents(feature, low, high))}"


def _contents(feature: Feature, low: float, high: float) -> str:
    if feature.categories is not None:
        return (
            ", ".join(spoken(value) for value, code in feature.codes.items() if low < code <= high) or "none"
        )
    if np.nextafter(low, np.inf) == high:
        return spoken(high)
    return " and ".join([*_end(low, "over", "at least"), *_end(high, "at most", "under")]) or "any"


def _end(edge: float, at: str, just_below: str) -> list[str]:
    number, is_below = shortest_bound(edge)
    return [f"{just_below if is_below else at} {spoken(number)}"] if np.isfinite(edge) else []


def _inputs(instance: Instance, ground: ExportedProgram) -> Iterator[str]:
    for part in instance.parts:
        atoms = sorted(ground.atoms[literal] for literal in part.inputs)
        yield from (f"{ground.symbols.atom(*atom)}." for atom in atoms)


def _weights(instance: Instance, ground: ExportedProgram) -> Iterator[str]:
    totals: Counter[tuple[int, int]] = Counter()
    for part in instance.parts:
        for priority, literal, weight in part.weights:
            totals[priority, literal] += weight
    # The cost comes first in clingo's output, even where nothing has a price.
    yield f":~ #true. [0@{weights.COST}]"
    for (priority, literal), weight in totals.items():
        if weight:
            atom = ground.symbols.atom(*ground.atoms[literal])
            yield f":~ {atom}. [{weight}@{priority}, {atom}]"
