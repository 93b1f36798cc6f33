"""Each mistake is shown with its file, its line, a caret and the likely fix."""

import random

import pytest

from c3g import C3GError, RuleModel, Rules
from c3g.language import syntax
from c3g.language.ground import Kind

VOCABULARY = {
    **dict.fromkeys(["age", "debt", "income", "Fare"], Kind()),
    "job": Kind(("clerk", "nurse")),
    "married": Kind((False, True)),
    "size": Kind(("s", "m"), ("s", "m")),
}

# The caret belongs under the character after "@".
MISTAKES = [
    ("debt = @ln(income).", "Write log(x)."),
    ("debt = 2 * @sqr(income).", "Did you mean sqrt?"),
    (":- debt > @round(income).", "The functions are min, max, abs, log, exp, sqrt."),
    (":- @round(income) > 5.", "The functions are min"),
    ("debt ~ @min(income).", "min takes two or more arguments"),
    ("cost(@log(income, 2)) :- changed(age).", "log takes one argument"),
    ("debt = exp(@-age ** 2).", "write -(x ** y)"),
    ("debt = log(@incme).", "Did you mean income?"),
    ("debt = income / @job.", "holds categories"),
    ("debt = income * @log(0).", "log(0) is undefined. It needs a number above 0"),
    ("debt = income * @sqrt(1 - 2).", "sqrt(-1) is undefined"),
    ("debt = income * @exp(1000).", "past the limit"),
    (":- debt \\ @income > 1.", "declare step(f, S)"),
    ("p(max(1, 2)). :- p(_), debt > 1 + @max(age, 2).", "Compute it in the body"),
    ("debt ~ 1 :- age / income > 1. @debt ~ 2 :- age / income > 2.", "both hold when age / income = "),
    ("@weight(age, 2) :- debt > 0.", "as in was(children) > 0"),
    ("weight(age, 2) :- was(age) > 1, @debt > 0.", "as in was(debt)"),
    ("weight(age, 2) :- change(@debt) > 0.", "as in change(age) < 0"),
    ("weight(age, 2) :- @change(age) > 10.", "write a charge"),
    ("weight(age, 2) :- change(age) > 0, change(@age) < 0.", "both up and down"),
    ("weight(job, 2) :- change(@job) > 0.", "have no order"),
    ("weight(age, @-2) :- change(age) > 0.", "0 or more"),
    ("weight(age, @debt) :- change(age) > 0.", "a fixed number"),
    ("weight(@agee, 2) :- was(debt) > 0.", "Did you mean age?"),
    ("lever(age, @24, 0).", "Swap them"),
    ('lever(age, 0, @"24").', "needs a finite number"),
    ("@lever(wait, 24).", "lever(f, Low, High)"),
    ("name(age, @years).", "in quotes"),
    ('name(@agee, "Age").', "Did you mean age?"),
    ('name(job, @"Nurse", "a nurse").', 'Did you mean "nurse"?'),
    ('name(job, @nurse, "a nurse").', "a category in quotes"),
    ('unit(debt, @" ").', "Some text must stand here"),
    ('@units(debt, "$").', 'Write unit(f, "$")'),
    ('reason("Debts", (debt, @incme)).', "Did you mean income?"),
    ('reason(@(debt, income), "Debts").', 'reason("text", (f, g))'),
    ('@reason("Debts", debt, income).', 'reason("text", (f, g))'),
    (":- @dept > 5.", "Did you mean debt?"),
    (":- @fare > 5.", "Did you mean `Fare`?"),
    ("immutable(age; @agee).", "Did you mean age?"),
    ("constant_sum((age, @dept)).", "Did you mean debt?"),
    ("one_hot(job, (married, @xyz)).", "The features are age, debt"),
    ("#defined p/0. :- p, changed(@incme).", "Did you mean income?"),
    (':- job = @"Nurse".', 'Did you mean "nurse"?'),
    ('job = @"pilot" :- age > 1.', 'It has "clerk", "nurse"'),
    ('care("Nurse"). :- job = @J, care(J).', 'Did you mean "nurse"?'),
    (":- job = @nurse.", 'in quotes: "nurse"'),
    ("care(nurse). :- job = @J, care(J).", 'in quotes: "nurse"'),
    ('categories(job, ("clerk", @nurse)).', '"nurse", in quotes'),
    (':- age = @"30".', "holds numbers"),
    (':- age > @"30".', "holds numbers"),
    ("rich :- income > 5. :- @ritch.", "Did you mean rich?"),
    ("p(1). :- @p(1, 2).", "defined with 1 argument."),
    (":- @married.", "married = true"),
    ("@married :- age > 5.", "married = true"),
    (":- @change(age).", "changed(f)"),
    ("@immutible(age).", "Write immutable(f)"),
    ("@immutable(age, debt).", "immutable(f; g)"),
    ("@range(age, 5).", "range(f, Low, High)"),
    ("@frozen(age).", "no declaration"),
    (":- @Fare > 5.", "`Fare`"),
    (":- @Fare = 5.", "`Fare`"),
    (":- @Fare = 5, Fare > 1.", "`Fare`"),
    ("immutable(@Fare).", "`Fare`"),
    (':- @"Fare" > 5.', "`Fare`"),
    (":- job = @Nurse.", '"Nurse"'),
    (":- married = @True.", "Write true."),
    (":- income @^ 2 > 5.", "m ** 2"),
    (":- monthly @charges > 5.", "backticks"),
    (":- gr@\u00f6\u00dfe > 5.", "backticks"),
    (":- @X = income, X > 5.", "not a number's"),
    (":- @job + 1 > 5.", "holds categories"),
    (":- change(@job) > 0.", "changed(job)"),
    ("@job += 1.", "holds categories"),
    ("range(@job, 0, 1).", "for numbers"),
    ("step(@job, 1).", "for numbers"),
    ("increasing(@job).", "ordered(job"),
    (':- job > @"clerk".', "ordered(job"),
    ('job >= @"clerk" :- age > 1.', "ordered(job"),
    (":- age > 1 / @0.", "zero"),
    (':- @job != ("clerk"; "nurse").', "always holds"),
    (":- @not age = 20..30.", "always holds"),
    (":- age = @0.5..3.", "whole numbers"),
    ('p("a"). :- p(X), @X > 1.', "no order"),
    ('@job != "clerk" :- age > 1.', "constraint"),
    ("@was(age) = 1.", "starts with the feature"),
    ("@job ~ 2 * age.", 'job = "value"'),
    ("debt ~ 2 * @job.", "holds categories"),
    ('debt ~ @"high".', "A number must stand here"),
    ("debt ~ @incme.", "Did you mean income?"),
    ("@dept ~ income.", "Did you mean debt?"),
    ("@2 * debt ~ income.", "alone on its left"),
    ("@change(debt) ~ income.", "alone on its left"),
    (":- debt @~ income.", "in a head"),
    ("debt ~ income @~ age.", "stands once"),
    ("debt @~= income.", "Write ~ or !="),
    ("debt @=~ income.", "Write ~ here"),
    ("debt @\u2248 income.", "plain tilde"),
    ("@:~ age > 1. [1]", "weight(f, W)"),
    ("debt ~ age. @debt ~ income.", "both always hold"),
    ("debt ~ 1 :- age <= 50. @debt ~ 2 :- age >= 50.", "both hold when age = 50"),
    ('debt ~ 1 :- job != "clerk". @debt ~ 2 :- married = true.', 'job = "nurse", married = true'),
    ("debt ~ 1 :- not age > 5. @debt ~ 2 :- not age <= 5.", "when missing(age)"),
    ("debt ~ 1 :- age >= 2 * income. @debt ~ 2 :- income >= age / 2.", "age - 2 * income = 0"),
    ("@debt ~ (1; 2) * age :- age > 5.", "Two instances"),
    ("cost(@-1) :- changed(age).", "0 or more"),
    ("range(age, @5, 1).", "Swap"),
    ("range(age, 0, @#sup).", "finite"),
    ("range(debt, 0, 50,@000).", "50_000"),
    ("step(age, @0).", "above 0"),
    ("weight(age, @-1).", "0 or more"),
    ('ordered(size, @("s", "s")).', "twice"),
    ("@immutable(age) :- debt > 5.", "constraint"),
    ('@label("yes") :- age > 1.', "model's file"),
    ("@{ p }.", "Choice"),
    ("@1 { p; q } 1 :- age > 1.", "Choice"),
    ("p @; q.", "disjunction"),
    ("p @| q :- age > 1.", "disjunction"),
    ("p :- @not q. q :- not p.", "cycle of helpers (p, q)"),
    ("p(1) :- @#count{X : p(X)} > 0.", "aggregate"),
    (":- @#sum{age; debt} > 5.", "with +"),
    ("p(1). :- @#count{1 : p(1)} > #count{2 : p(1)}.", "N = #count"),
    ("@#script (python) import os #end.", "runs no code"),
    ('@#include "other.lp".', "list of files"),
    ("@#program other.", "not supported"),
    ("@#minimize { 1 : p }.", "weight(f, W)"),
    ("@# a comment", "starts with %"),
    ("#const age = @3.", "another name"),
    ("#const n = @n + 1.", "set above"),
    (":- job = @\u201cclerk\u201d.", "curly quote"),
    (":- job = @'clerk'.", "double quotes"),
    (':- job = @"clerk.', "not closed"),
    (":- age @=< 5.", "Write <="),
    (":- age > 1 @and debt > 1.", "comma"),
    ("range(age, 0, 5@.", "bracket"),
    ("immutable(age)@", "full stop"),
    ("immutable(age)@\nimmutable(debt).", "full stop"),
    ("@%* never closed", "*%"),
    (":- age > @1e999999999.", "past the limit"),
    (":- age > 9 ** @9 ** 9.", "past the limit"),
    ("n(2). n(X * @X) :- n(X).", "past the limit"),
    ("n(a). n(@f(X, X)) :- n(X).", "limit on size"),
    ("n(@1..1000000000000).", "limit of 1,000,000 steps"),
    ("@p(" + ", ".join(["(1; 2)"] * 40) + ").", "limit of 1,000,000 steps"),
    ("p(0) :- age > 1. p(X + 1) :- p(X), X < 200, debt > X. @:- p(200).", "nest more than 150"),
]


@pytest.mark.parametrize(("marked", "fix"), MISTAKES, ids=[marked[:40] for marked, _ in MISTAKES])
def test_a_mistake_is_pointed_at(marked, fix):
    with pytest.raises(C3GError) as error:
        Rules.parse("% first line\n" + marked.replace("@", ""), "loan.lp").ground(VOCABULARY)
    message, line, caret = str(error.value).split("\n")
    assert message.startswith("loan.lp:2: ")
    assert fix in message
    assert line.strip()[:20] == marked.replace("@", "").split("\n")[0][:20]
    assert caret == " " * (4 + marked.index("@")) + "^"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("age = 1 :- debt = 1. debt = income. income += change(age).", "age -> income -> debt -> age"),
        ("age >= 1 :- age < 1.", r"age -> age\. Read the old value with was\(age\)"),
        ("old :- age > 5. age += 1 :- old.", "age -> age"),
        ("age ~ debt. debt ~ 1 :- age > 5. debt ~ 2 :- age <= 5.", "age -> debt -> age"),
        ("age ~ 2 * age.", r"age -> age\. Read the old value"),
        ("age ~ debt.\nage = 1 :- income > 1.", r"(?s):2: age has both ~ and =.*piece.*age = 1 :- .*\^"),
        (":- age > " + "-" * 5000 + "1.", "nests more than 50"),
        (":- " + "not " * 5000 + "p.", "nests more than 50"),
        ("p(" + "f(" * 5000 + "1" + ")" * 5001 + ".", "nests more than 50"),
        ("%" * 2_000_001, "limit of 2 MB"),
    ],
    ids=lambda value: value[:30],
)
def test_cycles_and_sizes(text, words):
    with pytest.raises(C3GError, match=words):
        Rules.parse(text).ground(VOCABULARY)


@pytest.mark.parametrize(
    "text",
    [
        "n(0). n(X+1) :- n(X).",
        "d(1..100). p(X, Y, Z) :- d(X), d(Y), d(Z).",
        f'p("{"a" * 100_000}"). q(X, Y) :- p(X), Y = 1..9000, age > Y.',
        f"p(f({'1, ' * 2000}1)). q(X, Y) :- p(X), Y = 1..1000.",
        "#const a0 = 1." + "".join(f"#const a{i + 1} = (a{i}, a{i})." for i in range(40)),
    ],
    ids=["endless", "product", "long text", "large term", "doubling constants"],
)
def test_grounding_has_a_budget(monkeypatch, text):
    monkeypatch.setattr(syntax, "MAX_STEPS", 20_000)
    with pytest.raises(C3GError, match="recursion that has no end"):
        Rules.parse(text).ground(VOCABULARY)


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16", "utf-16-le"])
def test_other_encodings_are_named(tmp_path, encoding):
    (tmp_path / "a.lp").write_bytes(':- city = "Z\u00fcrich".'.encode(encoding))
    with pytest.raises(C3GError, match=r"a\.lp:1: .*UTF-8"):
        Rules.read(tmp_path / "a.lp")


def test_a_file_that_cannot_be_read_is_named(tmp_path):
    for path in [tmp_path / "absent.lp", tmp_path]:
        with pytest.raises(C3GError, match="Cannot read"):
            Rules.read(path)


SOUND = [
    "debt = income / max(age, 1) ** 2 :- log(income) > |change(age)|. :- age > 0, sqrt(debt) / age > exp(1).",
    'cost(0.1 * min(change(debt), 5)). weight(debt, 2) :- change(debt) < 0, was(job) = "clerk".',
    'name(job, "clerk", "Clerk"). unit(debt, "$"). reason("Owes", (debt, age)). lever(age, 0, 2).',
    "#const k = 2. p(1..k; 5). r(f(a, 2)). q(X) :- p(X), not p(X + 1), X != 3.",
    "q(1; 2). :- q(N), N <= {age > 1; not q(_)}.",
    'fee("clerk", 2). cost(C) :- was(job) = A, fee(A, C). :- N = #sum{C, J : fee(J, C), job = J}, N > age.',
    'range(age, 0, 9). ordered(size, ("s", "m")). size >= "m" :- 1 < age < 2 * debt. debt += change(income).',
    'debt ~ 2 * age - was(income) :- age <= 5, job = "clerk". debt ~ 7 :- age > 5. `Fare` ~ debt / 3.',
    'pay("clerk", 2; "nurse", 3). income ~ P * age :- job = J, pay(J, P), 1 <= {age > debt; changed(size)}.',
    'label("a") :- job = J, t(J), `Fare` >= -1.5. t("clerk"). label(1) :- #max{1 : age > 1} > 0.',
    "label(X,'p') :- job(X,'n'), age(X,N1), not(N1=<2.0), not ab1(X,'True').\nab1(X,'True') :- size(X,'3').",
]
PIECES = [
    *"()[]{}.,;:|\"`'%\\_-+*/=<~\n\0",
    ":-",
    "..",
    "not ",
    "X",
    "#sup",
    "#inf",
    "true",
    "was",
    "job",
    "0",
]


def mutated(rng, texts):
    text = rng.choice(texts)
    for _ in range(rng.randint(1, 3)):
        donor, at = rng.choice(texts), rng.randrange(len(text))
        start = rng.randrange(len(donor))
        piece = rng.choice([rng.choice(PIECES), donor[start : start + rng.randint(1, 12)], ""])
        text = text[:at] + piece + text[at + rng.choice([0, 0, 1, 1, 3]) :]
    return text


def test_damaged_text_loads_or_gives_a_c3g_error():
    rng, loaded = random.Random(0), 0
    for _ in range(1500):
        text = mutated(rng, SOUND)
        try:
            if "label" not in text:
                Rules.parse(text).ground(VOCABULARY)
            else:
                model = RuleModel.parse(text, otherwise=2)
                assert RuleModel.parse(str(model)) == model
            loaded += 1
        except C3GError:
            pass
    assert loaded > 20
