"""This package reads and validates params.yaml, claims.yaml and the tuning choices."""
