"""Train models of composition, evaluate them, or score your own. The names below are public."""

from typing import TYPE_CHECKING

from leaveout._imports import alias_package, export_lazily

if TYPE_CHECKING:
    from leaveout.models.api import evaluate as evaluate
    from leaveout.models.api import select as select
    from leaveout.models.api import train as train
    from leaveout.models.api import train_seeds as train_seeds
    from leaveout.models.catalogue import register_model as register_model
    from leaveout.models.masked import predict as predict
    from leaveout.models.masked import validity as validity
    from leaveout.models.report.page import write_report as write_report
    from leaveout.models.runs.run import Run as Run
    from leaveout.models.selection.metrics import score as score

if __name__ == "models":  # imported by its top-level name
    alias_package(__name__)
else:
    export_lazily(__name__)
