% The FOLD-SE rules in the supplement to the C3G paper.
label("republican") :- physician_fee_freeze = "y", not ab1.
otherwise("democrat").

ab1 :- synfuels_corporation_cutback = "y", mx_missile != "n", not ab2.
ab2 :- budget_resolution = "y", handicapped_infants != "n".
