"""One row's question as a text that plain clingo solves."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from c3g.causal.feature import Feature
from c3g.errors import C3GError
from c3g.models.forms import Scores
from c3g.models.targets import Target
from c3g.results.plain import plain
from c3g.results.wording import spoken
from c3g.solve.asp import weights
from c3g.solve.asp.cell_facts import MOST_COMBINATIONS, CellFacts, has_cells
from c3g.solve.asp.cells import Axis
from c3g.solve.asp.grounding import GroundAtom, encoding
from c3g.solve.asp.instances import PricedPart
from c3g.solve.asp.search import CellSearch, Instance
from c3g.solve.asp.tree_facts import leaves_reached, tree_facts
from c3g.solve.backend import Structure
from c3g.solve.bound_model import BoundModel
from c3g.solve.budget import Budget
from c3g.solve.memo import memoized
from c3g.solve.query import Query

TRIAL_SECONDS = 10

HEADING = """\
% The cheapest actions that give one row the outcome: {target}
%
% Solve it with `clingo FILE` or `python -m clingo FILE`. The last answer is the cheapest:
%   action(Name, Value)   set this feature; a number that clingo cannot hold is written as text
%   follows(Name)         this feature changes as an effect
% The first number after "Optimization" is the cost times {scale:,.10g}, plus {premium} for each action.
% The other numbers break ties. UNSATISFIABLE means that there is no answer."""
UNTRIED = """\
% This question was not solved within {seconds} seconds when it was written, so check clingo's answer with
% `what_if`: it may lie within rounding of the model's cut-off, or have a weight at the cap of {cap:,}."""


def program(query: Query, row: np.ndarray) -> str:
    """The query is solved once first, which settles the scale of its weights and the states to rule out."""
    model = query.model
    model.need_form("program")
    if not has_cells(query):
        raise C3GError(
            "`program` writes for plain clingo, which cannot take a linear model, arithmetic across "
            f"features, or shifts on one feature that combine in more than {MOST_COMBINATIONS} ways. "
            "`counterfactual` answers this."
        )
    if model.reaches(row[None], query.target)[0]:
        raise C3GError(f"The row's outcome is {query.target} already. Give another `target`.")
    # States that are ruled out stay in the solver, so a tree model starts afresh.
    make = ExportedProgram if isinstance(model.form, Scores) else _exported
    ground = make(model, Structure.of(query), query.target)
    instance, proved = ground.try_out(query, np.ascontiguousarray(row))

    premium = 0 if query.causal.cost == "l0" else weights.PREMIUM
    text = [HEADING.format(target=_printable(query.target), scale=instance.scale, premium=premium)]
    if not proved:
        text.append(UNTRIED.format(seconds=TRIAL_SECONDS, cap=weights.CAP))
    for name in ground.search.encodings:
        hidden = (line for line in encoding(name).splitlines() if not line.startswith("#show"))
        text += ["", f"% ======== {name}.lp ========", *hidden]
    text += ["", "% ======== answer.lp ========", encoding("answer")]
    sections = {
        "The features, their cells, and the values that actions choose": _features(
            ground.facts, instance, row
        ),
        "The model and the rules": ground.lines,
        "States at the cut-off, which the model itself refuses": ground.refused,
        "The row, the declarations and the target": _inputs(instance, ground.atoms),
        "The row's prices": _weights(instance, ground.atoms),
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
        self.lines = [*_commented(self.facts), *trees]
        self.refused: list[str] = []
        self.atoms = {literal: _written(atom) for atom, literal in self.search.solver.literals.items()}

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
            self.refused.append(f":- {', '.join(map(_written, leaves)) or '#true'}.")


def _features(facts: CellFacts, instance: Instance, row: np.ndarray) -> Iterator[str]:
    for position, axis in facts.axes.items():
        feature = axis.feature
        value = _printable(spoken(feature.decode(row[position])))
        yield f"name({position},{_term(feature.name)}).  % is {value}"
        yield from _cells(axis, row, instance.features[position])


def _cells(axis: Axis, row: np.ndarray, part: PricedPart) -> Iterator[str]:
    feature, edges = axis.feature, axis.cells(row)[0]
    for cell, (low, high) in enumerate(zip(edges, [*edges[1:], np.inf], strict=True), start=1):
        chosen = [
            f"value({axis.position},{origin},{cell},{_term(feature.decode(values[cell]))})."
            for origin, values in part.values.items()
            if not np.isnan(values[cell])
        ]
        yield f"  {' '.join(chosen):<40} % cell {cell}: {_printable(_contents(feature, low, high))}"


def _contents(feature: Feature, low: float, high: float) -> str:
    if feature.categories is not None:
        return (
            ", ".join(spoken(value) for value, code in feature.codes.items() if low < code <= high) or "none"
        )
    if np.nextafter(low, np.inf) == high:
        return spoken(high)
    return " and ".join([*_end(low, "over", "at least"), *_end(high, "at most", "under")]) or "any"


def _end(edge: float, at: str, just_below: str) -> list[str]:
    """An edge just below a round number stands for a strict test on that number."""
    words, value = min((at, edge), (just_below, np.nextafter(edge, np.inf)), key=lambda way: len(str(way[1])))
    return [f"{words} {spoken(value)}"] if np.isfinite(edge) else []


def _commented(facts: CellFacts) -> Iterator[str]:
    """The facts, with the user's own statement beside each that stands for one."""
    sources = {f"constraint({number}": source for source, number in facts.statements.items()}
    sources |= {f"charge({n}": charge.source for n, charge in enumerate(facts.causal.rules.charges)}
    for rule, number in facts.rules.items():
        sources[f"effect({number}"] = sources[f"shift({number}"] = rule.source
    notes = {
        f"effect({twin}": f"effect {facts.rules[e]}, for a row with a gap" for e, twin in facts.twins.items()
    }
    for model, form in facts.decision_lists.items():
        sources |= {f"decision({model},{n}": each.source for n, each in enumerate(form.decisions, start=1)}
        notes[f"decision({model},{len(form.decisions) + 1}"] = f"otherwise {form.otherwise}"
    notes |= {start: f"{source}  {source.text}" for start, source in sources.items()}

    for line in facts.lines:
        parts = line.split(",")
        note = notes.get(parts[0]) or notes.get(",".join(parts[:2]))
        yield f"{line}  % {_printable(note)}" if note else line


def _inputs(instance: Instance, atoms: dict[int, str]) -> Iterator[str]:
    for part in instance.parts:
        if part.inputs:
            yield " ".join(sorted(f"{atoms[literal]}." for literal in part.inputs))


def _weights(instance: Instance, atoms: dict[int, str]) -> Iterator[str]:
    totals: Counter[tuple[int, int]] = Counter()
    for part in instance.parts:
        for priority, literal, weight in part.weights:
            totals[priority, literal] += weight
    # The cost comes first in clingo's output, even where nothing has a price.
    yield f":~ #true. [0@{weights.COST}]"
    for (priority, literal), weight in totals.items():
        if weight:
            yield f":~ {atoms[literal]}. [{weight}@{priority}, {atoms[literal]}]"


def _written(atom: GroundAtom) -> str:
    return f"{atom[0]}({','.join(map(str, atom[1:]))})"


def _printable(text: object) -> str:
    """On one line, so that it cannot end a comment."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in str(text))


def _term(value: Any) -> str:
    value = plain(value)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if type(value) is int and abs(value) < 2**31:
        return str(value)
    return '"' + _printable(value).replace("\\", "\\\\").replace('"', '\\"') + '"'
