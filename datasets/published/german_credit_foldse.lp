% The FOLD-SE rules of CoGS, the follow-up to the C3G paper.
label("good") :- checking_status = "no checking".
label("good") :-
    checking_status != "no checking", credit_history != "all paid", duration <= 21, credit_amount > 428,
    not ab1.
otherwise("bad").

ab1 :- property_magnitude = "car", credit_amount <= 1345.
