"""Shows progress on a terminal, and keeps it out of logs and notebooks."""

import sys

from rich.console import Console
from rich.progress import Progress


def progress_bar() -> Progress:
    console = Console(stderr=True, force_jupyter=False)
    return Progress(console=console, transient=True, disable=not sys.stderr.isatty())
