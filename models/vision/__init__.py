"""From pixels to features: saliency, the paper's VAE, and the encoder of `ide-joint`."""

from models.vision.cutout import cut_out
from models.vision.encoder import Encoder
from models.vision.obtain import load_encoder, obtain_encoder
from models.vision.paper import evaluate, train
from models.vision.plots import figures

__all__ = ["Encoder", "cut_out", "evaluate", "figures", "load_encoder", "obtain_encoder", "train"]
