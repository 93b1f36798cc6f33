"""The kernel's data. A `Problem` is only read. A `Workspace` holds all state, so a search can pause."""

from __future__ import annotations

from typing import Any, NamedTuple, TypeAlias

import numpy as np

Record: TypeAlias = Any  # one element of a structured array; compiled code reads its fields as attributes

NONE = -1  # in place of an index
BUCKETS = 32  # equal parts of the slack, in which the knapsack bound counts prices


def record(**fields: Any) -> np.dtype:
    return np.dtype(list(fields.items()), align=True)


# ---- The trees ----

# What the path to a node asks of the feature that its parent tests. Many nodes share one.
CONDITION = record(
    feature=int,
    takes_missing=bool,
    codes=int,  # for a category: where its set of codes starts in `Forest.code_sets`
    codes_hash=int,
    low=float,  # the values that meet the condition
    high=float,
    low_step=float,  # the same, narrowed to the feature's steps
    high_step=float,
)
NODE = record(
    yes=np.int32,  # NONE at a leaf
    no=np.int32,
    parent=np.int32,
    condition=np.int32,
    previous=np.int32,  # the condition of the nearest ancestor on the same feature
)
SPLIT = record(feature=int, threshold=float, takes_missing=bool, codes=int, words=int)
GRID = record(step=float, scale=float)  # `scale` is the power of ten that makes a step whole


class Forest(NamedTuple):
    nodes: np.ndarray
    conditions: np.ndarray
    values: np.ndarray  # (nodes, outputs): what a leaf adds to its model's scores
    code_sets: np.ndarray  # bit sets, in words of 64


# ---- The target ----

TERM = record(root=int, vote=float)  # a tree within one score sum; `vote` is as in `Scores`
# `tie_margin` keeps a tie between whole votes below the threshold. Each other leaf adds it back.
SCORE_SUM = record(
    first_term=int, end_term=int, constant=float, tie_margin=float, first_step=int, end_step=int
)
# A sum's curve as a staircase: bounds on it for sums above the previous step's `end`, and up to this one's.
STEP = record(end=float, least=float, most=float)
MAX, SOFTMAX, SOFTMIN, CURVES = range(4)
CLAUSE = record(first_sum=int, end_sum=int, combine=int, necessary=float, sufficient=float, counts_votes=bool)


class Goal(NamedTuple):
    clauses: np.ndarray
    sums: np.ndarray
    weights: np.ndarray  # (sums, outputs)
    terms: np.ndarray
    steps: np.ndarray


# ---- The rules ----

COMPARE, RELATION, MISSING, CHANGED, NOT, AT_LEAST, OPERATION = range(7)
# A test holds for values from `low` to `high`, and AT_LEAST where its parts' weights reach `low`.
# An operation holds where it has a result. Its `expression` is its place in `RuleTables.operations`.
FORMULA = record(kind=int, feature=int, was=bool, expression=int, first=int, end=int, low=float, high=float)
PART = record(formula=int, weight=int)
NOW, WAS, CHANGE, RESULT = range(4)
ADDEND = record(coefficient=float, feature=int, reading=int)  # for a RESULT, `feature` is the operation
EXPRESSION = record(
    constant=float,
    first=int,
    end=int,
    offset_from=int,  # a feature whose old value is added
    first_factor=int,
    end_factor=int,
)
PRODUCT, RATIO, POWER, LEAST, MOST, ABS, LOG, EXP, SQRT = range(9)
# `first` and `second` are expressions. It is undefined for an interval of its divisor, or else of `first`.
FUNCTION = record(function=int, first=int, second=int, undefined_low=float, undefined_high=float)
# A step of the chain rule: a new value or an operation, as a term in an argument of the factor `outer`.
FACTOR = record(coefficient=float, link=int, operation=int, outer=int, is_second=bool)
SHIFT = record(body=int, amount=int)
EFFECT = record(body=int, bound=int, is_floor=bool, is_ceiling=bool, strict=bool, shares_gap=bool)
# A feature that rules move. The formulas before `end_formula` read only features that are settled by then.
MECHANISM = record(
    feature=int,
    end_formula=int,
    first_shift=int,
    end_shift=int,
    first_effect=int,
    end_effect=int,
    first_link=int,
    end_link=int,
)
# A constraint, or a signed charge. Where an expression gives its `amount`, `charge` is only about the most.
CHECK = record(body=int, is_constraint=bool, charge=float, amount=int)


class RuleTables(NamedTuple):
    formulas: np.ndarray  # parts before the whole
    parts: np.ndarray
    expressions: np.ndarray
    addends: np.ndarray
    operations: np.ndarray
    factors: np.ndarray  # outer ones first
    shifts: np.ndarray
    effects: np.ndarray
    mechanisms: np.ndarray  # causes first
    checks: np.ndarray
    links: np.ndarray  # for each mechanism, the features whose new values its arithmetic reads
    directions: np.ndarray  # both of each feature at either end of a link, causes first
    # (mechanisms + checks, features): whether an action on the feature can bear on it.
    support: np.ndarray


# ---- The actions ----

RATES = record(fixed=float, linear=float, square=float, downward=float, percentile=float)
VARIABLE = record(
    rank_up=RATES,  # the cost, with a trace of its first tie-break
    rank_down=RATES,
    tie=RATES,
    preference=RATES,
    step=float,
    scale=float,
    width=float,
    usual=float,
    low=float,  # what an action may set, whatever the row
    high=float,
    window_low=float,
    window_high=float,
    range_low=float,  # where a value that changes must end
    range_high=float,
    choices=int,  # for a category: where its flags start in `ActionTables.choices`
    levels=int,
    first_knot=int,
    end_knot=int,
    unordered=bool,
    reaches_own_value=bool,  # `low` and `high` widen to take in the row's value
    actionable=bool,
    fillable=bool,
    holds_code=bool,  # the row's own value is a special code
    immutable=bool,
    increasing=bool,
    decreasing=bool,
    ruled=bool,
    moves_in_steps=bool,  # only shifts move it
    mechanism=int,
)


class ActionTables(NamedTuple):
    variables: np.ndarray  # one for each feature
    choices: np.ndarray
    knots: np.ndarray  # (knots, 2): the values and shares of each `Feature.knots`
    # (limits, features + 1): flags for the features whose actions are counted, and then the most allowed.
    limits: np.ndarray
    max_changes: int
    must_act: bool


class Problem(NamedTuple):
    forest: Forest
    goal: Goal
    rules: RuleTables
    actions: ActionTables


# ---- The search ----

# One feature's options in a box: to stay where its effects leave it, or an action from `low` to `high`.
DOMAIN = record(
    may_stay=bool,
    flat=bool,  # every action has one price: the feature has no order, or its value is missing
    low=float,
    high=float,
    settled_low=float,  # where effects may leave it, anywhere in the box
    settled_high=float,
    stay_low=float,  # where it may end without an action
    stay_high=float,
    priced_low=float,  # `low` and `high` as of this version, which boxes with more slack share
    priced_high=float,
    floor=float,  # the least price of any option
    # The box's cheapest point takes each feature's cheapest option.
    settled=float,
    above=float,  # the nearest steps on either side of where an action starts
    below=float,
    acts=bool,
    is_relaxed=bool,  # it has a multiplier or a rebate
    point=float,
    version=int,  # changes whenever the prices of conditions may; 0 until it is revised
)
# What it takes to meet one condition in a domain. The reduced cost is the price above the floor.
PRICE = record(
    version=int,
    reduced_cost=float,
    action=float,  # that meets it most cheaply; NaN for staying
    direction=np.int32,  # 2 * feature, plus 1 for downward; NONE if the point meets the condition
    adds_action=bool,
    feature=np.int32,
)
# A leaf within the cutoff, and its part of `Workspace.leaf_conditions`. Bit f % 64 marks one on feature f.
LEAF = record(value=float, features=np.uint64, node=np.int32, term=np.int32, first=np.int32, end=np.int32)
# A leaf that a box can still reach, and the dearest of its conditions that the point does not meet.
LIVE_LEAF = record(
    reduced_cost=float,
    dearest_cost=float,
    leaf=np.int32,
    dearest=np.int32,
    direction=np.int32,
    added_actions=np.int32,
)
ITEM = record(live=int, gain=float, sum=int)  # a live leaf that counts in the knapsack bound
PATH = record(node=int, reduced_cost=float, added_actions=int)
DIRECTION = record(tree=int, bucket=int, used=bool)  # the cheapest bucket that the latest tree has filled
SUM_BOUND = record(
    constant=float,  # with each tree's least value within the cutoff
    at_point=float,
    upper=float,
    direction=int,  # the most promising move; NONE if nothing can raise the sum
    bucket=int,
)
FALSE, UNDECIDED, TRUE = range(3)
INTERVAL = record(low=float, high=float, may_be_missing=bool)  # low > high where it is surely missing

# Named after what the first child does. The last two split the final values, with or without an action.
STAY_OR_ACT, ACT_OR_STAY, AT_OR_ABOVE, AT_OR_BELOW, ENDS_ABOVE, ENDS_BELOW = range(6)
BOX = record(
    first_live=int,
    end_live=int,
    bound=float,  # no point of the box has a lower rank
    spare_actions=int,
    charges_at_point=float,
    feasible=bool,  # the point is admissible
    culprit=int,  # a row of `RuleTables.support` that keeps the point from being the box's best; else NONE
    children=int,  # opened so far; NONE until the box is examined
    branch=int,
    feature=int,
    value=float,
)
KEY = record(rank=float, tie=float, preference=float)
STATE = record(
    depth=int,
    cutoff=float,  # this pass looks at ranks below it
    most=float,  # and no pass at any beyond this
    lower_bound=float,  # no answer has a lower rank, unless it is the incumbent
    root_bound=float,  # the cutoff rises from about here
    ceiling=float,  # to about here, and is then dropped
    listed_cutoff=float,  # the leaves are listed for ranks below it
    listed_leaves=int,  # NONE before the first list
    root_margin=float,
    deepens=bool,  # after a pass without an answer, the cutoff rises
    first_only=bool,  # any answer will do
    incumbent=KEY,
    candidate=KEY,
    doubted=np.int64,  # the hash of the leaves about which the model must be asked
    verdicts=int,
    improvements=int,  # in this pass
    boxes=int,  # in this pass
    last_boxes=int,  # in the pass before
    growth=float,  # of the slack, from the pass before
    work=int,
    stamp=int,  # counts on, to tell each version of a domain, each leaf and each tree from every other
    items=int,
    conditions=int,
)
VERDICT = record(leaves=np.int64, accepted=bool)


class Workspace(NamedTuple):
    state: np.ndarray  # a single record
    row: np.ndarray
    required: np.ndarray  # for each feature, a value that an action must reach; else NaN
    incumbent: np.ndarray  # its actions, with NaN for none
    doubted: np.ndarray  # the state about which the model must be asked
    verdicts: np.ndarray
    # The path from the root to the box in hand.
    boxes: np.ndarray
    domains: np.ndarray  # (depth, features)
    live: np.ndarray
    # The leaves of this pass.
    prices: np.ndarray  # one for each condition
    contested: np.ndarray  # for each node, whether its sibling can be reached too
    leaves: np.ndarray
    leaf_conditions: np.ndarray
    path: np.ndarray
    listed_for: np.ndarray  # for each feature, the stamp of the last leaf that listed a condition on it
    # The knapsack bound.
    bounds: np.ndarray  # one for each score sum
    items: np.ndarray
    directions: np.ndarray
    gains: np.ndarray  # (directions, BUCKETS + 1): what each bucket adds. The last is for free leaves
    knapsack: np.ndarray  # (2, BUCKETS)
    # The rules.
    intervals: np.ndarray  # one for each feature
    truth: np.ndarray  # one for each formula
    box_truth: np.ndarray  # the same over the whole box, once `truth` holds the point's
    results: np.ndarray  # one for each operation
    box_charges: np.ndarray  # for each check, the least that it adds over the box
    shift_dropped: np.ndarray
    baselines: np.ndarray  # one for each effect: see `causal.effects.baseline`
    # The relaxation of the box in hand.
    derivatives: np.ndarray  # (factors, 2): the least and the greatest
    slopes: np.ndarray  # one for each link
    tangents: np.ndarray  # one for each mechanism
    edges: np.ndarray
    duals: np.ndarray  # one for each direction
