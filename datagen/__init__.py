"""Generate data sets with leave-out splits, and read them.

The names in `__all__` are the public interface. Each is imported when first used, so the command starts fast.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from datagen.errors import LeaveoutError
    from datagen.export import export_dataset
    from datagen.generating import generate
    from datagen.preview import write_preview
    from datagen.source import Count, Loss, Plan, Provenance, Source, Unit
    from datagen.sources.babyai import BabyAI
    from datagen.sources.blender import Blender
    from datagen.sources.epic import Epic
    from datagen.sources.epic.download import download_epic
    from datagen.sources.images import Images
    from datagen.sources.table import Table
    from datagen.sources.thor import Thor
    from datagen.sources.toy import Toy
    from datagen.splits.auditing import audit
    from datagen.splits.lists import read_split_list, write_split_list
    from datagen.splits.making import make_split
    from datagen.splits.recipe import Recipe
    from datagen.splits.split import Split
    from datagen.store.dataset import Dataset
    from datagen.verifying import verify

_HOMES = {
    "errors": "LeaveoutError",
    "export": "export_dataset",
    "generating": "generate",
    "preview": "write_preview",
    "source": "Count Loss Plan Provenance Source Unit",
    "sources.babyai": "BabyAI",
    "sources.blender": "Blender",
    "sources.epic": "Epic",
    "sources.epic.download": "download_epic",
    "sources.images": "Images",
    "sources.table": "Table",
    "sources.thor": "Thor",
    "sources.toy": "Toy",
    "splits.auditing": "audit",
    "splits.lists": "read_split_list write_split_list",
    "splits.making": "make_split",
    "splits.recipe": "Recipe",
    "splits.split": "Split",
    "store.dataset": "Dataset",
    "verifying": "verify",
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names.split()}
__all__ = sorted(_HOME_OF)


def __getattr__(name: str) -> Any:
    if name not in _HOME_OF:
        raise AttributeError(f"module 'datagen' has no attribute {name!r}")
    return getattr(import_module(f"datagen.{_HOME_OF[name]}"), name)
