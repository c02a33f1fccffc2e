"""BERT, multimodal BERT and ARTNet: one network, which gains regions and then analogies."""

from dataclasses import dataclass, field, replace

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, linear, normalize

from leaveout.models.masked.backbone import Backbone, layer_norm
from leaveout.models.masked.config import MaskedConfig
from leaveout.models.masked.memory import retrieve
from leaveout.models.masked.reasoning import Pairs, Reasoning
from leaveout.models.masked.resnet import FEATURES, ResNet
from leaveout.models.masked.samples import Samples
from leaveout.models.masked.vocabulary import PAD, SPECIAL

WITH_IMAGES = ("mm-bert", "artnet")


@dataclass(frozen=True)
class Analogy:
    """What ARTNet drew on."""

    references: Tensor  # (queries, K): places in the pool, best first
    scores: Tensor  # (queries, K): eq. 1; -inf where the pool had no more rows of other actions
    encoded: Tensor  # the places in the pool that `Pairs.reference` counts through
    attention: dict[str, tuple[Pairs, Tensor]] = field(default_factory=dict)


@dataclass(frozen=True)
class Output:
    """The network's answer to a batch."""

    logits: Tensor  # (masked words, vocabulary), row by row and left to right
    region_states: Tensor  # (queries, regions, width)
    features: Tensor  # (queries, regions, 512): φ_v
    analogy: Analogy | None


class Network(nn.Module):
    """`model` is "bert", "mm-bert" or "artnet". It holds a `resnet` only if that is trained too."""

    def __init__(self, model: str, config: MaskedConfig, vocabulary_size: int, resnet: ResNet | None = None):
        super().__init__()
        width, self.config = config.width, config
        self.images, self.analogical = model in WITH_IMAGES, model == "artnet"
        self.backbone = Backbone(config, vocabulary_size, self.images)
        self.head = nn.Sequential(nn.Linear(width, width), nn.GELU(), layer_norm(width))  # eq. 6 and 7
        self.word_bias = nn.Parameter(torch.zeros(vocabulary_size))
        if self.images:
            self.resnet = resnet
            self.reconstruct = nn.Linear(width, FEATURES)
            self.centre, self.spread = nn.Buffer(torch.zeros(FEATURES)), nn.Buffer(torch.ones(FEATURES))
        if self.analogical:
            self.reasoning = Reasoning(config) if config.arn else None
            self.condition = _conditioning(width) if config.cce else None

    def calibrate(self, features: Tensor) -> None:
        """Set the standardisation of ResNet features from some of the training regions."""
        spread = features.float().std(0, correction=0)
        self.centre.copy_(features.float().mean(0))
        self.spread.copy_(spread + spread.mean() + 1e-6)  # rare features must not be blown up

    def see(self, samples: Samples) -> Samples:
        """The samples with standardised features as their regions."""
        if not self.images:
            return samples
        found = samples.regions[samples.present]
        features = self.centre.new_zeros(*samples.present.shape, FEATURES)
        features[samples.present] = (
            (self.resnet(found) if self.resnet else found) - self.centre
        ) / self.spread
        return replace(samples, regions=features)

    def forward(self, queries: Samples, pool: Samples | None = None) -> Output:
        queries = self.see(queries)
        words, regions = self.backbone(queries)
        rows, places = queries.masked_words.nonzero(as_tuple=True)
        masked, analogy = words[rows, places], None
        if self.analogical:
            assert pool is not None
            context, analogy = self.reason(queries, words, self.see(pool))
            masked = self.compose(masked, context.index_select(0, rows))
        logits = linear(self.head(masked), self.backbone.words.weight, self.word_bias).float()
        logits[:, : len(SPECIAL)] = -torch.inf
        return Output(logits, regions, queries.regions, analogy)

    def reason(self, queries: Samples, words: Tensor, pool: Samples) -> tuple[Tensor, Analogy]:
        """Retrieve references, encode each once, and reason from them to the context c."""
        places, scores = retrieve(queries, pool, self.config.references, self.config.amm)
        encoded, chosen = places.unique(return_inverse=True)
        chosen = chosen.masked_fill(scores.isinf(), -1)
        references = pool[encoded]
        word_states, region_states = self.backbone(references)
        if self.reasoning:
            tokens = {
                "words": (word_states, references.words != PAD),
                "regions": (region_states, references.present),
            }
            context, attention = self.reasoning(words, queries.masked_words, tokens, chosen)
            return context, Analogy(places, scores, encoded, attention)
        counts = (references.words != PAD).sum(1) + references.present.sum(1)
        means = (word_states.sum(1) + region_states.sum(1)) / counts[:, None]
        picks = (chosen[:, :, None] == torch.arange(len(encoded), device=chosen.device)).float().mean(1)
        return picks @ means, Analogy(places, scores, encoded)

    def compose(self, masked: Tensor, context: Tensor) -> Tensor:
        """The Conditioned Composition Engine's first step (eq. 5); `head` takes the other two."""
        return self.condition(torch.cat([masked, context], 1)) if self.condition else masked + context

    def loss(self, queries: Samples, truth: Tensor, negatives: Tensor, pool: Samples | None = None) -> Tensor:
        """Eq. 8, as a mean over rows. `truth` has the unmasked words, `negatives` each region's k ≠ i."""
        output = self(queries, pool)
        errors = cross_entropy(output.logits, truth[queries.masked_words], reduction="none")
        loss = _mean_over_rows(errors, queries.masked_words)
        if self.images and self.config.visual_weight:
            rows, places = queries.masked_regions.nonzero(as_tuple=True)
            features = output.features.detach()  # or a trained ResNet could move its own targets
            guess = self.reconstruct(output.region_states[rows, places]).float()
            own, other = features[rows, places], features[rows, negatives[rows, places]]
            errors = triplet(guess, own, other, self.config.margin)
            loss = loss + self.config.visual_weight * _mean_over_rows(errors, queries.masked_regions)
        return loss


@torch.no_grad()
def _conditioning(width: int) -> nn.Sequential:
    """The layers of eq. 5. No path leads around them, so they start near relu(m) - relu(-m), which is m."""
    first, second = nn.Linear(2 * width, 2 * width), nn.Linear(2 * width, width)
    signs = torch.cat([torch.eye(width), -torch.eye(width)])
    for layer in (first, second):
        layer.weight.normal_(std=0.02)
        layer.bias.zero_()
    first.weight[:, :width] += signs
    second.weight += signs.T
    return nn.Sequential(first, nn.ReLU(), second)


def triplet(guess: Tensor, own: Tensor, other: Tensor, margin: float) -> Tensor:
    """The visual term of eq. 8, between unit vectors."""
    guess, own, other = (normalize(vectors, dim=1) for vectors in (guess, own, other))
    return (margin + (guess - own).norm(dim=1) - (guess - other).norm(dim=1)).relu()


def _mean_over_rows(errors: Tensor, masked: Tensor) -> Tensor:
    """Each row weighs the same, so the loss of a batch is the mean of its processes' losses."""
    return (errors / masked.sum(1, keepdim=True).expand_as(masked)[masked]).sum() / len(masked)
