"""The former name of `models.encoders`, which users' programs still import."""

from leaveout.models.encoders import Encoder, cut_out, load_encoder

__all__ = ["Encoder", "cut_out", "load_encoder"]
