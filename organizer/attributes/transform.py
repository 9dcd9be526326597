"""One attribute's affine map, as plain arrays."""

from dataclasses import dataclass

import numpy as np

from organizer.system.arrays import Floats, unit


@dataclass
class Transform:
    """Equation 2, v' = v W^T + b, held in the few dimensions that v' can span."""

    matrix: Floats
    """(D, R)"""
    offset: Floats
    """(R,)"""
    basis: Floats
    """(R, D), with orthonormal rows."""

    @classmethod
    def from_factors(cls, down: Floats, up: Floats, bias: Floats) -> "Transform":
        """From v' = v @ down @ up + bias."""
        basis = np.linalg.qr(np.vstack([up, bias]).T)[0].T
        return cls(down @ (up @ basis.T), bias @ basis.T, basis)

    def globally(self, photos: Floats) -> Floats:
        """Global mode: unit vectors (N, R), to compare with each other."""
        return unit(photos @ self.matrix + self.offset)

    def as_query(self, photos: Floats) -> Floats:
        """Query mode: unit vectors (N, D), to compare with stored vectors."""
        return self.globally(photos) @ self.basis
