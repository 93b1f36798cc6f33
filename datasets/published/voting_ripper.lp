% The RIPPER rules in the supplement to the C3G paper.
label("republican") :- physician_fee_freeze = "y", synfuels_corporation_cutback = "n".
label("republican") :- physician_fee_freeze = "y".
otherwise("democrat").
