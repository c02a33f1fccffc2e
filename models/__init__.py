"""Train models of composition, evaluate them, or score your own. The names below are public."""

from typing import TYPE_CHECKING

from leaveout._imports import alias_package, export_lazily

if TYPE_CHECKING:
    from leaveout.models.api import evaluate as evaluate
    from leaveout.models.api import select as select
    from leaveout.models.api import taken_objects as taken_objects
    from leaveout.models.api import train as train
    from leaveout.models.api import train_seeds as train_seeds
    from leaveout.models.captions.scoring import score_captions as score_captions
    from leaveout.models.catalogue import register_model as register_model
    from leaveout.models.cli import models_command as models_command
    from leaveout.models.encoders import cut_out as cut_out
    from leaveout.models.encoders import load_encoder as load_encoder
    from leaveout.models.masked import predict as predict
    from leaveout.models.masked import validity as validity
    from leaveout.models.report.comparison import compare as compare
    from leaveout.models.report.writing import write_report as write_report
    from leaveout.models.runs.run import Run as Run
    from leaveout.models.selection.examples import Examples as Examples
    from leaveout.models.selection.feature_model import FeatureModel as FeatureModel
    from leaveout.models.selection.metrics import score as score

if __name__ == "models":  # imported by its top-level name
    alias_package(__name__)
else:
    export_lazily(__name__)
