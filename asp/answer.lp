% An answer in the user's own terms. Rules of your own can read these:
%
%   action(Feature, Value)   an action sets the feature to this value
%   follows(Feature)         the feature changes as an effect
%   sets(Feature, Value)     as action/2, with a number that clingo cannot hold as text
%   steps(Feature, N)        the value as a count of steps, for a feature that has such numbers

% ---- The value within a cell ----
%
%   value(Feature, Origin, P, Value)          the cheapest in cell P, for an action that starts from Origin
%   offer(Feature, Origin, P, Value, Extra)   another, and what it adds at each level of the objective

#defined value/4.  #defined offer/5.

{ takes(Feature, Value, Extra) : offer(Feature, Origin, P, Value, Extra) } 1 :-
    chooses(Feature, P), acts_from(Feature, Origin).

sets(Feature, Value) :- takes(Feature, Value, _).
sets(Feature, Value) :- chooses(Feature, P), acts_from(Feature, Origin), value(Feature, Origin, P, Value),
                        not takes(Feature, _, _).

:~ takes(Feature, Value, (Extra, _, _, _)). [Extra@3, Feature, Value]
:~ takes(Feature, Value, (_, Extra, _, _)). [Extra@2, Feature, Value]
:~ takes(Feature, Value, (_, _, Extra, _)). [Extra@1, Feature, Value]
:~ takes(Feature, Value, (_, _, _, Extra)). [Extra@0, Feature, Value]

% ---- Numbers that clingo cannot hold ----
% Text compares as greater than every number. So to a rule, such a value is both whole numbers around it.
%
%   written(Feature, Value, Steps, Below, Above)

#defined written/5.

action(Feature, Value)          :- sets(Feature, Value), not written(Feature, Value, _, _, _).
action(Feature, (Below; Above)) :- sets(Feature, Value), written(Feature, Value, _, Below, Above).
steps(Feature, Steps)           :- sets(Feature, Value), written(Feature, Value, Steps, _, _).

follows(Feature) :- changed(Feature), not acts(Feature).

% ---- Declarations that are added ----

% No action may put back what an effect has moved.
:- immutable(Feature), acts(Feature).

#defined unread/1.  % a column that neither the model nor a rule reads

declared(Name) :- immutable(Name).
declared(Name) :- indirect(Name).
declared(Name) :- increasing(Name).
declared(Name) :- decreasing(Name).
unknown_feature(Name) :- declared(Name), not feature(Name), not unread(Name).

#show action(Feature, Value) : sets(Feature, Value).
#show follows/1.
#show unknown_feature/1.
