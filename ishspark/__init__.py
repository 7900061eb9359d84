"""Item similarity, leak detection, item-pool audits and short-answer scoring on Apache Spark."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ishspark import kernel_cache
from ishspark.errors import InputError, ResultWarning
from ishspark.version import __version__

if TYPE_CHECKING:
    from ishspark.api.calls import Result
    from ishspark.api.enemies import find_enemies
    from ishspark.api.leaks import find_leaks
    from ishspark.api.pools import audit_items, generate_items, select_items
    from ishspark.api.scoring import Scorer, evaluate_scores, score_responses, train_scorer
    from ishspark.api.similarity import (
        build_space,
        find_pairs,
        read_items,
        score_pairs,
        similar_pairs,
    )
    from ishspark.api.workspace import Workspace
    from ishspark.similarity.space.saved import load_space, save_space
    from ishspark.similarity.space.settings import SpaceSettings
    from ishspark.similarity.space.space import Space

__all__ = [
    "InputError",
    "Result",
    "ResultWarning",
    "Scorer",
    "Space",
    "SpaceSettings",
    "Workspace",
    "__version__",
    "audit_items",
    "build_space",
    "evaluate_scores",
    "find_enemies",
    "find_leaks",
    "find_pairs",
    "generate_items",
    "load_space",
    "read_items",
    "save_space",
    "score_pairs",
    "score_responses",
    "select_items",
    "similar_pairs",
    "train_scorer",
]

kernel_cache.ensure_writable()

# Imported on first use: the command line and every Python worker pass through this file.
_HOMES = {
    "api.enemies": ["find_enemies"],
    "api.calls": ["Result"],
    "api.leaks": ["find_leaks"],
    "api.pools": ["audit_items", "generate_items", "select_items"],
    "api.scoring": ["Scorer", "evaluate_scores", "score_responses", "train_scorer"],
    "api.similarity": ["build_space", "find_pairs", "read_items", "score_pairs", "similar_pairs"],
    "api.workspace": ["Workspace"],
    "similarity.space.saved": ["load_space", "save_space"],
    "similarity.space.settings": ["SpaceSettings"],
    "similarity.space.space": ["Space"],
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
