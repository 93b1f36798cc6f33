% What follows from an action. Each feature passes through three stages:
%
%   start     its old value, plus any shifts
%   settled   where its effects carry it, for free
%   final     where an action then takes it, at a price
%
% This file does not say what a value is. cells.lp does, and supplies violates/2 and falls_short/1.

#defined effect/3.  % effect(Effect, Feature, Body)

stage(start; settled; final).

% Nothing comes free without a cause, so an effect that the untouched row breaks is dropped for that row.
% On a number, a twin takes its place that keeps the row's gap.
#external dropped(Effect) : effect(Effect, _, _).

active(Effect) :- effect(Effect, _, Body), holds(Body), not dropped(Effect).

% An effect moves a value only when the value fails it.
pushes(Effect)  :- active(Effect), violates(start, Effect).
pushed(Feature) :- pushes(Effect), effect(Effect, Feature, _).

% The value comes to rest where it was, or where the effect that pushes furthest leaves it.
rests_on(Feature, old) :- feature(Feature), not pushed(Feature).
{ rests_on(Feature, Effect) : effect(Effect, Feature, _), pushes(Effect) } = 1 :- pushed(Feature).
:- pushes(Effect), falls_short(Effect).

% Effects may not conflict, and an action may not undo one.
:- active(Effect), violates(settled, Effect).
:- active(Effect), violates(final, Effect).
