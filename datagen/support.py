"""What datagen offers to `models` beside its public names. `models` imports no other module of datagen."""

from typing import TYPE_CHECKING

from leaveout._imports import export_lazily

if TYPE_CHECKING:
    from leaveout.datagen.charsets import EncodingOption as EncodingOption
    from leaveout.datagen.errors import LeaveoutError as LeaveoutError
    from leaveout.datagen.errors import check_range as check_range
    from leaveout.datagen.errors import require as require
    from leaveout.datagen.figures import figure_bytes as figure_bytes
    from leaveout.datagen.markdown import escape_markdown as escape_markdown
    from leaveout.datagen.pictures import load_image as load_image
    from leaveout.datagen.preview import preview_figure as preview_figure
    from leaveout.datagen.sheets import column_key as column_key
    from leaveout.datagen.sheets import read_sheet as read_sheet
    from leaveout.datagen.sheets import write_csv as write_csv
    from leaveout.datagen.splits.leaks import part_counts as part_counts
    from leaveout.datagen.splits.phrases import ARTICLES as ARTICLES
    from leaveout.datagen.splits.phrases import quoted as quoted
    from leaveout.datagen.splits.phrases import typed_words as typed_words
    from leaveout.datagen.store.files import sha256_file as sha256_file
    from leaveout.datagen.store.files import write_atomic as write_atomic
    from leaveout.datagen.store.files import write_lock as write_lock
    from leaveout.datagen.store.manifest import check_format as check_format
    from leaveout.datagen.store.recipe import PARTS as PARTS
    from leaveout.datagen.store.split import LABEL_NAMES as LABEL_NAMES
    from leaveout.datagen.store.split import TEST_NOVEL as TEST_NOVEL
    from leaveout.datagen.store.split import TEST_SEEN as TEST_SEEN
    from leaveout.datagen.store.split import TRAIN as TRAIN
    from leaveout.datagen.store.split import VAL as VAL
    from leaveout.datagen.store.split import VAL_NOVEL as VAL_NOVEL
    from leaveout.datagen.store.split import chunks as chunks
    from leaveout.datagen.structures.parsing import parse_description as parse_description
    from leaveout.datagen.structures.parsing import structure_or_phrase as structure_or_phrase
    from leaveout.datagen.structures.parsing import structures_of as structures_of
    from leaveout.datagen.structures.scenes import knows_scenes as knows_scenes
    from leaveout.datagen.structures.scenes import true_scenes as true_scenes
    from leaveout.datagen.structures.structure import Phrase as Phrase
    from leaveout.datagen.structures.structure import Structure as Structure
    from leaveout.datagen.terminal import note as note
    from leaveout.datagen.terminal import progress as progress
    from leaveout.datagen.terminal import run_command as run_command
    from leaveout.datagen.video.boxes import MOST_REGIONS as MOST_REGIONS
    from leaveout.datagen.video.boxes import grid_boxes as grid_boxes
    from leaveout.datagen.video.reducing import LabelReducer as LabelReducer
    from leaveout.datagen.video.regions import SIDE as SIDE
    from leaveout.datagen.video.regions import cut_regions as cut_regions
    from leaveout.datagen.video.words import tokenize as tokenize

export_lazily(__name__)
