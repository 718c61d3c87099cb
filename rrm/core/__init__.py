"""Types and small pure functions that every learner shares."""
