"""This package turns validated config into runs: grids, tuning trials and computations."""
