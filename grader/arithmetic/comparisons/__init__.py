"""Claims with no figure that arithmetic can still settle."""
