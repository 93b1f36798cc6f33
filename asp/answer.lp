% An answer in the user's own terms.
%
%   name(Feature, Name)
%   value(Feature, Origin, P, Value)   the value that an action chooses in cell P, when it starts from Origin

#defined name/2.  #defined value/4.

action(Name, Value) :- chooses(Feature, P), acts_from(Feature, Origin), value(Feature, Origin, P, Value),
                       name(Feature, Name).
follows(Name)       :- changed(Feature), not acts(Feature), name(Feature, Name).

#show action/2.
#show follows/1.
