"""Generate data sets with leave-out splits, and read them. The names below are the public interface."""

from typing import TYPE_CHECKING

from leaveout._imports import alias_package, export_lazily

if TYPE_CHECKING:
    from leaveout.datagen.errors import LeaveoutError as LeaveoutError
    from leaveout.datagen.export import export_dataset as export_dataset
    from leaveout.datagen.generating import generate as generate
    from leaveout.datagen.initializing import init_pipelines as init_pipelines
    from leaveout.datagen.preview import write_preview as write_preview
    from leaveout.datagen.source import Count as Count
    from leaveout.datagen.source import Loss as Loss
    from leaveout.datagen.source import LostRows as LostRows
    from leaveout.datagen.source import Option as Option
    from leaveout.datagen.source import Plan as Plan
    from leaveout.datagen.source import Provenance as Provenance
    from leaveout.datagen.source import Source as Source
    from leaveout.datagen.source import Unit as Unit
    from leaveout.datagen.sources.actions import Actions as Actions
    from leaveout.datagen.sources.babyai import BabyAI as BabyAI
    from leaveout.datagen.sources.blender import Blender as Blender
    from leaveout.datagen.sources.czsl import CZSL as CZSL
    from leaveout.datagen.sources.epic import Epic as Epic
    from leaveout.datagen.sources.epic.download import download_epic as download_epic
    from leaveout.datagen.sources.images import Images as Images
    from leaveout.datagen.sources.table import Table as Table
    from leaveout.datagen.sources.thor import Thor as Thor
    from leaveout.datagen.sources.toy import Toy as Toy
    from leaveout.datagen.splits.auditing import audit as audit
    from leaveout.datagen.splits.lists import read_split_list as read_split_list
    from leaveout.datagen.splits.lists import write_split_list as write_split_list
    from leaveout.datagen.splits.making import make_split as make_split
    from leaveout.datagen.store.dataset import Dataset as Dataset
    from leaveout.datagen.store.photos import Photo as Photo
    from leaveout.datagen.store.recipe import Recipe as Recipe
    from leaveout.datagen.store.split import Split as Split
    from leaveout.datagen.verifying import verify as verify

if __name__ == "datagen":  # imported by its top-level name
    alias_package(__name__)
else:
    export_lazily(__name__)
