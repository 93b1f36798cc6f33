"""Helpers mean what they mean in clingo, for every value of the features that they read."""

import itertools
import random
import re

import clingo
import numpy as np
import pytest

from c3g import Rules
from c3g.language.evaluate import Truth
from c3g.language.ground import Kind

FEATURES = ["fa", "fb", "fc"]
ROWS = np.array(list(itertools.product([0, 1], repeat=len(FEATURES))), dtype=float)
SPAN = range(-3, 10)


def by_c3g(program):
    """For each row, the N for which out(N) holds."""
    probes = "".join(f"\ncost({n - SPAN[0]}) :- out({n})." for n in SPAN)
    charges = Rules.parse(program + probes).ground(dict.fromkeys(FEATURES, Kind())).charges
    truth = Truth(len(ROWS), dict(zip(FEATURES, ROWS.T, strict=True)))
    return [{c.amount + SPAN[0] for c in charges if truth(c.body)[row]} for row in range(len(ROWS))]


def by_clingo(program):
    control = clingo.Control(["0", "--warn=none"])
    control.add(re.sub(r"\b(f[abc]) = 1", r"\1", program) + "\n{fa; fb; fc}.")
    control.ground()
    found = {}
    with control.solve(yield_=True) as models:
        for model in models:
            row = tuple(model.contains(clingo.Function(name)) for name in FEATURES)
            assert row not in found
            found[row] = {n for n in SPAN if model.contains(clingo.Function("out", [clingo.Number(n)]))}
    return [found[tuple(row)] for row in ROWS]


SWITCHED = "p(1) :- fa = 1. p(2) :- fb = 1. p(3) :- fc = 1. p(4). d(1..5). "
EDGES = "e(1,2) :- fa = 1. e(2,3) :- fb = 1. e(3,1) :- fc = 1. e(3,4). e(2,1). "


@pytest.mark.parametrize(
    "program",
    [
        "out(1;2). out(5..7).",
        "#const n = 3. #const m = n + 1. out(n..m). #show out/1.",
        "q(1,2;3,4). out(X+Y) :- q(X,Y).",
        "out(X) :- X = (1;2) * (3;4).",
        "out(7\\3). out(-7\\4). out(2**3). out(|-4|). out(-2**2+1). out(2**1**3).",
        "out(0). out(X+2) :- out(X), X < 5.",
        "q(f(1,a)). q(f(2,b)). q((3,4)). out(X) :- q(f(X,b)). out(Y) :- q(T), (_,Y) = T.",
        "q(a;b;c). out(N) :- N = #count{X,Y : q(X), q(Y), X < Y}. out(N) :- N = #count{X : q(X), X != a}.",
        "#defined q/1. out(1) :- not q(_). out(2) :- #true. out(3) :- #false.",
        "q(1,1;1,2;2,2;3,1). out(X) :- q(X,X).",
        SWITCHED + "out(X) :- d(X), not p(X).",
        SWITCHED + "out(X) :- d(X), not not p(X), not p(X+1).",
        SWITCHED + "out(X) :- d(X), 1 < X < 4, p(X-1).",
        SWITCHED + "out(X) :- d(X), not 1 < X < 4.",
        SWITCHED + "out(1) :- not p(1;2). out(2) :- not p(2..3). out(3) :- p(1..2).",
        SWITCHED + "out(N) :- N = #count{X : p(X)}.",
        SWITCHED + "out(N) :- N = #sum{X : p(X); -3,a : p(1)}.",
        SWITCHED + "out(N) :- N = #sum+{X-2 : p(X)}.",
        SWITCHED + "out(N) :- N = #sum{2 : p(1); 2 : p(2); 2,x : p(3)}.",
        SWITCHED + "out(N) :- N = #min{X : p(X)}. out(N+4) :- N = #max{X : p(X), X < 4}, N > 0.",
        SWITCHED + "out(1) :- #min{X : p(X), X < 4} = #sup. out(2) :- #max{X : p(X), X < 4} <= #inf.",
        SWITCHED + "out(1) :- 2 {p(X)} 3. out(2) :- {p(1); not p(2); not p(3)} = 2. out(3) :- {p(1..3)} 1.",
        SWITCHED + "out(X) :- d(X), not 1 <= #count{Y : p(Y), Y < X} <= 2.",
        SWITCHED + "out(X) :- p(Y) : d(Y), Y < X; d(X).",
        SWITCHED + "out(X) :- d(X), X >= Y : p(Y).",
        SWITCHED + "out(1) :- p(1;2) : p(3). out(2) :- p(3) : p(1;2).",
        SWITCHED + "out(1) :- p(1..2) : p(3). out(2) :- p(3) : p(1..2).",
        EDGES + "out(1). out(Y) :- out(X), e(X,Y).",
        EDGES + "r(X,Y) :- e(X,Y). r(X,Z) :- r(X,Y), r(Y,Z). out(X) :- r(X,X).",
        EDGES + "out(X) :- X = 1..4, not e(X,_).",
        "a :- b. b :- a. b :- fa = 1. c :- c. out(1) :- a. out(2) :- c.",
        "q(1) :- fa = 1. q(2) :- q(1). q(1) :- s. s :- q(3). q(3). out(X) :- q(X).",
    ],
)
def test_written_programs(program):
    assert by_c3g(program) == by_clingo(program)


def random_program(rng):
    def test():
        return rng.choice(["", "not "]) + f"{rng.choice(FEATURES)} = 1"

    def term():
        return rng.choice(["X", "Y", "X", "Y", "X+1", "_", str(rng.randint(0, 3)), "(0;X)", "1..2"])

    def operator():
        return rng.choice(["=", "!=", "<", "<=", ">", ">="])

    def literal(level):
        lower, same = f"p{rng.randrange(level)}", f"p{rng.randint(0, level)}"
        function = rng.choice(["#count", "#sum", "#min", "#max"])
        elements = (
            f"Z-{rng.randint(0, 2)},W : {lower}(Z,W), Z {operator()} X; {rng.randint(-2, 2)} : {test()}"
        )
        return rng.choice(
            [
                test(),
                f"X {operator()} Y",
                f"{same}({term()},{term()})",
                f"p{level}(Y,{term()})",
                f"not {lower}({term()},{term()})",
                f"{function}{{{elements}}} {operator()} {rng.choice(['Y', '1', '2'])}",
            ]
        )

    lines = ["d(0..3)."]
    for level in range(4):
        for _ in range(4):
            lines.append(f"p{level}({rng.randint(0, 3)},{rng.randint(0, 3)}) :- {test()}.")
        for _ in range(2 if level else 0):
            body = ["d(X)", "d(Y)", *(literal(level) for _ in range(rng.randint(2, 3)))]
            lines.append(f"p{level}(X,Y) :- {', '.join(rng.sample(body, len(body)))}.")
    return "\n".join([*lines, "out(3*X+Y-3) :- p3(X,Y)."])


@pytest.mark.parametrize("seed", range(60))
def test_random_programs(seed):
    program = random_program(random.Random(seed))
    assert by_c3g(program) == by_clingo(program)
