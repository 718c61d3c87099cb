"""This package keeps the MLflow index of run directories. Nothing else imports MLflow."""
