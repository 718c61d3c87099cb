"""Encoders, heads, action distributions and stack readers."""
