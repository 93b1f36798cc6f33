% The causal rules that the C3G paper gives for Adult. For advice to real people, adult.lp is the better start.

% fnlwgt is the census's sampling weight, and no trait of a person. With #defined, the data may lack it.
#defined fnlwgt/0.
immutable(fnlwgt).

range(age, 17, 90).
range(education_num, 1, 16).
range(capital_gain, 0, 99999).

spouse :- relationship = "Husband".
spouse :- relationship = "Wife".
marital_status = "Married-civ-spouse" :- spouse.

% The paper allows a value only where its condition holds. One real row in seven breaks these constraints.
:- marital_status = "Married-civ-spouse", not spouse.
:- marital_status = "Never-married", age > 29.
:- marital_status != "Married-civ-spouse", spouse.
:- relationship = "Husband", sex != "Male".
:- relationship = "Husband", age <= 27.
:- relationship = "Wife", sex != "Female".
