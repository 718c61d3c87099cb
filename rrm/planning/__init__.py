"""From validated config to runs: grids, tuning trials, identity, and what is current. No JAX."""
