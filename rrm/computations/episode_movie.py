"""One episode of a trained agent, as a GIF."""

from pathlib import Path

from pydantic import Field

from rrm.computations.base import Computation
from rrm.config.schemas.base import Count, Natural, Options
from rrm.pictures.movie import movie_of
from rrm.records.run import read_run

GIF = "episode.gif"


class EpisodeMovieOptions(Options):
    envs: list[str] = Field(default_factory=list)
    """Tasks on which each method's first seed plays an episode, on the last rung."""
    methods: list[str] = Field(default_factory=list)
    """Only these methods play, if any are named."""
    rung: Natural | None = None
    """They play on this rung instead."""
    steps: Count = 200
    """The most steps to show."""


class EpisodeMovie(Computation):
    Options = EpisodeMovieOptions

    def files(self) -> dict[str, bytes]:
        run = read_run(Path(self.subject["run"]))
        return {} if run.diverged else {GIF: movie_of(run, 0, self.options.steps, False).gif}
