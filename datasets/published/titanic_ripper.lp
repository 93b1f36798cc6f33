% The RIPPER rules in the supplement to the C3G paper.
label(0) :- `Sex` = "male".
otherwise(1).
