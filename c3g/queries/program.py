"""One row's question as a text that plain clingo solves."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from c3g.errors import C3GError
from c3g.models.forms import DecisionList, Scores
from c3g.results.plain import plain
from c3g.results.wording import spoken
from c3g.solve.asp import prices
from c3g.solve.asp.cells import Axis
from c3g.solve.asp.facts import Facts, Shape
from c3g.solve.asp.offers import Offer, Offers
from c3g.solve.asp.optimum import optimum
from c3g.solve.asp.search import ENCODINGS
from c3g.solve.asp.solver import AnswerSet, Key, Part, Solver, encoding
from c3g.solve.bound_model import BoundModel
from c3g.solve.query import Query, as_matrix
from c3g.solve.trees.tree_facts import tree_facts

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


def program(problem: BoundModel, row: np.ndarray, question: Query) -> str:
    problem.need_form("program")
    if problem.breakpoints().linked:
        raise C3GError(
            "`program` writes for plain clingo, which cannot take a linear model, shifts, or arithmetic "
            "across features. `counterfactual` answers this question."
        )
    if problem.reaches(row[None], question.target)[0]:
        raise C3GError(f"The row's outcome is {question.target} already. Give another `target`.")
    trial = Trial(problem, np.ascontiguousarray(row), question)
    premium = 0 if problem.causal.cost == "l0" else prices.PREMIUM
    heading = HEADING.format(target=_printable(question.target), scale=trial.scale, premium=premium)
    sections = {
        "The features, their cells, and the values that actions choose": _features(trial),
        "The model and the rules": trial.ground.lines,
        "States at the cut-off, which the model itself refuses": trial.refused,
        "The row, the declarations and the target": _inputs(trial),
        "The row's prices": _weights(trial),
    }
    text = [heading, *([] if trial.proved else [UNTRIED.format(seconds=TRIAL_SECONDS, cap=prices.CAP)])]
    for name in trial.ground.encodings:
        shown = (line for line in encoding(name).splitlines() if not line.startswith("#show"))
        text += ["", f"% ======== {name}.lp ========", *shown]
    text += ["", "% ======== answer.lp ========", encoding("answer")]
    for title, section in sections.items():
        if lines := list(section):
            text += [f"% ======== {title} ========", *lines, ""]
    return "\n".join(text)


class Ground:
    """All that does not depend on the row."""

    def __init__(self, problem: BoundModel, question: Query) -> None:
        form = problem.form
        self.facts = Facts(problem, Shape.of(question), tests=form.splits if isinstance(form, Scores) else ())
        lines, self.encodings = list(self.facts.lines), list(ENCODINGS)
        self.wanted: tuple[int, ...] = ()
        if isinstance(form, DecisionList):
            self.wanted = tuple(np.flatnonzero(question.target.accepts(form.labels)).tolist())
        else:
            self.encodings[self.encodings.index("decision")] = "trees"
            lines += tree_facts(problem.imported, question.target, self.facts.formulas)
        self.solver = Solver(self.encodings, [*lines, "#show reached/2."])
        self.offers = Offers(self.facts, self.solver)
        self.atoms = {atom.literal: str(atom.symbol) for atom in self.solver.control.symbolic_atoms}
        self.lines = list(_commented(lines, _notes(problem, self.facts)))


class Trial:
    """Solves the question once, which settles the scale of its weights and the states to rule out."""

    def __init__(self, problem: BoundModel, row: np.ndarray, question: Query) -> None:
        make = partial(Ground, problem, question)
        # States that are ruled out stay in the solver, so a tree model starts afresh.
        reusable = isinstance(problem.form, DecisionList)
        self.ground = (
            problem.kept(("program", Shape.of(question), question.target), make) if reusable else make()
        )
        self.row, self.solver, offers = row, self.ground.solver, self.ground.offers
        (self.given,) = offers.of_rows(row[None])
        self.deadline, self.refused = time.monotonic() + TRIAL_SECONDS, list[str]()
        while True:
            self.scale = prices.FINEST_SCALE * prices.COARSER
            found = optimum(offers, row, question, self._solve, self.ground.wanted)
            self.proved = found.proved
            state = problem.apply(row, as_matrix([found.actions], len(row)), question).after
            if found.status != "optimal" or problem.reaches(state, question.target)[0]:
                break
            self._rule_out(self.shown)
            if time.monotonic() > self.deadline:
                self.proved = False
                break
        self.offers = offers.of_features(row, question.features, self.scale)

    def _solve(self, priced: tuple[Part, ...]) -> AnswerSet:
        self.scale /= prices.COARSER
        self.parts = self.given, *priced
        solution = self.solver.solve(self.parts, self.deadline)
        self.shown = solution.shown or []
        return solution

    def _rule_out(self, shown: list[Key]) -> None:
        """Every state that ends in the same leaves gets the same outcome. A leaf is its path's last node."""
        leaves = dict(sorted((atom[1], atom[2]) for atom in shown if atom[0] == "reached"))
        literals = [self.solver.atoms("reached", 2)[leaf] for leaf in leaves.items()]
        with self.solver.control.backend() as backend:
            backend.add_rule([], literals)
        line = f":- {', '.join(f'reached({tree},{leaf})' for tree, leaf in leaves.items()) or '#true'}."
        self.refused += [line] * (line not in self.refused)


def _features(trial: Trial) -> Iterator[str]:
    for position, axis in trial.ground.facts.axes.items():
        feature = axis.feature
        value = _printable(spoken(feature.decode(trial.row[position])))
        yield f"name({position},{_term(feature.name)}).  % is {value}"
        yield from _cells(axis, trial.row, trial.offers[position])


def _cells(axis: Axis, row: np.ndarray, offer: Offer) -> Iterator[str]:
    feature, edges = axis.feature, axis.cells(row)[0]
    for cell, (low, high) in enumerate(zip(edges, [*edges[1:], np.inf], strict=True), start=1):
        if feature.categories is None:
            held = " and ".join([*_end(low, "over", "at least"), *_end(high, "at most", "under")]) or "any"
            held = spoken(high) if np.nextafter(low, np.inf) == high else held
        else:
            held = ", ".join(spoken(value) for value, code in feature.codes.items() if low < code <= high)
        offers = [
            f"offer({axis.position},{origin},{cell},{_term(feature.decode(values[cell]))})."
            for origin, values in offer.values.items()
            if not np.isnan(values[cell])
        ]
        yield f"  {' '.join(offers):<40} % cell {cell}: {_printable(held or 'none')}"


def _end(edge: float, at: str, just_below: str) -> list[str]:
    """An edge just below a round number stands for a strict test on that number."""
    words, value = min((at, edge), (just_below, np.nextafter(edge, np.inf)), key=lambda way: len(str(way[1])))
    return [f"{words} {spoken(value)}"] if np.isfinite(edge) else []


def _notes(problem: BoundModel, facts: Facts) -> dict[str, str]:
    """What to say beside each fact that starts in this way."""
    form, notes = problem.form, {}
    sources = {f"constraint({number}": source for source, number in facts.statements.items()}
    sources |= {f"effect({n}": effect.source for n, effect in enumerate(problem.causal.rules.effects)}
    if isinstance(form, DecisionList):
        sources |= {f"decision({n}": each.source for n, each in enumerate(form.decisions, start=1)}
        notes[f"decision({len(form.decisions) + 1}"] = f"otherwise {form.otherwise}"
    notes |= {f"effect({twin}": f"effect {n}, for a row that breaks it" for n, twin in facts.twins.items()}
    return notes | {start: f"{source}  {source.text}" for start, source in sources.items()}


def _commented(lines: list[str], notes: dict[str, str]) -> Iterator[str]:
    for line in lines:
        note = notes.get(line.partition(",")[0])
        yield f"{line}  % {_printable(note)}" if note else line


def _inputs(trial: Trial) -> Iterator[str]:
    for part in trial.parts:
        if part.inputs:
            yield " ".join(
                f"{atom}." for atom in sorted(trial.ground.atoms[literal] for literal in part.inputs)
            )


def _weights(trial: Trial) -> Iterator[str]:
    totals: Counter[tuple[int, int]] = Counter()
    for part in trial.parts:
        for priority, literal, weight in part.weights:
            totals[priority, literal] += weight
    # The cost comes first in clingo's output, even where nothing has a price.
    yield f":~ #true. [0@{prices.COST}]"
    for (priority, literal), weight in totals.items():
        if weight:
            yield f":~ {trial.ground.atoms[literal]}. [{weight}@{priority}, {trial.ground.atoms[literal]}]"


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
