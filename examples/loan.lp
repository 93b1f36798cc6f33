% What we know about the world.
range(debt, 0, 50000).  range(balance, 0, 100000).  range(credit_score, 300, 850).
indirect(credit_score).
credit_score >= 620 :- debt = 0.
