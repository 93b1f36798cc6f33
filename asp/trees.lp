% A tree ensemble. The target is a set of clauses, and each asks that at least one of its sums over the trees
% is large enough: "approved" may ask for a score of at least 0, and one class of three for a lead over each other.
%
%   branch(Tree, Node, Test, Yes, No)   node 0 is the root; Test is a formula
%   clause(Clause)   has_sum(Clause, Sum)   needs(Sum, Bound)
%   rank(Sum, Tree, Leaf, K)            the leaf has the tree's K-th value, counting up from 0
%   rise(Sum, Tree, K, Rise)            by how much the K-th value is above the one before
%
% Values are rounded up to whole numbers, so no state that has the target is lost. A state within rounding of
% the cut-off may pass here without having it, and so the model itself has the last word.

#defined branch/5.  #defined clause/1.  #defined has_sum/2.  #defined needs/2.  #defined rank/4.  #defined rise/4.

reached(Tree, 0)   :- branch(Tree, 0, _, _, _).
reached(Tree, Yes) :- reached(Tree, Node), branch(Tree, Node, Test, Yes, _), holds(Test).
reached(Tree, No)  :- reached(Tree, Node), branch(Tree, Node, Test, _, No), not holds(Test).

% The tree gives at least its K-th value. Ruling out its best leaves lowers the sum's reach at once,
% long before it is known which leaf the tree ends in.
yields(Sum, Tree, K)     :- rank(Sum, Tree, Leaf, K), reached(Tree, Leaf).
yields(Sum, Tree, K - 1) :- yields(Sum, Tree, K), K > 1.

enough(Sum) :- needs(Sum, Bound), Bound <= #sum { Rise, Tree, K : rise(Sum, Tree, K, Rise), yields(Sum, Tree, K) }.

:- clause(Clause), not enough(Sum) : has_sum(Clause, Sum).
