"""Checks for your own components. Each raises CheckError with the cause."""

from rrm.testing.agent_check import check_agent
from rrm.testing.assertions import CheckError
from rrm.testing.checks import check_bonus, check_env, check_memory, check_stack

__all__ = ["CheckError", "check_agent", "check_bonus", "check_env", "check_memory", "check_stack"]
