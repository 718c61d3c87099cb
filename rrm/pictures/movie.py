"""A GIF of a trained agent."""

from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image

from rrm.config.errors import UserError
from rrm.core.types import at_time
from rrm.pictures.canvas import AGENT, BAD, PALE, Canvas
from rrm.pictures.episode import play
from rrm.pictures.frame import panels, side_by_side
from rrm.records import files
from rrm.records.run import Run

MARK = b"rrm replay"  # the GIF's comment


def _chart(values: np.ndarray, now: int) -> Image.Image:
    canvas = Canvas(10, 8)
    low, high = min(values.min(), 0.0), max(values.max(), 1e-9)
    x = np.linspace(0.3, 9.7, len(values))
    y = 7.6 - 6.2 * (values - low) / (high - low)
    for step in range(1, len(values)):
        colour = AGENT if step <= now else PALE
        canvas.line((x[step - 1], y[step - 1]), (x[step], y[step]), colour)
    canvas.disc(x[now], y[now], 0.17, BAD)
    canvas.text(5, 0.5, f"step {now}: {values[now]:.3g}")
    return canvas.image


def _refuse_another_file(path: Path) -> None:
    with suppress(OSError), Image.open(path) as earlier:
        if earlier.info.get("comment") == MARK:
            return
    if path.exists():
        raise UserError(f"{path} exists, and is not marked as a replay. Choose another with --out.")


def write_movie(run: Run, path: Path, seed: int, most_steps: int, greedy: bool) -> None:
    _refuse_another_file(path)
    episode = play(run, seed, most_steps, greedy)
    charts = {"Return so far": episode.rewards.cumsum()}
    if episode.bonus is not None:
        charts["Bonus"] = episode.bonus
    frames = (
        side_by_side(
            panels(episode.task, at_time(episode.states, now), episode.steps.obs[now])
            | {title: _chart(values, now) for title, values in charts.items()}
        ).quantize(method=Image.Quantize.FASTOCTREE)
        for now in range(len(episode.rewards))
    )
    pace = int(np.clip(10_000 / len(episode.rewards), 50, 500))
    durations = [pace] * (len(episode.rewards) - 1) + [1500]
    with files.replacing(path) as file:
        next(frames).save(
            file,
            "gif",
            save_all=True,
            append_images=frames,
            duration=durations,
            loop=0,
            comment=MARK,
        )
