range(debt, 0, 50000).  step(debt, 5000).  range(savings, 0, 100000).  range(`Credit Score`, 300, 850).
categories(job, ("none", "clerk", "nurse")).
indirect(savings; `Credit Score`).
name(debt, "card debt").  name(job, "none", "out of work").  unit((debt; savings), "$").
reason("Too much debt", (debt, `Credit Score`)).
lever(wait, 0, 12).  lever(course).  weight(course, 0.2).
savings += 1000 * min(wait, 10) :- job != "none".
`Credit Score` ~ 40 * log(1 + wait) - 30 * sqrt(debt / (1 + savings)).
:- job = "nurse", was(job) != "nurse", course = false.
:- savings > 0, changed(debt), |change(debt)| / savings > 2 ** 0.5.
weight(debt, 3) :- change(debt) < 0, was(savings) < 20000.
cost(0.000001 * wait * debt).
