% What a person in the Adult census data can do, and what follows from it.

immutable(sex; race; native_country).
increasing(age; education_num).

% fnlwgt is the census's sampling weight, and no trait of a person. With #defined, the data may lack it.
#defined fnlwgt/0.
immutable(fnlwgt).

% Advice that nobody should be given: lose money, or work more than 60 hours a week.
decreasing(capital_loss).
range(hours_per_week, 1, 60).

% A few people gained 99,999, which makes an ordinary gain look almost free. Price it, and limit it.
weight(capital_gain, 10).
:- change(capital_gain) > 10000.

% Spouses are married. The census records husbands as male and wives as female.
spouse :- relationship = "Husband".
spouse :- relationship = "Wife".
married :- marital_status = "Married-civ-spouse".
married :- marital_status = "Married-AF-spouse".
marital_status = "Married-civ-spouse" :- spouse, changed(relationship).
:- spouse, not married.
:- relationship = "Husband", sex = "Female".
:- relationship = "Wife", sex = "Male".

% Marrying makes one a spouse. Nobody can undo having married, or choose to be widowed.
:- married, not spouse, changed(marital_status).
:- married, not spouse, changed(relationship).
:- changed(marital_status), marital_status = "Never-married".
:- changed(marital_status), marital_status = "Widowed".
:- changed(marital_status), was(marital_status) = "Never-married", not married.

% `education` names the level that `education_num` counts. For data without that column, leave out the rest.
indirect(education).
education = Name :- level(N, Name), education_num = N.
level(1, "Preschool").  level(2, "1st-4th").  level(3, "5th-6th").  level(4, "7th-8th").
level(5, "9th").  level(6, "10th").  level(7, "11th").  level(8, "12th").
level(9, "HS-grad").  level(10, "Some-college").  level(11, "Assoc-voc").  level(12, "Assoc-acdm").
level(13, "Bachelors").  level(14, "Masters").  level(15, "Prof-school").  level(16, "Doctorate").
