"""Commands and jobs end like this when something goes wrong."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from rrm.config.errors import UserError


def describe(error: BaseException) -> str:
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return (
            f"{error.filename or 'A file'}: {error.strerror}. Fix that, and run the command again."
        )
    return f"{type(error).__name__}: {error}"


@contextmanager
def exit_on_errors() -> Iterator[None]:
    """Give one message for what a user can fix. A bug keeps its traceback."""
    try:
        yield
    except (UserError, OSError) as error:
        print(f"Error: {describe(error)}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UserError) else 1)
    except KeyboardInterrupt:
        sys.exit(130)
