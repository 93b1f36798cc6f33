% Which interventions are allowed. Declarations are inputs, so that a query can add or lift one.

#defined feature/1.  #defined constraint/2.  % constraint(Statement, Body)

#external immutable(Feature)  : feature(Feature).
#external indirect(Feature)   : feature(Feature).
#external increasing(Feature) : feature(Feature).
#external decreasing(Feature) : feature(Feature).
#external lifted(Statement)   : constraint(Statement, _).

moves(Feature, From) :- goes_up(Feature, From).
moves(Feature, From) :- goes_down(Feature, From).
changed(Feature) :- moves(Feature, old).
acts(Feature)    :- moves(Feature, settled).

:- immutable(Feature), changed(Feature).
:- indirect(Feature), acts(Feature).
:- increasing(Feature), goes_down(Feature, _).
:- decreasing(Feature), goes_up(Feature, _).

:- constraint(Statement, Body), holds(Body), not lifted(Statement).
