% What follows from an action. Each feature passes through four stages:
%
%   old       its value in the row
%   start     that value, plus the shifts that apply
%   settled   where its effects then carry it, for free
%   final     where an action then takes it, at a price
%
% This file does not say what a value is. cells.lp or numbers.lp does, and supplies violates/2 and
% falls_short/1.

#defined shift/3.   % shift(Shift, Feature, Body)
#defined effect/3.  % effect(Effect, Feature, Body)

affected(Feature) :- shift(_, Feature, _).
affected(Feature) :- effect(_, Feature, _).

% ---- Shifts ----

% Nothing comes free without a cause, so a shift that would move the untouched row is dropped for that row.
#external dropped(Shift) : shift(Shift, _, _).

applies(Shift)   :- shift(Shift, _, Body), holds(Body), not dropped(Shift).
shifted(Feature) :- applies(Shift), shift(Shift, Feature, _).

% ---- Effects ----

% An effect on a category that the untouched row breaks is dropped too. On a number, its bound moves by the
% row's gap instead.
#external dropped(Effect) : effect(Effect, _, _).

active(Effect) :- effect(Effect, _, Body), holds(Body), not dropped(Effect).

% An effect moves a value only when the value fails it.
pushes(Effect)  :- active(Effect), violates(start, Effect).
pushed(Feature) :- pushes(Effect), effect(Effect, Feature, _).

% The value comes to rest where it started, or where the effect that pushes furthest leaves it.
rests_on(Feature, start) :- affected(Feature), not pushed(Feature).
{ rests_on(Feature, Effect) : effect(Effect, Feature, _), pushes(Effect) } = 1 :- pushed(Feature).
:- pushes(Effect), falls_short(Effect).

% Effects may not conflict, and an action may not undo one.
:- active(Effect), violates(settled, Effect).
:- active(Effect), violates(final, Effect).
