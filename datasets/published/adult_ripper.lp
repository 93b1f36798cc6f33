% The RIPPER rules in the supplement to the C3G paper. Its intervals are read as closed.
label("<=50K") :- marital_status = "Never-married", relationship = "Own-child", age <= 22.
label("<=50K") :- marital_status = "Never-married", capital_gain <= 9999.9.
label("<=50K") :-
    relationship = "Not-in-family", capital_gain <= 9999.9, education_num >= 7, education_num <= 9,
    hours_per_week >= 35, hours_per_week <= 40, age >= 26, age <= 30.
label("<=50K") :-
    relationship = "Not-in-family", capital_gain <= 9999.9, education_num >= 7, education_num <= 9,
    sex = "Female".
label("<=50K") :-
    relationship = "Not-in-family", capital_gain <= 9999.9, education = "Some-college", sex = "Female",
    occupation = "Adm-clerical".
label("<=50K") :-
    relationship = "Not-in-family", capital_gain <= 9999.9, hours_per_week >= 35, hours_per_week <= 40,
    age >= 22, age <= 26.
label("<=50K") :-
    relationship = "Not-in-family", capital_gain <= 9999.9, education_num >= 7, education_num <= 9,
    workclass = "Private", occupation = "Machine-op-inspct".
label("<=50K") :- relationship = "Not-in-family", capital_gain <= 9999.9, education_num <= 7, sex = "Female".
label("<=50K") :-
    relationship = "Not-in-family", capital_gain <= 9999.9, education = "Some-college",
    occupation = "Other-service".
label("<=50K") :- relationship = "Unmarried".
label("<=50K") :-
    relationship = "Not-in-family", capital_gain <= 9999.9, hours_per_week >= 35, hours_per_week <= 40,
    education_num >= 7, education_num <= 9.
label("<=50K") :-
    relationship = "Not-in-family", capital_gain <= 9999.9, hours_per_week >= 35, hours_per_week <= 40,
    age >= 26, age <= 30.
label("<=50K") :- education_num <= 7.
label("<=50K") :-
    relationship = "Not-in-family", capital_gain <= 9999.9, hours_per_week >= 25, hours_per_week <= 35,
    workclass = "Private", sex = "Female".
label("<=50K") :-
    relationship = "Not-in-family", capital_gain <= 9999.9, hours_per_week <= 25, capital_loss <= 435.6,
    native_country = "United-States", workclass = "Private".
label("<=50K") :-
    marital_status = "Divorced", capital_gain <= 9999.9, hours_per_week >= 35, hours_per_week <= 40,
    education = "Some-college".
label("<=50K") :-
    education_num >= 7, education_num <= 9, marital_status = "Divorced", relationship = "Own-child".
label("<=50K") :- education_num >= 7, education_num <= 9, occupation = "Other-service", age >= 37, age <= 41.
label("<=50K") :- education_num >= 7, education_num <= 9, age >= 26, age <= 30.
otherwise(">50K").
