"""This package writes the report: its chapters, figures, tables and pages."""
