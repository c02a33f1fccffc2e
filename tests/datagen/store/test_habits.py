"""What users of notebooks and of torch expect from a data set."""

import io
from html.parser import HTMLParser

import numpy as np
import pytest
from PIL import Image

from leaveout import datagen
from tests.conftest import ROOT
from tests.datagen.made_up import described


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, data):
        self.text += f" {data}"


def test_slices_and_negative_rows_work_as_on_a_list(tmp_path):
    dataset = datagen.generate(datagen.Toy(n=18), tmp_path)
    texts = list(dataset.column("text"))
    for index in (slice(3), slice(-2, None), slice(None, None, -5), slice(9, 99), slice(4, 4), -1, -18):
        assert dataset[index]["text"] == texts[index]
    with pytest.raises(IndexError):
        dataset[-19]


def test_a_notebook_shows_users_text_as_text(tmp_path):
    words = ["<script> cube", "red cube", "<script> ball", "red ball"] * 5
    columns = {"image": np.zeros((20, 8, 8, 3), np.uint8), "<u>": words}
    source = described(words, datagen.Recipe(leave_out=("<script> cube",)), **columns)
    dataset = datagen.generate(source, tmp_path / "<i>")
    data, split = Page(dataset._repr_html_()), Page(dataset.split()._repr_html_())
    assert not {"script", "u", "i"} & {*data.tags, *split.tags}
    assert data.tags.count("img") == 5 and "20 rows of synthetic data" in data.text
    assert "<script> cube" in data.text and "Held out: <script> cube" in split.text


def test_collate_decodes_and_pads_regions():
    from torch.utils.data import DataLoader

    dataset = datagen.Dataset(ROOT / "tests/format-1/frames/data")
    rows = [dataset[row] for row in range(4)]
    rows[1] |= {"regions": [], "boxes": rows[1]["boxes"][:0]}
    (batch,) = DataLoader(rows, 4, collate_fn=dataset.collate)
    assert batch["frame"].shape == (4, 112, 112, 3) and batch["text"] == [row["text"] for row in rows]
    assert batch["regions_mask"].any()
    for place, row in enumerate(rows):
        real = batch["regions_mask"][place]
        regions = [np.asarray(Image.open(io.BytesIO(file))).tolist() for file in row["regions"]]
        assert batch["regions"][place][real].tolist() == regions
        assert not batch["regions"][place][~real].any()
        assert np.array_equal(batch["boxes"][place][batch["boxes_mask"][place]], row["boxes"])
    assert dataset.collate(rows[1:2])["regions"].shape == (1, 0, 112, 112, 3)
