label("rejected") :- `Credit Score` < 600, not ab1.
label("rejected") :- job = "none".
ab1 :- savings >= 90000.5.
otherwise("approved").
