% A rule model: the first decision whose body holds gives the label. The last one always holds.

#defined decision/3.  % decision(Place, Body, Label)

#external wanted(Label) : decision(_, _, Label).

tried(1).
tried(Place + 1) :- tried(Place), decision(Place, Body, _), not holds(Body).
gives(Label)     :- tried(Place), decision(Place, Body, Label), holds(Body).

:- gives(Label), not wanted(Label).

% A hint: start from a rule that gives the wanted label.
#heuristic holds(Body) : decision(_, Body, Label), wanted(Label). [2, true]
