"""One decision tree for all prompts, grown on entropy and pruned as C4.5 prunes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv

from ishspark.scoring.lexical.texts import Floats
from ishspark.scoring.responses.labels import Scale
from ishspark.scoring.scorers.evidence import Evidence, Examples

PRUNING_CONFIDENCE = 0.25
SMALLEST_LEAF = 2
LEAF_SHARE = 0.005
LEAF = -1


@dataclass(frozen=True)
class Tree:
    """A response goes left at a node if its feature is at most the node's threshold."""

    left: NDArray[np.int64]
    right: NDArray[np.int64]
    feature: NDArray[np.int64]
    threshold: Floats
    counts: Floats
    """Nodes by `labels`: the training responses that reached each node."""
    labels: NDArray[np.str_]

    @classmethod
    def fit(cls, prompts: Sequence[Examples], seed: int, for_unseen: bool = True) -> "Tree":
        from sklearn.tree import DecisionTreeClassifier

        features = np.concatenate([prompt.evidence.general for prompt in prompts])
        labels = np.concatenate([np.array(p.scale.labels)[p.codes] for p in prompts])
        leaf = max(SMALLEST_LEAF, round(LEAF_SHARE * len(labels)))
        grower = DecisionTreeClassifier(
            criterion="entropy", min_samples_leaf=leaf, random_state=seed
        )
        nodes = grower.fit(features, labels).tree_
        counts = (nodes.value[:, 0] * nodes.n_node_samples[:, None]).round()
        left = prune(nodes.children_left, nodes.children_right, counts)
        return cls(
            left, nodes.children_right, nodes.feature, nodes.threshold, counts, grower.classes_
        )

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "Tree":
        tree = cls(**arrays)
        inner = np.flatnonzero(tree.left != LEAF)
        if (np.minimum(tree.left, tree.right)[inner] <= inner).any():
            raise ValueError("the tree has a loop")
        return tree

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return vars(self)

    def probabilities(self, scale: Scale, evidence: Evidence, seen: bool) -> Floats:
        """Responses by labels: the shares in each response's leaf, with half a response added."""
        nodes = np.zeros(len(evidence), np.int64)
        while len(rows := np.flatnonzero(self.left[nodes] != LEAF)):
            at = nodes[rows]
            is_low = evidence.general[rows, self.feature[at]] <= self.threshold[at]
            nodes[rows] = np.where(is_low, self.left[at], self.right[at])
        counts = self.counts[nodes] @ (self.labels[:, None] == np.array(scale.labels)) + 0.5
        return counts / counts.sum(axis=1, keepdims=True)


def prune(left: NDArray[np.int64], right: NDArray[np.int64], counts: Floats) -> NDArray[np.int64]:
    """Make a leaf of each node whose pessimistic count of errors is no more than its subtree's."""
    sizes, right_ones = counts.sum(axis=1), counts.max(axis=1)
    errors = sizes * betaincinv(sizes - right_ones + 1, right_ones, 1 - PRUNING_CONFIDENCE)
    left = left.copy()
    for node in np.flatnonzero(left != LEAF)[::-1]:  # children come after their parent
        below = errors[left[node]] + errors[right[node]]
        if errors[node] <= below:
            left[node] = LEAF
        errors[node] = min(errors[node], below)
    return left
