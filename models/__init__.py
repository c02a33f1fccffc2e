"""Models of composition: train them, evaluate them, or score one's own."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from models.api import evaluate, select, train, train_seeds
    from models.run import Run
    from models.selection.metrics import score

__all__ = ["Run", "evaluate", "score", "select", "train", "train_seeds"]

_HOMES = {"Run": "models.run", "score": "models.selection.metrics"}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `models --help` does not wait for torch."""
    if name not in __all__:
        raise AttributeError(f"module 'models' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES.get(name, "models.api")), name)
