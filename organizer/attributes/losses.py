"""The paper's objective (section 3.2), for targets that are probabilities.

`transformed` and `photos` are unit vectors (N, D), and `targets` is (N, K). With one-hot
targets these are equations 3 to 5.
"""

from torch import Tensor


def multi_positive(transformed: Tensor, photos: Tensor, targets: Tensor, tau: float) -> Tensor:
    """Equation 3: a transformed photo lies near the stored vectors of others with its value."""
    positives = (targets @ targets.T).fill_diagonal_(0)
    logits = (transformed @ photos.T / tau).fill_diagonal_(-1e4)
    return _cross_entropy(logits, positives / positives.sum(1, keepdim=True).clamp(min=1))


def text_alignment(transformed: Tensor, texts: Tensor, targets: Tensor, tau: float) -> Tensor:
    """Equation 4 in both directions, against each value's text (K, D)."""
    logits = transformed @ texts.T / tau
    members = targets.T / targets.sum(0).clamp(min=1)[:, None]
    return _cross_entropy(logits, targets) + _cross_entropy(logits.T, members)


def total(transformed: Tensor, photos: Tensor, texts: Tensor, targets: Tensor, tau: float, omega: float) -> Tensor:
    """Equation 5."""
    aligned = text_alignment(transformed, texts, targets, tau)
    return multi_positive(transformed, photos, targets, tau) + omega * aligned


def _cross_entropy(logits: Tensor, wanted: Tensor) -> Tensor:
    return -(wanted * logits.log_softmax(1)).sum(1).mean()
