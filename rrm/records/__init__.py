"""The on-disk format of a run. No JAX."""
