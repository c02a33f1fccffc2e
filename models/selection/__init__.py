"""Object selection: IDE, `ide-joint`, Toy-CLIP and a zero-shot baseline, and how they are scored."""

from models.selection.plots import figures
from models.selection.runs import evaluate, select, train

__all__ = ["evaluate", "figures", "select", "train"]
