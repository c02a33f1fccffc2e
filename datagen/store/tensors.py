"""Array columns as torch tensors on a device."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import torch

if TYPE_CHECKING:
    from leaveout.datagen.store.dataset import Dataset, RowNumbers

RESIDENT_BYTES = 256 * 2**20


class Tensors:
    """`view[rows]` is a batch. Small columns are copied to the device once; large ones are streamed."""

    def __init__(self, dataset: Dataset, columns: Sequence[str], device: torch.device | str) -> None:
        self._dataset, self._columns, self._device = dataset, columns, torch.device(device)
        self.resident = sum(map(dataset.column_bytes, columns)) <= RESIDENT_BYTES
        self._whole = self._read(range(len(dataset))) if self.resident else {}

    def __getitem__(self, rows: RowNumbers | torch.Tensor) -> dict[str, torch.Tensor]:
        if not self.resident:
            return self._read(rows.cpu().numpy() if isinstance(rows, torch.Tensor) else rows)
        index = torch.as_tensor(rows, dtype=torch.int64, device=self._device)
        return {name: values.index_select(0, index) for name, values in self._whole.items()}

    def _read(self, rows: RowNumbers) -> dict[str, torch.Tensor]:
        batch = self._dataset.read(rows, self._columns)
        return {name: torch.from_numpy(values).to(self._device) for name, values in batch.items()}
