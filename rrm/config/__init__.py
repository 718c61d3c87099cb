"""What a run is: options, params.yaml, the grid of runs and their identity. No JAX."""
