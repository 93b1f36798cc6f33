% The FOLD-SE rules in the supplement to the C3G paper.
label("<=50K") :- marital_status != "Married-civ-spouse", capital_gain <= 6849.
label("<=50K") :- marital_status = "Married-civ-spouse", capital_gain <= 5013, education_num <= 12.
otherwise(">50K").
