"""Pretrained weights against the library that publishes them, and the cache of features."""

import json

import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import save_file
from torch.testing import assert_close

import models
from leaveout.datagen.errors import LeaveoutError
from leaveout.models.backbones import hub
from leaveout.models.masked.config import MaskedConfig
from leaveout.models.masked.network import Network
from leaveout.models.masked.pretrained import load_bert, with_pretrained_sizes
from leaveout.models.masked.regions import Features, NoRegions, Pixels
from leaveout.models.masked.resnet import ResNet
from leaveout.models.masked.samples import Samples
from leaveout.models.masked.vocabulary import MASK, PAD, SPECIAL, Vocabulary

PIECES = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "wash", "the", "cut", "apple", "on", "##ion"]
CPU = torch.device("cpu")


@pytest.fixture
def their_bert(tmp_path):
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
    bert = transformers.BertForMaskedLM(transformers.BertConfig(vocab_size=len(PIECES), **sizes)).eval()
    for parameter in bert.parameters():
        parameter.data += 0.3 * torch.randn_like(parameter)
    bert.save_pretrained(tmp_path / "bert")
    (tmp_path / "bert" / "vocab.txt").write_text("\n".join(PIECES))
    return bert


@pytest.fixture
def resnet(tiny):
    return ResNet.pretrained(tiny["resnet"])


@torch.no_grad()
def test_a_pretrained_bert_gives_the_logits_of_transformers(their_bert, tmp_path):
    name, vocabulary = str(tmp_path / "bert"), Vocabulary(["wash", "the", "cut", "apple", "onion"])
    net = Network("bert", with_pretrained_sizes(MaskedConfig(), name), len(vocabulary)).eval()
    load_bert(net, vocabulary, name)
    sentences = [["cut", "the", "[MASK]", "the"], ["[MASK]", "apple"]]
    words = torch.tensor([(vocabulary.encode(sentence) + [PAD] * 4)[:4] for sentence in sentences])
    regions, boxes, present = NoRegions().read(np.zeros(2))
    ours = net(Samples(words, words == MASK, regions, boxes, present, present, torch.arange(2))).logits

    for line, sentence in zip(ours, sentences, strict=True):
        numbers = torch.tensor([[PIECES.index(word) for word in ("[CLS]", *sentence, "[SEP]")]])
        theirs = dict(zip(PIECES, their_bert(numbers).logits[0, 1 + sentence.index("[MASK]")], strict=True))
        theirs["onion"] = (theirs["on"] + theirs["##ion"]) / 2
        expected = torch.stack([theirs[word] for word in vocabulary.words[len(SPECIAL) :]])
        assert_close(line[len(SPECIAL) :], expected, atol=1e-4, rtol=1e-4)


def test_a_language_pretrained_run_needs_the_bert_no_more(their_bert, kitchen, tiny, tmp_path):
    settings = tiny | {"pretrained": str(tmp_path / "bert"), "epochs": 1}
    run = models.train("mm-bert", kitchen, tmp_path / "run", device="cpu", settings=settings)
    (tmp_path / "bert").rename(tmp_path / "gone")
    assert (run.config["width"], run.config["layers"]) == (16, 2)
    assert models.evaluate(run) == run.metrics


@torch.no_grad()
def test_the_resnet_gives_the_features_of_transformers(their_resnet, resnet):
    images = torch.randint(256, (2, 112, 112, 3), dtype=torch.uint8)
    standard = (images / 255 - torch.tensor([0.485, 0.456, 0.406])) / torch.tensor([0.229, 0.224, 0.225])
    theirs = their_resnet(standard.permute(0, 3, 1, 2)).pooler_output.flatten(1)
    assert_close(resnet(images), theirs, atol=1e-3, rtol=1e-3)


def test_weights_that_cannot_be_had_stop_training_before_it_starts(
    kitchen, their_bert, tmp_path, monkeypatch
):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    for name in ("pickled", "damaged", "other"):
        (tmp_path / name).mkdir()
    (tmp_path / "pickled" / "pytorch_model.bin").write_bytes(b"never read")
    (tmp_path / "damaged" / "model.safetensors").write_bytes(b"cut short")
    save_file({"conv1.weight": torch.zeros(1, 1, 1, 1)}, tmp_path / "other" / "model.safetensors")
    (tmp_path / "bert" / "config.json").write_text(json.dumps({"n_layers": 6}))
    for model, setting, name, message in [
        ("mm-bert", "resnet", "not/cached", "cannot be had"),
        ("mm-bert", "resnet", tmp_path / "pickled", "has no model.safetensors"),
        ("mm-bert", "resnet", tmp_path / "damaged", "is damaged"),
        ("artnet", "resnet", tmp_path / "other", "not a ResNet-18"),
        ("bert", "pretrained", tmp_path / "bert", "architecture of BERT"),
    ]:
        with pytest.raises(LeaveoutError, match=message):
            models.train(model, kitchen, tmp_path / "run", settings={setting: str(name)})
    with pytest.raises(LeaveoutError, match="cannot be had"):
        hub.from_pretrained("AutoModel", str(tmp_path / "pickled"))
    assert not (tmp_path / "run").exists()


@torch.no_grad()
def test_cached_features_are_those_of_each_rows_own_pixels(kitchen, resnet):
    rows = np.array([44, 3, 20, 3])
    features, boxes, present = Features(kitchen, resnet, CPU).read(rows)
    pixels = Pixels(kitchen).read(rows)[0]
    assert present.sum(1).tolist() == [1, 2, 3, 2]
    assert_close(features[present].float(), resnet(pixels[present]), atol=1e-2, rtol=2e-3)
    assert_close(boxes[1, :2], torch.tensor([[0, 0, 1, 1], [10 / 160, 10 / 90, 60 / 160, 50 / 90]]))


def test_features_are_computed_once_and_again_only_for_damage_or_other_weights(
    kitchen, tmp_path, monkeypatch
):
    class Counting(torch.nn.Linear):
        images = 0

        def forward(self, images):
            Counting.images += len(images)
            return super().forward(images.float().mean((1, 2)))

    def computed(stand_in):
        Counting.images = 0
        return Features(kitchen, stand_in, CPU).features.tolist(), Counting.images

    monkeypatch.setenv("LEAVEOUT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("leaveout.models.masked.regions._CHUNK", 9)
    first, files = Counting(3, 512), sorted(kitchen.path.rglob("*"))
    features, images = computed(first)
    assert computed(first) == (features, 0)
    min((tmp_path / "cache").rglob("*.safetensors")).write_bytes(b"damaged")
    assert computed(first) == (features, 18)
    assert computed(Counting(3, 512))[1] == images == 96

    (tmp_path / "file").touch()
    monkeypatch.setenv("LEAVEOUT_CACHE", str(tmp_path / "file"))  # a place where no folder can be made
    assert computed(first) == (features, images)
    assert sorted(kitchen.path.rglob("*")) == files
