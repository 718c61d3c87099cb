"""Places a sweep's trials in the space of its options.

A position is a share of an option's range, from 0 to 1. A list's values have equal parts of that.
"""

import math
from typing import Any

import numpy as np

from rrm.config.params import Range
from rrm.records.hashing import digest

Values = Range | list[Any]
STRETCHES = 256  # of Sobol's sequence, from which each sweep takes one


def value_at(values: Values, position: float) -> Any:
    """Interpolate a range, on a log scale if it is positive."""
    if isinstance(values, list):
        return values[int(position * len(values))]
    low, high = values.low, values.high
    value = low * (high / low) ** position if low > 0 else low + (high - low) * position
    # Two digits are enough, unless the range is so narrow that they would merge its values.
    digits = 2 + max(0, int(math.log10(max(abs(low), abs(high)) / (high - low)) + 0.5))
    return float(f"{value:.{digits}g}")


def position_of(values: Range, value: float) -> float:
    if values.low > 0:
        return math.log(value / values.low) / math.log(values.high / values.low)
    return (value - values.low) / (values.high - values.low)


def positions(options: int, trials: int, name: object) -> np.ndarray:
    """Return [trials, options], from the stretch of Sobol's sequence that `name` leads to.

    Any such stretch covers the space evenly, so no option's effect is tied to another's.
    """
    from scipy.stats import qmc  # late: it takes longer to import than most plans take

    power = (trials - 1).bit_length()
    stretch = 1 + int(digest(name), 16) % STRETCHES
    return qmc.Sobol(options, scramble=False).fast_forward(stretch << power).random(trials)
