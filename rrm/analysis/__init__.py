"""This package turns records into scores, intervals and verdicts. It needs no JAX."""
