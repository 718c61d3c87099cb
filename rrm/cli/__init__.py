"""This is the `rrm` command. A subcommand imports what it needs late, so `--help` is instant."""

import os

from rrm.cli.commands import app
from rrm.pipeline.failures import exit_on_errors


def main() -> None:
    os.environ.setdefault("JAX_PLATFORMS", "cpu")  # until a trainer asks for its GPU
    with exit_on_errors():
        app(prog_name="rrm")
