"""This module sets up XLA's cache of compiled programs, so that it outlives a killed writer."""

from contextlib import suppress

import jax
from jax._src import compilation_cache
from jax._src.lru_cache import LRUCache

from rrm.records.cache import cache_dir
from rrm.records.hashing import digest
from rrm.records.provenance import cpu_fact, processor


class _MendingCache(LRUCache):
    """JAX writes an entry in place and then its time of use, and never replaces either."""

    def get(self, key: str) -> bytes | None:
        with suppress(OSError):  # it is only a cache
            entry = super().get(key)
            try:
                if entry is not None:
                    compilation_cache.decompress_executable(entry)
                return entry
            except Exception:  # each of JAX's three compressors has its own error
                (self.path / f"{key}-cache").unlink()
        return None

    def put(self, key: str, value: bytes) -> None:
        with suppress(OSError):
            names = {path.name for path in self.path.iterdir()}
            for name in {x.replace("-cache", "-atime") for x in names} - names:
                (self.path / name).touch()  # one entry without its time would fail every write
            super().put(key, value)


def use_compilation_cache() -> None:
    compilation_cache.LRUCache = _MendingCache  # type: ignore[misc]
    if jax.config.values["jax_compilation_cache_dir"] is None:
        # Machines of a cluster may share a home but not an instruction set.
        folder = cache_dir() / "xla" / digest([processor(), cpu_fact("flags")])
        jax.config.update("jax_compilation_cache_dir", str(folder))
        jax.config.update("jax_compilation_cache_max_size", 2 * 2**30)
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.1)
