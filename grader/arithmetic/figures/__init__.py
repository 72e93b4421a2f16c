"""Computing what a bound figure should be, and ruling on it."""
