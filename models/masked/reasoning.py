"""The Analogical Reasoning Networks (section 2.3): from a query's references to a context vector."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from leaveout.models.masked.config import MaskedConfig


@dataclass(frozen=True)
class Pairs:
    """The analogy pairs of one modality, for all references of a batch."""

    reference: Tensor  # (pairs,)
    first: Tensor  # (pairs,): places in that reference
    second: Tensor


def adjacent_pairs(present: Tensor) -> Pairs:
    """Each word with the next."""
    reference, first = present[:, 1:].nonzero(as_tuple=True)
    return Pairs(reference, first, first + 1)


def all_pairs(present: Tensor) -> Pairs:
    """Each region with each later one."""
    return Pairs(*(present[:, :, None] & present[:, None, :]).triu(1).nonzero(as_tuple=True))


class AnalogicalAttention(nn.Module):
    """Eq. 2. A pair is h_j = tanh(W [r_j; r_j+1]), and scores by its scaled dot product with the query."""

    def __init__(self, width: int, learned: bool) -> None:
        super().__init__()
        self.pair = nn.Linear(2 * width, width)
        self.ask = nn.Linear(width, width) if learned else None

    def forward(self, query: Tensor, states: Tensor, pairs: Pairs, chosen: Tensor) -> tuple[Tensor, Tensor]:
        """Return each reference's part of the sum (queries, K, width) and the weights α (queries, pairs).

        `chosen` (queries, K) indexes `states` (references, tokens, width), and is -1 for no reference.
        """
        tokens, start = states.flatten(0, 1), pairs.reference * states.shape[1]
        ends = [tokens.index_select(0, start + place) for place in (pairs.first, pairs.second)]
        values = self.pair(torch.cat(ends, 1)).tanh()  # (pairs, width)
        belongs = chosen[:, :, None] == pairs.reference  # (queries, K, pairs)
        allowed = belongs.any(1)
        scores = self.ask(query) @ values.T / values.shape[1] ** 0.5 if self.ask else allowed.float()
        weights = scores.float().masked_fill(~allowed, -1e30).softmax(1) * allowed  # all 0 with no pair
        return (weights[:, None] * belongs) @ values, weights


class NeuralAccumulator(nn.Module):
    """A NAC (Trask et al. 2018): a linear map whose weights are drawn towards -1, 0 and 1."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.sign = nn.Parameter(torch.randn(outputs, inputs) * 2 / inputs**0.5)  # keeps the input's scale
        self.gate = nn.Parameter(torch.zeros(outputs, inputs))

    def forward(self, x: Tensor) -> Tensor:
        return x @ (self.sign.tanh() * self.gate.sigmoid()).T


class Reasoning(nn.Module):
    """Eq. 2 to 4, for the modalities "regions" and "words"."""

    def __init__(self, config: MaskedConfig) -> None:
        super().__init__()
        width = config.width
        used = [name for name, on in (("regions", config.region_pairs), ("words", config.word_pairs)) if on]
        self.query = nn.LSTM(width, width, batch_first=True) if config.attention else None
        self.attend = nn.ModuleDict({name: AnalogicalAttention(width, config.attention) for name in used})
        self.transform = nn.ModuleDict({name: _transform(config) for name in used})
        sizes = [len(used) * width] + [width] * (config.nac_layers - 1)
        self.nac = nn.Sequential(*(NeuralAccumulator(size, width) for size in sizes)) if config.nac else None
        self.lstm = nn.LSTM(width, width, batch_first=True) if config.lstm else None

    def forward(
        self, words: Tensor, masked: Tensor, references: dict[str, tuple[Tensor, Tensor]], chosen: Tensor
    ) -> tuple[Tensor, dict[str, tuple[Pairs, Tensor]]]:
        """Return the context c (queries, width), and each modality's pairs with their weights.

        `words` are the queries' states; `references` has each modality's (states, present).
        """
        query = self.query_vector(words, masked) if self.query else None
        parts, attention = [], {}
        for name, attend in self.attend.items():
            states, present = references[name]
            pairs = adjacent_pairs(present) if name == "words" else all_pairs(present)
            aggregate, weights = attend(query, states, pairs, chosen)  # eq. 2
            parts.append(self.transform[name](aggregate))
            attention[name] = pairs, weights
        reasoned = self.nac(torch.cat(parts, 2)) if self.nac else torch.stack(parts).sum(0)  # eq. 3
        if not self.lstm:
            return reasoned.mean(1), attention
        return self.lstm(reasoned.flip(1).float())[0][:, -1], attention  # eq. 4; the best reference is last

    def query_vector(self, words: Tensor, masked: Tensor) -> Tensor:
        """q: an LSTM's last state over the masked words, in their order."""
        assert self.query
        counts = masked.sum(1)
        places = (~masked).byte().argsort(dim=1, stable=True)[:, : int(counts.max())]
        rows = torch.arange(len(words), device=words.device)
        sequence = nn.utils.rnn.pack_padded_sequence(
            words[rows[:, None], places].float(), counts.cpu(), batch_first=True, enforce_sorted=False
        )
        return self.query(sequence)[1][0][0]


def _transform(config: MaskedConfig) -> nn.Module:
    """g_v or g_l of eq. 3."""
    if not config.transforms:
        return nn.Identity()
    first, second = (nn.Linear(config.width, config.width) for _ in range(2))
    return nn.Sequential(first, nn.ReLU(), nn.Dropout(config.dropout), second)
