% Values as the variables of a mixed-integer linear program, for arithmetic across features.
% This file takes the place of cells.lp. Its inputs depend on the answer: each stands for a linear
% comparison, and HiGHS solves the ground program's completion together with those comparisons.
% A feature starts at its old value plus the amounts of the shifts that apply, rounded to its step.

#defined on_values/1.  % on_values(X): formula X is a test of new values

#external passes(X) : on_values(X).
holds(X) :- passes(X).

% The value at this stage fails the effect; the settled value stops before the effect's landing.
#external violates((start; settled; final), Effect) : effect(Effect, _, _).
#external falls_short(Effect) : effect(Effect, _, _).

% The final value against the old one, and against the settled one.
#external goes_up(Feature, (old; settled))   : feature(Feature).
#external goes_down(Feature, (old; settled)) : feature(Feature).

% An action keeps to the feature's range by itself. Effects and shifts may not.
#external out_of_range(Feature) : affected(Feature).
:- changed(Feature), out_of_range(Feature).
