% What a query asks besides the target: its limits, and the charges in its cost.
% The objective's weights depend on the row, and come with it. Cost is at level 3, and lower levels break ties.

#defined max_changes/1.

:- max_changes(Most), #count { Feature : acts(Feature) } > Most.

% A semifactual changes something. It may have a subject, which must move the right way.
#defined semifactual/0.  #defined highest/1.  #defined lowest/1.

:- semifactual, not acts(_).
:- highest(Feature), not goes_up(Feature, old).
:- lowest(Feature), not goes_down(Feature, old).

% An alternative leaves out a feature of each earlier answer.
#defined earlier/1.
#external acted_on(Answer, Feature) : earlier(Answer), feature(Feature).

differs_from(Answer) :- acted_on(Answer, Feature), not acts(Feature).
:- acted_on(Answer, _), not differs_from(Answer).

#defined charge/2.  % charge(Charge, Body)

charged(Charge) :- charge(Charge, Body), holds(Body).
