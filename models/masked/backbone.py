"""The multimodal encoder (section 2.1): BERT's layers over one stream of words and regions, as in UNITER."""

import torch
from torch import Tensor, nn
from torch.nn.functional import dropout, gelu, scaled_dot_product_attention

from leaveout.models.masked.config import MaskedConfig
from leaveout.models.masked.resnet import FEATURES
from leaveout.models.masked.samples import Samples
from leaveout.models.masked.vocabulary import END, PAD, START

POSITIONS = 64  # later words share the last position


def layer_norm(width: int) -> nn.LayerNorm:
    """A layer norm with BERT's epsilon."""
    return nn.LayerNorm(width, eps=1e-12)


class Layer(nn.Module):
    """One BERT layer over packed tokens: no work is spent on padding."""

    def __init__(self, config: MaskedConfig) -> None:
        super().__init__()
        width, self.heads, self.dropout = config.width, config.heads, config.dropout
        self.qkv, self.attended = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.expand, self.contract = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)
        self.attention_norm, self.output_norm = layer_norm(width), layer_norm(width)

    def forward(self, x: Tensor, buckets: list[tuple[int, int]]) -> Tensor:
        """`x` is (tokens, width), in `buckets` of (rows, tokens a row)."""
        rate = self.dropout if self.training else 0.0
        attended = []
        parts = self.qkv(x).split([rows * length for rows, length in buckets])
        for part, (rows, length) in zip(parts, buckets, strict=True):
            query, key, value = part.view(rows, length, 3, self.heads, -1).permute(2, 0, 3, 1, 4)
            heads = scaled_dot_product_attention(query, key, value, dropout_p=rate)
            attended.append(heads.transpose(1, 2).reshape(rows * length, -1))
        x = self.attention_norm(x + dropout(self.attended(torch.cat(attended)), rate))
        return self.output_norm(x + dropout(self.contract(gelu(self.expand(x))), rate))


class RegionEmbedding(nn.Module):
    """A region's features and its place in the frame. A masked region keeps only its place."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.look = nn.Sequential(nn.Linear(FEATURES, width), layer_norm(width))
        self.place = nn.Sequential(nn.Linear(7, width), layer_norm(width))
        self.norm = layer_norm(width)

    def forward(self, features: Tensor, boxes: Tensor, masked: Tensor) -> Tensor:
        size = boxes[:, 2:] - boxes[:, :2]
        place = self.place(torch.cat([boxes, size, size.prod(1, keepdim=True)], 1))
        return self.norm(self.look(features).masked_fill(masked[:, None], 0) + place)


class Backbone(nn.Module):
    """Gives each word and each region a state that has seen all the others of its row."""

    def __init__(self, config: MaskedConfig, vocabulary_size: int, images: bool) -> None:
        super().__init__()
        self.words = nn.Embedding(vocabulary_size, config.width)
        self.positions = nn.Embedding(POSITIONS, config.width)
        self.word_norm = layer_norm(config.width)
        self.regions = RegionEmbedding(config.width) if images else None
        self.layers = nn.ModuleList(Layer(config) for _ in range(config.layers))
        self.dropout = nn.Dropout(config.dropout)
        self.framed = config.pretrained is not None  # a pretrained BERT expects [CLS] and [SEP]
        for module in self.modules():
            if isinstance(module, nn.Linear | nn.Embedding):
                nn.init.normal_(module.weight, std=0.02)
            if isinstance(module, nn.Linear):
                nn.init.zeros_(module.bias)

    def forward(self, samples: Samples) -> tuple[Tensor, Tensor]:
        """The states of words (rows, words, width) and of regions (rows, regions, width); 0 at padding."""
        words = _frame(samples.words) if self.framed else samples.words
        word_rows, word_places = (words != PAD).nonzero(as_tuple=True)
        positions = self.positions(word_places.clamp(max=POSITIONS - 1))
        x = self.word_norm(self.words(words[word_rows, word_places]) + positions)
        region_rows, region_places = at = samples.present.nonzero(as_tuple=True)
        if self.regions:
            x = torch.cat(
                [x, self.regions(samples.regions[at], samples.boxes[at], samples.masked_regions[at])]
            )
        rows = torch.cat([word_rows, region_rows])
        places = torch.cat([word_places, words.shape[1] + region_places])

        # Rows of equal length lie side by side, so that attention needs neither padding nor a mask.
        lengths = rows.bincount()
        order = (lengths[rows] * len(samples) + rows).argsort(stable=True)
        sizes, counts = lengths.unique(return_counts=True)
        buckets = list(zip(counts.tolist(), sizes.tolist(), strict=True))
        x = self.dropout(x.index_select(0, order))
        for layer in self.layers:
            x = layer(x, buckets)

        states = x.new_zeros(len(samples), words.shape[1] + samples.present.shape[1], x.shape[1])
        states[rows[order], places[order]] = x
        word_states, region_states = states.split([words.shape[1], samples.present.shape[1]], 1)
        if self.framed:
            word_states = word_states[:, 1:-1] * (samples.words != PAD)[..., None]
        return word_states, region_states


def _frame(words: Tensor) -> Tensor:
    framed = nn.functional.pad(words, (1, 1), value=PAD)
    framed[:, 0] = START
    return framed.scatter(1, (framed != PAD).sum(1, keepdim=True), END)
