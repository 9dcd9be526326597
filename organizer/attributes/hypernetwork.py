"""Equation 1: one three-layer MLP from an attribute's text to its affine transform."""

import torch
from torch import Tensor, nn

WIDTH = 512
SHARED_UNITS = 8

Factors = tuple[Tensor, Tensor, Tensor]
"""down (D, R), up (R, D) and bias (D,): v' = v @ down @ up + bias. A dense W would need D * D outputs."""


class Hypernetwork(nn.Module):
    def __init__(self, dimensions: int, rank: int, attributes: int) -> None:
        super().__init__()
        self.dimensions, self.rank = dimensions, rank
        self.first = nn.Linear(dimensions, WIDTH)
        self.second = nn.Linear(WIDTH, attributes + SHARED_UNITS)
        self.third = nn.Linear(attributes + SHARED_UNITS, (2 * rank + 1) * dimensions, bias=False)

    def forward(self, texts: Tensor) -> list[Factors]:
        """One transform for each text (A, D)."""
        outputs = self.third(self.second(self.first(texts).relu()).relu())
        parts = (row.view(-1, self.dimensions).split([self.rank, self.rank, 1]) for row in outputs)
        return [(down.T, up, bias[0]) for down, up, bias in parts]

    @torch.no_grad()
    def start_at(self, wordings: list[Tensor], transforms: list[Factors], paces: list[float]) -> None:
        """Solve for weights that map each attribute's wordings (W, D) to its starting transform.

        A random start needs far more photos and steps than a personal library and a laptop give.
        An attribute's pace is its hidden unit's activation, which scales how fast its transform learns.
        """
        texts = torch.cat(wordings)
        nn.init.normal_(self.first.weight)
        self.first.bias.copy_(-0.9 * self.first.weight @ texts.mean(0))  # Texts are mostly their common mean.
        owners = torch.block_diag(*(torch.ones(len(each), 1) for each in wordings))
        codes = torch.cat([(2 * owners - 1) * torch.tensor(paces), torch.full((len(texts), SHARED_UNITS), 0.02)], 1)
        self.second.weight.copy_((torch.linalg.pinv(self.first(texts).relu()) @ codes).T)
        self.second.bias.zero_()
        self.third.weight.zero_()
        for unit, (down, up, bias) in enumerate(transforms):
            self.third.weight[:, unit] = torch.cat([down.T, up, bias[None]]).flatten() / paces[unit]
