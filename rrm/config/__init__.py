"""Reads and validates params.yaml, claims.yaml and the tuning choices. No JAX."""
