% Values as cells. The thresholds of the model and the rules cut a feature's axis, and all the values
% between two neighbouring cuts behave alike. Cell 0 holds the missing value; categories are numbered,
% and cut in the same way.
%
%   cell(Feature, 0..N)
%   above(Stage, Feature, P)     the value is in cell P or a later one
%   position(Feature, Cut, P)    cell P is the first that lies over the cut

#defined cell/2.  #defined position/3.  #defined may_fall_at/3.  #defined on_cut/3.
#defined floor/3.  #defined ceiling/3.  #defined lands_over/3.  #defined lands_under/3.  #defined origin/2.

% ---- The row ----

#external starts_in(Feature, P) : cell(Feature, P).
% A cut such as "400 more than before" moves with the row, and then the row says where each cut falls.
#external position(Feature, Cut, P) : may_fall_at(Feature, Cut, P).
% The cell has no value that an action may choose; or none inside the feature's range.
#external closed(Feature, P) : cell(Feature, P).
#external outside(Feature, P) : cell(Feature, P), affected(Feature).
% The row has no value here.
#external blank(Feature) : affected(Feature).

affected(Feature) :- effect(_, Feature, _), cell(Feature, 0).
edge(Feature, P)  :- cell(Feature, P), P > 0.

% ---- The three stages ----

above(start, Feature, P)     :- starts_in(Feature, P), P > 0.
above(start, Feature, P - 1) :- above(start, Feature, P), P > 1.

above(settled, Feature, P)     :- rests_on(Feature, old), above(start, Feature, P).
above(settled, Feature, P)     :- rests_on(Feature, Effect), lands_over(Effect, Feature, Cut),
                                  position(Feature, Cut, P).
above(settled, Feature, P - 1) :- rests_on(Feature, Effect), lands_under(Effect, Feature, Cut),
                                  position(Feature, Cut, P), P > 1.
above(settled, Feature, P - 1) :- above(settled, Feature, P), P > 1, affected(Feature).

{ above(final, Feature, P) } :- edge(Feature, P).
:- above(final, Feature, P), P > 1, not above(final, Feature, P - 1).

ends_in(Feature, P) :- edge(Feature, P), above(final, Feature, P), not above(final, Feature, P + 1).
ends_in(Feature, 0) :- cell(Feature, 0), not above(final, Feature, 1).

% ---- Tests and effects ----

over(final, Feature, Cut) :- position(Feature, Cut, P), above(final, Feature, P).
over(Stage, Feature, Cut) :- position(Feature, Cut, P), above(Stage, Feature, P), affected(Feature).

holds(X) :- on_cut(X, Feature, Cut), over(final, Feature, Cut).

% Effects do nothing to a missing value, but bind one that an action fills in.
known(Stage, Feature) :- stage(Stage), affected(Feature), not blank(Feature).
known(final, Feature) :- affected(Feature), acts(Feature).

violates(Stage, Effect) :- floor(Effect, Feature, Cut), known(Stage, Feature), not over(Stage, Feature, Cut).
violates(Stage, Effect) :- ceiling(Effect, Feature, Cut), known(Stage, Feature), over(Stage, Feature, Cut).

falls_short(Effect) :- lands_over(Effect, Feature, Cut), not over(settled, Feature, Cut).
falls_short(Effect) :- lands_under(Effect, Feature, Cut), over(settled, Feature, Cut).

% ---- Moves ----

goes_up(Feature, Stage)   :- above(final, Feature, P), not above(Stage, Feature, P), Stage = (start; settled).
goes_down(Feature, Stage) :- above(Stage, Feature, P), not above(final, Feature, P), Stage != final.

chooses(Feature, P) :- acts(Feature), ends_in(Feature, P).
:- chooses(Feature, P), closed(Feature, P).
:- changed(Feature), ends_in(Feature, P), outside(Feature, P).

% An action's price is split over the edges that it crosses. It depends on where the action starts,
% which is one of a few known values: the old one, or an effect's bound.
crosses(Feature, P) :- above(final, Feature, P), not above(settled, Feature, P).
crosses(Feature, P) :- above(settled, Feature, P), not above(final, Feature, P).
pays(Feature, Origin, P) :- crosses(Feature, P), origin(Feature, Origin), rests_on(Feature, Origin).

#show chooses/2.
#show rests_on(Feature, Effect) : rests_on(Feature, Effect), origin(Feature, Effect), Effect != old.
