range(debt, 0, 50000).  step(debt, 100).  range(savings, 0, 100000).  range(`Credit Score`, 300, 850).
categories(job, ("none", "clerk", "nurse")).
weight(`Credit Score`, 4).  indirect(savings).
`Credit Score` ~ 700 - 0.01 * debt :- debt <= 10000.
`Credit Score` ~ 620 - 0.002 * debt :- 10000 < debt <= 40000.
savings ~ 0 :- job = "none".
savings ~ 30000 - debt / 2 :- job = ("clerk"; "nurse").
cost(0.1) :- job = "nurse".
