% Rule models. In each, the first decision whose body holds gives the label. The last one always holds.

#defined decision/4.  % decision(Model, Place, Body, Label)

#external wanted(Model, Label) : decision(Model, _, _, Label).

tried(Model, 1)         :- decision(Model, 1, _, _).
tried(Model, Place + 1) :- tried(Model, Place), decision(Model, Place, Body, _), not holds(Body).
gives(Model, Label)     :- tried(Model, Place), decision(Model, Place, Body, Label), holds(Body).

:- gives(Model, Label), not wanted(Model, Label).

% A hint: start from a rule that gives the wanted label.
#heuristic holds(Body) : decision(Model, _, Body, Label), wanted(Model, Label). [2, true]
