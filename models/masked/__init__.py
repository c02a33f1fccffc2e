"""ARTNet and its baselines: models that fill in a narration's masked verb and noun."""

from typing import TYPE_CHECKING

from leaveout._imports import export_lazily

if TYPE_CHECKING:
    from leaveout.models.masked.affordance import validity as validity
    from leaveout.models.masked.fitting import train as train
    from leaveout.models.masked.pictures import figures as figures
    from leaveout.models.masked.prediction import predict as predict
    from leaveout.models.masked.scoring import evaluate as evaluate

export_lazily(__name__)
