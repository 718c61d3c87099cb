"""Statistics over records. No JAX."""
