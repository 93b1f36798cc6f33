% The RIPPER rules in the supplement to the C3G paper. Its intervals are read as closed, and category codes
% as numbers. "No dropout" stands for the classes Enrolled and Graduate.
label("Dropout") :- `Curricular units 2nd sem (approved)` <= 1, `Tuition fees up to date` = 0, `Debtor` = 0.
label("Dropout") :-
    `Curricular units 2nd sem (approved)` <= 1, `Application mode` >= 17, `Application mode` <= 39.
label("Dropout") :-
    `Curricular units 2nd sem (approved)` <= 1, `Curricular units 2nd sem (enrolled)` >= 5,
    `Curricular units 2nd sem (enrolled)` <= 6, `Curricular units 2nd sem (evaluations)` <= 5.
label("Dropout") :- `Curricular units 2nd sem (approved)` <= 1, `Course` >= 9238, `Course` <= 9500.
label("Dropout") :-
    `Curricular units 2nd sem (approved)` <= 1, `Displaced` = 0, `Curricular units 2nd sem (enrolled)` >= 5,
    `Curricular units 2nd sem (enrolled)` <= 6, `Mother's qualification` <= 3.
label("Dropout") :-
    `Curricular units 2nd sem (approved)` <= 1, `Displaced` = 0, `Father's qualification` >= 19,
    `Father's qualification` <= 37, `Mother's qualification` >= 19, `Mother's qualification` <= 37.
label("Dropout") :-
    `Tuition fees up to date` = 0, `Curricular units 2nd sem (approved)` >= 1,
    `Curricular units 2nd sem (approved)` <= 3.
label("Dropout") :-
    `Curricular units 2nd sem (approved)` <= 1, `Debtor` = 1, `Curricular units 2nd sem (evaluations)` <= 5.
label("Dropout") :- `Curricular units 2nd sem (approved)` <= 1, `Displaced` = 0.
label("Dropout") :-
    `Curricular units 2nd sem (approved)` >= 1, `Curricular units 2nd sem (approved)` <= 3,
    `Curricular units 1st sem (approved)` >= 2, `Curricular units 1st sem (approved)` <= 4,
    `Mother's qualification` >= 19, `Mother's qualification` <= 37, `Age at enrollment` >= 34.2.
label("Dropout") :-
    `Tuition fees up to date` = 0, `Curricular units 1st sem (approved)` >= 2,
    `Curricular units 1st sem (approved)` <= 4, `Mother's qualification` <= 3.
label("Dropout") :- `Tuition fees up to date` = 0.
label("Dropout") :-
    `Curricular units 2nd sem (approved)` >= 1, `Curricular units 2nd sem (approved)` <= 3,
    `Father's qualification` >= 19, `Father's qualification` <= 37, `Admission grade` >= 138.3,
    `Admission grade` <= 146.22.
label("Dropout") :-
    `Curricular units 2nd sem (approved)` >= 1, `Curricular units 2nd sem (approved)` <= 3,
    `Age at enrollment` >= 27, `Age at enrollment` <= 34.2.
label("Dropout") :-
    `Curricular units 2nd sem (approved)` >= 1, `Curricular units 2nd sem (approved)` <= 3,
    `Application mode` >= 17, `Application mode` <= 39, `Mother's occupation` >= 3,
    `Mother's occupation` <= 4.
label("Dropout") :-
    `Scholarship holder` = 0, `Curricular units 1st sem (approved)` >= 2,
    `Curricular units 1st sem (approved)` <= 4, `Curricular units 2nd sem (enrolled)` >= 5,
    `Curricular units 2nd sem (enrolled)` <= 6, `Previous qualification (grade)` >= 130,
    `Previous qualification (grade)` <= 133.1.
otherwise("No dropout").
