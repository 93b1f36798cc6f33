% The FOLD-SE rules in the supplement to the C3G paper.
label(0) :- `Sex` != "female".
label(0) :- `Pclass` = 3, `Sex` = "female", `Fare` > 23.25.
otherwise(1).
