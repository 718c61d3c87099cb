"""This package holds the formats of runs, computations and plans on the disk."""
