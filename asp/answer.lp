% An answer in the user's own terms.
%
%   name(Feature, Name)
%   offer(Feature, Origin, P, Value)   the value that an action chooses in cell P, when it starts from Origin

#defined name/2.  #defined offer/4.

carried_by(Feature, Effect) :- rests_on(Feature, Effect), origin(Feature, Effect), Effect != old.
starts_from(Feature, Effect) :- carried_by(Feature, Effect).
starts_from(Feature, old)    :- feature(Feature), not carried_by(Feature, _).

action(Name, Value) :- chooses(Feature, P), starts_from(Feature, Origin), offer(Feature, Origin, P, Value),
                       name(Feature, Name).
follows(Name) :- changed(Feature), not acts(Feature), name(Feature, Name).

#show action/2.
#show follows/1.
