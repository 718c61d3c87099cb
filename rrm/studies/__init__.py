"""Small computations that need no deep agent. Each writes a folder of CSV tables."""
