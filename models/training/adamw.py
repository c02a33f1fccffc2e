"""torch's fused AdamW, without `torch.optim.Optimizer`, whose first use spends two seconds on imports."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

_PARTS = ("mean", "square", "count")


class AdamW:
    """Decays matrices only. It has what `torch.GradScaler` asks of an optimizer."""

    def __init__(self, parameters: Sequence[nn.Parameter], eps: float, weight_decay: float) -> None:
        self.eps = eps
        self.param_groups: list[dict[str, Any]] = []
        for matrices in (True, False):
            members = [p for p in parameters if (p.ndim > 1) == matrices]
            group = {"params": members, "weight_decay": weight_decay * matrices}
            group |= {part: [torch.zeros_like(p) for p in members] for part in ("mean", "square")}
            self.param_groups.append(
                group | {"count": [p.new_zeros((), dtype=torch.float32) for p in members]}
            )

    @torch.no_grad()
    def step(self, lr: float) -> None:
        """Update the parameters that have a gradient."""
        for group in self.param_groups:
            used = [place for place, p in enumerate(group["params"]) if p.grad is not None]
            members, means, squares, counts = (
                [group[part][at] for at in used] for part in ("params", *_PARTS)
            )
            options = {
                "lr": lr,
                "beta1": 0.9,
                "beta2": 0.999,
                "eps": self.eps,
                "weight_decay": group["weight_decay"],
            }
            gradients = [p.grad for p in members]
            adamw(
                members,
                gradients,
                means,
                squares,
                [],
                counts,
                fused=True,
                amsgrad=False,
                maximize=False,
                **options,
            )

    def state_dict(self) -> dict[str, Tensor]:
        """The moments and step counts themselves, not copies."""
        return {
            f"{number}.{part}.{place}": tensor
            for number, group in enumerate(self.param_groups)
            for part in _PARTS
            for place, tensor in enumerate(group[part])
        }

    def load_state_dict(self, state: Mapping[str, Tensor]) -> None:
        """Take up a stored `state_dict`."""
        for name, tensor in self.state_dict().items():
            tensor.copy_(state[name])
