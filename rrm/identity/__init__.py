"""This package finds what a run or a computation would do, which its hash then names."""
