% Conditions. Every rule body and every test of the model is a numbered formula, given as facts:
%
%   negation(X, Part)    all_of(X)    any_of(X)    part(X, Part)
%   at_least(X, Bound)   counts(X, Place, Part, Weight)
%   on_change(X, Feature)             the feature's value differs from before
%   on_row(X)                         a test of old values alone, so the row decides it
%
% Tests of a feature's new value are in cells.lp, or in numbers.lp.

#defined negation/2.  #defined all_of/1.  #defined any_of/1.  #defined part/2.
#defined at_least/2.  #defined counts/4.  #defined on_change/2.  #defined on_row/1.

#external given(X) : on_row(X).

holds(X) :- given(X).
holds(X) :- on_change(X, Feature), changed(Feature).
holds(X) :- negation(X, Part), not holds(Part).
holds(X) :- any_of(X), part(X, Part), holds(Part).
holds(X) :- all_of(X), holds(Part) : part(X, Part).
holds(X) :- at_least(X, Bound), Bound <= #sum { Weight, Place : counts(X, Place, Part, Weight), holds(Part) }.
