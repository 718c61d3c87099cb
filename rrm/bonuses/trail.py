"""TRAIL: how new the path is in this episode and in the run, times how new the view is."""

from dataclasses import replace

from rrm.bonuses.base import Bonus
from rrm.bonuses.composite import Product
from rrm.bonuses.ellipse import Ellipse, EllipseOptions
from rrm.bonuses.paths import SLOW_MEMORY
from rrm.config.schemas.base import Weight
from rrm.memories.trace import Trace, TraceOptions

VIEW = EllipseOptions(
    scale=1, waves=16, frequency=1.5, lifetime_power=0, action_weight=0, pause=False
)
NO_PAST = TraceOptions(size=32, decay=0)


class TrailOptions(EllipseOptions):
    view_power: Weight = 0.5
    """The power of the view's factor. The other options are those of the path's."""


class Trail(Product):
    Options = TrailOptions
    needs_memory, needs_parts = True, False
    default_memory = SLOW_MEMORY

    @property
    def parts(self) -> list[Bonus]:
        path = self.options.model_copy(update={"scale": 1.0})
        view = VIEW.model_copy(update={"power": self.options.view_power})
        return [
            Ellipse(path, self.context),
            Ellipse(view, replace(self.context, memory=Trace(NO_PAST))),
        ]
