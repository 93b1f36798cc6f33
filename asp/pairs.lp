% Two states and no row. Each feature has three axes, each cut into cells: its value before (was), its value
% after (now), and the difference (move). The rules and the model are formulas over these cells.
%
%   cell(Side, Feature, Cell)
%   on_cell(X, Side, Feature, Cell)   formula X holds in this cell
%   still(Feature, Move)              the cell of no difference
%   leads(Feature, Was, Now, Move)    some values of the two cells differ by this much
%   unordered(Feature)                there is one other move, to any other category
%
% The search assumes that a formula holds to find a pair, and that it fails to test a region around one.

#defined cell/3.  #defined on_cell/4.  #defined still/2.  #defined leads/4.  #defined unordered/1.

{ at(Side, Feature, Cell) : cell(Side, Feature, Cell) } = 1 :- still(Feature, _), Side = (was; now; move).

changed(Feature) :- still(Feature, Move), not at(move, Feature, Move).

agrees(Feature) :- leads(Feature, Was, Now, Move),
                   at(was, Feature, Was), at(now, Feature, Now), at(move, Feature, Move).
agrees(Feature) :- unordered(Feature), same(Feature), not changed(Feature).
agrees(Feature) :- unordered(Feature), not same(Feature), changed(Feature).
same(Feature)   :- unordered(Feature), at(was, Feature, Cell), at(now, Feature, Cell).
:- still(Feature, _), not agrees(Feature).

holds(X) :- on_cell(X, Side, Feature, Cell), at(Side, Feature, Cell).

changes(Count) :- Count = #count { Feature : changed(Feature) }.

#show at/3.
