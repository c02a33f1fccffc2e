"""Shuffled batches, as torch tensors with their descriptions, beside the usual ways to get them.

Every contestant runs in this one process, from a warm page cache, on the same uncompressed rows.
"""

import io
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import torch
import webdataset
from torch.utils.data import DataLoader

from benchmarks.result import Result
from benchmarks.timing import median_seconds
from leaveout import datagen


class Pictures:
    """Noise of the size of a render. Nothing is compressed, so the content does not matter."""

    name = "pictures"

    def plan(self, seed: int) -> datagen.Plan:
        units = [datagen.Unit(str(k), size=256) for k in range(8)]
        columns = dict.fromkeys(["text", "composition", "image"], "noise")
        return datagen.Plan({}, units, columns, datagen.Provenance("synthetic", "noise"))

    def rows(self, unit: datagen.Unit, rng: np.random.Generator) -> Iterator[dict[str, Any]]:
        texts = [f"word{k}" for k in rng.integers(9, size=unit.size)]
        images = rng.integers(256, size=(unit.size, 240, 320, 3), dtype=np.uint8)
        yield {"text": texts, "composition": texts, "image": images}


class RowByRow(torch.utils.data.Dataset):
    """The usual Dataset, at its best: files and h5py datasets are opened once, and text is in memory."""

    def __init__(self, dataset: datagen.Dataset, column: str) -> None:
        files = [h5py.File(dataset.path / shard.path) for shard in dataset.manifest.shards]
        shards = [(file[column], list(file["text"].asstr()[:])) for file in files]
        self.rows = [(values, texts, row) for values, texts in shards for row in range(len(values))]

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: int) -> tuple[torch.Tensor, str]:
        values, texts, row = self.rows[index]
        return torch.from_numpy(values[row]), texts[row]


def _web_loader(dataset: datagen.Dataset, folder: Path, batch_size: int) -> Iterable[Any]:
    tars = []
    for number, batch in enumerate(dataset.batches(batch_size=256)):
        tars.append(str(folder / f"{number}.tar"))
        with webdataset.TarWriter(tars[-1]) as tar:
            for row, (image, text) in enumerate(zip(batch["image"], batch["text"], strict=True)):
                tar.write({"__key__": f"{number}-{row}", "npy": image, "txt": text})
    samples = webdataset.WebDataset(tars, shardshuffle=len(tars)).shuffle(1000).to_tuple("npy", "txt")
    decoded = samples.map_tuple(lambda data: np.load(io.BytesIO(data)), bytes.decode)
    return decoded.batched(batch_size).map_tuple(torch.from_numpy, list)


def _race(
    job: str, dataset: datagen.Dataset, column: str, size: int, peers: dict[str, tuple[Iterable[Any], float]]
) -> list[Result]:
    def epoch(batches: Callable[[], Iterable[Any]]) -> Callable[[], None]:
        def read_all() -> None:
            if sum(len(values) for values, _ in batches()) != len(dataset):
                raise RuntimeError("a contestant skipped rows")

        return read_all

    def ours() -> Iterator[tuple[torch.Tensor, Any]]:
        for batch in dataset.batches(None, [column, "text"], size, seed=next(seeds)):
            yield torch.from_numpy(batch[column]), batch["text"]

    seeds = iter(range(1000))
    jobs = {name: epoch(loader.__iter__) for name, (loader, _) in peers.items()}
    seconds = median_seconds({"ours": epoch(ours), **jobs}, rounds=7)
    rate = {name: f"{len(dataset) / time:,.0f}" for name, time in seconds.items()}
    return [
        Result(
            job,
            name,
            seconds[name] / seconds["ours"],
            "× as fast",
            target,
            None,
            f"{rate['ours']} and {rate[name]} rows/s",
        )
        for name, (_, target) in peers.items()
    ]


def run(scratch: Path) -> list[Result]:
    pictures = datagen.generate(Pictures(), scratch / "pictures")
    toy = datagen.generate(datagen.Toy(), scratch / "toy")
    by_row = "h5py row by row"
    image_peers = {
        by_row: (DataLoader(RowByRow(pictures, "image"), 64, shuffle=True), 5.0),
        "WebDataset": (_web_loader(pictures, scratch, 64), 2.0),
    }
    vector_peers = {by_row: (DataLoader(RowByRow(toy, "vector"), 256, shuffle=True), 100.0)}
    return [
        *_race("shuffled batches of 64 images, 320 × 240", pictures, "image", 64, image_peers),
        *_race("shuffled batches of 256 vectors", toy, "vector", 256, vector_peers),
    ]
