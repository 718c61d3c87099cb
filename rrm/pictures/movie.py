"""A GIF of a trained agent."""

import io
import os
from base64 import b64encode
from contextlib import suppress
from dataclasses import dataclass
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


@dataclass(frozen=True, repr=False)
class Movie:
    gif: bytes

    def _repr_html_(self) -> str:
        return f'<img alt="A replay" src="data:image/gif;base64,{b64encode(self.gif).decode()}">'

    def save(self, path: str | os.PathLike[str]) -> None:
        refuse_another_file(Path(path))
        files.write_bytes(Path(path), self.gif)


def refuse_another_file(path: Path) -> None:
    with suppress(OSError), Image.open(path) as earlier:
        if earlier.info.get("comment") == MARK:
            return
    if path.exists():
        raise UserError(f"{path} exists, and is not marked as a replay. Choose another with --out.")


def movie_of(run: Run, seed: int, most_steps: int, greedy: bool) -> Movie:
    if run.diverged:
        raise UserError(f"{run.directory} diverged, so its weights can't play an episode.")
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
    gif = io.BytesIO()
    next(frames).save(
        gif, "gif", save_all=True, append_images=frames, duration=durations, loop=0, comment=MARK
    )
    return Movie(gif.getvalue())
