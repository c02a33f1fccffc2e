"""Models of composition: train them, evaluate them, or score one's own."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from models.api import evaluate, select, train, train_seeds
    from models.masked import predict, validity
    from models.report.page import write_report
    from models.run import Run
    from models.selection.metrics import score

__all__ = [
    "Run",
    "evaluate",
    "predict",
    "score",
    "select",
    "train",
    "train_seeds",
    "validity",
    "write_report",
]

_HOMES = {
    "Run": "models.run",
    "predict": "models.masked",
    "score": "models.selection.metrics",
    "validity": "models.masked",
    "write_report": "models.report.page",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `models --help` does not wait for torch."""
    if name not in __all__:
        raise AttributeError(f"module 'models' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES.get(name, "models.api")), name)
