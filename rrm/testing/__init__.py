"""Checks for your own environment, memory or bonus. Each raises CheckError with the cause."""

from rrm.testing.checks import CheckError, check_bonus, check_env, check_memory

__all__ = ["CheckError", "check_bonus", "check_env", "check_memory"]
