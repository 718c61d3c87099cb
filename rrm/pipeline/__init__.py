"""This package holds what the workflow's rules and the commands do."""
