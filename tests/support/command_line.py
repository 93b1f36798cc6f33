"""The files and the runner that the command line's tests share."""

import io
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

from c3g.cli import main

PEOPLE = """\
id,name,job,debt,balance,credit_score,rate,owner,verdict
007,Zoë Müller,clerk,10000,40000,599,1.5,true,rejected
012,Ann Lee,nurse,0,72000.5,700,2.25,false,approved
013,Bo Ng,café owner,2500,61000,580,-0.75,true,rejected
101,Cy Dunn,clerk,0,15000,640,,false,rejected
102,Di Fox,nurse,500,90000,810,3.5,true,approved
103,Ed Orr,café owner,1200,85000,760,0.5,true,approved
"""
MODEL = """\
label("rejected") :- balance < 60000.
label("rejected") :- credit_score < 600.
label("rejected") :- job = "clerk", rate > 1.25, owner = true.
otherwise("approved").
"""
RULES = """\
range(debt, 0, 50000).  range(balance, 0, 100000).
indirect(credit_score).
credit_score >= 620 :- debt = 0.
:- job = "café owner", balance < 70000, not changed(debt).
"""
FILES = "model.lp", "people.csv", "--rules", "rules.lp"


def write(name, content):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


def write_loan():
    for name, content in (("people.csv", PEOPLE), ("model.lp", MODEL), ("rules.lp", RULES)):
        write(name, content)


def run(*arguments):
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        code = main([str(argument) for argument in arguments])
    return code, out.getvalue(), err.getvalue()


def output(*arguments):
    code, out, err = run(*arguments)
    assert code == 0, err
    return out


def refusal(*arguments):
    code, _, err = run(*arguments)
    assert code == 2
    return err
