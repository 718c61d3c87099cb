"""The `rrm` command. Each subcommand imports what it needs late, so `--help` is instant."""

from rrm.cli.commands import app
from rrm.pipeline.failures import exit_on_errors


def main() -> None:
    with exit_on_errors():
        app(prog_name="rrm")
