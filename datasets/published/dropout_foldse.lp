% The FOLD-SE rules in the supplement to the C3G paper. "No dropout" stands for the classes Enrolled and
% Graduate. The second rule is as printed, and plainly a slip: it makes every student without debt drop out.
% With `Tuition fees up to date` in place of `Debtor`, the accuracy is near the reported one.
label("Dropout") :- `Curricular units 2nd sem (grade)` <= 10.667.
label("Dropout") :- `Debtor` != 1.
otherwise("No dropout").
