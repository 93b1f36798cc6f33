% The decision.
label("rejected") :- balance < 60000.
label("rejected") :- credit_score < 600.
otherwise("approved").
