import json
import string

import numpy as np
import pytest
import torch
from PIL import Image

import models
from leaveout.datagen import LeaveoutError
from leaveout.models.selection import zero_shot


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    """A tiny CLIP with random weights, saved as a user's folder would be."""
    import transformers

    folder = tmp_path_factory.mktemp("clip")
    letters = [letter + end for letter in string.ascii_lowercase + "." for end in ("", "</w>")]
    tokens = [*letters, "<|startoftext|>", "<|endoftext|>"]
    (folder / "vocab.json").write_text(json.dumps({token: number for number, token in enumerate(tokens)}))
    (folder / "merges.txt").write_text("#version: 0.2\n")
    size = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    ends = {"bos_token_id": len(tokens) - 2, "eos_token_id": len(tokens) - 1, "vocab_size": len(tokens)}
    config = transformers.CLIPConfig(
        text_config=size | ends, vision_config=size | {"image_size": 16, "patch_size": 8}, projection_dim=8
    )
    torch.manual_seed(0)
    net = transformers.CLIPModel(config).eval()
    net.save_pretrained(folder)
    pictures = {"image_processor_type": "CLIPImageProcessor", "size": 16, "crop_size": 16}
    (folder / "preprocessor_config.json").write_text(json.dumps(pictures))
    processor = transformers.AutoProcessor.from_pretrained(folder)

    @torch.no_grad()
    def cosines(images, texts):
        prompts, images = [f"a photo of a {text}." for text in texts], list(map(Image.fromarray, images))
        output = net(**processor(text=prompts, images=images, padding=True, return_tensors="pt"))
        return (output.image_embeds @ output.text_embeds.T).numpy()

    return str(folder), cosines


@pytest.fixture
def encoded(monkeypatch):
    """The sizes of the batches of images that were encoded."""
    sizes, images = [], zero_shot.Towers.images
    monkeypatch.setattr(
        zero_shot.Towers, "images", lambda self, batch: sizes.append(len(batch)) or images(self, batch)
    )
    zero_shot.load_towers.cache_clear()
    return sizes


def test_scores_are_the_librarys_own_and_each_image_is_encoded_once(clip, drawings, encoded, tmp_path):
    (name, cosines), dataset = clip, drawings[1]
    summary = models.train_seeds("zero-shot", dataset, tmp_path, seeds=2, settings={"pretrained": name})
    assert models.evaluate(tmp_path) == summary
    assert (summary["pretrained"], sum(encoded)) == (name, len(dataset))

    images, run = dataset.column("image"), models.Run(tmp_path / "seed-1")
    expected = models.score(lambda rows, texts: cosines(images[rows], texts), dataset, seed=1)
    for part in ("train", "test_novel", "czsl"):
        assert run.metrics[part] == pytest.approx(expected[part], abs=0.01)
    found = models.select(run, "odd thing", list(images[::9]))
    np.testing.assert_allclose(found, cosines(images[::9], ["odd thing"])[:, 0], atol=1e-5)


def test_an_interrupted_run_goes_on_from_its_last_save(clip, drawings, encoded, tmp_path, monkeypatch):
    dataset, settings = drawings[1], {"pretrained": clip[0], "batch_size": 4}
    read = dataset.read

    def interrupt(rows, columns):
        if sum(encoded) == 40:
            raise KeyboardInterrupt
        return read(rows, columns)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(dataset, "read", interrupt)
        models.train("zero-shot", dataset, tmp_path / "broken", settings=settings)
    resumed = models.train("zero-shot", dataset, tmp_path / "broken", settings=settings)
    assert sum(encoded) == len(dataset) + 8
    zero_shot.load_towers.cache_clear()
    whole = models.train("zero-shot", dataset, tmp_path / "whole", settings=settings)
    assert resumed.record["files"] == whole.record["files"]


def test_a_folder_with_no_model_is_refused(drawings, tmp_path):
    with pytest.raises(LeaveoutError, match="cannot be had"):
        models.train("zero-shot", drawings[1], tmp_path / "run", settings={"pretrained": str(tmp_path)})
    assert not (tmp_path / "run").exists()
