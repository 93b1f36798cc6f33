range(debt, 0, 50000).  step(debt, 100).  range(savings, 0, 100000).  range(`Credit Score`, 300, 850).
categories(job, ("none", "clerk", "nurse")).
indirect(`Credit Score`).  weight(savings, 2).
`Credit Score` >= 620 :- debt <= 1000.
:- change(debt) < -20000.
:- change(savings) > 5000.
retrain("none", "clerk", 0.5).  retrain("none", "nurse", 2).
cost(C) :- was(job) = A, job = B, retrain(A, B, C).
