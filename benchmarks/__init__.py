"""Measurements of speed and of learning. They take minutes, so they are no part of CI."""
