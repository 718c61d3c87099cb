"""The options that components build on. Each component's own stand beside its code."""
