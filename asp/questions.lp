% What a question adds to the one problem, and the order of its objectives:
%
%   @4  the highest or lowest value of one feature, for a semifactual that asks for it
%   @3  cost; @2 and @1 break its ties by distance. These weights depend on the row and come with it.
%   @0  a fixed order, so that one answer wins whatever was solved before

#defined max_changes/1.  #defined semifactual/0.  #defined highest/1.  #defined lowest/1.
#defined earlier/1.  #defined edge_rank/3.  #defined action_rank/2.  #defined category_rank/3.

:- max_changes(Most), #count { Feature : acts(Feature) } > Most.

% A semifactual changes something.
:- semifactual, not acts(_).
:- highest(Feature), not goes_up(Feature, start).
:- lowest(Feature), not goes_down(Feature, start).

% An alternative leaves out a feature of each earlier answer.
#external acted_on(Answer, Feature) : earlier(Answer), feature(Feature).
differs_from(Answer) :- acted_on(Answer, Feature), not acts(Feature).
:- acted_on(Answer, _), not differs_from(Answer).

#maximize { 1@4, P : highest(Feature), above(final, Feature, P) }.
#minimize { 1@4, P : lowest(Feature), above(final, Feature, P) }.

#minimize { Rank@0, action, Feature      : acts(Feature), action_rank(Feature, Rank);
            Rank@0, edge, Feature, P     : crosses(Feature, P), edge_rank(Feature, P, Rank);
            Rank@0, category, Feature, P : chooses(Feature, P), category_rank(Feature, P, Rank) }.
