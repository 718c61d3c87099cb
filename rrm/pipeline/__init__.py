"""What the workflow's rules and the commands do."""
