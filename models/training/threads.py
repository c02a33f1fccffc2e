"""How many threads a model trains on."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import nn

# Parameters times rows of a step. Below this the threads spend longer waiting for each other than they save,
# and on a busy machine many times longer.
_WORK_FOR_THREADS = 2 * 10**7


@contextmanager
def threads_for(net: nn.Module, rows: int) -> Iterator[None]:
    """Use one thread while a small model trains on batches of `rows`, unless OMP_NUM_THREADS says otherwise.

    The choice depends on the sizes alone, so a resumed run makes the same one.
    """
    before = torch.get_num_threads()
    work = rows * sum(parameter.numel() for parameter in net.parameters())
    if work < _WORK_FOR_THREADS and "OMP_NUM_THREADS" not in os.environ:
        torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
