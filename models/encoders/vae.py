"""The IDE paper's variational auto-encoder: two convolutions, four latents, two deconvolutions."""

import torch
from torch import Tensor, nn

from leaveout.models.encoders.cutout import CROP_SIDE


class VAE(nn.Module):
    """Works on crops of (batch, CROP_SIDE, CROP_SIDE, 3) uint8.

    The first stride is 4 and the second kernel wide, so that most weights act at only four places and
    cost little time. With ReLU in place of ELU, the latents hold either no shape or whole compositions.
    """

    def __init__(self, latents: int = 4, channels: int = 32) -> None:
        super().__init__()
        side = (CROP_SIDE // 4 - 6) // 2 + 1
        grid = (4 * channels, side, side)
        flat = grid[0] * grid[1] * grid[2]
        self.encoder = nn.Sequential(
            nn.Conv2d(3, channels, 4, stride=4),
            nn.ELU(),
            nn.Conv2d(channels, 4 * channels, 6, stride=2),
            nn.ELU(),
            nn.Flatten(),
            nn.Linear(flat, 2 * latents),
        )
        self.decoder = nn.Sequential(
            nn.Linear(latents, flat),
            nn.ELU(),
            nn.Unflatten(1, grid),
            nn.ConvTranspose2d(4 * channels, channels, 6, stride=2),
            nn.ELU(),
            nn.ConvTranspose2d(channels, 3, 4, stride=4),
        )

    def encode(self, crops: Tensor) -> tuple[Tensor, Tensor]:
        """The posterior's mean and log variance, each (batch, latents)."""
        mean, log_variance = self.encoder(4 * (crops.permute(0, 3, 1, 2) / 255 - 0.5)).chunk(2, dim=1)
        return mean, log_variance

    def decode(self, latents: Tensor) -> Tensor:
        """Colours from 0 to 1, as (batch, CROP_SIDE, CROP_SIDE, 3)."""
        return torch.sigmoid(self.decoder(latents)).permute(0, 2, 3, 1)

    def forward(self, crops: Tensor) -> tuple[Tensor, Tensor]:
        """Each crop's summed squared error, and its posterior's KL divergence from the prior."""
        mean, log_variance = self.encode(crops)
        latents = mean + torch.randn_like(mean) * (log_variance / 2).exp() if self.training else mean
        error = (self.decode(latents) - crops / 255).square().sum(dim=(1, 2, 3))
        return error, (mean.square() + log_variance.exp() - log_variance - 1).sum(dim=1) / 2
