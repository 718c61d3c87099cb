"""Builds a run from its config and trains it in compiled chunks."""
