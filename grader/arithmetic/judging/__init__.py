"""Asking the judge about the figures that the rules could not settle."""
