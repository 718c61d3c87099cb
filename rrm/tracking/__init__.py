"""The MLflow index of run directories. Nothing else imports MLflow."""
