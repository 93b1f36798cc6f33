% What a card holder can do about a refusal. Amounts are in New Taiwan dollars.

immutable(age).
unit((limit; balance; payment), "NT$").
name(limit, "credit limit").  name(payment, "monthly payment").
name(clean_months, "months since a late payment").  name(wait, "months of paying on time").
reason("Too much of the credit limit is used", (utilisation, balance, limit)).

% Utilisation is a ratio, which moves only with its parts.
indirect(utilisation).
utilisation = balance / limit.
step(limit, 10_000).
decreasing(balance).
:- changed(balance), balance < 0.

% Nobody can undo a late payment, but anybody can wait. The records go back six months.
lever(wait, 0, 6).
indirect(clean_months).
clean_months += min(wait, 6 - was(clean_months)).

% A higher limit is hard to get, and harder after a late payment.
weight(limit, 2) :- change(limit) > 0.
weight(limit, 10) :- change(limit) > 0, was(clean_months) < 6.

% Finding money is harder for those who can pay little now.
weight((balance; payment), 3) :- was(payment) < 2_000.

% Interest runs while one waits: each month on NT$100,000 adds 0.02.
cost(0.02 * wait * was(balance) / 100_000).
