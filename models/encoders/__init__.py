"""From pixels to features: saliency, the paper's VAE, and the encoder of `ide-joint`."""

from leaveout.models.encoders.cutout import cut_out
from leaveout.models.encoders.encoder import Encoder
from leaveout.models.encoders.obtain import load_encoder, obtain_encoder
from leaveout.models.encoders.paper import evaluate, train
from leaveout.models.encoders.plots import figures

__all__ = ["Encoder", "cut_out", "evaluate", "figures", "load_encoder", "obtain_encoder", "train"]
