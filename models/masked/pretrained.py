"""Language pretraining: a published BERT's weights, carried over to our whole-word vocabulary."""

import json
from dataclasses import replace

import torch

from leaveout.datagen.support import LeaveoutError, require
from leaveout.models.backbones.hub import pretrained_file, pretrained_tensors
from leaveout.models.masked.backbone import POSITIONS
from leaveout.models.masked.config import MaskedConfig
from leaveout.models.masked.network import Network
from leaveout.models.masked.vocabulary import Vocabulary

_LAYER = {
    "attended": "attention.output.dense",
    "attention_norm": "attention.output.LayerNorm",
    "expand": "intermediate.dense",
    "contract": "output.dense",
    "output_norm": "output.LayerNorm",
}
_HEAD = {"head.0": "cls.predictions.transform.dense", "head.2": "cls.predictions.transform.LayerNorm"}


def with_pretrained_sizes(config: MaskedConfig, name: str) -> MaskedConfig:
    """The config with the layers, width and heads of the BERT `name`."""
    pretrained_file(name, "vocab.txt")  # a download that fails must do so before the run begins
    pretrained_file(name)
    try:
        theirs = json.loads(pretrained_file(name, "config.json").read_bytes())
        layers, width, heads = (
            theirs[key] for key in ("num_hidden_layers", "hidden_size", "num_attention_heads")
        )
        if theirs["intermediate_size"] == 4 * width and theirs.get("model_type", "bert") == "bert":
            return replace(config, pretrained=name, layers=layers, width=width, heads=heads)
    except (ValueError, KeyError, TypeError) as error:
        raise _not_bert(name) from error
    raise _not_bert(name)


@torch.no_grad()
def load_bert(net: Network, vocabulary: Vocabulary, name: str) -> None:
    """Start from a BERT's layers and masked-word head. A word starts as the mean of its word pieces."""
    theirs = {
        key.removeprefix("bert.").replace(".gamma", ".weight").replace(".beta", ".bias"): tensor.float()
        for key, tensor in pretrained_tensors(name).items()
    }
    tokenizer = require("tokenizers", "hub").BertWordPieceTokenizer(str(pretrained_file(name, "vocab.txt")))
    pieces = [tokenizer.encode(word, add_special_tokens=False).ids or [0] for word in vocabulary.words]

    def by_word(key: str) -> torch.Tensor:
        return torch.stack([theirs[key][numbers].mean(0) for numbers in pieces])

    try:
        positions = theirs["embeddings.position_embeddings.weight"][:POSITIONS]
        ours = {
            "backbone.words.weight": by_word("embeddings.word_embeddings.weight"),
            "backbone.positions.weight": positions + theirs["embeddings.token_type_embeddings.weight"][0],
        }
        names = {"backbone.word_norm": "embeddings.LayerNorm"}
        if "cls.predictions.bias" in theirs:  # sentence encoders come without the head
            ours["word_bias"] = by_word("cls.predictions.bias")
            names |= _HEAD
        for index in range(net.config.layers):
            layer, source = f"backbone.layers.{index}", f"encoder.layer.{index}"
            names |= {f"{layer}.{part}": f"{source}.{other}" for part, other in _LAYER.items()}
            for kind in ("weight", "bias"):
                parts = [
                    theirs[f"{source}.attention.self.{part}.{kind}"] for part in ("query", "key", "value")
                ]
                ours[f"{layer}.qkv.{kind}"] = torch.cat(parts)
        for kind in ("weight", "bias"):
            ours |= {f"{part}.{kind}": theirs[f"{other}.{kind}"] for part, other in names.items()}
        net.load_state_dict(net.state_dict() | ours)
    except (KeyError, IndexError, RuntimeError) as error:
        raise _not_bert(name) from error


def _not_bert(name: str) -> LeaveoutError:
    return LeaveoutError(
        f'"{name}" does not have the architecture of BERT.\n'
        "Use a model such as google-bert/bert-base-uncased or google/bert_uncased_L-2_H-128_A-2."
    )
