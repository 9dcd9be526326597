"""Gradient descent on every layer of the hypernetwork. Run it in a process of its own: it loads torch.

The same loop pretrains the shipped weights and adapts them to a library.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from organizer.attributes.conditioning import Conditioning
from organizer.attributes.hypernetwork import WIDTH, Hypernetwork, Output, forward
from organizer.attributes.targets import Schedule, Targets
from organizer.encoder import devices
from organizer.system.arrays import Floats
from organizer.system.errors import OrganizerError
from organizer.system.terminal import progress

BATCH = 1200
SAMPLED_ATTRIBUTES = 70
"""How many of the attributes that are not `always` trained take part in each step."""
FAST_LAYERS = {
    "code": 5,
    "code_bias": 5,
    "cues": 3,
    "cues_bias": 3,
    "mix_by_cues": 3,
    "private": 10,
    "private_bias": 10,
}
"""Multiples of the learning rate."""
CHOICE_WEIGHT = 0.5
VECTOR_PENALTY, PIXEL_PENALTY, MIX_PENALTY, PRIVATE_PENALTY = 0.15, 12.0, 0.5, 0.01
TEXT_SHARE = 0.3
"""How much of a correction is expected to lie along directions that texts can describe."""


def train(
    network: Hypernetwork, photos: Floats, targets: list[Targets], schedule: Schedule, device: str
) -> Hypernetwork:
    """The trained network. `photos` are the features (N, F) that the targets refer to."""
    with devices.running_on(device):
        weights = _descend(network, photos, targets, schedule, device)
    if not all(np.isfinite(each).all() for each in weights.values()):
        raise OrganizerError(f"Training on {device} gave weights that are not numbers.")
    return Hypernetwork(weights, network.reference)


def _descend(
    network: Hypernetwork, photos: Floats, targets: list[Targets], schedule: Schedule, device: str
) -> dict[str, Floats]:
    torch.manual_seed(0)
    random = np.random.default_rng(0)
    problem = _Problem(network, photos, targets, device)
    weights = {name: torch.tensor(array, device=device, requires_grad=True) for name, array in network.weights.items()}
    with torch.no_grad():
        start = forward(weights, problem.given)
    rates = [schedule.learning_rate * FAST_LAYERS.get(name, 1) for name in weights]
    optimizer = torch.optim.AdamW(
        [{"params": [each]} for each in weights.values()], weight_decay=schedule.decay, fused=True
    )
    pace = torch.optim.lr_scheduler.OneCycleLR(optimizer, rates, schedule.steps, pct_start=0.1, cycle_momentum=False)
    always = [number for number, each in enumerate(targets) if each.always]
    others = [number for number, each in enumerate(targets) if not each.always]
    with progress("Training", schedule.steps) as report:
        for step in range(schedule.steps):
            chosen = [*always, *random.permutation(others)[:SAMPLED_ATTRIBUTES]]
            rows = torch.from_numpy(np.flatnonzero(np.isin(problem.owners, chosen))).to(device)
            given = problem.given.take(rows)
            # Noise in the code, and dropout, make words that mean the same yield the same rows.
            noise = schedule.noise * torch.randn_like(given.code) * (4 / given.code.shape[1]) ** 0.5
            kept_units = functional.dropout(torch.ones(len(rows), WIDTH, device=device), schedule.noise / 5)
            output = forward(weights, given._replace(code=given.code + noise), kept_units)
            losses = problem.misfit(output, rows) + problem.penalty(output, start, rows)
            loss = losses @ problem.importance[rows] + problem.private_loss(weights, output, rows)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            pace.step()
            report(step + 1, schedule.steps)
    return {name: each.detach().cpu().numpy() for name, each in weights.items()}


class _Problem:
    """The values of all attributes side by side, on the training device."""

    def __init__(self, network: Hypernetwork, photos: Floats, targets: list[Targets], device: str) -> None:
        def tensor(array: object) -> Tensor:
            return torch.tensor(np.asarray(array, np.float32), device=device)

        sizes = [len(each.signs) for each in targets]
        self.owners = np.repeat(np.arange(len(targets)), sizes)
        self.photos = tensor(network.reference.standardise(photos))
        parts = zip(*(each.conditioning for each in targets), strict=True)
        self.given = Conditioning(*(tensor(np.concatenate(part)) for part in parts))
        self.signs = tensor(np.concatenate([each.signs for each in targets]))
        self.wanted = tensor(np.vstack([each.wanted.T for each in targets]))
        self.choice = tensor(np.vstack([each.choice.T for each in targets]))
        self.weights = tensor(np.vstack([each.weights.T for each in targets]))
        self.importance = tensor(np.concatenate([each.importance for each in targets]))
        self.is_private = tensor(np.repeat([each.is_private for each in targets], sizes))
        self.pixel_costs = tensor(np.repeat([each.pixel_costs for each in targets], sizes, 0))
        self.siblings = tensor(self.owners[:, None] == np.arange(len(targets)))

        texts = self.given.texts.reshape(-1, len(network.reference.text_mean))
        spread = torch.eye(texts.shape[1], device=device) * (1 - TEXT_SHARE)
        spread += TEXT_SHARE * texts.shape[1] * texts.T @ texts / (texts**2).sum()
        self.vector_costs = torch.linalg.inv(spread)

    def misfit(self, output: Output, rows: Tensor) -> Tensor:
        """Each value's loss (K,) on a batch of photos, scaled up to all of them. `Transform` defines the scores."""
        batch = torch.randperm(len(self.photos), device=rows.device)[:BATCH]
        wanted, choice, weights = (each[rows][:, batch] for each in (self.wanted, self.choice, self.weights))
        scene, subject = (output.rows @ self.photos[batch].T).unbind(1)
        fit = self.signs[rows, None] * (subject + functional.softplus(scene - subject))
        whether = functional.softplus(fit) - wanted * fit

        preference = fit.clamp(-40, 40)
        siblings = self.siblings[rows][:, self.siblings[rows].any(0)]
        which = choice * ((siblings @ (siblings.T @ preference.exp())).log() - preference)
        losses: Tensor = weights * (whether + CHOICE_WEIGHT * which)
        return losses.sum(1) * len(self.photos) / len(batch)

    def penalty(self, output: Output, start: Output, rows: Tensor) -> Tensor:
        """How far each value's rows (K,) have moved from where training began."""
        vector, pixels, mix = (getattr(output, p) - getattr(start, p)[rows] for p in ("vector", "pixels", "mix"))
        cost: Tensor = VECTOR_PENALTY * (vector @ self.vector_costs * vector).sum((1, 2))
        cost += PIXEL_PENALTY * (self.pixel_costs[rows] * pixels**2).sum(1) + MIX_PENALTY * (mix**2).sum(1)
        return cost

    def private_loss(self, weights: dict[str, Tensor], output: Output, rows: Tensor) -> Tensor:
        known = ~self.is_private[rows].isnan()
        if not known.any():
            return torch.zeros(())
        loss = functional.binary_cross_entropy_with_logits(output.private[known], self.is_private[rows][known])
        return 1000 * loss + PRIVATE_PENALTY * (weights["private"] ** 2).sum()
