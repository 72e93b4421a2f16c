"""Readers say what words mean, as formulas. None sees the figure that it reads, and none gives a verdict."""
