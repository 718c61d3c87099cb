"""XLA's cache recovers from whatever a killed writer or a full disk leaves."""

import warnings

import jax
import numpy as np
import pytest
from jax.experimental.compilation_cache import compilation_cache


@pytest.fixture
def folder(tmp_path):
    settings = {
        "jax_compilation_cache_dir": str(tmp_path),
        "jax_persistent_cache_min_compile_time_secs": 0,
    }
    before = {name: jax.config.values[name] for name in settings}

    def apply(values):
        for name, value in values.items():
            jax.config.update(name, value)
        compilation_cache.reset_cache()

    apply(settings)
    with warnings.catch_warnings(action="error"):
        yield tmp_path
    apply(before)


def times(factor):
    """Compile anew, as another process would."""
    return float(jax.jit(lambda x: factor * x)(np.float32(2)))


@pytest.mark.parametrize(("kept", "timed"), [(0, False), (0.5, False), (0.5, True), (1, False)])
def test_a_cut_short_entry_is_replaced_and_caching_goes_on(folder, kept, timed):
    times(3)
    (entry,) = folder.glob("*-cache")
    whole = entry.read_bytes()
    entry.write_bytes(whole[: int(kept * len(whole))])
    if not timed:
        next(folder.glob("*-atime")).unlink()

    assert (times(5), times(3)) == (10, 6)
    assert len(list(folder.glob("*-cache"))) == 2
    written = entry.stat()
    assert written.st_size > 0.9 * len(whole)
    assert times(3) == 6
    assert entry.stat().st_mtime_ns == written.st_mtime_ns
