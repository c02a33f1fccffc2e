"""What is trained on a data set's own images: saliency, the IDE paper's VAE, and word probes."""

from typing import TYPE_CHECKING

from leaveout._imports import export_lazily

if TYPE_CHECKING:
    from leaveout.models.encoders.cues import measure_cues as measure_cues
    from leaveout.models.encoders.cutout import cut_out as cut_out
    from leaveout.models.encoders.cutout_cache import check_images as check_images
    from leaveout.models.encoders.encoder import Encoder as Encoder
    from leaveout.models.encoders.obtain import identify_encoder as identify_encoder
    from leaveout.models.encoders.obtain import load_encoder as load_encoder
    from leaveout.models.encoders.obtain import obtain_encoder as obtain_encoder
    from leaveout.models.encoders.plots import figures as figures
    from leaveout.models.encoders.segmenting import find_several as find_several
    from leaveout.models.encoders.task import evaluate as evaluate
    from leaveout.models.encoders.task import train as train

export_lazily(__name__)
