"""Data, leave-out splits and models for the study of compositional generalization.

This package has every public name of `leaveout.datagen` and `leaveout.models`. In a checkout those two
are links to the top-level folders that hold their code.
"""

from typing import TYPE_CHECKING

from leaveout._imports import export_lazily

if TYPE_CHECKING:
    from leaveout.datagen import *  # noqa: F403
    from leaveout.models import *  # noqa: F403

export_lazily(__name__)
