"""Figures, tables and the report page. No JAX."""
