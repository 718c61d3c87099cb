"""One options schema per component, each in its own module so that edits stay local."""
