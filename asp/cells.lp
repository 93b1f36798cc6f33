% Values as cells. The thresholds of the models and the rules cut a feature's axis, and all the values
% between two neighbouring cuts behave alike. Cell 0 holds the missing value; categories are numbered,
% and cut in the same way.
%
%   cell(Feature, 0..N)
%   position(Feature, Cut, P)    cell P is the first that lies over the cut
%   above(Stage, Feature, P)     the value is in cell P or a later one

#defined cell/2.  #defined position/3.

edge(Feature, P) :- cell(Feature, P), P > 0.

% ---- The row ----

#external above(old, Feature, P) : edge(Feature, P).

% A cut such as "400 more than before" moves with the row, and then the row says where each cut falls.
#defined may_fall_at/3.
#external position(Feature, Cut, P) : may_fall_at(Feature, Cut, P).

% The cell has no value that an action may choose; or none inside the feature's range.
#external closed(Feature, P)  : edge(Feature, P).
#external outside(Feature, P) : edge(Feature, P), affected(Feature).

% The row has no value here.
#external blank(Feature) : affected(Feature).

% ---- Shifts ----
% Their amounts are known once the row is, so each combination of them leads to a known value.
%
%   combination(Sum, Feature, Cut)   the value lies in the first cell over the cut
%   includes(Sum, Shift)

#defined combination/3.  #defined includes/2.

starts_at(Feature, old) :- affected(Feature), not shifted(Feature).
starts_at(Feature, Sum) :- combination(Sum, Feature, _),
                           applies(Shift) : includes(Sum, Shift);
                           not applies(Shift) : shift(Shift, Feature, _), not includes(Sum, Shift).

above(start, Feature, P)     :- starts_at(Feature, old), above(old, Feature, P).
above(start, Feature, P)     :- starts_at(Feature, Sum), combination(Sum, Feature, Cut),
                                position(Feature, Cut, P).
above(start, Feature, P - 1) :- above(start, Feature, P), P > 1, shift(_, Feature, _).

% ---- Effects ----
%
%   floor(Effect, Feature, Cut), ceiling(...)           the value must be over the cut, or not over it
%   lands_over(Effect, Feature, Cut), lands_under(...)  a value that fails it goes to the cell beside the cut

#defined floor/3.  #defined ceiling/3.  #defined lands_over/3.  #defined lands_under/3.

over(final, Feature, Cut) :- position(Feature, Cut, P), above(final, Feature, P).
over(Stage, Feature, Cut) :- position(Feature, Cut, P), above(Stage, Feature, P), checked(Stage, Feature).

% Effects do nothing to a missing value, but bind one that an action fills in.
checked((start; settled; final), Feature) :- effect(_, Feature, _).
known(Stage, Feature) :- checked(Stage, Feature), not blank(Feature).
known(final, Feature) :- checked(final, Feature), acts(Feature).

violates(Stage, Effect) :- floor(Effect, Feature, Cut), known(Stage, Feature), not over(Stage, Feature, Cut).
violates(Stage, Effect) :- ceiling(Effect, Feature, Cut), known(Stage, Feature), over(Stage, Feature, Cut).

falls_short(Effect) :- lands_over(Effect, Feature, Cut), not over(settled, Feature, Cut).
falls_short(Effect) :- lands_under(Effect, Feature, Cut), over(settled, Feature, Cut).

above(settled, Feature, P)     :- above(old, Feature, P), not affected(Feature).
above(settled, Feature, P)     :- rests_on(Feature, start), above(start, Feature, P).
above(settled, Feature, P)     :- rests_on(Feature, Effect), lands_over(Effect, Feature, Cut),
                                  position(Feature, Cut, P).
above(settled, Feature, P - 1) :- rests_on(Feature, Effect), lands_under(Effect, Feature, Cut),
                                  position(Feature, Cut, P), P > 1.
above(settled, Feature, P - 1) :- above(settled, Feature, P), P > 1, checked(settled, Feature).

% ---- Actions ----

{ above(final, Feature, P) } :- edge(Feature, P).
:- above(final, Feature, P), P > 1, not above(final, Feature, P - 1).

% No answer makes a value missing.
:- above(old, Feature, 1), not above(final, Feature, 1).

goes_up(Feature, From)   :- above(final, Feature, P), not above(From, Feature, P), From = (old; settled).
goes_down(Feature, From) :- above(From, Feature, P), not above(final, Feature, P), From = (old; settled).

chooses(Feature, P) :- acts(Feature), above(final, Feature, P), not above(final, Feature, P + 1).

:- chooses(Feature, P), closed(Feature, P).
:- changed(Feature), outside(Feature, P), above(final, Feature, P), not above(final, Feature, P + 1).

% ---- Tests of the new values ----

#defined on_cut/3.

holds(X) :- on_cut(X, Feature, Cut), over(final, Feature, Cut).

% ---- Prices ----
% An action's price is split over the edges that it crosses. It depends on the action's origin, which is one
% of a few known values: the old one, a combination of shifts, or an effect's bound.

#defined origin/2.

acts_from(Feature, old)    :- feature(Feature), not affected(Feature).
acts_from(Feature, Origin) :- rests_on(Feature, start), starts_at(Feature, Origin).
acts_from(Feature, Effect) :- rests_on(Feature, Effect), origin(Feature, Effect).

pays(Feature, Origin, P) :- origin(Feature, Origin), acts_from(Feature, Origin),
                            above(final, Feature, P), not above(settled, Feature, P).
pays(Feature, Origin, P) :- origin(Feature, Origin), acts_from(Feature, Origin),
                            above(settled, Feature, P), not above(final, Feature, P).

% The subject of a semifactual comes before the cost.
#maximize { 1@4, P : highest(Feature), above(final, Feature, P) }.
#minimize { 1@4, P : lowest(Feature), above(final, Feature, P) }.

#show chooses/2.
#show acts_from(Feature, Origin) : acts_from(Feature, Origin), Origin != old.
