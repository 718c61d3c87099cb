"""Guards against running other code than the files on the disk hold."""

import sys
import sysconfig
import time
import zlib
from functools import cache
from importlib import machinery
from pathlib import Path
from typing import Any

LOADED_SINCE = time.time()  # a file that changed later may not be what this process has loaded
INSTALLED = tuple({sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")})


class _ContentLoader(machinery.SourceFileLoader):
    def path_stats(self, path: str) -> dict[str, Any]:
        source = Path(path).read_bytes()
        return {"mtime": zlib.crc32(source), "size": len(source)}


def _finder(folder: str) -> machinery.FileFinder:
    if folder.startswith(INSTALLED) or not Path(folder).is_dir():
        raise ImportError  # Python then tries its next hook
    return machinery.FileFinder(
        folder,
        (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
        (_ContentLoader, machinery.SOURCE_SUFFIXES),
        (machinery.SourcelessFileLoader, machinery.BYTECODE_SUFFIXES),
    )


@cache
def check_bytecode_by_content() -> None:
    """Make all later imports, but those of installed packages, notice any edit.

    Python otherwise reuses cached bytecode while a file's size and time are the same.
    """
    sys.path_hooks.insert(0, _finder)
    sys.path_importer_cache.clear()
