"""Answers what planning asks about components and programs, in a process that has JAX."""
