% Values as the variables of an integer program, for rules and models that do arithmetic across features.
% This file takes the place of cells.lp. Its inputs depend on the answer: each stands for a linear
% comparison, and HiGHS solves the ground program together with those comparisons.

#defined on_values/1.  % on_values(X): formula X is a test of new values

#external passes(X) : on_values(X).
holds(X) :- passes(X).

% The value at this stage fails the effect; the settled value stops before the effect's landing.
#external violates(Stage, Effect) : stage(Stage), effect(Effect, _, _).
#external falls_short(Effect) : effect(Effect, _, _).

% The final value against the old one (start), and against the settled one.
#external goes_up(Feature, (start; settled))   : feature(Feature).
#external goes_down(Feature, (start; settled)) : feature(Feature).

% An action keeps to the feature's range by itself. Effects and shifts may not.
#external out_of_range(Feature) : feature(Feature).
:- changed(Feature), out_of_range(Feature).
