"""Exploration via elliptical episodic bonuses (Henaff et al., 2022)."""

from rrm.bonuses.inverse_dynamics import InverseDynamicsBonus, InverseDynamicsOptions
from rrm.config.schemas.base import Rate
from rrm.core import ellipses
from rrm.core.statistics import unit_norm
from rrm.core.types import Array


class E3BOptions(InverseDynamicsOptions):
    ridge: Rate = 0.1
    """Each episode's C starts as this times the identity."""
    unit_features: bool = True
    """Scale φ to length 1 for the ellipse, so that `ridge` means the same on every task."""


class E3B(InverseDynamicsBonus):
    """Its episodes are each environment's C⁻¹."""

    Options = E3BOptions

    @property
    def episodic(self) -> bool:
        return True

    def unvisited(self, batch: int) -> Array:
        return ellipses.unvisited(batch, self.options.features, self.options.ridge)

    def score(self, episodes: Array, phi: Array, starts: Array) -> tuple[Array, Array]:
        phi = unit_norm(phi) if self.options.unit_features else phi
        return ellipses.episodic(episodes, phi, starts, self.options.ridge)
