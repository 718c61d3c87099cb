"""A GIF of a trained agent."""

import io
import os
from base64 import b64encode
from collections.abc import Callable, Iterator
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
PALETTE_FRAMES = 8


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


def _with_one_palette(frame: Callable[[int], Image.Image], count: int) -> Iterator[Image.Image]:
    """With one palette, a GIF stores only the pixels that change from frame to frame."""
    times = np.linspace(0, count - 1, PALETTE_FRAMES, dtype=int)
    samples = np.vstack([np.asarray(frame(now)) for now in times])
    palette = Image.fromarray(samples).quantize(method=Image.Quantize.FASTOCTREE)
    return (frame(now).quantize(palette=palette, dither=Image.Dither.NONE) for now in range(count))


def movie_of(run: Run, seed: int, most_steps: int, greedy: bool) -> Movie:
    if run.diverged:
        raise UserError(f"{run.directory} diverged, so its weights can't play an episode.")
    episode = play(run, seed, most_steps, greedy)
    charts = {"Return so far": episode.rewards.cumsum()}
    if episode.bonus is not None:
        charts["Bonus"] = episode.bonus

    def frame(now: int) -> Image.Image:
        return side_by_side(
            panels(episode.task, at_time(episode.states, now), episode.steps.obs[now])
            | {title: _chart(values, now) for title, values in charts.items()}
        )

    frames = _with_one_palette(frame, len(episode.rewards))
    pace = int(np.clip(10_000 / len(episode.rewards), 50, 500))
    durations = [pace] * (len(episode.rewards) - 1) + [1500]
    gif = io.BytesIO()
    next(frames).save(
        gif, "gif", save_all=True, append_images=frames, duration=durations, loop=0, comment=MARK
    )
    return Movie(gif.getvalue())
