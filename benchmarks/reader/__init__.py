"""Training the built-in reader. See docs/training.md."""
