% Which interventions are allowed. Declarations are inputs, so that a question can add or lift one.

#defined feature/1.  #defined constraint/2.  % constraint(Statement, Body)

#external immutable(Feature)  : feature(Feature).
#external indirect(Feature)   : feature(Feature).
#external increasing(Feature) : feature(Feature).
#external decreasing(Feature) : feature(Feature).
#external lifted(Statement)   : constraint(Statement, _).

moves(Feature, Stage) :- goes_up(Feature, Stage).
moves(Feature, Stage) :- goes_down(Feature, Stage).
changed(Feature) :- moves(Feature, start).
acts(Feature)    :- moves(Feature, settled).

:- immutable(Feature), changed(Feature).
:- indirect(Feature), acts(Feature).
:- increasing(Feature), goes_down(Feature, _).
:- decreasing(Feature), goes_up(Feature, _).

:- constraint(Statement, Body), holds(Body), not lifted(Statement).
