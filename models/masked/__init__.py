"""ARTNet and its baselines: models that fill in a narration's masked verb and noun."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from models.masked.affordance import validity
    from models.masked.fitting import train
    from models.masked.pictures import figures
    from models.masked.prediction import predict
    from models.masked.scoring import evaluate

__all__ = ["evaluate", "figures", "predict", "train", "validity"]

_HOMES = dict(zip(__all__, ["scoring", "pictures", "prediction", "fitting", "affordance"], strict=True))


def __getattr__(name: str) -> Any:
    """Import on first use, so that `models --help` does not wait for torch."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
