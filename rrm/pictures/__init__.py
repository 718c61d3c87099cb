"""Drawings of the tasks and of trained agents. No run depends on this code."""
