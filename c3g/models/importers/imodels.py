"""Parses the rule lists, rule sets and trees of imodels. Each rule becomes a tree of its own."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from c3g.causal.dtypes import FLOAT32, FLOAT64
from c3g.errors import C3GError
from c3g.models.conversion.parsed import EPSILON, Link, Nodes, ParsedEstimator, summing_noise
from c3g.models.conversion.rule_trees import Test, list_as_trees, rule_as_tree
from c3g.models.importers.ensembles import parse_ensemble
from c3g.models.importers.readers import parse_estimator
from c3g.models.importers.sklearn import parse_sklearn
from c3g.models.libraries import inherits
from c3g.models.pipelines.structure import custom_part
from c3g.models.pipelines.tracing import Matrix, trace
from c3g.models.pipelines.transforms import Arithmetic, DerivedColumn, Opaque

_Columns = list[DerivedColumn]
_WeightedRules = list[tuple[list[Test], float]]


class _Fork(NamedTuple):
    column: int
    threshold: float
    left: Any
    right: Any


def parse_imodels(estimator: Any, columns: _Columns) -> ParsedEstimator:
    name = type(estimator).__name__
    for base, parse in _PARSERS.items():
        if inherits(estimator, "imodels", base):
            if not hasattr(estimator, "n_features_in_"):
                raise C3GError(f"The {name} is not fitted. Call its `fit` first.")
            return parse(estimator, columns)
    raise Opaque(f"{name} is not among the models of imodels that c3g can read")


def _greedy_list(estimator: Any, columns: _Columns, above: str = ">=", below: str = "<") -> ParsedEstimator:
    *rules, last = estimator.rules_
    bodies = [[Test(rule["index_col"], below if rule["flip"] else above, rule["cutoff"])] for rule in rules]
    chances = np.array([*(rule["val_right"] for rule in rules), last["val"]])
    return list_as_trees(columns, bodies, chances > 1 - chances)


def _frugal_list(estimator: Any, columns: _Columns) -> ParsedEstimator:
    return _greedy_list(estimator, columns, above=">", below="<=")


def _bayesian_list(estimator: Any, columns: _Columns) -> ParsedEstimator:
    """Itemset 0 holds for every row, and so ends the list."""
    order = list(estimator.d_star)
    itemsets = [estimator.itemsets[number] for number in order[: order.index(0)]]
    bodies = [[Test(_position(item), "==", 1) for item in sorted(items)] for items in itemsets]
    return list_as_trees(columns, bodies, np.array(estimator.theta[: len(bodies) + 1]) >= 0.5)


def _position(placeholder: str) -> int:
    return int(placeholder.removeprefix("X_"))


def _weighted_rules(estimator: Any) -> _WeightedRules:
    """A rule that always holds compares a column with itself."""
    rules = []
    for rule in estimator.rules_without_feature_names_:
        terms = [(name, op, value) for (name, op), value in rule.agg_dict.items() if value != name]
        rules.append(([Test(_position(name), op, float(value)) for name, op, value in terms], rule.args[0]))
    return rules


def _sum_of_rules(
    columns: _Columns, rules: _WeightedRules, scale: float, intercept: float, link: Link
) -> ParsedEstimator:
    """pandas and numpy round a rule's thresholds to float32 when the rows are in that type."""
    trees, float32_trees = (
        [rule_as_tree(tests, scale * weight, dtype) for tests, weight in rules or [([], 0.0)]]
        for dtype in (FLOAT64, FLOAT32)
    )
    parsed = _sum(columns, trees, np.array([intercept]), link)
    return replace(parsed, float32_trees=float32_trees, structure="a weighted sum of rules")


def _sum(columns: _Columns, trees: Sequence[Nodes], intercept: np.ndarray, link: Link) -> ParsedEstimator:
    """The models refuse missing values."""
    noise = summing_noise(intercept, trees, 8 * EPSILON) + 8 * EPSILON
    return ParsedEstimator(columns, intercept, link, trees, noise=noise, takes_missing=False)


def _skope(estimator: Any, columns: _Columns) -> ParsedEstimator:
    """The probability is the share of the weight that is on the rules that hold."""
    rules = _weighted_rules(estimator)
    return _sum_of_rules(columns, rules, 1 / (sum(weight for _, weight in rules) or 1), -0.5, "identity")


def _slipper(estimator: Any, columns: _Columns) -> ParsedEstimator:
    """Each rule votes for the second class where it holds, and else for the first."""
    _check_labels_are_positions(estimator)
    rules = [
        ([Test(int(each["feature"]), each["operator"], float(each["pivot"])) for each in member.rule], weight)
        for member, weight in zip(estimator.estimators_, estimator.estimator_weights_, strict=False)
    ]
    return _sum_of_rules(columns, rules, 4 / estimator.estimator_weights_.sum(), -2.0, "logistic")


def _boosted_rules(estimator: Any, columns: _Columns) -> ParsedEstimator:
    _check_labels_are_positions(estimator)
    parsed = parse_ensemble(estimator, Matrix(columns), lambda tree, _: parse_sklearn(tree, columns))
    assert parsed is not None
    return parsed


def _check_labels_are_positions(estimator: Any) -> None:
    if estimator.classes_.tolist() != list(range(len(estimator.classes_))):
        raise Opaque(
            f"{type(estimator).__name__} miscounts its votes unless the labels are 0, 1 and so on. "
            "Fit it on those"
        )


def _rule_fit(estimator: Any, columns: _Columns) -> ParsedEstimator:
    """The classifier takes the softmax of its sum and of 1 less that sum."""
    rules, intercept = _weighted_rules(estimator), float(np.ravel(estimator.intercept)[0])
    if inherits(estimator, "sklearn", "ClassifierMixin"):
        scale, parsed = 2, _sum_of_rules(columns, rules, 2, 2 * intercept - 1, "logistic")
    else:
        scale, parsed = 1, _sum_of_rules(columns, rules, 1, intercept, "identity")
    weights = scale * np.array(estimator.coef[: len(columns)] if estimator.include_linear else [])
    if not weights.any():
        return parsed
    linear = columns
    if estimator.lin_standardise:
        weights *= estimator.friedscale.scale_multipliers
        linear = [*map(_winsorized, columns, *estimator.friedscale.winsorizer.winsor_lims)]
    coefficients = np.concatenate([np.zeros(len(columns)), weights])[:, None]
    structure = f"{parsed.structure} and linear terms"
    return replace(parsed, columns=columns + linear, coefficients=coefficients, structure=structure)


def _winsorized(column: DerivedColumn, low: np.floating, high: np.floating) -> DerivedColumn:
    return column.then(Arithmetic(np.maximum, low, FLOAT64), Arithmetic(np.minimum, high, FLOAT64))


def _figs(estimator: Any, columns: _Columns) -> ParsedEstimator:
    def read(node: Any) -> _Fork | np.ndarray:
        if node.left is None:
            return np.ravel(node.value)
        return _Fork(node.feature, node.threshold, node.left, node.right)

    if hasattr(estimator, "_encoder"):
        columns = _with_own_encoding(estimator, columns)
    trees = [_linked_tree(root, read, estimator.n_outputs) for root in estimator.trees_]
    link: Link = "softmax" if hasattr(estimator, "classes_") else "identity"
    return _sum(columns, trees, np.zeros(estimator.n_outputs), link)


def _with_own_encoding(figs: Any, columns: _Columns) -> _Columns:
    """It finds its `categorical_features` by name, and puts their one-hot columns after the others."""
    named = {column.feature: column for column in columns}
    kept = figs.feature_names_in_[: len(columns) - figs._encoder.n_features_in_]
    if set(named) != {*kept, *figs._encoder.feature_names_in_}:
        raise Opaque("FIGS encodes categories by the names that an earlier step gives them")
    one_hot = trace([figs._encoder], Matrix([named[name] for name in figs._encoder.feature_names_in_]), {})
    if one_hot.opaque_because:
        raise Opaque(one_hot.opaque_because)
    return [named[name] for name in kept] + one_hot.columns


def _c45(estimator: Any, columns: _Columns) -> ParsedEstimator:
    """The tree is XML. A leaf's text is its class's position, or with shrinkage the second's probability."""
    classes = len(estimator.classes_)

    def read(element: Any) -> _Fork | np.ndarray:
        first = element.firstChild
        if first.nodeName != "#text":
            below = np.nextafter(float(first.getAttribute("feature")), -np.inf)
            return _Fork(estimator.feature_names.index(first.nodeName), below, first, element.lastChild)
        if classes == 2:
            return np.array([float(first.nodeValue) - 0.5])
        if (
            element.getAttribute("p") == "0.0"
        ):  # the leaf's share of its parent's rows, rounded, is its weight
            return np.full(classes, 1 / classes)
        return np.eye(classes)[int(float(first.nodeValue))]

    outputs = 1 if classes == 2 else classes
    return _sum(columns, [_linked_tree(estimator.root, read, outputs)], np.zeros(outputs), "identity")


def _linked_tree(root: Any, read: Callable[[Any], _Fork | np.ndarray], outputs: int) -> Nodes:
    """`read` gives a node's fork, or its value if it is a leaf."""
    nodes, lines = [root], []
    for node in nodes:  # which grows meanwhile
        found = read(node)
        if isinstance(found, _Fork):
            lines.append((found.column, found.threshold, len(nodes), len(nodes) + 1, np.zeros(outputs)))
            nodes += [found.left, found.right]
        else:
            lines.append((-1, 0.0, -1, -1, found))
    column, threshold, left, right, value = map(np.array, zip(*lines, strict=True))
    return Nodes(column, threshold, np.zeros(len(lines), bool), left, right, value)


def _inner(attribute: str) -> Callable[[Any, _Columns], ParsedEstimator]:
    """For a model that predicts by another, which it keeps."""

    def parse(estimator: Any, columns: _Columns) -> ParsedEstimator:
        inner = getattr(estimator, attribute)
        if because := custom_part(inner):
            raise Opaque(because)
        return parse_estimator(inner, columns)

    return parse


# By base class. A subclass stands before its base.
_PARSERS: dict[str, Callable[[Any, _Columns], ParsedEstimator]] = {
    "GreedyRuleListClassifier": _greedy_list,
    "FastFrugalTreeClassifier": _frugal_list,
    "BayesianRuleListClassifier": _bayesian_list,
    "SkopeRulesClassifier": _skope,
    "RuleFit": _rule_fit,
    "SlipperClassifier": _slipper,
    "BoostedRulesClassifier": _boosted_rules,
    "FIGS": _figs,
    "FIGSCV": _inner("figs"),
    "C45TreeClassifier": _c45,
    "GreedyTreeClassifier": parse_sklearn,
    "GreedyTreeRegressor": parse_sklearn,
    "HSTree": _inner("estimator_"),
    "TaoTree": _inner("model"),
}
