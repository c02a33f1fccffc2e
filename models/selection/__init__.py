"""Object selection: IDE, `ide-joint`, Toy-CLIP and a zero-shot baseline, and how they are scored."""

from leaveout.models.selection.plots import figures
from leaveout.models.selection.runs import evaluate, select, train

__all__ = ["evaluate", "figures", "select", "train"]
