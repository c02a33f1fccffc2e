"""ARTNet and its baselines: models that fill in a narration's masked verb and noun."""

from typing import TYPE_CHECKING

from leaveout._imports import export_lazily

if TYPE_CHECKING:
    from leaveout.models.masked.affordance import validity as validity
    from leaveout.models.masked.evaluation import evaluate as evaluate
    from leaveout.models.masked.plots import figures as figures
    from leaveout.models.masked.prediction import predict as predict
    from leaveout.models.masked.training import train as train

export_lazily(__name__)
