"""Places a sweep's trials in the space of its options."""

from typing import Any

from rrm.config.params import Range

Values = Range | list[Any]


def _within(values: Range, share: float) -> float:
    """Interpolate, on a log scale if the range is positive."""
    low, high = values.low, values.high
    value = low * (high / low) ** share if low > 0 else low + (high - low) * share
    return float(f"{value:.2g}")


def in_step(axes: list[Values], trials: int) -> list[list[Any]]:
    """All options move together: a list in turn, and a range in even steps."""
    return [
        [
            x[trial % len(x)] if isinstance(x, list) else _within(x, trial / (trials - 1))
            for x in axes
        ]
        for trial in range(trials)
    ]


def jointly(axes: list[Values], trials: int) -> list[list[Any]]:
    """Take the start of Sobol's sequence, so that no option's effect is tied to another's."""
    from scipy.stats import qmc  # late: it takes longer to import than most plans take

    power = (trials - 1).bit_length()
    # Its points lie on a grid of 2^power steps. Each moves to the middle of its step.
    points = qmc.Sobol(len(axes), scramble=False).random_base2(power) + 0.5 ** (power + 1)
    return [
        [
            x[int(share * len(x))] if isinstance(x, list) else _within(x, share)
            for x, share in zip(axes, point, strict=True)
        ]
        for point in [*points[1:trials], points[0]]  # the centre first, since it wins a tie
    ]
